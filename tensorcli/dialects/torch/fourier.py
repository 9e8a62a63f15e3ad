"""PyTorch's `fft`."""

from __future__ import annotations

from tensorcli.dialects.rows import Row
from tensorcli.ops import fourier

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
        Row(f"fft.{name}", fourier.frequencies, "n, d=1.0, *, device: _ = None", name=name)
        for name in ("fftfreq", "rfftfreq")
    ),
]
