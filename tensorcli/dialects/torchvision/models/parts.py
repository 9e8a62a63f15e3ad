"""What the classifiers share: their common blocks, and how a model is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.containers import Sequential
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import op
from tensorcli.dialects.torchvision.layers import Conv2dNormActivation, StochasticDepth
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, equal, size_text
from tensorcli.values import Object, Unknown, current, fail, unsupported
from tensorcli.values.arguments import require_read

# The options that change no shape, and the families that take each.
_HARMLESS = {
    "dropout": "AlexNet|VGG|MobileNet|EfficientNet|Squeeze|GoogLe|Inception|ViT|Swin",
    "zero_init_residual": "(Wide_)?Res",
    "init_weights": "VGG|GoogLe|Inception",
    "transform_input": "GoogLe|Inception",
    "stochastic_depth_prob": "EfficientNet|ConvNeXt|Swin",
    "drop_rate": "Dense",
}
_SECOND_VERSION = r"ResNet(50|1\d\d)|ResNeXt\d+_32.*|Wide.*|MobileNet_V(2|3_Large)|EfficientNet_B1|RegNet.*"


def layer(name: str, /, *args: object, **kwargs: object) -> Any:
    return op(f"nn.{name}")(*args, **kwargs)


def conv(inputs: Size, outputs: Size, kernel: int, stride: int = 1, groups: Size = 1, dilation: int = 1) -> Any:
    """A convolution without a bias, padded to keep the size."""
    return layer("Conv2d", inputs, outputs, kernel, stride, kernel // 2 * dilation, dilation, groups=groups, bias=False)


def unit(
    inputs: Size, outputs: Size, kernel: int, stride: int = 1, groups: Size = 1, activation: str | None = None
) -> Conv2dNormActivation:
    return Conv2dNormActivation(inputs, outputs, kernel, stride, groups=groups, activation_layer=activation)


def stochastic_depth() -> StochasticDepth:
    return StochasticDepth(Unknown("the rate of a block is not computed", float), "row")


def through(module: Module, x: object, names: str) -> Any:
    """Calls each named child, which the program may have replaced. "flatten" keeps the batch axis."""
    for name in names.split():
        x = op("flatten")(x, 1) if name == "flatten" else call(getattr(module, name), x)
    return x


class Classifier(Module):
    def __init__(self, features: list[object], pooled: int, classifier: list[object]) -> None:
        super().__init__()
        self.features = Sequential(*features)
        self.avgpool = layer("AdaptiveAvgPool2d", (pooled, pooled))
        self.classifier = Sequential(*classifier)

    def forward(self, x: object) -> Any:
        return through(self, x, "features avgpool flatten classifier")

    _forward_impl = forward


class Weights(Object):
    """One model's pretrained weights, and the family that holds them under any version's name."""

    def __init__(self, title: str, crop: int | None) -> None:
        self._title, self._crop = title, crop
        self.meta = Unknown("the facts of pretrained weights are not known")
        self.DEFAULT = self

    def __getattr__(self, name: str) -> Weights:
        second = ["IMAGENET1K_V2"] if re.fullmatch(_SECOND_VERSION, self._title) else []
        if name in (["IMAGENET1K_V1", *second] if self._crop else ["COCO_WITH_VOC_LABELS_V1"]):
            return self
        raise AttributeError(name)

    def transforms(self) -> object:
        from tensorcli.dialects.torchvision.transforms import Preset

        return Preset(self._crop)


def model_rows(title: str, make: Callable[..., Module], crop: int = 224, options: str = "") -> list[Entry]:
    """`title` is spelled as in "ResNet18". Pretrained weights are not downloaded, so they have no values.

    `options` names the keywords that `make` takes after the number of classes. It gets `pretrained` if it names that.
    """

    def build(
        pretrained: object = False,
        progress: object = True,
        *,
        weights: object = None,
        num_classes: Size = 1000,
        **more: object,
    ) -> Module:
        harmless = [name for name, families in _HARMLESS.items() if re.match(families, title)]
        require_read(title.lower(), more, " ".join([options, *harmless]))
        if isinstance(weights, Weights) and weights._title != title:
            fail("argument-type", f"{title.lower()} cannot take the weights of {weights._title}", raises="TypeError")
        if isinstance(weights, str) and not weights.rpartition(".")[2].startswith(("DEFAULT", "IMAGENET1K_", "COCO_")):
            unsupported(f"the weights {weights!r} are not known", "DEFAULT names the best")
        if (pretrained is True or isinstance(weights, Weights | str)) and equal(num_classes, 1000) is False:
            message = f"the pretrained weights are for 1000 classes, not {size_text(num_classes)}"
            fail("value", message, hints=["load the model, and then replace its last layer"], raises="ValueError")
        context = current()
        outer, context.shapes_only = context.shapes_only, context.shapes_only or bool(pretrained or weights)
        try:
            more["pretrained"] = bool(pretrained or weights)
            model = make(num_classes, **{name: more[name] for name in options.split() if name in more})
        finally:
            context.shapes_only = outer
        for _, part in tree.named_modules(model) if "dropout" in more else ():
            if type(part).__name__ == "Dropout":
                part.p = more["dropout"]
        return model

    family = re.match(r"(?:Wide_)?([A-Za-z]+)", title.replace("NeXt", "Net") if "Res" in title else title)
    # `models.alexnet` and `models.googlenet` are functions, so they cannot be modules too.
    places = ["models", *([f"models.{family[1].lower()}"] if family and family[1] != title else [])]
    build.__doc__ = f"The {title} classifier: [batch, 3, height, width] gives [batch, classes]."
    return [
        Routine(" ".join(f"{place}.{title.lower()}" for place in places), build),
        Member(" ".join(f"{place}.{title}_Weights" for place in places), Weights(title, crop)),
    ]
