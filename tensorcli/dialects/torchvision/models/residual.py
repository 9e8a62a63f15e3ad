"""ResNet and its wide and grouped kin, and DenseNet."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Member, Routine
from tensorcli.dialects.torch.nn.containers import ModuleDict, Sequential, named
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import functional, op
from tensorcli.dialects.torchvision.models.parts import conv, layer, model_rows, through
from tensorcli.lang.protocols import binary, call, listed
from tensorcli.shapes import Size
from tensorcli.values import fail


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
        dilation: int = 1,
        norm_layer: object = None,
    ) -> None:
        super().__init__()
        convolutions = self._layer_convolutions(inplanes, planes, stride, groups, base_width, dilation)
        for number, convolution in enumerate(convolutions, 1):
            setattr(self, f"conv{number}", convolution)
            setattr(self, f"bn{number}", _norm(norm_layer, convolution.out_channels))
            if number == (1 if self.expansion == 1 else 3):
                self.relu = layer("ReLU", inplace=True)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: object) -> Any:
        changed = through(self, x, self._layer_path)
        return call(self.relu, binary("add", changed, x if self.downsample is None else call(self.downsample, x)))


def _norm(kind: object, width: Size) -> Any:
    return call(kind or op("nn.BatchNorm2d"), width)


class BasicBlock(_Block):
    expansion = 1
    _layer_path = "conv1 bn1 relu conv2 bn2"

    def _layer_convolutions(
        self, inputs: Size, planes: Size, stride: int, groups: int, base: int, gap: int
    ) -> list[Any]:
        if (groups, base, gap) != (1, 64, 1):
            fail("value", "a BasicBlock takes no groups, other width or dilation", raises="ValueError")
        return [conv(inputs, planes, 3, stride), conv(planes, planes, 3)]


class Bottleneck(_Block):
    expansion = 4
    _layer_path = "conv1 bn1 relu conv2 bn2 relu conv3 bn3"

    def _layer_convolutions(
        self, inputs: Size, planes: Size, stride: int, groups: int, base: int, gap: int
    ) -> list[Any]:
        width = planes * base // 64 * groups
        return [conv(inputs, width, 1), conv(width, width, 3, stride, groups, gap), conv(width, planes * 4, 1)]


class ResNet(Module):
    def __init__(
        self,
        block: Any,
        layers: object,
        num_classes: Size = 1000,
        zero_init_residual: object = False,
        groups: int = 1,
        width_per_group: int = 64,
        replace_stride_with_dilation: object = None,
        norm_layer: object = None,
    ) -> None:
        super().__init__()
        self.inplanes: Size = 64
        self.dilation, self.groups, self.base_width = 1, groups, width_per_group
        self._norm_layer = norm_layer or op("nn.BatchNorm2d")
        self.conv1, self.bn1 = conv(3, 64, 7, 2), _norm(norm_layer, 64)
        self.relu, self.maxpool = layer("ReLU", inplace=True), layer("MaxPool2d", 3, 2, 1)
        dilated = [False, *listed(replace_stride_with_dilation or [False] * 3)]
        for stage, count in enumerate(listed(layers)[:4]):
            options = {"stride": 2, "dilate": dilated[stage]} if stage else {}
            setattr(self, f"layer{stage + 1}", self._make_layer(block, 64 << stage, count, **options))
        self.avgpool, self.fc = layer("AdaptiveAvgPool2d", (1, 1)), layer("Linear", 512 * block.expansion, num_classes)

    def _make_layer(self, block: Any, planes: Size, blocks: int, stride: int = 1, dilate: object = False) -> Sequential:
        gap, outputs, made = self.dilation, planes * block.expansion, []
        if dilate:
            self.dilation, stride = gap * stride, 1
        for _ in range(blocks):
            fits = stride == 1 and self.inplanes == outputs
            parts = () if fits else (conv(self.inplanes, outputs, 1, stride), _norm(self._norm_layer, outputs))
            shortcut = Sequential(*parts) if parts else None
            made.append(
                call(
                    block, self.inplanes, planes, stride, shortcut, self.groups, self.base_width, gap, self._norm_layer
                )
            )
            self.inplanes, stride, gap = outputs, 1, self.dilation
        return Sequential(*made)

    def _forward_impl(self, x: object) -> Any:
        return through(self, x, "conv1 bn1 relu maxpool layer1 layer2 layer3 layer4 avgpool flatten fc")

    def forward(self, x: object) -> Any:
        return self._forward_impl(x)


def _before_conv(suffix: str, inputs: int, outputs: int, kernel: int) -> dict[str, object]:
    parts = layer("BatchNorm2d", inputs), layer("ReLU", inplace=True), conv(inputs, outputs, kernel)
    return {name + suffix: part for name, part in zip(("norm", "relu", "conv"), parts)}


_DenseLayer, _Transition = (variant(Sequential, name) for name in ("_DenseLayer", "_Transition"))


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
                block[f"denselayer{number}"] = named(inner, _DenseLayer)
                width += growth
            if stage < len(counts):
                halving = _before_conv("", width, width // 2, 1) | {"pool": layer("AvgPool2d", 2, 2)}
                parts[f"transition{stage}"], width = named(halving, _Transition), width // 2
        self.features = named(parts | {"norm5": layer("BatchNorm2d", width)})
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
    "ResNeXt101_64X4D": partial(ResNet, Bottleneck, (3, 4, 23, 3), groups=64, width_per_group=4),
    "Wide_ResNet50_2": partial(ResNet, Bottleneck, (3, 4, 6, 3), width_per_group=128),
    "Wide_ResNet101_2": partial(ResNet, Bottleneck, (3, 4, 23, 3), width_per_group=128),
    "DenseNet121": partial(DenseNet, 32, (6, 12, 24, 16)),
    "DenseNet161": partial(DenseNet, 48, (6, 12, 36, 24)),
    "DenseNet169": partial(DenseNet, 32, (6, 12, 32, 32)),
    "DenseNet201": partial(DenseNet, 32, (6, 12, 48, 32)),
}
_OPTIONS = "replace_stride_with_dilation norm_layer"

ROWS = [
    *(row for title, make in _MODELS.items() for row in model_rows(title, make, options=_OPTIONS * ("Res" in title))),
    Member("models.ResNet models.resnet.ResNet", ResNet),
    Member("models.resnet.BasicBlock", BasicBlock),
    Member("models.resnet.Bottleneck", Bottleneck),
    Routine(
        "models.resnet.conv3x3",
        conv,
        "in_planes: inputs, out_planes: outputs, stride=1, groups=1, dilation=1",
        kernel=3,
    ),
    Routine("models.resnet.conv1x1", conv, "in_planes: inputs, out_planes: outputs, stride=1", kernel=1),
]
