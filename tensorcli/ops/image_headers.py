"""The size and the mode of a PNG or JPEG file, from its header."""

from __future__ import annotations

import struct
from typing import NamedTuple

from tensorcli.shapes import made
from tensorcli.values import Unknown, disk

HEADER_BYTES = 256 * 1024
_PNG_MODES = {(8, 0): "L", (8, 2): "RGB", (8, 3): "P", (8, 6): "RGBA", (8, 4): "LA"}  # by depth and colour type


class Header(NamedTuple):
    height: int
    width: int
    mode: str | None  # as Pillow names it
    may_turn: bool  # it has Exif data, by which OpenCV may swap its sides


def header_of(file: object) -> Header | None:
    if not isinstance(found := disk.find(file), disk.OnDisk):
        return None
    try:
        with open(found.path, "rb") as stream:
            header = _parsed(stream.read(HEADER_BYTES))
    except (OSError, struct.error):
        return None
    if header is None and found.path.lower().endswith((".png", ".jpg", ".jpeg")):
        Unknown(f"{found.name} does not start as such an image does").report()
    if header is None or 0 in header[:2]:
        return None
    height, width = (made(side, "data", name=found.name) for side in header[:2])
    return header._replace(height=height, width=width)


def _parsed(data: bytes) -> Header | None:
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"):
        width, height, depth, colour = struct.unpack_from(">IIBB", data, 16)
        return Header(height, width, _PNG_MODES.get((depth, colour)), b"eXIf" in data)
    at = 2
    while data.startswith(b"\xff\xd8") and data[at : at + 1] == b"\xff":
        marker, length = struct.unpack_from(">BH", data, at + 1)
        if marker in (0xC0, 0xC1, 0xC2):  # the start of a frame
            height, width, bands = struct.unpack_from(">HHB", data, at + 5)
            return Header(height, width, {1: "L", 3: "RGB", 4: "CMYK"}.get(bands), b"Exif\0" in data)
        at += 2 + length
    return None
