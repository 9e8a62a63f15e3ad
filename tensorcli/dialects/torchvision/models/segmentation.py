"""FCN and DeepLab, which give a score for each class at each pixel."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.torch.nn.containers import ModuleDict, ModuleList, Sequential
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import functional, op
from tensorcli.dialects.torchvision.models.parts import Weights, conv, layer
from tensorcli.dialects.torchvision.models.residual import Bottleneck, ResNet
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import call, get_attribute, get_item, listed
from tensorcli.shapes import Size
from tensorcli.values import fail


class IntermediateLayerGetter(ModuleDict):
    """Calls a model's children in turn, as far as the last one that is asked for."""

    def __init__(self, model: Module, return_layers: dict[str, str]) -> None:
        children = dict(listed(model.named_children()))
        for name in return_layers.keys() - children.keys():
            fail("key", f"the model has no layer called {name}", raises="ValueError")
        last = max(map(list(children).index, return_layers))
        super().__init__(list(children.items())[: last + 1])
        self.return_layers = return_layers

    def forward(self, x: object) -> Any:
        found = {}
        for name, child in self.items():
            x = call(child, x)
            if name in self.return_layers:
                found[self.return_layers[name]] = x
        return fresh(found)


def _unit(inputs: Size, outputs: Size, kernel: int, dilation: int = 1) -> list[object]:
    return [conv(inputs, outputs, kernel, dilation=dilation), layer("BatchNorm2d", outputs), layer("ReLU")]


def _resized(x: object, like: object) -> Any:
    return functional("interpolate")(x, get_item(get_attribute(like, "shape"), slice(-2, None)), mode="bilinear")


class FCNHead(Sequential):
    def __init__(self, in_channels: Size, channels: Size) -> None:
        width = in_channels // 4
        super().__init__(*_unit(in_channels, width, 3), layer("Dropout", 0.1), layer("Conv2d", width, channels, 1))


_ASPPConv, _ASPPPooling = (variant(Sequential, name) for name in ("ASPPConv", "ASPPPooling"))


class ASPP(Module):
    def __init__(self, inputs: Size) -> None:
        super().__init__()
        wide = [_ASPPConv(*_unit(inputs, 256, 3, rate)) for rate in (12, 24, 36)]
        pooled = _ASPPPooling(layer("AdaptiveAvgPool2d", 1), *_unit(inputs, 256, 1))
        self.convs = ModuleList([Sequential(*_unit(inputs, 256, 1)), *wide, pooled])
        self.project = Sequential(*_unit(5 * 256, 256, 1), layer("Dropout"))

    def forward(self, x: object) -> Any:
        *parts, pooled = (call(part, x) for part in listed(self.convs))
        return call(self.project, op("cat")([*parts, _resized(pooled, x)], 1))


class DeepLabHead(Sequential):
    def __init__(self, in_channels: Size, num_classes: Size) -> None:
        super().__init__(ASPP(in_channels), *_unit(256, 256, 3), layer("Conv2d", 256, num_classes, 1))


class Segmenter(Module):
    def __init__(self, backbone: object, classifier: object, aux_classifier: object = None) -> None:
        super().__init__()
        self.backbone, self.classifier, self.aux_classifier = backbone, classifier, aux_classifier

    def forward(self, x: object) -> Any:
        features, heads = call(self.backbone, x), {"out": self.classifier, "aux": self.aux_classifier}
        return fresh(
            {key: _resized(call(head, get_item(features, key)), x) for key, head in heads.items() if head is not None}
        )


_KINDS = {FCNHead: variant(Segmenter, "FCN"), DeepLabHead: variant(Segmenter, "DeepLabV3")}


def _segmenter(
    pretrained: object, weights: object, num_classes: Size | None, aux_loss: object, head: Any, depth: int
) -> Segmenter:
    """[batch, 3, height, width] gives a dict whose "out" is [batch, classes, height, width]."""
    classes, auxiliary = num_classes or 21, bool(aux_loss or pretrained or weights)
    resnet = ResNet(Bottleneck, (3, 4, depth, 3), replace_stride_with_dilation=[False, True, True])
    backbone = IntermediateLayerGetter(resnet, {"layer4": "out"} | ({"layer3": "aux"} if auxiliary else {}))
    return _KINDS[head](backbone, head(2048, classes), FCNHead(1024, classes) if auxiliary else None)


_SIGNATURE = (
    "pretrained=False, progress: _ = True, num_classes=None, aux_loss=None, *, weights=None,"
    " weights_backbone: _ = None, pretrained_backbone: _ = True"
)
_MODELS = {
    f"{title}_ResNet{layers}": (head, depth)
    for title, head in (("FCN", FCNHead), ("DeepLabV3", DeepLabHead))
    for layers, depth in ((50, 6), (101, 23))
}

ROWS: list[Entry] = [
    *(
        Routine(f"models.segmentation.{title.lower()}", _segmenter, _SIGNATURE, head=head, depth=depth)
        for title, (head, depth) in _MODELS.items()
    ),
    *(Member(f"models.segmentation.{title}_Weights", Weights(title, None)) for title in _MODELS),
    Member("models.segmentation.fcn.FCNHead", FCNHead),
    Member("models.segmentation.deeplabv3.DeepLabHead", DeepLabHead),
    Member("models._utils.IntermediateLayerGetter", IntermediateLayerGetter),
]
