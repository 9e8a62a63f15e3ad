"""The Swin transformer, whose stages work on [batch, height, width, channels]."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.dialects.torch.nn.containers import Sequential
from tensorcli.dialects.torch.nn.layer import Layer
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import blank
from tensorcli.dialects.torchvision.layers import MLP, Permute
from tensorcli.dialects.torchvision.models.parts import layer, model_rows, stochastic_depth, through
from tensorcli.lang.protocols import binary, call
from tensorcli.shapes import Size

WINDOW = 7
HEAD_WIDTH = 32
LAYOUT = {4: "batch, height, width, channels"}


class ShiftedWindowAttention(Layer):
    def __init__(self, width: int) -> None:
        Layer.__init__(self)
        self._layer_weight("relative_position_bias_table", ((2 * WINDOW - 1) ** 2, width // HEAD_WIDTH), "full")
        self.register_buffer("relative_position_index", blank((WINDOW**4,), "int64"))
        self.qkv, self.proj = layer("Linear", width, 3 * width), layer("Linear", width, width)

    def forward(self, x: object) -> Any:
        given = self._layer_input(x, [None] * 4)
        self._layer_rank(given, LAYOUT)
        self._layer_width(given, -1, self.qkv.in_features, "channel", "channels")
        return self._layer_made((given, self.proj.weight), blank(given.shape, given.dtype))


class SwinTransformerBlock(Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.attn = layer("LayerNorm", width), ShiftedWindowAttention(width)
        self.stochastic_depth = stochastic_depth()
        self.norm2, self.mlp = layer("LayerNorm", width), MLP(width, [4 * width, width], activation_layer="GELU")

    def forward(self, x: object) -> Any:
        x = binary("add", x, through(self, x, "norm1 attn"))
        return binary("add", x, through(self, x, "norm2 mlp"))


class PatchMerging(Layer):
    def __init__(self, width: int) -> None:
        Layer.__init__(self)
        self.reduction, self.norm = layer("Linear", 4 * width, 2 * width, False), layer("LayerNorm", 4 * width)

    def forward(self, x: object) -> Any:
        given = self._layer_input(x, [None] * 4)
        self._layer_rank(given, LAYOUT)
        batch, height, width, channels = given.shape
        merged = blank((batch, (height + 1) // 2, (width + 1) // 2, 4 * channels), given.dtype)
        return call(self.reduction, call(self.norm, self._layer_made(given, merged)))


class SwinTransformer(Module):
    def __init__(self, width: int, middle: int, classes: Size) -> None:
        super().__init__()
        stem = Sequential(layer("Conv2d", 3, width, 4, 4), Permute([0, 2, 3, 1]), layer("LayerNorm", width))
        features: list[object] = [stem]
        for stage, count in enumerate((2, 2, middle, 2)):
            if stage:
                features.append(PatchMerging(width))
                width *= 2
            features.append(Sequential(*(SwinTransformerBlock(width) for _ in range(count))))
        self.num_classes, self.features, self.norm = classes, Sequential(*features), layer("LayerNorm", width)
        self.permute, self.avgpool = Permute([0, 3, 1, 2]), layer("AdaptiveAvgPool2d", 1)
        self.flatten, self.head = layer("Flatten"), layer("Linear", width, classes)

    def forward(self, x: object) -> Any:
        return call(self.head, call(self.flatten, through(self, x, "features norm permute avgpool")))


_SIZES = {"T": (96, 6), "S": (96, 18), "B": (128, 18)}

ROWS = [row for name, sizes in _SIZES.items() for row in model_rows(f"Swin_{name}", partial(SwinTransformer, *sizes))]
