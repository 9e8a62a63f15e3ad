"""`torchvision.transforms`, its `v2`, and their functional forms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, ClassVar

from tensorcli.binding.rows import Entry, Link, Member, Routine
from tensorcli.dialects.torch.nn.layer import Layer, variant
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.naming import made_here
from tensorcli.dialects.torch.nn.weights import blank, op
from tensorcli.dialects.torchvision import geometry
from tensorcli.dialects.torchvision.images import Image, channels_of, picture, sides_of
from tensorcli.lang.joining import join, join_sizes
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Size, symbol
from tensorcli.values import Failure, Tensor, Unknown, fail, unsupported


class Transform(Layer):
    _layer_rule: ClassVar[Callable[..., object]]
    _layer_library = "transforms."
    _layer_lacks = "get_params|make_params|transform"
    _layer_lenient = False  # a v2 transform passes on whatever is not an image

    def _layer_setup(self) -> None:
        self.dtype = op(self._layer_dtype)
        if "Crop" in self.__class__.__name__ and isinstance(self.__dict__.get("size"), int):
            self.__dict__["size"] = (self.size, self.size)

    def _layer_image(self, img: object) -> Any:
        rule: Any = type(self)._layer_rule
        inner = getattr(rule, "func", rule).__code__
        options = {
            name: self.__dict__[name] for name in inner.co_varnames[1 : inner.co_argcount] if name in self.__dict__
        }
        try:
            return rule(img, **options)
        except Failure as failure:
            diagnostic = failure.diagnostic
            diagnostic.message = diagnostic.message.replace("this transform", type(self).__name__)
            diagnostic.labels += made_here(self)
            raise

    def _layer_beside(self, other: object) -> Any:
        """Beside an image, a PIL image is transformed too, and a plain tensor or a label is passed on."""
        if isinstance(other, Unknown) and other.kind is None:
            return other.derived()
        return self.forward(other) if isinstance(other, Image) else other

    def forward(self, img: object, *others: object) -> Any:
        if not self._layer_lenient:
            return (
                self._layer_image(img)
                if not others
                else fail("arguments", "this transform takes one image", raises="TypeError")
            )
        if others:
            return (self.forward(img), *map(self._layer_beside, others))
        if isinstance(img, list | tuple | dict):
            unsupported("a v2 transform of a list or a dict is not supported")
        converts = type(self).__name__ in ("ToTensor", "ToImage", "ToPILImage")
        is_image = isinstance(img, Tensor | Image | Unknown) and (converts or not geometry.is_array(img))
        if not is_image or (
            type(self).__name__ == "ToTensor" and isinstance(img, Tensor) and not geometry.is_array(img)
        ):
            return img
        return self._layer_image(img)


class _AnyOptions(Transform):
    """It changes no size, whatever its arguments are."""

    _layer_rule = geometry.same_size
    _layer_lacks = r"(?!_layer|__)\w+"  # its options are not kept

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        Layer.__init__(self)
        self.p = Unknown("the chance of a transform is not kept", float)


class Compose(Module):
    def __init__(self, transforms: object, p: object = None) -> None:
        super().__init__()
        self.transforms = transforms

    def forward(self, img: object, *others: object) -> Any:
        img = (img, *others) if others else img
        for transform in listed(self.transforms):
            img = call(transform, *listed(img)) if others else call(transform, img)
        return img


class RandomApply(Compose):
    _layer_lacks = "p"

    def forward(self, img: object, *others: object) -> Any:
        return _either(img, super().forward(img, *others))


class RandomOrder(Compose):
    def forward(self, img: object, *others: object) -> Any:
        backwards = Compose(listed(self.transforms)[::-1])
        return _either(super().forward(img, *others), backwards.forward(img, *others))


class RandomChoice(Compose):
    _layer_lacks = "p"

    def forward(self, img: object, *others: object) -> Any:
        return reduce(_either, [call(transform, img, *others) for transform in listed(self.transforms)])


def _either(left: object, right: object) -> object:
    if isinstance(left, Image) and isinstance(right, Image):
        facts = [(*sides_of(image), channels_of(image)) for image in (left, right)]
        return picture(*map(join_sizes, *facts))
    return join(left, right)


class Lambda(Module):
    def __init__(self, lambd: object, *types: object) -> None:
        super().__init__()
        self.lambd = lambd

    def forward(self, img: object) -> Any:
        return call(self.lambd, img)


class MixUp(Module):
    """Gives the images, and for each a chance of each class."""

    def __init__(self, *, alpha: object = 1.0, num_classes: object = None, labels_getter: object = None) -> None:
        super().__init__()
        self.num_classes = num_classes

    def forward(self, *inputs: object) -> Any:
        images, labels = inputs if len(inputs) == 2 else listed(inputs[0])
        if isinstance(labels, Tensor) and labels.rank == 1:
            labels = op("nn.functional.one_hot")(labels, self.num_classes)
        return geometry.same_size(images), blank(labels.shape, "float32") if isinstance(labels, Tensor) else labels


def _crop_place(img: object, output_size: object) -> tuple[Size, ...]:
    if not isinstance(img, Unknown):
        geometry.random_crop(img, output_size)
    return symbol(low=0), symbol(low=0), *geometry.pair(output_size)


def _any_place(img: object, scale: object, ratio: object) -> tuple[Size, ...]:
    return symbol(low=0), symbol(low=0), symbol(), symbol()


def _any_angle(degrees: object) -> Unknown:
    return Unknown("it is drawn at random", float)


_FILL = "fill=0, padding_mode='constant'"
_AREAS = "scale=(0.08, 1.0), ratio=(0.75, 1.3333333333333333)"
_RULES: dict[str, tuple[Callable[..., object], str]] = {
    "ToTensor": (geometry.to_tensor, ""),
    "PILToTensor": (partial(geometry.to_tensor, scaled=False), ""),
    "ToImage": (partial(geometry.to_tensor, scaled=False, tensors=True), ""),
    "ToPILImage": (geometry.to_pil_image, "mode=None"),
    "ConvertImageDtype": (geometry.to_dtype, "dtype"),
    "ToDtype": (geometry.to_dtype, "dtype, scale=False"),
    "Normalize": (geometry.normalize, "mean, std, inplace=False"),
    "Resize": (geometry.resize, "size, interpolation=None, max_size=None, antialias=True"),
    "CenterCrop": (geometry.to_size, "size"),
    "RandomResizedCrop": (geometry.to_size, f"size, {_AREAS}, interpolation=None, antialias=True"),
    "RandomCrop": (geometry.random_crop, f"size, padding=None, pad_if_needed=False, {_FILL}"),
    "FiveCrop": (partial(geometry.crops, count=5), "size"),
    "TenCrop": (partial(geometry.crops, count=10), "size, vertical_flip=False"),
    "Pad": (geometry.pad, f"padding, {_FILL}"),
    "RandomRotation": (geometry.rotate, "degrees, interpolation=None, expand=False, center=None, fill=0"),
    "Grayscale": (geometry.with_channels, "num_output_channels=1"),
    "RGB": (partial(geometry.with_channels, num_output_channels=3), ""),
}
_SAME_SIZE = (
    "RandomHorizontalFlip RandomVerticalFlip ColorJitter RandomAffine RandomPerspective RandomGrayscale GaussianBlur"
    " RandomErasing RandomInvert RandomPosterize RandomSolarize RandomAdjustSharpness RandomAutocontrast RandomEqualize"
    " AutoAugment RandAugment TrivialAugmentWide AugMix ElasticTransform GaussianNoise RandomPhotometricDistort JPEG"
    " RandomChannelPermutation ToPureTensor Identity"
)
_FIRST = {name: variant(Transform, name, rule=rule, signature=text) for name, (rule, text) in _RULES.items()}
_FIRST |= {name: variant(_AnyOptions, name) for name in _SAME_SIZE.split()}
_FIRST["RandomCrop"].get_params = staticmethod(_crop_place)
_FIRST["RandomResizedCrop"].get_params = staticmethod(_any_place)
_FIRST["RandomRotation"].get_params = staticmethod(_any_angle)
_SECOND = {name: variant(kind, name, lenient=True) for name, kind in _FIRST.items()}
_SECOND["Normalize"]._layer_rule = partial(geometry.normalize, stretches=True)


def preset(crop: int | None) -> Compose:
    """What a pretrained model's images go through. With no crop, as in segmentation, the shorter side is 520."""

    def as_floats(img: object) -> object:
        return geometry.to_dtype(img) if isinstance(img, Tensor) else geometry.to_tensor(img)

    steps = [
        _FIRST["CenterCrop"](crop) if crop else _FIRST["Resize"](520),
        as_floats,
        _FIRST["Normalize"]((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
    return Compose(steps)


def _functions(names: str, rule: Callable[..., object], signature: str | None = None, **fixed: object) -> Routine:
    paths = " ".join(f"transforms.functional.{name}" for name in names.split())
    return Routine(paths, rule, signature, "", **fixed)


def _retouched(img: object, *args: object, **kwargs: object) -> object:
    """Changes pixels, and no size."""
    return geometry.same_size(img)


_RETOUCHING = (
    "hflip vflip horizontal_flip vertical_flip adjust_brightness adjust_contrast adjust_saturation adjust_hue"
    " adjust_gamma adjust_sharpness affine perspective gaussian_blur invert posterize solarize autocontrast equalize"
    " erase"
)
_SCALING = "interpolation: _ = None"
_CONSTANTS = {
    "InterpolationMode": "NEAREST NEAREST_EXACT BILINEAR BICUBIC BOX HAMMING LANCZOS",
    "AutoAugmentPolicy": "IMAGENET CIFAR10 SVHN",
}

ROWS: list[Entry] = [
    *(Member(f"transforms.{name} transforms.transforms.{name}", kind) for name, kind in _FIRST.items()),
    *(Member(f"transforms.v2.{name}", kind) for name, kind in _SECOND.items()),
    *(
        Member(" ".join(f"transforms.{part}{kind.__name__}" for part in ("", "v2.", "transforms.")), kind)
        for kind in (Compose, RandomApply, RandomOrder, RandomChoice, Lambda)
    ),
    *(
        Member(" ".join(f"transforms.{part}{group}.{name}" for part in ("", "v2.", "functional.")), name.lower())
        for group, names in _CONSTANTS.items()
        for name in names.split()
    ),
    _functions("to_tensor", geometry.to_tensor, "pic"),
    _functions("pil_to_tensor", geometry.to_tensor, "pic", scaled=False),
    _functions("to_pil_image", geometry.to_pil_image, "pic, mode=None"),
    _functions("convert_image_dtype to_dtype", geometry.to_dtype, "image, dtype=None, scale: _ = False"),
    _functions("normalize", geometry.normalize, "tensor, mean, std, inplace: _ = False"),
    _functions("resize", geometry.resize, f"img, size, {_SCALING}, max_size=None, antialias: _ = True"),
    _functions("center_crop", geometry.to_size, "img, output_size: size"),
    _functions("crop", geometry.crop),
    _functions(
        "resized_crop",
        geometry.to_size,
        f"img, top: _, left: _, height: _, width: _, size, {_SCALING}, antialias: _ = True",
    ),
    _functions("five_crop", geometry.crops, "img, size", count=5),
    _functions("ten_crop", geometry.crops, "img, size, vertical_flip: _ = False", count=10),
    _functions("get_dimensions", geometry.dimensions, "img", order=(0, 1, 2)),
    _functions("get_image_size", geometry.dimensions, "img", order=(2, 1)),
    _functions("get_size", geometry.dimensions, "img", order=(1, 2)),
    _functions("get_image_num_channels", geometry.dimensions, "img", order=0),
    Member("transforms.v2.MixUp transforms.v2.CutMix", MixUp),
    _functions("pad", geometry.pad, "img, padding, fill: _ = 0, padding_mode: _ = None"),
    _functions("rotate", geometry.rotate, f"img, angle: _, {_SCALING}, expand=False, center: _ = None, fill: _ = None"),
    _functions("rgb_to_grayscale to_grayscale", geometry.with_channels, "img, num_output_channels=1"),
    _functions(_RETOUCHING, _retouched),
    Link("transforms.v2.functional", "torchvision.transforms.functional"),
]
