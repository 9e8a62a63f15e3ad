"""PIL images by their number of channels, as the transforms see them."""

from __future__ import annotations

from tensorcli.dialects.companions.pil import Image
from tensorcli.shapes import Size, made, symbol

__all__ = ["Image", "channels_of", "mode_of", "picture", "sides_of"]

_MODES: dict[Size, str] = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def picture(height: Size, width: Size, channels: Size, *, mode: str | None = None) -> Image:
    image = Image(height, width, mode or _MODES.get(channels))
    image.__dict__["_channels"] = channels  # the very size, so that a clash leads back to where it was set
    return image


def mode_of(image: Image) -> str | None:
    return image.mode if isinstance(image.mode, str) else None


def sides_of(image: Image) -> tuple[Size, Size]:
    return image.height, image.width


def channels_of(image: Image) -> Size:
    bands = image.getbands()
    known = made(len(bands), "data", name=f"{image.mode} image") if isinstance(bands, tuple) else symbol(None, 1, 4)
    channels: Size = image.__dict__.get("_channels", known)
    return channels
