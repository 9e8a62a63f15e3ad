"""TensorFlow's Fourier transforms."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Row
from tensorcli.ops import fourier
from tensorcli.ops.accepts import need_kind, need_rank, resized
from tensorcli.ops.axes import axis_of
from tensorcli.ops.nn.windows import numbers
from tensorcli.shapes import Shape, Size, larger, less
from tensorcli.values import Array, Tensor, build, concrete, np, unsupported


def transform(x: Tensor, kind: str, count: int, fft_length: Shape | None = None) -> Tensor:
    """Over the last axis, or the last two or three. rfft keeps n // 2 + 1 of the last, and irfft undoes that."""
    if x.literal is not None or (kind == "irfft" and x.shape[-1:] == (1,)):
        unsupported("this transform is supported for a tensor with more than one frequency")
    need_rank(x, kind, count)
    need_kind(x, "f" if kind == "rfft" else "c", kind)
    return fourier.transform(x, fft_length, tuple(range(-count, 0)), None, kind)


def frame(
    x: Tensor, frame_length: Size, frame_step: Size, pad_end: bool, pad_value: float = 0, axis: int = -1
) -> Tensor:
    """The axis becomes [1 + (size - frame_length) // frame_step, frame_length]. pad_end adds the partial frames."""
    need_rank(x, "frame", 1)
    along = axis_of(x, axis)
    size = x.shape[along]
    if less(frame_length, 1) or less(frame_step, 1) or x.count == 0 or x.dtype in ("bool", "string"):
        unsupported("frame is supported for numbers, with a positive length and step")
    count: Any = (
        (size + frame_step - 1) // frame_step if pad_end else larger((size - frame_length) // frame_step + 1, 0)
    )

    def kernel(a: Array) -> Any:
        length, step = numbers([frame_length, frame_step])
        padded = np.pad(a, [(0, length * (other == along)) for other in range(a.ndim)], constant_values=pad_value)
        return padded.take(np.arange(count)[:, None] * step + np.arange(length), along)

    return build(resized(x.shape, along, count, frame_length), x.dtype, kernel, x, work=frame_step)


def stft(x: Tensor, frame_length: Size, frame_step: Size, fft_length: Size | None, pad_end: bool) -> Tensor:
    """[..., samples] gives [..., frames, fft_length // 2 + 1]. fft_length is by default the next power of 2."""
    frames = frame(x, frame_length, frame_step, pad_end)
    taper = fourier.window(frame_length, "hanning", True, need_kind(x, "f", "stft"))
    if fft_length is None:
        fft_length = 1 << (concrete(frame_length, "frame_length") - 1).bit_length()
    return transform(build(frames.shape, x.dtype, np.multiply, frames, taper), "rfft", 1, (fft_length,))


def _rows(kind: str, signature: str) -> list[Row]:
    return [
        Row(
            f"signal.{name} compat.v1.spectral.{name}",
            transform,
            f"{signature}, name: _ = None",
            kind=kind,
            count=count,
        )
        for name, count in ((kind, 1), (f"{kind}2d", 2), (f"{kind}3d", 3))
    ]


ROWS = [
    *_rows("fft", "input: x"),
    *_rows("ifft", "input: x"),
    *_rows("rfft", "input_tensor: x, fft_length=None"),
    *_rows("irfft", "input_tensor: x, fft_length=None"),
    *(
        Row(f"signal.{name}", fourier.shift, "x, axes=None, name: _ = None", name=name)
        for name in ("fftshift", "ifftshift")
    ),
    *(
        Row(
            f"signal.{own}_window",
            fourier.window,
            "window_length: length, periodic=True, dtype=None, name: _ = None",
            name=name,
        )
        for own, name in (("hann", "hanning"), ("hamming", "hamming"))
    ),
    Row(
        "signal.frame",
        frame,
        "signal: x, frame_length, frame_step, pad_end=False, pad_value=0, axis=-1, name: _ = None",
    ),
    Row(
        "signal.stft",
        stft,
        "signals: x, frame_length, frame_step, fft_length=None, window_fn=..., pad_end=False, name: _ = None",
    ),
]
