"""The classes of `torchvision.transforms` and of its `v2`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial, reduce
from inspect import signature
from typing import Any, ClassVar

from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Entry, Member
from tensorcli.dialects.torch.nn.layer import Layer, bind, require_option
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import blank, op
from tensorcli.dialects.torchvision import geometry
from tensorcli.dialects.torchvision.images import Image, channels_of, picture, sides_of
from tensorcli.lang.formatting import Sketch
from tensorcli.lang.joining import join, join_sizes
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Size, symbol
from tensorcli.values import Failure, Object, Tensor, Unknown, fail, unsupported

Rule = Callable[..., object]


def _unwritten(transform: object) -> Any:
    return Sketch(f"{type(transform).__name__}(?)")


@cache
def _options_of(rule: Rule) -> list[str]:
    return list(signature(rule).parameters)[1:]


class Transform(Layer):
    """Its rule gets those of the constructor's arguments that it names."""

    _layer_rule: ClassVar[Rule]
    _layer_library = "transforms."
    _layer_v2 = False

    __repr__ = _unwritten

    def _layer_setup(self) -> None:
        own = self.__dict__
        if "dtype" in self._layer_signature:
            self.dtype = op(self._layer_dtype)
        if "Crop" in self._layer_kind() and isinstance(own["size"], int):
            own["size"] = (self.size, self.size)
        require_option(own.get("padding_mode", "constant"), "padding_mode", geometry.PADDINGS)
        if own.get("interpolation", 0) is None:
            own["interpolation"] = Unknown("the default interpolation is not kept", harmless=True)
        if isinstance(own.get("degrees"), int | float) and self.degrees < 0:
            fail("value", f"one number of degrees cannot be negative, and is {self.degrees}", raises="ValueError")
        if isinstance(own.get("hue"), int | float) and not 0 <= self.hue <= 0.5:
            fail("value", f"hue must be from 0 to 0.5, not {self.hue}", raises="ValueError")
        if isinstance(own.get("shear"), list | tuple) and len(self.shear) not in (2, 4):
            fail("value", "shear takes 2 or 4 numbers", raises="ValueError")
        if isinstance(own.get("kernel_size"), int) and self.kernel_size % 2 == 0:
            fail("value", f"a blur's kernel_size must be odd, not {self.kernel_size}", raises="ValueError")

    def forward(self, img: object) -> Any:
        rule, own = type(self)._layer_rule, {**self.__dict__, "v2": self._layer_v2}
        try:
            return rule(img, **{name: own[name] for name in _options_of(rule) if name in own})
        except Failure as failure:
            diagnostic = failure.diagnostic
            diagnostic.message = diagnostic.message.replace("this transform", type(self).__name__)
            diagnostic.labels += self._layer_made_at()
            raise


class _Second(Transform):
    """A v2 transform passes on whatever is not an image. Of several inputs, a plain tensor is an image only if it
    comes first and no other input is one. Which tensors are plain is not followed."""

    _layer_library = "v2."
    _layer_v2 = True

    def forward(self, *inputs: object) -> Any:
        if len(inputs) == 1:
            return self._layer_one(inputs[0])
        if any(isinstance(x, Tensor | Unknown) and len(x.shape or "??") > 1 for x in inputs[1:]) or (
            isinstance(inputs[0], Tensor) and any(isinstance(x, Image) for x in inputs)
        ):
            unsupported("a v2 transform of several inputs is supported only if none of the others may be an image")
        return self._layer_one(inputs[0]), *(x if isinstance(x, Tensor) else self._layer_one(x) for x in inputs[1:])

    def _layer_one(self, x: object) -> Any:
        if isinstance(x, list | tuple | dict):
            unsupported("a v2 transform of a list or a dict is not supported")
        kind = self._layer_kind()
        if geometry.is_array(x):
            is_image = kind in ("ToTensor", "ToImage", "ToPILImage")
        elif isinstance(x, Tensor):
            is_image = kind not in ("ToTensor", "PILToTensor")
        else:
            is_image = isinstance(x, Unknown) or (isinstance(x, Image) and kind != "ToPILImage")
        return super().forward(x) if is_image else x


class _Plain(Object):
    """Some of the first transforms are callables, and not modules."""

    _is_no_module = True
    __repr__ = _unwritten


class _Converter(_Plain):
    _make: ClassVar[type[Transform]]

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        self._make(*args, **kwargs)
        self._options = args, kwargs

    def __call__(self, pic: object) -> Any:
        args, kwargs = self.__dict__.get("_options", ((), {}))
        return self._make(*args, **kwargs).forward(pic)


class Compose(_Plain):
    def __init__(self, transforms: object) -> None:
        self.transforms = transforms

    def __call__(self, img: object) -> Any:
        return _in_turn(listed(self.transforms), img)


