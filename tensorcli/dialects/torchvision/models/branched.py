"""The models whose blocks join parallel branches: SqueezeNet, ShuffleNet, GoogLeNet and Inception."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.dialects.torch.nn.containers import Sequential
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import functional, op
from tensorcli.dialects.torchvision.models.parts import conv, layer, model_rows, through
from tensorcli.lang.protocols import call, get_item, truth
from tensorcli.shapes import Size
from tensorcli.values import Object, Record


def _adopt(module: Module, **parts: object) -> None:
    """What torchvision calls as a function is a layer here, whose name starts with `_layer_`. It is no child."""
    for name, part in parts.items():
        (Object if name.startswith("_layer_") else Module).__setattr__(module, name, part)


class Branches(Module):
    """Each of `paths` names the children that one branch goes through. The results are joined by channel."""

    def __init__(self, paths: list[str], **parts: object) -> None:
        super().__init__()
        _adopt(self, **parts)
        self._layer_paths = paths

    def forward(self, x: object) -> Any:
        return op("cat")([through(self, x, path) for path in self._layer_paths], 1)


_Fire, _Inception = variant(Branches, "Fire"), variant(Branches, "Inception")
_MIXED = {letter: variant(Branches, f"Inception{letter}") for letter in "ABCDE"}


def _fire(inputs: int, narrow: int) -> Branches:
    return _Fire(
        [f"squeeze squeeze_activation expand{n}x{n} expand{n}x{n}_activation" for n in (1, 3)],
        squeeze=layer("Conv2d", inputs, narrow, 1),
        squeeze_activation=layer("ReLU", inplace=True),
        expand1x1=layer("Conv2d", narrow, 4 * narrow, 1),
        expand1x1_activation=layer("ReLU", inplace=True),
        expand3x3=layer("Conv2d", narrow, 4 * narrow, 3, padding=1),
        expand3x3_activation=layer("ReLU", inplace=True),
    )


class SqueezeNet(Module):
    def __init__(self, inputs: int, kernel: int, pooled: tuple[int, ...], classes: Size) -> None:
        super().__init__()
        features = [layer("Conv2d", 3, inputs, kernel, 2), layer("ReLU", inplace=True)]
        for number, narrow in enumerate((16, 16, 32, 32, 48, 48, 64, 64)):
            features += [*[layer("MaxPool2d", 3, 2, ceil_mode=True)] * (number in pooled), _fire(inputs, narrow)]
            inputs = 8 * narrow
        self.num_classes, self.features = classes, Sequential(*features)
        head = layer("Dropout"), layer("Conv2d", 512, classes, 1), layer("ReLU", inplace=True)
        self.classifier = Sequential(*head, layer("AdaptiveAvgPool2d", (1, 1)))

    def forward(self, x: object) -> Any:
        return through(self, x, "features classifier flatten")


def _normed(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> list[object]:
    """A depthwise convolution has no activation."""
    last = [layer("ReLU", inplace=True)] * (groups == 1)
    return [conv(inputs, outputs, kernel, stride, groups), layer("BatchNorm2d", outputs), *last]


class InvertedResidual(Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        half, self.stride = outputs // 2, stride
        self.branch1 = Sequential(
            *(_normed(inputs, inputs, 3, 2, inputs) + _normed(inputs, half, 1) if stride > 1 else ())
        )
        first = _normed(inputs if stride > 1 else half, half, 1)
        self.branch2 = Sequential(*first, *_normed(half, half, 3, stride, half), *_normed(half, half, 1))

    def forward(self, x: object) -> Any:
        halves = (x, x) if self.stride > 1 else op("chunk")(x, 2, 1)
        return op("cat")([call(self.branch1, get_item(halves, 0)), call(self.branch2, get_item(halves, 1))], 1)


class ShuffleNetV2(Module):
    def __init__(self, width: int, last: int, classes: Size) -> None:
        super().__init__()
        self.conv1, self.maxpool, inputs = Sequential(*_normed(3, 24, 3, 2)), layer("MaxPool2d", 3, 2, 1), 24
        for stage, count in enumerate((4, 8, 4)):
            outputs = width << stage
            rest = (InvertedResidual(outputs, outputs, 1) for _ in range(count - 1))
            setattr(self, f"stage{stage + 2}", Sequential(InvertedResidual(inputs, outputs, 2), *rest))
            inputs = outputs
        self.conv5, self.fc = Sequential(*_normed(inputs, last, 1)), layer("Linear", last, classes)

    def forward(self, x: object) -> Any:
        return call(self.fc, op("mean")(through(self, x, "conv1 maxpool stage2 stage3 stage4 conv5"), (2, 3)))


class BasicConv2d(Module):
    """`kernel` is as in "3", "1x7" or "3v2". It is padded to keep the size, unless a "v" and a stride follow."""

    def __init__(self, inputs: int, outputs: int, kernel: str) -> None:
        super().__init__()
        window, valid, stride = kernel.partition("v")
        sizes = tuple(map(int, window.split("x") if "x" in window else (window, window)))
        padding = 0 if valid else tuple(size // 2 for size in sizes)
        self.conv = layer("Conv2d", inputs, outputs, sizes, int(stride or 1), padding, bias=False)
        self.bn = layer("BatchNorm2d", outputs, eps=0.001)

    def forward(self, x: object) -> Any:
        return functional("relu")(through(self, x, "conv bn"))


class _Stages(Module):
    """The children are called in the order in which they were set. In training, some branch off to give more logits."""

    _layer_title: str
    _layer_extras: tuple[tuple[str, str], ...]  # each such child, and the name of what it gives

    def forward(self, x: object) -> Any:
        extras = dict(self._layer_extras)
        logits: dict[str, object] = dict.fromkeys(extras.values())
        for name in self._layer_order:
            if name not in extras:
                x = through(self, x, "flatten fc" if name == "fc" else name)
            elif truth(self.training) and getattr(self, name) is not None:
                logits[extras[name]] = through(self, x, name)
        return Record(self._layer_title, logits=x, **logits) if truth(self.training) and truth(self.aux_logits) else x


class InceptionAux(Module):
    def __init__(self, path: str, pool: object, **parts: object) -> None:
        super().__init__()
        _adopt(self, **parts, _layer_pool=pool)
        self._layer_path = f"_layer_pool {path}"

    def forward(self, x: object) -> Any:
        return through(self, x, self._layer_path)


# Each block's 1x1 branch, the two widths of each 3x3 branch, and the pooled branch.
_GOOGLENET = {
    "3a": (64, 96, 128, 16, 32, 32),
    "3b": (128, 128, 192, 32, 96, 64),
    "4a": (192, 96, 208, 16, 48, 64),
    "4b": (160, 112, 224, 24, 64, 64),
    "4c": (128, 128, 256, 24, 64, 64),
    "4d": (112, 144, 288, 32, 64, 64),
    "4e": (256, 160, 320, 32, 128, 128),
    "5a": (256, 160, 320, 32, 128, 128),
    "5b": (384, 192, 384, 48, 128, 128),
}


class GoogLeNet(_Stages):
    _layer_title = "GoogLeNetOutputs"
    _layer_extras = ("aux2", "aux_logits2"), ("aux1", "aux_logits1")

    def __init__(self, classes: Size, aux_logits: object = None, pretrained: bool = False) -> None:
        super().__init__()
        self.aux_logits = not pretrained if aux_logits is None else aux_logits
        pool = partial(layer, "MaxPool2d", ceil_mode=True)
        stem = BasicConv2d(3, 64, "7")
        stem.conv.stride = (2, 2)
        _adopt(self, conv1=stem, maxpool1=pool(3, 2), conv2=BasicConv2d(64, 64, "1"), conv3=BasicConv2d(64, 192, "3"))
        self.maxpool2, inputs = pool(3, 2), 192
        for name, (plain, narrow, wide, narrow2, wide2, pooled) in _GOOGLENET.items():
            branches = {
                "branch1": BasicConv2d(inputs, plain, "1"),
                "branch2": Sequential(BasicConv2d(inputs, narrow, "1"), BasicConv2d(narrow, wide, "3")),
                "branch3": Sequential(BasicConv2d(inputs, narrow2, "1"), BasicConv2d(narrow2, wide2, "3")),
                "branch4": Sequential(pool(3, 1, 1), BasicConv2d(inputs, pooled, "1")),
            }
            setattr(self, f"inception{name}", _Inception(list(branches), **branches))
            inputs = plain + wide + wide2 + pooled
            if name in ("3b", "4e"):
                setattr(self, f"maxpool{name[0]}", pool(3 if name == "3b" else 2, 2))
        order = " ".join(self._modules).replace("4a", "4a aux1").replace("4d", "4d aux2")
        self._layer_order = [*order.split(), "avgpool", "dropout", "fc"]
        for name, width in (("aux1", 512), ("aux2", 528)):
            parts = {"conv": BasicConv2d(width, 128, "1"), "fc1": layer("Linear", 2048, 1024)}
            head = InceptionAux(
                "conv flatten fc1 fc2",
                layer("AdaptiveAvgPool2d", 4),
                **parts,
                fc2=layer("Linear", 1024, classes),
                dropout=layer("Dropout", 0.7),
            )
            setattr(self, name, head if self.aux_logits else None)
        _adopt(self, avgpool=layer("AdaptiveAvgPool2d", (1, 1)), dropout=layer("Dropout", 0.2))
        self.fc = layer("Linear", 1024, classes)


def _mixed(letter: str, inputs: int, pooled: int, *branches: str) -> Branches:
    """A branch is a name, and a width and a kernel for each convolution. "+" joins two that end it side by side.

    `pooled` is the width of the last branch, or 0 for one that only halves the size.
    """
    parts: dict[str, object] = {}
    paths = []
    for name, *steps in map(str.split, branches):
        width = inputs
        path: list[list[str]] = []
        for number, (outputs, kernels) in enumerate(zip(steps[::2], steps[1::2]), 1):
            stem = f"branch{name}" + f"_{number}" * (len(steps) > 2)
            ends = {stem + letter * ("+" in kernels): kernel for letter, kernel in zip("ab", kernels.split("+"))}
            parts |= {end: BasicConv2d(width, int(outputs), kernel) for end, kernel in ends.items()}
            width, path = int(outputs), [*path, list(ends)]
        paths += [" ".join([*(step[0] for step in path[:-1]), end]) for end in path[-1]]
    parts |= {"branch_pool": BasicConv2d(inputs, pooled, "1")} if pooled else {}
    pool = layer("AvgPool2d", 3, 1, 1) if pooled else layer("MaxPool2d", 3, 2)
    return _MIXED[letter]([*paths, "_layer_pool" + " branch_pool" * bool(pooled)], **parts, _layer_pool=pool)


class Inception3(_Stages):
    _layer_title = "InceptionOutputs"
    _layer_extras = (("AuxLogits", "aux_logits"),)

    def __init__(self, classes: Size, aux_logits: object = True) -> None:
        super().__init__()
        self.aux_logits = aux_logits
        _adopt(
            self,
            Conv2d_1a_3x3=BasicConv2d(3, 32, "3v2"),
            Conv2d_2a_3x3=BasicConv2d(32, 32, "3v1"),
            Conv2d_2b_3x3=BasicConv2d(32, 64, "3"),
            maxpool1=layer("MaxPool2d", 3, 2),
            Conv2d_3b_1x1=BasicConv2d(64, 80, "1"),
            Conv2d_4a_3x3=BasicConv2d(80, 192, "3v1"),
            maxpool2=layer("MaxPool2d", 3, 2),
        )
        for name, inputs, pooled in (("b", 192, 32), ("c", 256, 64), ("d", 288, 64)):
            setattr(
                self,
                f"Mixed_5{name}",
                _mixed("A", inputs, pooled, "1x1 64 1", "5x5 48 1 64 5", "3x3dbl 64 1 96 3 96 3"),
            )
        self.Mixed_6a = _mixed("B", 288, 0, "3x3 384 3v2", "3x3dbl 64 1 96 3 96 3v2")
        for name, n in zip("bcde", (128, 160, 160, 192)):
            sevens = f"7x7 {n} 1 {n} 1x7 192 7x1", f"7x7dbl {n} 1 {n} 7x1 {n} 1x7 {n} 7x1 192 1x7"
            setattr(self, f"Mixed_6{name}", _mixed("C", 768, 192, "1x1 192 1", *sevens))
        parts = {"conv0": BasicConv2d(768, 128, "1"), "conv1": BasicConv2d(128, 768, "5v1")}
        head = {"_layer_average": layer("AdaptiveAvgPool2d", 1), "fc": layer("Linear", 768, classes)}
        self.AuxLogits: object = InceptionAux(
            "conv0 conv1 _layer_average flatten fc", layer("AvgPool2d", 5, 3), **parts, **head
        )
        self.Mixed_7a = _mixed("D", 768, 0, "3x3 192 1 320 3v2", "7x7x3 192 1 192 1x7 192 7x1 192 3v2")
        for name, inputs in (("b", 1280), ("c", 2048)):
            threes = "3x3 384 1 384 1x3+3x1", "3x3dbl 448 1 384 3 384 1x3+3x1"
            setattr(self, f"Mixed_7{name}", _mixed("E", inputs, 192, "1x1 320 1", *threes))
        _adopt(self, avgpool=layer("AdaptiveAvgPool2d", (1, 1)), dropout=layer("Dropout"))
        self.fc = layer("Linear", 2048, classes)
        self._layer_order = list(self._modules)
        if not aux_logits:
            self.AuxLogits = None


_SHUFFLED = {"0_5": (48, 1024), "1_0": (116, 1024), "1_5": (176, 1024), "2_0": (244, 2048)}

ROWS = [
    *model_rows("SqueezeNet1_0", partial(SqueezeNet, 96, 7, (0, 3, 7))),
    *model_rows("SqueezeNet1_1", partial(SqueezeNet, 64, 3, (0, 2, 4))),
    *(
        row
        for name, sizes in _SHUFFLED.items()
        for row in model_rows(f"ShuffleNet_V2_X{name}", partial(ShuffleNetV2, *sizes))
    ),
    *model_rows("GoogLeNet", GoogLeNet, options="aux_logits pretrained"),
    *model_rows("Inception_V3", Inception3, 299, "aux_logits"),
]
