"""Devices and settings. Programs are followed as they run on a machine with no GPU, unless that would stop them."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import lru_cache

from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.binding.settings import Block, no_effect, quiet_block
from tensorcli.values import Object, Tensor, Unknown, current


class Device(Block):
    def __init__(self, type: object = "cpu", index: object = None) -> None:
        kind, _, number = (f"cuda:{type}" if isinstance(type, int) else str(type)).partition(":")
        self.type: object = type if isinstance(type, Unknown) else kind
        self.index = int(number) if number.isdigit() else index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return f"{self.type}{'' if self.index is None else f':{self.index}'}"

    def __repr__(self) -> str:
        return f"device(type='{self.type}'{'' if self.index is None else f', index={self.index}'})"


class Constant(Object):
    """A layout."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"


def device_of(x: Tensor) -> Device:
    """Always the CPU."""
    return Device()


def _answers(names: str, value: object, kind: type[Routine] | type[Property] = Routine) -> Entry:
    def answer(*args: object, **kwargs: object) -> object:
        """As on a machine with no GPU."""
        return value

    return kind(names, answer)


def machine_fact(*args: object, **kwargs: object) -> Unknown:
    """It depends on the machine."""
    return Unknown("it depends on the machine", harmless=True)


def _stops(statement: ast.stmt) -> bool:
    called = statement.value.func if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) else None
    return isinstance(statement, ast.Raise) or getattr(called, "attr", getattr(called, "id", None)) in ("exit", "quit")


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Variables, and attributes by their last name."""
    return {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in nodes
        if isinstance(node, ast.Name | ast.Attribute)
    }


@lru_cache(maxsize=16)
def _deciding(tree: ast.Module) -> frozenset[ast.AST]:
    """The nodes in the test of an assertion or of a branch that ends the program, and in what such a test reads."""
    nodes = list(ast.walk(tree))
    deciding = {
        part
        for node in nodes
        if isinstance(node, ast.Assert) or (isinstance(node, ast.If) and any(map(_stops, node.body + node.orelse)))
        for part in ast.walk(node.test)
    }
    sources: list[tuple[set[str], ast.AST]] = []
    for node in nodes:
        if isinstance(node, ast.Assign):
            sources.append((_names_in(node.targets), node.value))
        elif isinstance(node, ast.AnnAssign) and node.value is not None:
            sources.append((_names_in([node.target]), node.value))
        elif isinstance(node, ast.FunctionDef) and isinstance(node.body[-1], ast.Return):
            sources.append(({node.name}, node.body[-1]))
    while True:
        read = _names_in(deciding)
        more = {part for names, value in sources if names & read and value not in deciding for part in ast.walk(value)}
        if not more:
            return frozenset(deciding)
        deciding |= more


def _unless_it_decides(answer: int) -> object:
    """`check` does not stop a program for the devices that its machine may have or lack."""
    span = current().span
    decides = current().shapes_only and span is not None and span.node in _deciding(span.source.tree)
    return machine_fact().derived(type(answer)) if decides else answer


def is_available(*args: object, **kwargs: object) -> object:
    """False, but unknown to `check` where it decides whether the program stops."""
    return _unless_it_decides(False)


def device_count() -> object:
    """0, but `check` counts one device, because programs divide their batch by this."""
    return _unless_it_decides(int(current().shapes_only))


STRIDED = Constant("strided")
_SETTINGS = (
    "set_printoptions set_num_threads set_num_interop_threads use_deterministic_algorithms set_float32_matmul_precision"
    " set_default_device set_flush_denormal cuda.empty_cache cuda.synchronize cuda.set_device"
    " cuda.reset_peak_memory_stats mps.empty_cache multiprocessing.set_sharing_strategy"
    " multiprocessing.set_start_method multiprocessing.freeze_support cuda.seed_all cuda.set_rng_state"
)
_FACTS = (
    "get_num_threads cuda.get_device_name cuda.current_device cuda.memory_allocated cuda.max_memory_allocated"
    " cuda.memory_reserved cuda.get_device_properties cuda.get_device_capability cuda.max_memory_reserved"
    " cuda.memory_summary cuda.memory_cached cuda.mem_get_info cuda.get_rng_state cuda.Event cuda.Stream"
    " cuda.current_stream get_rng_state Tensor.data_ptr"
)

ROWS: list[Entry] = [
    Member("device", Device),
    Member("strided", STRIDED),
    Property("Tensor.device", device_of),
    _answers("Tensor.is_cuda Tensor.is_mps Tensor.is_meta Tensor.is_sparse Tensor.is_quantized", False, Property),
    _answers("Tensor.is_cpu", True, Property),
    _answers("Tensor.layout", STRIDED, Property),
    _answers("Tensor.get_device", -1),
    Routine(
        "cuda.is_available cuda.is_bf16_supported backends.mps.is_available backends.mps.is_built mps.is_available"
        " xpu.is_available accelerator.is_available backends.cudnn.is_available",
        is_available,
    ),
    _answers("distributed.is_initialized", False),
    Routine("cuda.device_count", device_count),
    Member("backends.cudnn.benchmark backends.cudnn.deterministic backends.cuda.matmul.allow_tf32", False),
    Member("backends.cudnn.enabled backends.cudnn.allow_tf32", True),
    Member("version.cuda", None),
    Routine(_SETTINGS, no_effect),
    Routine(_FACTS, machine_fact),
    Routine("cuda.device", quiet_block),
]
