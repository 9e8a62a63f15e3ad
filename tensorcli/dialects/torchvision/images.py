"""PIL images, as the transforms see them."""

from __future__ import annotations

from tensorcli.shapes import Size
from tensorcli.values import Object


class Image(Object):
    def __init__(self, height: Size, width: Size, channels: Size) -> None:
        self.height, self.width, self._channels, self.size = height, width, channels, (width, height)

    def getbands(self) -> None:
        pass


def picture(height: Size, width: Size, channels: Size) -> Image:
    return Image(height, width, channels)


def sides_of(image: Image) -> tuple[Size, Size]:
    return image.height, image.width


def channels_of(image: Image) -> Size:
    return image._channels
