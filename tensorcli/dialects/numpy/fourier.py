"""NumPy's `fft`."""

from __future__ import annotations

from tensorcli.binding.rows import Row
from tensorcli.ops import fourier

KINDS = ("fft", "ifft", "rfft", "irfft")

ROWS = [
    *(Row(f"fft.{name}", fourier.along_one, "a: x, n=None, axis=-1, norm=None", name=name) for name in KINDS),
    *(Row(f"fft.{name}2", fourier.along_many, "a: x, s=None, axes=(-2, -1), norm=None", name=name) for name in KINDS),
    *(Row(f"fft.{name}n", fourier.along_many, "a: x, s=None, axes=None, norm=None", name=name) for name in KINDS),
    *(Row(f"fft.{name}", fourier.shift, "x, axes=None", name=name) for name in ("fftshift", "ifftshift")),
    *(Row(f"fft.{name}", fourier.frequencies, "n, d=1.0", name=name) for name in ("fftfreq", "rfftfreq")),
    *(Row(name, fourier.window, "M: length", name=name) for name in ("hanning", "hamming", "blackman", "bartlett")),
]
