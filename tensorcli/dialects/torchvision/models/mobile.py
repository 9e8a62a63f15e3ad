"""MobileNet and EfficientNet, which are made of inverted residual blocks."""

from __future__ import annotations

from functools import partial
from math import ceil
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.dialects.torch.nn.containers import Sequential
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import functional
from tensorcli.dialects.torchvision.layers import SqueezeExcitation
from tensorcli.dialects.torchvision.models.parts import (
    Classifier,
    conv,
    layer,
    model_rows,
    stochastic_depth,
    through,
    unit,
)
from tensorcli.lang.protocols import binary, call
from tensorcli.shapes import Size


def _in_eights(width: float) -> int:
    """The nearest multiple of 8 that loses no more than a tenth."""
    rounded = max(8, int(width + 4) // 8 * 8)
    return rounded + 8 * (rounded < 0.9 * width)


class InvertedResidual(Module):
    def __init__(self, name: str, parts: list[object], inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        setattr(self, name, Sequential(*parts))
        self._layer_path, self.use_res_connect, self.out_channels = name, stride == 1 and inputs == outputs, outputs

    def forward(self, x: object) -> Any:
        changed = through(self, x, self._layer_path)
        return binary("add", changed, x) if self.use_res_connect else changed


class MBConv(InvertedResidual):
    def __init__(self, parts: list[object], inputs: int, outputs: int, stride: int) -> None:
        super().__init__("block", parts, inputs, outputs, stride)
        self.stochastic_depth = stochastic_depth()


class FusedMBConv(MBConv):
    """One convolution both widens and looks around."""


def _widened(inputs: int, width: int, kernel: int, stride: int, activation: str) -> list[object]:
    first = [unit(inputs, width, 1, activation=activation)] if width != inputs else []
    return [*first, unit(width, width, kernel, stride, width, activation)]


class MobileNetV2(Module):
    def __init__(self, classes: Size) -> None:
        super().__init__()
        features: list[object] = [unit(3, 32, 3, 2, activation="ReLU6")]
        inputs = 32
        for outputs, count, first in (
            (16, 1, 1),
            (24, 2, 2),
            (32, 3, 2),
            (64, 4, 2),
            (96, 3, 1),
            (160, 3, 2),
            (320, 1, 1),
        ):
            for stride in (first, *[1] * (count - 1)):
                width = inputs * (1 if outputs == 16 else 6)
                parts = [
                    *_widened(inputs, width, 3, stride, "ReLU6"),
                    conv(width, outputs, 1),
                    layer("BatchNorm2d", outputs),
                ]
                features.append(InvertedResidual("conv", parts, inputs, outputs, stride))
                inputs = outputs
        self.last_channel = 1280
        self.features = Sequential(*features, unit(inputs, 1280, 1, activation="ReLU6"))
        self.classifier = Sequential(layer("Dropout", 0.2), layer("Linear", 1280, classes))

    def forward(self, x: object) -> Any:
        return through(self, functional("adaptive_avg_pool2d")(call(self.features, x), 1), "flatten classifier")

    _forward_impl = forward


# Each block: kernel, inner width, outputs, stride, and "s" for squeezing or "h" for the hard swish.
_SMALL = (
    "3 16 16 2 s, 3 72 24 2 -, 3 88 24 1 -, 5 96 40 2 sh, 5 240 40 1 sh, 5 240 40 1 sh, 5 120 48 1 sh, 5 144 48 1 sh,"
    " 5 288 96 2 sh, 5 576 96 1 sh, 5 576 96 1 sh"
)
_LARGE = (
    "3 16 16 1 -, 3 64 24 2 -, 3 72 24 1 -, 5 72 40 2 s, 5 120 40 1 s, 5 120 40 1 s, 3 240 80 2 h, 3 200 80 1 h,"
    " 3 184 80 1 h, 3 184 80 1 h, 3 480 112 1 sh, 3 672 112 1 sh, 5 672 160 2 sh, 5 960 160 1 sh, 5 960 160 1 sh"
)


class MobileNetV3(Classifier):
    def __init__(self, blocks: str, hidden: int, classes: Size) -> None:
        features: list[object] = [unit(3, 16, 3, 2, activation="Hardswish")]
        inputs = 16
        for *numbers, traits in map(str.split, blocks.split(",")):
            kernel, width, outputs, stride = map(int, numbers)
            parts = _widened(inputs, width, kernel, stride, "Hardswish" if "h" in traits else "ReLU")
            parts += [SqueezeExcitation(width, _in_eights(width // 4), "ReLU", "Hardsigmoid")] if "s" in traits else []
            features.append(InvertedResidual("block", [*parts, unit(width, outputs, 1)], inputs, outputs, stride))
            inputs = outputs
        features.append(unit(inputs, 6 * inputs, 1, activation="Hardswish"))
        head = [layer("Linear", 6 * inputs, hidden), layer("Hardswish"), layer("Dropout", 0.2, True)]
        super().__init__(features, 1, [*head, layer("Linear", hidden, classes)])


# Each stage: kernel, stride, outputs, blocks.
_STAGES = ((3, 1, 16, 1), (3, 2, 24, 2), (5, 2, 40, 2), (3, 2, 80, 3), (5, 1, 112, 3), (5, 2, 192, 4), (3, 1, 320, 1))


class EfficientNet(Classifier):
    def __init__(self, wider: float, deeper: float, classes: Size) -> None:
        inputs = _in_eights(32 * wider)
        features: list[object] = [unit(3, inputs, 3, 2, activation="SiLU")]
        for stage, (kernel, first, plain, count) in enumerate(_STAGES):
            blocks, outputs = [], _in_eights(plain * wider)
            for stride in (first, *[1] * (ceil(count * deeper) - 1)):
                width = inputs * (6 if stage else 1)
                parts = _widened(inputs, width, kernel, stride, "SiLU")
                parts += [SqueezeExcitation(width, inputs // 4, "SiLU", "Sigmoid"), unit(width, outputs, 1)]
                blocks.append(MBConv(parts, inputs, outputs, stride))
                inputs = outputs
            features.append(Sequential(*blocks))
        features.append(unit(inputs, 4 * inputs, 1, activation="SiLU"))
        super().__init__(features, 1, [layer("Dropout", 0.2, True), layer("Linear", 4 * inputs, classes)])


_SCALES = (
    (1.0, 1.0, 224),
    (1.0, 1.1, 240),
    (1.1, 1.2, 288),
    (1.2, 1.4, 300),
    (1.4, 1.8, 380),
    (1.6, 2.2, 456),
    (1.8, 2.6, 528),
    (2.0, 3.1, 600),
)

# Each stage: how much wider a block is inside, stride, outputs, blocks. The first three stages have fused blocks.
_V2_STAGES = {
    "S": "1 1 24 2, 4 2 48 4, 4 2 64 4, 4 2 128 6, 6 1 160 9, 6 2 256 15",
    "M": "1 1 24 3, 4 2 48 5, 4 2 80 5, 4 2 160 7, 6 1 176 14, 6 2 304 18, 6 1 512 5",
    "L": "1 1 32 4, 4 2 64 7, 4 2 96 7, 4 2 192 10, 6 1 224 19, 6 2 384 25, 6 1 640 7",
}


class EfficientNetV2(Classifier):
    def __init__(self, table: str, classes: Size) -> None:
        stages = [list(map(int, row.split())) for row in table.split(",")]
        inputs = stages[0][2]
        features: list[object] = [unit(3, inputs, 3, 2, activation="SiLU")]
        for stage, (wider, first, outputs, count) in enumerate(stages):
            blocks = []
            for stride in (first, *[1] * (count - 1)):
                width = inputs * wider
                parts: list[object] = (
                    [unit(inputs, width, 3, stride, activation="SiLU")]
                    if stage < 3
                    else _widened(inputs, width, 3, stride, "SiLU")
                )
                parts += [SqueezeExcitation(width, inputs // 4, "SiLU", "Sigmoid")] if stage >= 3 else []
                parts += [unit(width, outputs, 1)] if stage else []
                blocks.append((FusedMBConv if stage < 3 else MBConv)(parts, inputs, outputs, stride))
                inputs = outputs
            features.append(Sequential(*blocks))
        features.append(unit(inputs, 1280, 1, activation="SiLU"))
        super().__init__(features, 1, [layer("Dropout", 0.2, True), layer("Linear", 1280, classes)])


ROWS = [
    *(
        row
        for name, table in _V2_STAGES.items()
        for row in model_rows(
            f"EfficientNet_V2_{name}",
            partial(variant(EfficientNetV2, "EfficientNet"), table),
            384 if name == "S" else 480,
        )
    ),
    *model_rows("MobileNet_V2", MobileNetV2),
    *model_rows("MobileNet_V3_Small", partial(MobileNetV3, _SMALL, 1024)),
    *model_rows("MobileNet_V3_Large", partial(MobileNetV3, _LARGE, 1280)),
    *(
        row
        for number, (wider, deeper, crop) in enumerate(_SCALES)
        for row in model_rows(f"EfficientNet_B{number}", partial(EfficientNet, wider, deeper), crop)
    ),
]
