"""TensorFlow's Fourier transforms."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import fourier
from tensorcli.ops.accepts import need_kind, need_rank
from tensorcli.shapes import Shape
from tensorcli.values import Tensor, unsupported


def transform(x: Tensor, kind: str, count: int, fft_length: Shape | None = None) -> Tensor:
    """Over the last axis, or the last two. rfft keeps n // 2 + 1 of the last, and irfft undoes that."""
    if x.literal is not None or (kind == "irfft" and x.shape[-1:] == (1,)):
        unsupported("this transform is supported for a tensor with more than one frequency")
    need_rank(x, kind, count)
    need_kind(x, "f" if kind == "rfft" else "c", kind)
    return fourier.transform(x, fft_length, tuple(range(-count, 0)), None, kind)


def _rows(kind: str, signature: str) -> list[Row]:
    return [
        Row(
            f"signal.{name} compat.v1.spectral.{name}",
            transform,
            f"{signature}, name: _ = None",
            kind=kind,
            count=count,
        )
        for name, count in ((kind, 1), (f"{kind}2d", 2))
    ]


ROWS = [
    *_rows("fft", "input: x"),
    *_rows("ifft", "input: x"),
    *_rows("rfft", "input_tensor: x, fft_length=None"),
    *_rows("irfft", "input_tensor: x, fft_length=None"),
]
