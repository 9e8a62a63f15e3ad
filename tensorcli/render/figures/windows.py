"""A convolution or a pooling: its arithmetic, and its window stepping over the padded input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorcli.diagnostics.figures import Bins, Window, WindowAxis
from tensorcli.render.figures.blocks import FULL, HOLLOW, block, equation
from tensorcli.render.ink import BLANK, Line, Picture, Text, dim, ink, join, wrap
from tensorcli.render.layout import breadth, ends, grid, stacked, table
from tensorcli.render.palette import tone
from tensorcli.render.words import named_size, size_ink
from tensorcli.shapes import all_known, at_most, less

MAX_ROWS = 9
DROPPED = "✗"


class Track(NamedTuple):
    """One axis in numbers. Positions count from the start of the padding."""

    name: str
    inside: range
    length: int
    taps: range  # of the first window
    stride: int
    steps: int

    def window(self, step: int) -> range:
        return range(step * self.stride, step * self.stride + self.taps.stop, self.taps.step)

    @property
    def reached(self) -> int:
        return self.window(self.steps - 1).stop

    @property
    def dropped(self) -> int:
        return max(self.inside.stop - max(self.reached, self.inside.start), 0) if self.steps > 0 else 0


class _AdaptiveTrack(Track):
    def window(self, step: int) -> range:
        return range(step * self.length // self.steps, -(-(step + 1) * self.length // self.steps))


def _track(axis: WindowAxis, transposed: bool) -> Track | None:
    """A transposed convolution is a window that steps over its result."""
    sizes = axis.size, axis.kernel, axis.stride, axis.padding, axis.dilation, axis.result
    if not all_known(sizes):
        return None
    size, kernel, stride, padding, dilation, steps = map(int, sizes)
    size, steps = (steps, size) if transposed else (size, steps)
    before = int(axis.before) if isinstance(axis.before, int) else padding // 2
    if min(size, kernel, stride, dilation) < 1 or not 0 <= before <= padding:
        return None
    taps = range(0, dilation * (kernel - 1) + 1, dilation)
    track = Track(axis.name, range(before, before + size), size + padding, taps, stride, steps)
    return track._replace(length=max(track.length, track.reached)) if steps > 0 else track


def _cell(tracks: Sequence[Track], index: Sequence[int], role: str) -> Line:
    if any(at not in track.inside for track, at in zip(tracks, index)):
        return ink(HOLLOW, "dim" if role == tone(0) else role)
    lost = any(track.dropped and at >= track.reached for track, at in zip(tracks, index))
    return ink(DROPPED, "error") if lost else ink(FULL, role)


def _framed(down: Track, across: Track, step: tuple[int, int]) -> Picture:
    """The padded input, with brackets around the window at one step."""
    rows, columns = down.window(step[0]), across.window(step[1])
    picture = []
    for row in range(down.length):
        gaps = [ink(" ")] * (across.length + 1)
        cells = [_cell((down, across), (row, at), tone(0)) for at in range(across.length)]
        if rows.start <= row < rows.stop:
            sides = "[]" if len(rows) == 1 else "⎡⎤" if row == rows.start else "⎣⎦" if row == rows[-1] else "⎢⎥"
            gaps[columns.start], gaps[columns.stop] = (ink(side, "strong") for side in sides)
            for at in range(columns.start, columns.stop):
                cells[at] = _cell((down, across), (row, at), tone(1)) if row in rows and at in columns else dim("·")
        picture.append(join("", (gap + cell for gap, cell in zip(gaps, [*cells, BLANK]))))
    return picture


def _frames(down: Track, across: Track, width: int) -> Picture:
    if down.length > MAX_ROWS or 2 * across.length > width:
        return []
    last = down.steps - 1, across.steps - 1
    steps = list(dict.fromkeys([(0, 0), (0, 1) if last[1] else (min(last[0], 1), 0), last]))
    for shown in (steps, steps[:2], steps[:1]):
        frames = [(dim(f" step {list(step)}"), _framed(down, across, step)) for step in shown]
        result = block((down.steps, across.steps), lambda at, lit=shown: ink(FULL, tone(1)) if at in lit else dim("·"))  # type: ignore[misc]
        if drawn := equation([*frames, "→", (ink("result", "strong"), result)], width):
            return drawn
    return []


def _strip(track: Track, width: int, heads: tuple[str, str]) -> Picture:
    """One axis above its first windows and its last. The middle of a long one is left out."""
    shown = ends(max(track.length, track.taps.stop), min((width - 16) // 2, 24))
    top = (dim("…") if at is None else _cell([track], [at], tone(0)) if at < track.length else "" for at in shown)
    rows: list[list[Text]] = [[dim(heads[0]), join(" ", top)]]
    for step in sorted({0, 1, track.steps - 1} & {*ends(track.steps, 4)} - {None}) if track.steps > 0 else [0]:
        window, marks = track.window(step), []
        for place, at in enumerate(shown):
            if at is None:
                hidden = window.start < (shown[place + 1] or 0) and window.stop > (shown[place - 1] or 0) + 1
                marks.append(dim("…" if hidden else " "))
            else:
                mark = FULL if at in window else "·" if window.start <= at < window.stop else " "
                marks.append(ink(mark, tone(1) if at < track.length else "error"))
        rows.append([dim(f"{heads[1]} {step}" if track.steps > 0 else "window"), join(" ", marks)])
    return grid(rows, gap=3)


def _steps(figure: Window, width: int) -> Picture:
    tracks = [track for axis in figure.axes if (track := _track(axis, figure.transposed))]
    if not tracks:
        return []
    worst = max(reversed(tracks), key=lambda track: (track.steps < 1, track.dropped))
    if figure.transposed:
        drawn = _strip(worst._replace(name="result"), width, ("result", "input"))
        cut = f"; {HOLLOW} is cut off" * (worst.length > len(worst.inside))
        return drawn + wrap(
            dim(f"each input spreads over a window{cut}" + f"; {DROPPED} gets none" * bool(worst.dropped)), width
        )
    if worst.steps < 1:
        failing = next(track for track in tracks if track.steps < 1)
        return _strip(failing, width, (failing.name, "step"))
    drawn = _frames(tracks[0], tracks[1], width) if len(tracks) == len(figure.axes) == 2 else []
    key = [f"{HOLLOW} padding"] * any(track.length > len(track.inside) for track in (tracks if drawn else [worst]))
    key += [f"{DROPPED} dropped: no window reaches it"] * bool(worst.dropped)
    return (drawn or _strip(worst, width, (worst.name, "step"))) + (wrap(dim("   ".join(key)), width) if key else [])


def _exceeds_rule(axis: WindowAxis, transposed: bool) -> bool:
    """As with ceil_mode, or output_padding."""
    reach = axis.dilation * (axis.kernel - 1) + 1
    if transposed:
        return bool(less((axis.size - 1) * axis.stride - axis.padding + reach, axis.result))
    return axis.stride != 0 and bool(less((axis.size + axis.padding - reach) // axis.stride + 1, axis.result))


def draw_window(figure: Window, width: int) -> Picture:
    dilated = any(axis.dilation != 1 for axis in figure.axes)
    heads = ["", "size", "padding", "kernel", *["dilation"] * dilated, "stride", "result"]
    rows: list[Sequence[Text]] = [list(map(dim, heads))]
    for axis in figure.axes:
        sizes = [axis.size, axis.padding, axis.kernel, *[axis.dilation] * dilated, axis.stride]
        failed = at_most(axis.result, 0)
        result = size_ink(axis.result, "error") + ink(" ✗", "error") if failed else size_ink(axis.result, "good")
        rows.append([axis.name, *map(named_size, sizes), result])
    if breadth(grid(rows)) > width:  # a column for each axis is narrower
        rows = list(zip(*rows))
    reach = "(dilation × (kernel − 1) + 1)" if dilated else "kernel"
    rule = (
        f"(size − 1) × stride − padding + {reach}" if figure.transposed else f"(size + padding − {reach}) // stride + 1"
    )
    if any(_exceeds_rule(axis, figure.transposed) for axis in figure.axes):
        rule += " + output padding" if figure.transposed else ", and 1 more where a last window fits in part"
    picture = table(rows, width, "<>") + wrap(dim(f"result = {rule}; padding counts both sides"), width, "  ")
    return stacked(picture, _steps(figure, width))


def draw_bins(figure: Bins, width: int) -> Picture:
    count = len(figure.sizes)
    axes = list(zip(("depth", "height", "width")[-count:] if count > 1 else ["length"], figure.operand.shape[-count:]))
    rows: list[Sequence[Text]] = [["", dim("size"), dim("result")]]
    tracks = []
    for (name, size), result in zip(axes, figure.sizes):
        rows.append([name, named_size(size), size_ink(result, "good")])
        if isinstance(size, int) and isinstance(result, int) and min(size, result) > 0:
            tracks.append(_AdaptiveTrack(name, range(size), size, range(0), 0, result))
    rule = "step i covers i × size / result up to (i + 1) × size / result, rounded outwards"
    drawn = _frames(tracks[0], tracks[1], width) if len(tracks) == count == 2 else []
    strip = _strip(tracks[-1], width, (tracks[-1].name, "step")) if tracks else []
    return stacked(table(rows, width, "<>") + wrap(dim(rule), width, "  "), drawn or strip)
