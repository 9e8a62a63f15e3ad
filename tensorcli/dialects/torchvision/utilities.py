"""`torchvision.utils` and `torchvision.io`."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.weights import blank, op, recorded
from tensorcli.dialects.torch.training.environment import write
from tensorcli.shapes import Size, equal, less, shape_text, size_text, smaller, symbol
from tensorcli.values import Tensor, Unknown, fail, operand, unsupported
from tensorcli.values.arguments import harmless


@harmless("normalize value_range scale_each pad_value")
def make_grid(tensor: object, nrow: Size = 8, padding: Size = 2) -> object:
    """A batch of images becomes one image with `nrow` of them in each row. One channel becomes three."""
    images = op("stack")(tensor) if isinstance(tensor, list) else tensor
    if isinstance(images, Unknown):
        images.report()
        return blank((symbol(), symbol(), symbol()), "float32")
    if not isinstance(images, Tensor) or images.rank > 4:
        unsupported("only a batch of images is supported as a grid's input")
    if images.rank < 2:
        message = f"a grid is made of images, and this is {shape_text(images.shape)}"
        fail("rank", message, operand(images), raises="IndexError")
    count, channels, height, width = (1, 1, *images.shape)[-4:]
    channels = {True: 3, False: channels, None: symbol()}[equal(channels, 1)]
    if equal(count, 1) is not False:
        return blank((channels, height, width) if count == 1 else (channels, symbol(), symbol()), images.dtype)
    columns = smaller(nrow, count)
    rows = (count + columns - 1) // columns
    return blank((channels, (height + padding) * rows + padding, (width + padding) * columns + padding), images.dtype)


def save_image(tensor: object, fp: object, format: object = None, **options: Any) -> None:
    """Nothing is written."""
    grid = make_grid(tensor, **options)
    if isinstance(grid, Tensor) and less(4, grid.shape[0]):
        message = f"an image has at most 4 channels, and this has {size_text(grid.shape[0])}"
        fail("channels", message, clash=Clash(grid.shape[0], 4, "at-most"), raises="TypeError")
    write(fp)


def read_image(path: object, mode: object = None, apply_exif_orientation: object = False) -> Tensor:
    """The file is not read: the result is bytes of [channels, height, width]."""
    return blank((_CHANNELS.get(str(mode)) or symbol(None, 1, 4), symbol(), symbol()), "uint8")


_CHANNELS = {"GRAY": 1, "GRAY_ALPHA": 2, "RGB": 3, "RGB_ALPHA": 4, "UNCHANGED": None}

ROWS = [
    Routine("utils.make_grid", recorded(make_grid)),
    Routine("utils.save_image", save_image),
    Routine("io.read_image io.decode_image io.image.read_image", recorded(read_image)),
    *(Member(f"io.ImageReadMode.{name} io.image.ImageReadMode.{name}", name) for name in _CHANNELS),
]
