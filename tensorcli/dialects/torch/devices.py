"""Devices and settings. Programs are followed as they run on a machine with no GPU, unless that would stop them."""

from __future__ import annotations

import re

from tensorcli.binding.rows import Entry, Member, Property, Routine
from tensorcli.binding.settings import Block, no_effect, quiet_block
from tensorcli.lang.environment import assumed
from tensorcli.values import Object, Tensor, Unknown, current, fail
from tensorcli.values.arguments import harmless

_KINDS = (
    "cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta hpu mtia privateuseone"
    " npu mlu musa"  # these come with an extension
)


def require_device(name: object) -> None:
    if isinstance(name, str) and name.partition(":")[0] not in _KINDS.split():
        hints = ["a GPU is called 'cuda'"] * name.lower().startswith(("gpu", "cuda"))
        fail("value", f"{name!r} is not the name of a device", hints=hints, raises="RuntimeError")


class Device(Block):
    def __init__(self, type: object = "cpu", index: object = None) -> None:
        require_device(type)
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


def _placed(x: Tensor, *, on_cpu: object) -> object:
    """As for the CPU. Where a tensor lives is not followed, so this is unknown if the program names the meta device."""
    sources = {current().source, *(span.source for span in (*current().stack, current().span) if span)}
    if any(re.search(r"""(device ?[=(]|\.to\() ?["']meta["']""", source.text) for source in sources):
        return Unknown("which tensors are on the meta device is not followed")
    return Device() if on_cpu is None else on_cpu


def _answers(names: str, value: object, kind: type[Routine] | type[Property] = Routine) -> Entry:
    @harmless("...")
    def answer() -> object:
        """As on a machine with no GPU."""
        return value

    return kind(names, answer)


@harmless("...")
def machine_fact() -> Unknown:
    """It depends on the machine."""
    return Unknown("it depends on the machine", harmless=True)


@harmless("including_emulation * check_available")
def is_available() -> object:
    """False, but unknown to `check` where it decides whether the program stops."""
    return assumed(False)


def device_count() -> object:
    """0, but `check` counts one device, because programs divide their batch by this."""
    return assumed(int(current().shapes_only))


STRIDED = Constant("strided")
_SETTINGS = (
    "set_num_threads set_num_interop_threads use_deterministic_algorithms set_float32_matmul_precision"
    " set_default_device set_flush_denormal cuda.empty_cache cuda.synchronize cuda.set_device"
    " cuda.reset_peak_memory_stats mps.empty_cache multiprocessing.set_sharing_strategy"
    " multiprocessing.set_start_method multiprocessing.freeze_support cuda.seed_all cuda.set_rng_state"
)
_FACTS = (
    "get_num_threads cuda.get_device_name cuda.current_device cuda.memory_allocated cuda.max_memory_allocated"
    " cuda.memory_reserved cuda.get_device_properties cuda.get_device_capability cuda.max_memory_reserved"
    " cuda.memory_summary cuda.memory_cached cuda.mem_get_info cuda.get_rng_state cuda.Event cuda.Stream"
    " cuda.current_stream get_rng_state get_default_device Tensor.data_ptr cpu._is_avx2_supported"
)

ROWS: list[Entry] = [
    Member("device", Device),
    Member("strided", STRIDED),
    Property("Tensor.device", _placed, "x", on_cpu=None),
    Property("Tensor.is_meta", _placed, "x", on_cpu=False),
    _answers("Tensor.is_cuda Tensor.is_mps Tensor.is_sparse Tensor.is_quantized", False, Property),
    Property("Tensor.is_cpu", _placed, "x", on_cpu=True),
    _answers("Tensor.layout", STRIDED, Property),
    _answers("Tensor.get_device", -1),
    Routine(
        "cuda.is_available cuda.is_bf16_supported backends.mps.is_available backends.mps.is_built mps.is_available"
        " xpu.is_available accelerator.is_available backends.cudnn.is_available",
        is_available,
    ),
    _answers("distributed.is_available", True),
    Routine("cuda.device_count", device_count),
    Property(
        "backends.cudnn.benchmark backends.cudnn.deterministic backends.cudnn.enabled backends.cudnn.allow_tf32"
        " backends.cuda.matmul.allow_tf32",
        machine_fact,
    ),
    Member("version.cuda", None),
    Routine(_SETTINGS, no_effect),
    Routine(_FACTS, machine_fact),
    Routine("cuda.device", quiet_block),
]
