"""What a TensorFlow runtime knows about each op: from the shipped table of releases, or from its own registry."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tensorcli.graphdef.attrs import dtype_name, plain
from tensorcli.graphdef.protos import Proto
from tensorcli.graphdef.reading import read_op_list
from tensorcli.graphdef.refusal import Refusal

TABLE = Path(__file__).with_name("releases.tsv")

LAST_STRICT_VERSION = 561  # of TensorFlow 2.4, the last release to refuse an attr that it does not know
_FIRST_LENIENT_OP = "OptionsDataset"  # new in 2.5, so it dates a registry that states no version
_READS_IMPLIED_VALUES = 134
_PYTHON_OPS_ONLY = 17  # 0.12's registry was taken from Python, which does not see every op


class Arg(NamedTuple):
    """An input or output. `dtype` is fixed, or else the attr `typed_by` gives one type or a list of them."""

    name: str
    dtype: str = ""
    typed_by: str = ""
    counted_by: str = ""


class OpFacts(NamedTuple):
    inputs: tuple[Arg, ...]
    outputs: tuple[Arg, ...]
    attrs: tuple[str, ...]
    defaults: dict[str, Any]
    allowed: dict[str, tuple[str, ...]]
    minimum: dict[str, int]  # of an integer, or of a list's length
    removed_at: int | None  # the GraphDef version from which the op is refused


def _arg(proto: Proto) -> Arg:
    dtype = dtype_name(proto.type) if proto.type else ""
    return Arg(proto.name, dtype, proto.type_attr or proto.type_list_attr, proto.number_attr)


def facts_of(op: Proto) -> OpFacts:
    return OpFacts(
        tuple(map(_arg, op.input_arg)),
        tuple(map(_arg, op.output_arg)),
        tuple(attr.name for attr in op.attr),
        {
            attr.name: plain(attr.default_value) if "tensor" not in attr.type else "a default tensor"
            for attr in op.attr
            if attr.HasField("default_value")
        },
        {attr.name: plain(attr.allowed_values) for attr in op.attr if attr.HasField("allowed_values")},
        {attr.name: attr.minimum for attr in op.attr if attr.has_minimum},
        op.deprecation.version if op.HasField("deprecation") else None,
    )


def encoded(facts: OpFacts) -> str:
    inputs, outputs = ([":".join(arg).rstrip(":") for arg in args] for args in facts[:2])
    allowed = {name: "|".join(choices) for name, choices in facts.allowed.items()}
    fields = [inputs, outputs, facts.attrs, facts.defaults, allowed, facts.minimum, facts.removed_at]
    return json.dumps(fields, separators=(",", ":"))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


@cache
def _decoded(text: str) -> OpFacts:
    inputs, outputs, attrs, defaults, allowed, minimum, removed_at = json.loads(text)
    return OpFacts(
        tuple(Arg(*arg.split(":")) for arg in inputs),
        tuple(Arg(*arg.split(":")) for arg in outputs),
        tuple(attrs),
        {name: _tuples(value) for name, value in defaults.items()},
        {name: tuple(choices.split("|")) for name, choices in allowed.items()},
        minimum,
        removed_at,
    )


class Registry:
    """`name` is what --runtime calls it. `ops` may hold lines of the table, which are decoded when asked for."""

    def __init__(self, name: str, title: str, version: int | None, ops: Mapping[str, OpFacts | str]) -> None:
        self.name = name
        self.title = title
        self.version = version
        self.ops = ops

    def find(self, op: str) -> OpFacts | None:
        facts = self.ops.get(op)
        return _decoded(facts) if isinstance(facts, str) else facts

    @property
    def refuses_unknown_attrs(self) -> bool:
        return _FIRST_LENIENT_OP not in self.ops if self.version is None else self.version <= LAST_STRICT_VERSION

    @property
    def reads_implied_values(self) -> bool:
        """0.12's Python importer fails on a constant that leaves out its zeros, and 1.15's does not."""
        return not self.refuses_unknown_attrs if self.version is None else self.version >= _READS_IMPLIED_VALUES

    @property
    def lists_python_ops_only(self) -> bool:
        return self.version == _PYTHON_OPS_ONLY and not any(op.startswith("_") for op in self.ops)


@cache
def releases() -> list[Registry]:
    """Oldest first."""
    _, header, *lines = TABLE.read_text(encoding="utf-8").splitlines()
    versions: dict[str, int] = json.loads(header)
    ops: dict[str, dict[str, str]] = {name: {} for name in versions}
    for line in lines:
        op, names, facts = line.split("\t")
        for name in names.split():
            ops[name][op] = facts
    return [Registry(name, f"TensorFlow {name}", version, ops[name]) for name, version in versions.items()]


def newest_facts(op: str) -> OpFacts | None:
    return next((release.find(op) for release in reversed(releases()) if op in release.ops), None)


def runtime_named(name: str) -> Registry:
    """A release, such as 1.15 or v1.15.2, or the path of an op registry."""
    file = Path(name)
    numbered = re.fullmatch(r"(?i)(?:tf|tensorflow|v|r)?[- ]?(\d+\.\d+)(\.\d+)?", name)
    if numbered and not file.is_file():
        for release in releases():
            if release.name == numbered[1]:
                return release
        raise Refusal(
            "usage",
            f"there is no table for TensorFlow {numbered[1]}, only for {', '.join(each.name for each in releases())}",
            "give that release's registry: tensorflow/core/ops/ops.pbtxt in its source",
        )
    op_list, version = read_op_list(file)
    ops = {op.name: facts_of(op) for op in op_list.op}
    if version is None:
        version = next((release.version for release in releases() if release.ops.keys() == ops.keys()), None)
    return Registry(name, f"the runtime of {file.name}", version, ops)


class Exporter:
    """The TensorFlow that wrote a graph: as its MetaGraph lists it, or else as the newest release has each op.

    A custom op is known only from the registry of a `runtime` that has it.
    """

    def __init__(self, meta: Proto, runtime: Registry | None) -> None:
        self._runtime = runtime
        self._listed = {} if meta is None else {op.name: op for op in meta.meta_info_def.stripped_op_list.op}
        self._found: dict[str, OpFacts | None] = {}

    def find(self, op: str) -> OpFacts | None:
        if op not in self._found:
            facts = facts_of(self._listed[op]) if op in self._listed else newest_facts(op)
            self._found[op] = facts or (self._runtime.find(op) if self._runtime else None)
        return self._found[op]
