"""ResNet and its wide and grouped kin, and DenseNet."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.dialects.rows import Member
from tensorcli.dialects.torch.nn.containers import ModuleDict, Sequential
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import functional, op
from tensorcli.dialects.torchvision.models.parts import conv, layer, model_rows, through
from tensorcli.lang.protocols import binary, call, listed
from tensorcli.shapes import Size


class _Block(Module):
    expansion: int
    _layer_path: str

    def __init__(
        self,
        inplanes: Size,
        planes: Size,
        stride: int = 1,
        downsample: object = None,
        groups: int = 1,
        base_width: int = 64,
    ) -> None:
        super().__init__()
        self._layer_build(inplanes, planes, stride, groups, planes * base_width // 64 * groups)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: object) -> Any:
        changed = through(self, x, self._layer_path)
        return call(self.relu, binary("add", changed, x if self.downsample is None else call(self.downsample, x)))


class BasicBlock(_Block):
    expansion = 1
    _layer_path = "conv1 bn1 relu conv2 bn2"

    def _layer_build(self, inputs: Size, planes: Size, stride: int, groups: int, width: Size) -> None:
        self.conv1, self.bn1 = conv(inputs, planes, 3, stride), layer("BatchNorm2d", planes)
        self.relu = layer("ReLU", inplace=True)
        self.conv2, self.bn2 = conv(planes, planes, 3), layer("BatchNorm2d", planes)


class Bottleneck(_Block):
    expansion = 4
    _layer_path = "conv1 bn1 relu conv2 bn2 relu conv3 bn3"

    def _layer_build(self, inputs: Size, planes: Size, stride: int, groups: int, width: Size) -> None:
        self.conv1, self.bn1 = conv(inputs, width, 1), layer("BatchNorm2d", width)
        self.conv2, self.bn2 = conv(width, width, 3, stride, groups), layer("BatchNorm2d", width)
        self.conv3, self.bn3 = conv(width, planes * 4, 1), layer("BatchNorm2d", planes * 4)
        self.relu = layer("ReLU", inplace=True)


class ResNet(Module):
    def __init__(
        self, block: Any, layers: object, num_classes: Size = 1000, *, groups: int = 1, width_per_group: int = 64
    ) -> None:
        super().__init__()
        self.inplanes = 64
        self.conv1, self.bn1 = conv(3, 64, 7, 2), layer("BatchNorm2d", 64)
        self.relu, self.maxpool = layer("ReLU", inplace=True), layer("MaxPool2d", 3, 2, 1)
        for stage, count in enumerate(listed(layers)):
            planes, stride, blocks = 64 << stage, 2 if stage else 1, []
            outputs = planes * block.expansion
            for _ in range(count):
                fits = stride == 1 and self.inplanes == outputs
                shortcut = (
                    None if fits else Sequential(conv(self.inplanes, outputs, 1, stride), layer("BatchNorm2d", outputs))
                )
                blocks.append(call(block, self.inplanes, planes, stride, shortcut, groups, width_per_group))
                self.inplanes, stride = outputs, 1
            setattr(self, f"layer{stage + 1}", Sequential(*blocks))
        self.avgpool, self.fc = layer("AdaptiveAvgPool2d", (1, 1)), layer("Linear", self.inplanes, num_classes)

    def forward(self, x: object) -> Any:
        return through(self, x, "conv1 bn1 relu maxpool layer1 layer2 layer3 layer4 avgpool flatten fc")


def _before_conv(suffix: str, inputs: int, outputs: int, kernel: int) -> dict[str, object]:
    parts = layer("BatchNorm2d", inputs), layer("ReLU", inplace=True), conv(inputs, outputs, kernel)
    return {name + suffix: part for name, part in zip(("norm", "relu", "conv"), parts)}


class _DenseBlock(ModuleDict):
    def forward(self, x: object) -> Any:
        for part in self.values():
            x = op("cat")([x, call(part, x)], 1)
        return x


class DenseNet(Module):
    def __init__(self, growth: int, counts: tuple[int, ...], num_classes: Size) -> None:
        super().__init__()
        width = 2 * growth
        parts = {"conv0": conv(3, width, 7, 2), "norm0": layer("BatchNorm2d", width)}
        parts |= {"relu0": layer("ReLU", inplace=True), "pool0": layer("MaxPool2d", 3, 2, 1)}
        for stage, count in enumerate(counts, 1):
            block = parts[f"denseblock{stage}"] = _DenseBlock()
            for number in range(1, count + 1):
                inner = _before_conv("1", width, 4 * growth, 1) | _before_conv("2", 4 * growth, growth, 3)
                block[f"denselayer{number}"] = Sequential(inner)
                width += growth
            if stage < len(counts):
                halving = _before_conv("", width, width // 2, 1) | {"pool": layer("AvgPool2d", 2, 2)}
                parts[f"transition{stage}"], width = Sequential(halving), width // 2
        self.features = Sequential(parts | {"norm5": layer("BatchNorm2d", width)})
        self.classifier = layer("Linear", width, num_classes)

    def forward(self, x: object) -> Any:
        pooled = functional("adaptive_avg_pool2d")(functional("relu")(call(self.features, x)), 1)
        return through(self, pooled, "flatten classifier")


_MODELS: dict[str, Any] = {
    "ResNet18": partial(ResNet, BasicBlock, (2, 2, 2, 2)),
    "ResNet34": partial(ResNet, BasicBlock, (3, 4, 6, 3)),
    "ResNet50": partial(ResNet, Bottleneck, (3, 4, 6, 3)),
    "ResNet101": partial(ResNet, Bottleneck, (3, 4, 23, 3)),
    "ResNet152": partial(ResNet, Bottleneck, (3, 8, 36, 3)),
    "ResNeXt50_32X4D": partial(ResNet, Bottleneck, (3, 4, 6, 3), groups=32, width_per_group=4),
    "ResNeXt101_32X8D": partial(ResNet, Bottleneck, (3, 4, 23, 3), groups=32, width_per_group=8),
    "Wide_ResNet50_2": partial(ResNet, Bottleneck, (3, 4, 6, 3), width_per_group=128),
    "Wide_ResNet101_2": partial(ResNet, Bottleneck, (3, 4, 23, 3), width_per_group=128),
    "DenseNet121": partial(DenseNet, 32, (6, 12, 24, 16)),
    "DenseNet161": partial(DenseNet, 48, (6, 12, 36, 24)),
    "DenseNet169": partial(DenseNet, 32, (6, 12, 32, 32)),
    "DenseNet201": partial(DenseNet, 32, (6, 12, 48, 32)),
}

ROWS = [
    *(row for title, make in _MODELS.items() for row in model_rows(title, make)),
    Member("models.ResNet models.resnet.ResNet", ResNet),
    Member("models.resnet.BasicBlock", BasicBlock),
    Member("models.resnet.Bottleneck", Bottleneck),
]