class RandomOrder(Compose):
    def __call__(self, img: object) -> Any:
        steps = listed(self.transforms)
        return _either(_in_turn(steps, img), _in_turn(steps[::-1], img))


class RandomChoice(Compose):
    def __init__(self, transforms: object, p: object = None) -> None:
        self.transforms, self.p = transforms, p

    def __call__(self, img: object) -> Any:
        return reduce(_either, [call(transform, img) for transform in listed(self.transforms)])


class Lambda(_Plain):
    def __init__(self, lambd: object) -> None:
        self.lambd = lambd

    def __call__(self, img: object) -> Any:
        return call(self.lambd, img)


class RandomApply(Module):
    __repr__ = _unwritten

    def __init__(self, transforms: object, p: object = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def forward(self, img: object) -> Any:
        if self.p == 0:
            return img
        changed = _in_turn(listed(self.transforms), img)
        return changed if self.p == 1 else _either(img, changed)


class _SecondCompose(Module):
    __repr__ = _unwritten

    def __init__(self, transforms: object) -> None:
        super().__init__()
        self.transforms = transforms

    def forward(self, *inputs: object) -> Any:
        result: object = inputs if len(inputs) > 1 else inputs[0]
        for transform in listed(self.transforms):
            result = call(transform, *listed(result)) if len(inputs) > 1 else call(transform, result)
        return result


def _as_module(plain: Any, text: str) -> type:
    """The v2 twin of a plain transform."""

    def make(self: Module, /, *args: object, **kwargs: object) -> None:
        Module.__init__(self)
        vars(self).update(bind(f"v2.{plain.__name__}", text, args, kwargs))

    members = {"__init__": make, "forward": plain.__call__, "__repr__": _unwritten, "__module__": __name__}
    return type(plain.__name__, (Module,), members)


def _in_turn(transforms: list[object], img: object) -> Any:
    for transform in transforms:
        img = call(transform, img)
    return img


def _either(left: object, right: object) -> object:
    if isinstance(left, Image) and isinstance(right, Image):
        facts = [(*sides_of(image), channels_of(image)) for image in (left, right)]
        return geometry.guessed(picture(*map(join_sizes, *facts)), left)
    return join(left, right)


class MixUp(Module):
    """Gives the images, and for each a chance of each class."""

    def __init__(self, *, alpha: object = 1.0, num_classes: object = None) -> None:
        super().__init__()
        self.num_classes = num_classes

    def forward(self, *inputs: Any) -> Any:
        images, labels = inputs if len(inputs) == 2 else listed(inputs[0])
        known = isinstance(images, Tensor) and isinstance(labels, Tensor)
        if not (known and images.rank == 4 and images.shape[:1] == labels.shape[:1]):
            unsupported("mixing is supported for a batch of images with a label for each")
        if labels.rank == 1:
            labels = op("nn.functional.one_hot")(labels, self.num_classes)
        return geometry.same_size(images), blank(labels.shape, "float32")


class Preset(Module):
    """What a pretrained model's images go through. With no crop, as in segmentation, the shorter side is 520."""

    __repr__ = _unwritten

    def __init__(self, crop: int | None) -> None:
        super().__init__()
        self._layer_crop = crop

    def forward(self, img: object) -> Any:
        sized = geometry.to_size(img, self._layer_crop) if self._layer_crop else geometry.resize(img, 520)
        floats = geometry.to_dtype(sized) if isinstance(sized, Tensor) else geometry.to_tensor(sized)
        return geometry.normalize(floats, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def _crop_place(img: object, output_size: object) -> tuple[Size, ...]:
    if not isinstance(img, Unknown):
        geometry.random_crop(img, output_size)
    return symbol(low=0), symbol(low=0), *geometry.pair(output_size)


def _any_place(img: object, scale: object, ratio: object) -> tuple[Size, ...]:
    return symbol(low=0), symbol(low=0), symbol(), symbol()


def _any_angle(degrees: object) -> Unknown:
    return Unknown("it is drawn at random", float)


def _keeps(needs: str) -> Rule:
    return partial(geometry.same_size, needs=needs)


_FILL = "fill=0, padding_mode='constant'"
_AREAS = "scale=(0.08, 1.0), ratio=(0.75, 1.3333333333333333)"
_WARP = "interpolation=None, fill=None"
_RULES: dict[str, tuple[Rule, str]] = {
    "ToTensor": (geometry.to_tensor, ""),
    "PILToTensor": (partial(geometry.to_tensor, scaled=False), ""),
    "ToPILImage": (geometry.to_pil_image, "mode=None"),
    "ConvertImageDtype": (geometry.to_dtype, "dtype"),
    "Normalize": (geometry.normalize, "mean, std, inplace=False"),
    "Resize": (geometry.resize, "size, interpolation=None, max_size=None, antialias=True"),
    "CenterCrop": (geometry.to_size, "size"),
    "RandomResizedCrop": (geometry.any_crop, f"size, {_AREAS}, interpolation=None, antialias=True"),
    "RandomCrop": (geometry.random_crop, f"size, padding=None, pad_if_needed=False, {_FILL}"),
    "FiveCrop": (partial(geometry.crops, count=5), "size"),
    "TenCrop": (partial(geometry.crops, count=10), "size, vertical_flip=False"),
    "Pad": (geometry.pad, f"padding, {_FILL}"),
    "RandomRotation": (geometry.rotate, "degrees, interpolation=None, expand=False, center=None, fill=0"),
    "Grayscale": (geometry.with_channels, "num_output_channels=1"),
    **dict.fromkeys(("RandomHorizontalFlip", "RandomVerticalFlip"), (geometry.same_size, "p=0.5")),
    **dict.fromkeys(("RandomInvert", "RandomAutocontrast"), (_keeps("colours"), "p=0.5")),
    "RandomGrayscale": (_keeps("colours"), "p=0.1"),
    "ColorJitter": (_keeps("colours"), "brightness: _ = 0, contrast: _ = 0, saturation: _ = 0, hue=0"),
    "RandomAffine": (_keeps("channels"), f"degrees, translate=None, scale=None, shear=None, {_WARP}, center=None"),
    "RandomPerspective": (_keeps("channels"), f"distortion_scale=0.5, p=0.5, {_WARP}"),
    "ElasticTransform": (geometry.elastic, f"alpha: _ = 50.0, sigma=5.0, {_WARP}"),
    "GaussianBlur": (geometry.blurred, "kernel_size, sigma: _ = None"),
    "RandomErasing": (_keeps("tensor channels"), "p=0.5, scale=(0.02, 0.33), ratio=(0.3, 3.3), value=0, inplace=False"),
    "RandomSolarize": (_keeps("colours"), "threshold, p=0.5"),
    "RandomAdjustSharpness": (_keeps("colours"), "sharpness_factor, p=0.5"),
    "RandomPosterize": (_keeps("bytes colours"), "bits, p=0.5"),
    "RandomEqualize": (_keeps("bytes colours"), "p=0.5"),
    "AutoAugment": (_keeps("bytes colours"), f"policy: _ = None, {_WARP}"),
    "RandAugment": (_keeps("bytes colours"), f"num_ops=2, magnitude=9, num_magnitude_bins=31, {_WARP}"),
    "TrivialAugmentWide": (_keeps("bytes colours"), f"num_magnitude_bins=31, {_WARP}"),
    "AugMix": (
        _keeps("bytes colours"),
        f"severity=3, mixture_width=3, chain_depth=-1, alpha=1.0, all_ops=True, {_WARP}",
    ),
}
_ONLY_SECOND: dict[str, tuple[Rule, str]] = {
    "ToImage": (partial(geometry.to_tensor, scaled=False, tensors=True), ""),
    "ToDtype": (geometry.to_dtype, "dtype, scale=False"),
    "RGB": (partial(geometry.with_channels, num_output_channels=3), ""),
    "GaussianNoise": (_keeps("tensor"), "mean=0.0, sigma=0.1, clip=True"),
    **dict.fromkeys(("ToPureTensor", "Identity", "RandomChannelPermutation"), (geometry.same_size, "")),
}
_PLACES: dict[str, Rule] = {"RandomCrop": _crop_place, "RandomResizedCrop": _any_place, "RandomRotation": _any_angle}


def _classes(base: type[Transform], rules: dict[str, tuple[Rule, str]]) -> dict[str, Any]:
    made = {name: variant(base, name, _layer_rule=rule, _layer_signature=text) for name, (rule, text) in rules.items()}
    for name, function in _PLACES.items():
        made[name].get_params = staticmethod(function)  # type: ignore[attr-defined]
    return made


_FIRST = _classes(Transform, _RULES)
_FIRST |= {name: type(name, (_Converter,), {"_make": _FIRST[name]}) for name in _RULES if "To" in name}
_FIRST |= {kind.__name__: kind for kind in (Compose, RandomApply, RandomOrder, RandomChoice, Lambda)}
_SECOND = _classes(_Second, _RULES | _ONLY_SECOND)
_TWINS = {RandomOrder: "transforms", RandomChoice: "transforms, p=None", Lambda: "lambd"}
_SECOND |= {kind.__name__: _as_module(kind, text) for kind, text in _TWINS.items()}
_SECOND |= {"Compose": type("Compose", (_SecondCompose,), {"__module__": __name__}), "RandomApply": RandomApply}

ROWS: list[Entry] = [
    *(Member(f"transforms.{name} transforms.transforms.{name}", kind) for name, kind in _FIRST.items()),
    *(Member(f"transforms.v2.{name}", kind) for name, kind in _SECOND.items()),
    Member("transforms.v2.MixUp transforms.v2.CutMix", MixUp),
]
