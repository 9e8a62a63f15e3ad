"""RegNet: four stages of bottleneck blocks with grouped convolutions."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.dialects.torch.nn.containers import Sequential, named
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torchvision.layers import Conv2dNormActivation, SqueezeExcitation
from tensorcli.dialects.torchvision.models.parts import layer, model_rows, through, unit
from tensorcli.lang.protocols import binary, call
from tensorcli.shapes import Size

_Transform, _Stage = (variant(Sequential, name) for name in ("BottleneckTransform", "AnyStage"))
_Stem = variant(Conv2dNormActivation, "SimpleStemIN")


class ResBottleneckBlock(Module):
    def __init__(self, inputs: int, width: int, stride: int, groups: int, squeezes: bool) -> None:
        super().__init__()
        self.proj = unit(inputs, width, 1, stride) if stride > 1 else None
        steps: dict[str, object] = {
            "a": unit(inputs, width, 1, activation="ReLU"),
            "b": unit(width, width, 3, stride, groups, "ReLU"),
        }
        steps |= {"se": SqueezeExcitation(width, round(inputs / 4))} if squeezes else {}
        self.f, self.activation = named(steps | {"c": unit(width, width, 1)}, _Transform), layer("ReLU", inplace=True)

    def forward(self, x: object) -> Any:
        shortcut = x if self.proj is None else call(self.proj, x)
        return call(self.activation, binary("add", shortcut, call(self.f, x)))


class RegNet(Module):
    def __init__(self, table: str, squeezes: bool, classes: Size) -> None:
        super().__init__()
        inputs, stages = 32, {}
        self.stem = _Stem(3, inputs, 3, 2)
        for stage, row in enumerate(table.split(","), 1):
            width, count, groups = map(int, row.split())
            blocks = {}
            for n in range(count):
                blocks[f"block{stage}-{n}"] = ResBottleneckBlock(inputs, width, 1 if n else 2, groups, squeezes)
                inputs = width
            stages[f"block{stage}"] = named(blocks, _Stage)
        self.trunk_output = named(stages)
        self.avgpool, self.fc = layer("AdaptiveAvgPool2d", (1, 1)), layer("Linear", inputs, classes)

    def forward(self, x: object) -> Any:
        return through(self, x, "stem trunk_output avgpool flatten fc")


# Each stage: width, blocks, groups.
_STAGES = {
    "X_400MF": "32 1 2, 64 2 4, 160 7 10, 400 12 25",
    "X_800MF": "64 1 4, 128 3 8, 288 7 18, 672 5 42",
    "X_1_6GF": "72 2 3, 168 4 7, 408 10 17, 912 2 38",
    "X_3_2GF": "96 2 2, 192 6 4, 432 15 9, 1008 2 21",
    "X_8GF": "80 2 1, 240 5 2, 720 15 6, 1920 1 16",
    "Y_400MF": "48 1 6, 104 3 13, 208 6 26, 440 6 55",
    "Y_800MF": "64 1 4, 144 3 9, 320 8 20, 784 2 49",
    "Y_1_6GF": "48 2 2, 120 6 5, 336 17 14, 888 2 37",
    "Y_3_2GF": "72 2 3, 216 5 9, 576 13 24, 1512 1 63",
    "Y_8GF": "224 2 4, 448 4 8, 896 10 16, 2016 1 36",
}

ROWS = [
    row for name, table in _STAGES.items() for row in model_rows(f"RegNet_{name}", partial(RegNet, table, "Y" in name))
]
