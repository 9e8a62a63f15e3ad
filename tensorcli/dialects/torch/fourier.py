"""PyTorch's Fourier transforms."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Row
from tensorcli.ops import fourier
from tensorcli.ops.accepts import need_at_least, need_rank
from tensorcli.ops.nn.checks import require_shape
from tensorcli.ops.nn.windows import numbers
from tensorcli.ops.reshape import unsqueeze, without_axes
from tensorcli.ops.split import windows
from tensorcli.ops.transpose import matrix_transpose
from tensorcli.shapes import Size
from tensorcli.values import Array, Tensor, build, fail, np, unsupported


def _frame_sizes(
    n_fft: Size, hop_length: Size | None, win_length: Size | None, window: Tensor | None
) -> tuple[Size, Size]:
    """The hop, and the length of the window."""
    hop, width = n_fft // 4 if hop_length is None else hop_length, n_fft if win_length is None else win_length
    for size, name in ((n_fft, "n_fft"), (hop, "hop_length"), (width, "win_length")):
        need_at_least(size, 1, name)
    need_at_least(n_fft - width, 0, "n_fft - win_length, since n_fft holds the window,")
    if window is not None:
        require_shape(window, (width,), "the window", "as long as win_length, or else n_fft", "shape-mismatch")
    return hop, width


def stft(
    x: Tensor,
    n_fft: Size,
    hop_length: Size | None,
    win_length: Size | None,
    window: Tensor | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool | None,
    return_complex: bool | None,
) -> Tensor:
    """[batch, samples] gives [batch, n_fft // 2 + 1, 1 + samples // hop_length], if the frames are centred."""
    need_rank(x, "stft", 1, 2)
    if x.dtype not in ("float32", "float64") or x.count == 0 or (window is not None and window.dtype != x.dtype):
        unsupported("stft is supported for float32 and float64 signals, with a window of the same dtype")
    if return_complex is None:
        fail("arguments", "stft of a real signal needs return_complex=True", raises="RuntimeError")
    hop, width = _frame_sizes(n_fft, hop_length, win_length, window)
    if center:
        rows = resolve("torch.nn.functional.pad")(unsqueeze(x, 0), (n_fft // 2, n_fft // 2), pad_mode)
        x = without_axes(rows, (0,))
    frames = windows(x, -1, n_fft, hop)
    length: Any = n_fft

    def tapered(a: Array, taper: Array | None) -> object:
        taper = np.ones(numbers([width])) if taper is None else taper
        return a * np.pad(taper, ((length - len(taper)) // 2, (length - len(taper) + 1) // 2))

    frames = build(frames.shape, x.dtype, tapered, frames, window)
    norm, kind = "ortho" if normalized else None, "fft" if onesided is False else "rfft"
    spectrum = matrix_transpose(fourier.transform(frames, None, (-1,), norm, kind))
    if return_complex:
        return spectrum
    return build((*spectrum.shape, 2), x.dtype, lambda a: np.stack([a.real, a.imag], -1), spectrum)


WINDOWS = {"hann": "hanning", "hamming": "hamming", "blackman": "blackman", "bartlett": "bartlett"}
KINDS = ("fft", "ifft", "rfft", "irfft")
ONE = "input: x, n=None, dim: axis = -1, norm=None"
TWO = "input: x, s=None, dim: axes = (-2, -1), norm=None"
ANY = "input: x, s=None, dim: axes = None, norm=None"

ROWS = [
    *(Row(f"fft.{name}", fourier.along_one, ONE, name=name) for name in KINDS),
    *(Row(f"fft.{name}2", fourier.along_many, TWO, name=name) for name in KINDS),
    *(Row(f"fft.{name}n", fourier.along_many, ANY, name=name) for name in KINDS),
    *(Row(f"fft.{name}", fourier.shift, "input: x, dim: axes = None", name=name) for name in ("fftshift", "ifftshift")),
    *(
        Row(f"fft.{name}", fourier.frequencies, "n, d=1.0, *, dtype=None, device: _ = None", name=name)
        for name in ("fftfreq", "rfftfreq")
    ),
    *(
        Row(f"{own}_window", fourier.window, "window_length: length, periodic=True, *, dtype=None", name=name)
        for own, name in WINDOWS.items()
    ),
    Row(
        "stft Tensor.stft",
        stft,
        "input: x, n_fft, hop_length=None, win_length=None, window=None, center=True, pad_mode='reflect',"
        " normalized=False, onesided=None, return_complex=None",
    ),
]
