"""The functional forms of the transforms. In `v2` the image is called `inpt`."""

from __future__ import annotations

import re
from collections.abc import Callable

from tensorcli.binding.rows import Entry, Member, Routine
from tensorcli.dialects.torchvision import geometry
from tensorcli.values import Object


class Choice(Object):
    """A member of one of the enumerations."""

    def __init__(self, group: str, name: str) -> None:
        self._group, self.name, self.value = group, name, name.lower().replace("_", "-")

    def __repr__(self) -> str:
        return f"{self._group}.{self.name}"


def _both(names: str, rule: Callable[..., object], signature: str, **fixed: object) -> list[Entry]:
    first, second = (" ".join(f"transforms.{v}functional.{name}" for name in names.split()) for v in ("", "v2."))
    renamed = re.sub(r"^(img|tensor)\b", r"inpt: \1", signature)
    differs = {"v2": True} if "v2" in rule.__annotations__ else {}
    return [Routine(first, rule, signature, "", **fixed), Routine(second, rule, renamed, "", **fixed, **differs)]


_SCALING = "interpolation: _ = None"
_WARP = f"{_SCALING}, fill=None"
_PIECE = "img, top: _, left: _, height, width"
# Each keeps the size: its further parameters, and what it needs of a tensor.
_RETOUCHING = {
    "hflip vflip": ("", ""),
    **{
        f"adjust_{name}": (f"{name}_factor: _", "colours")
        for name in ("brightness", "contrast", "saturation", "hue", "sharpness")
    },
    "adjust_gamma": ("gamma: _, gain: _ = 1", "colours"),
    "affine": (f"angle: _, translate: _, scale: _, shear: _, {_WARP}, center: _ = None", "channels"),
    "perspective": (f"startpoints: _, endpoints: _, {_WARP}", "channels"),
    "invert autocontrast": ("", "colours"),
    "solarize": ("threshold: _", "colours"),
    "posterize": ("bits: _", "bytes colours"),
    "equalize": ("", "bytes colours"),
}
_CHOICES = {
    "InterpolationMode": "NEAREST NEAREST_EXACT BILINEAR BICUBIC BOX HAMMING LANCZOS",
    "AutoAugmentPolicy": "IMAGENET CIFAR10 SVHN",
}
_V2 = "transforms.v2.functional"

ROWS: list[Entry] = [
    *(
        Member(" ".join(f"transforms.{part}{group}.{name}" for part in ("", "v2.", "functional.")), Choice(group, name))
        for group, names in _CHOICES.items()
        for name in names.split()
    ),
    *_both("to_tensor", geometry.to_tensor, "pic"),
    *_both("pil_to_tensor", geometry.to_tensor, "pic", scaled=False),
    *_both("to_pil_image", geometry.to_pil_image, "pic, mode=None"),
    *_both("convert_image_dtype", geometry.to_dtype, "image, dtype=None"),
    *_both("normalize", geometry.normalize, "tensor, mean, std, inplace=False"),
    *_both("resize", geometry.resize, "img, size, interpolation=None, max_size=None, antialias: _ = True"),
    *_both("gaussian_blur", geometry.blurred, "img, kernel_size, sigma: _ = None"),
    *_both("center_crop", geometry.to_size, "img, output_size: size"),
    *_both("crop", geometry.crop, _PIECE),
    *_both("resized_crop", geometry.resized_crop, f"{_PIECE}, size, interpolation=None, antialias: _ = True"),
    *_both("five_crop", geometry.crops, "img, size", count=5),
    *_both("ten_crop", geometry.crops, "img, size, vertical_flip: _ = False", count=10),
    *_both("get_dimensions", geometry.dimensions, "img", order=(0, 1, 2)),
    *_both("get_image_size", geometry.dimensions, "img", order=(2, 1)),
    *_both("get_image_num_channels", geometry.dimensions, "img", order=0),
    *_both("pad", geometry.pad, "img, padding, fill: _ = 0, padding_mode='constant'"),
    *_both("rotate", geometry.rotate, f"img, angle: _, {_SCALING}, expand=False, center: _ = None, fill=None"),
    *_both("rgb_to_grayscale to_grayscale", geometry.with_channels, "img, num_output_channels=1"),
    *(
        row
        for names, (options, needs) in _RETOUCHING.items()
        for row in _both(names, geometry.same_size, f"img, {options}", needs=needs)
    ),
    Routine(f"{_V2}.horizontal_flip {_V2}.vertical_flip", geometry.same_size, "inpt: img"),
    Routine(f"{_V2}.to_dtype", geometry.to_dtype, "inpt: image, dtype=None, scale: _ = False", v2=True),
    Routine(f"{_V2}.get_size", geometry.dimensions, "inpt: img", order=(1, 2)),
]
