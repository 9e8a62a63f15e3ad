"""Following the files of a traceback, for the causes and fixes that its message alone cannot give."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import prod

from tensorcli.diagnose.explain.tracebacks import Frame
from tensorcli.diagnostics import Diagnostic
from tensorcli.engine.checking import programs_in
from tensorcli.engine.replay import Observed, Replay, Seen, is_at
from tensorcli.source import Source, SourceError, Span
from tensorcli.source.files import read_sources
from tensorcli.values import Tensor
from tensorcli.values.operands import operand_nodes

MAX_NOTEBOOKS = 30
MAX_BINDINGS = 24
EFFORT_FOR_BINDINGS = 100_000


def _may_read(path: str) -> bool:
    real = os.path.realpath(path)
    inside = real.startswith(os.path.join(os.path.realpath("."), ""))
    return inside and real.endswith((".py", ".ipynb")) and os.path.isfile(real)


def _has_line(source: Source, frame: Frame) -> bool:
    """A traceback may have cut the line short, or left it out."""
    if frame.line > len(source.lines):
        return False
    return "".join(source.lines[frame.line - 1].split()).startswith("".join(frame.code.split()).rstrip("…"))


def _read(path: str) -> list[Source]:
    try:
        return read_sources(os.path.relpath(path)) if "\0" not in path and _may_read(path) else []
    except SourceError:
        return []


def _file_of(frame: Frame) -> Source | None:
    """The file at its path or, for a traceback from another machine, one with that line at the end of its path."""
    for source in _read(frame.path)[:1]:
        return source
    parts = re.split(r"[\\/]", frame.path)[-8:]
    ends = (source for start in range(len(parts)) for source in _read(os.path.join(".", *parts[start:])))
    return next((source for source in ends if frame.code and _has_line(source, frame)), None)


def _notebook_of(frames: Sequence[Frame]) -> list[Source]:
    """A traceback does not name its notebook: it is the only one that has all these lines."""
    notebooks = map(_read, islice((path for path in programs_in(".") if path.endswith(".ipynb")), MAX_NOTEBOOKS))
    fitting = [
        cells for cells in notebooks if all(any(frame.code and _has_line(c, frame) for c in cells) for frame in frames)
    ]
    return fitting[0] if len(fitting) == 1 else []


def agrees(found: Diagnostic, told: Diagnostic, message: str) -> bool:
    """With other arguments or data, the same line may fail in another way."""
    sides = {size for size in (found.clash or ())[:2] if isinstance(size, int)}
    numbers = set(_numbers(message))
    if sides and told.clash:
        return sides == set(told.clash[:2])
    if sides and numbers:
        counts = ([size for size in shape if isinstance(size, int)] for shape in told.shapes)
        return sides <= numbers | {abs(prod(sizes)) for sizes in counts}
    return found.code == told.code


def _numbers(message: str) -> list[int]:
    return [int(digits) for digits in dict.fromkeys(re.findall(r"(?<!\d)\d{1,18}(?!\d)", message))]


def _bindings(probe: Replay, last: Frame, path: str, told: Diagnostic, message: str) -> Iterator[dict[Span, Seen]]:
    """The ways in which the open operands of the failing line may have the sizes of the message."""
    here = {span.node: span for span in probe.open if is_at(span, path, last.line) and _has_line(span.source, last)}
    stated = [tuple(size if isinstance(size, int) else None for size in shape) for shape in told.shapes]
    stated = [shape for shape in stated if all(size is None or size >= 0 for size in shape)]
    for source in {span.source for span in here.values()}:
        library = "torch" if "torch" in source.text else "numpy"
        for node in ast.walk(source.tree):
            spans = [here[operand] for operand in operand_nodes(node) if operand in here]
            for shapes in combinations(stated, len(spans)) if spans else ():
                yield {span: Seen(shape, "float32", library) for span, shape in zip(spans, shapes)}
            for span in spans if not stated else ():
                if isinstance(value := probe.open[span], Tensor):
                    for axis in (axis for axis, size in enumerate(value.shape) if not isinstance(size, int)):
                        for size in _numbers(message):
                            yield {span: Seen(tuple(size if at == axis else None for at in range(value.rank)))}


def _reproduced(sources: list[Source], last: Frame, path: str, told: Diagnostic, message: str) -> Diagnostic | None:
    def attempt(binding: dict[Span, Seen]) -> Replay:
        observed = Observed()
        for span, seen in binding.items():
            observed.add(span, [seen])
        replay = Replay(observed, may_read=_may_read)
        replay.follow(sources)
        return replay

    def is_real(replay: Replay) -> bool:
        found = replay.error
        if found is None or found.span is None or not is_at(found.span, path, last.line):
            return False
        return _has_line(found.span.source, last) and agrees(found, told, message)

    probe = attempt({})
    if is_real(probe):
        return probe.explained()
    bindings = list(islice(_bindings(probe, last, path, told, message), MAX_BINDINGS + 1))
    if len(bindings) > MAX_BINDINGS or len(bindings) * probe.context.effort > EFFORT_FOR_BINDINGS:
        return None
    fitting = [(binding, replay) for binding in bindings if is_real(replay := attempt(binding))]
    if len(fitting) != 1:
        return None
    ((binding, replay),) = fitting
    found, bound = replay.explained(), {span.text for span in binding}
    # The message does not give dtypes.
    found.operands = [
        each._replace(dtype="") if each.span and each.span.text in bound else each for each in found.operands
    ]
    found.hints.append(f"the open sizes of {' and '.join(sorted(bound))} are taken from the message")
    return found


def follow_traceback(told: Diagnostic, frames: Sequence[Frame], message: str) -> Diagnostic:
    """The error as its program gives it, or else `told`, which is what the message says."""
    in_cells = [frame for frame in frames if frame.cell is not None]
    cells = _notebook_of(in_cells) if in_cells else []
    files = {frame: source for frame in frames if frame.cell is None and (source := _file_of(frame))}
    for frame, source in files.items():
        if not _has_line(source, frame):
            told.hints.append(f"{source.name} has changed since this traceback, so only the message is explained")
            return told
    last = frames[-1]
    failing = files.get(last) or (cells[0] if cells and last.cell is not None else None)
    if failing is None:
        return told
    found = _reproduced(cells or [next(iter(files.values()))], last, failing.path or "", told, message)
    if found is None:
        told.hints.append(
            f"following {failing.name} did not lead to this error: `tensorcli debug` records the real shapes"
        )
    return found or told
