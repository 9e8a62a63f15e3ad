"""`keras.applications`. The VGGs are built of their layers; of the others, what they take and give is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tensorcli.binding.convert import to_size
from tensorcli.binding.layers import in_dialect
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.binding.signature import bind_named
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import data_format_of
from tensorcli.dialects.keras.checks import image_axes
from tensorcli.dialects.keras.graph import layer_of
from tensorcli.dialects.keras.layers.windows import Spatial
from tensorcli.dialects.keras.models import Model
from tensorcli.dialects.keras.static_shapes import static_shape
from tensorcli.dialects.keras.weights import MANY
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Size, equal, less, shape_text, symbol
from tensorcli.values import OpenList, Tensor, Unknown, absent, dtypes, fail, operand, unsupported

# What shrinks an image on its way through a network: (kernel, stride, padding), in order.
Stages = tuple[tuple[int, int, str], ...]
_HALVED: Stages = ((1, 2, "same"),) * 5
_FLOORED: Stages = ((2, 2, "valid"),) * 5
_DENSE: Stages = _HALVED[:2] + _FLOORED[:3]
_STEM: Stages = ((3, 2, "valid"), (3, 1, "valid"))
_INCEPTION: Stages = (*_STEM, *_STEM, *_STEM[:1] * 3)


class Network(NamedTuple):
    module: str
    size: int  # of the images that it was trained on
    least: int
    stages: Stages
    channels: int
    parameters: int  # without the top
    frozen: int  # how many of those are never trained


_NETWORKS = {
    "VGG16": Network("vgg16", 224, 32, _FLOORED, 512, 14_714_688, 0),
    "VGG19": Network("vgg19", 224, 32, _FLOORED, 512, 20_024_384, 0),
    "ResNet50": Network("resnet50", 224, 32, _HALVED, 2048, 23_587_712, 53_120),
    "ResNet101": Network("resnet", 224, 32, _HALVED, 2048, 42_658_176, 105_344),
    "ResNet152": Network("resnet", 224, 32, _HALVED, 2048, 58_370_944, 151_424),
    "ResNet50V2": Network("resnet_v2", 224, 32, _HALVED, 2048, 23_564_800, 45_440),
    "ResNet101V2": Network("resnet_v2", 224, 32, _HALVED, 2048, 42_626_560, 97_664),
    "ResNet152V2": Network("resnet_v2", 224, 32, _HALVED, 2048, 58_331_648, 143_744),
    "MobileNet": Network("mobilenet", 224, 32, _HALVED[:1] + _FLOORED[:4], 1024, 3_228_864, 21_888),
    "MobileNetV2": Network("mobilenet_v2", 224, 32, _HALVED, 1280, 2_257_984, 34_112),
    "MobileNetV3Small": Network("mobilenet_v3", 224, 32, _HALVED, 576, 939_120, 12_112),
    "MobileNetV3Large": Network("mobilenet_v3", 224, 32, _HALVED, 960, 2_996_352, 24_400),
    "InceptionV3": Network("inception_v3", 299, 75, _INCEPTION, 2048, 21_802_784, 34_432),
    "InceptionResNetV2": Network("inception_resnet_v2", 299, 75, _INCEPTION, 1536, 54_336_736, 60_544),
    "Xception": Network("xception", 299, 71, _STEM + _HALVED[:4], 2048, 20_861_480, 54_528),
    "DenseNet121": Network("densenet", 224, 32, _DENSE, 1024, 7_037_504, 83_648),
    "DenseNet169": Network("densenet", 224, 32, _DENSE, 1664, 12_642_880, 158_400),
    "DenseNet201": Network("densenet", 224, 32, _DENSE, 1920, 18_321_984, 229_056),
    "EfficientNetB0": Network("efficientnet", 224, 32, _HALVED, 1280, 4_049_571, 42_023),
    "EfficientNetB1": Network("efficientnet", 240, 32, _HALVED, 1280, 6_575_239, 62_055),
    "EfficientNetB2": Network("efficientnet", 260, 32, _HALVED, 1408, 7_768_569, 67_575),
    "EfficientNetB3": Network("efficientnet", 300, 32, _HALVED, 1536, 10_783_535, 87_303),
    "EfficientNetB4": Network("efficientnet", 380, 32, _HALVED, 1792, 17_673_823, 125_207),
    "EfficientNetV2B0": Network("efficientnet_v2", 224, 32, _HALVED, 1280, 5_919_312, 60_608),
    "EfficientNetV2B1": Network("efficientnet_v2", 240, 32, _HALVED, 1280, 6_931_124, 71_072),
    "EfficientNetV2B2": Network("efficientnet_v2", 260, 32, _HALVED, 1408, 8_769_374, 82_288),
    "EfficientNetV2B3": Network("efficientnet_v2", 300, 32, _HALVED, 1536, 12_930_622, 109_216),
    "EfficientNetV2S": Network("efficientnet_v2", 384, 32, _HALVED, 1280, 20_331_360, 153_872),
    "ConvNeXtTiny": Network("convnext", 224, 32, _FLOORED, 768, 27_820_128, 0),
    "EfficientNetB5": Network("efficientnet", 456, 32, _HALVED, 2048, 28_513_527, 172_743),
    "EfficientNetB6": Network("efficientnet", 528, 32, _HALVED, 2304, 40_960_143, 224_439),
    "EfficientNetB7": Network("efficientnet", 600, 32, _HALVED, 2560, 64_097_687, 310_727),
    "EfficientNetV2M": Network("efficientnet_v2", 480, 32, _HALVED, 1280, 53_150_388, 292_032),
}


# Their tops and their pooling are not one pooling layer and one dense layer.
_OTHER_TOPS = ("mobilenet", "mobilenet_v2", "mobilenet_v3", "convnext")
_HIDDEN_UNITS = {576: 1024, 960: 1280}  # in the top of MobileNetV3, by its channels
_NAMES = {"InceptionV3": "inception_v3", "InceptionResNetV2": "inception_resnet_v2", "ConvNeXtTiny": "convnext_tiny"}

_COMMON = "weights='imagenet', input_tensor=None, input_shape=None, pooling=None, classes=1000"
_LAST = "classifier_activation: _ = 'softmax', name=None"
_MOBILE = "include_top=True, weights='imagenet', input_tensor=None"
_SIGNATURES = {
    "mobilenet": "input_shape=None, alpha=1.0, depth_multiplier=1, dropout: _ = 0.001,"
    f" {_MOBILE}, pooling=None, classes=1000, {_LAST}",
    "mobilenet_v2": f"input_shape=None, alpha=1.0, {_MOBILE}, pooling=None, classes=1000, {_LAST}",
    "mobilenet_v3": f"input_shape=None, alpha=1.0, minimalistic=False, {_MOBILE}, classes=1000, pooling=None,"
    f" dropout_rate: _ = 0.2, *, include_preprocessing=True, {_LAST}",
    "efficientnet_v2": f"include_top=True, {_COMMON}, *, include_preprocessing=True, {_LAST}",
    "convnext": f"include_top=True, include_preprocessing=True, {_COMMON}, {_LAST}",
}


class Body(Spatial):
    """The layers of a network that are not followed one by one."""

    _stands_for_many = True

    def __init__(self, network: Network, usual: bool, pooled: bool = False, classes: Size | None = None) -> None:
        """With other settings than the `usual` ones, the number of its parameters is not known."""
        super().__init__()
        self._lay_out(None)
        self.name = Unknown("the layers inside a network are not followed", str)  # type: ignore[assignment]
        self._network, self._pooled, self._width = network, pooled, classes or network.channels
        count: Size = network.parameters - network.frozen if usual else symbol(low=0)
        if classes is not None:
            hidden = _HIDDEN_UNITS.get(network.channels)
            count += (network.channels + 1) * (hidden or classes) + ((hidden + 1) * classes if hidden else 0)
        for weight in (self._weight("kernels", count), self._weight("statistics", network.frozen, trainable=False)):
            weight.extras = {**(weight.extras or {}), MANY: True}

    def call(self, inputs: Tensor) -> Tensor:
        x = inputs
        for kernel, stride, padding in self._network.stages:
            x = absent(self._shape(x, self._slide(x, (kernel,) * 2, (stride,) * 2, padding)), x.dtype)
        shape = (x.shape[0], self._width) if self._pooled else self._shape(x, self._spatial(x), self._width)
        return absent(shape, self._compute_dtype, "random")


def _layer(kind: str, x: object, *given: object, **options: object) -> Any:
    return call(call(resolve(f"keras.layers.{kind}"), *given, **options), x)


def _vgg(x: object, depth: int) -> Any:
    for block, filters in enumerate((64, 128, 256, 512, 512), 1):
        for number in range(1, 3 if block < 3 else depth + 1):
            x = _layer("Conv2D", x, filters, 3, padding="same", name=f"block{block}_conv{number}")
        x = _layer("MaxPooling2D", x, name=f"block{block}_pool")
    return x


def _check_input(name: str, network: Network, shape: list[Any], top: bool, trained: bool) -> None:
    def refuse(problem: str) -> None:
        fail("input-shape", f"{name} {problem}, and input_shape is {shape_text(shape)}", raises="ValueError")

    if len(shape) != 3:
        refuse(f"takes images of ({', '.join(image_axes(2, data_format_of(None))[1:])})")
    channels, *sizes = shape if data_format_of(None) == "channels_first" else shape[::-1]
    if trained and isinstance(channels, int) and channels != 3:
        refuse("was trained on 3 channels")
    if any(isinstance(size, int) and less(size, network.least) for size in sizes):
        refuse(f"takes images of at least {network.least} by {network.least}")
    if (
        top
        and trained
        and "MobileNet" not in name
        and any(size != network.size for size in sizes if isinstance(size, int))
    ):
        refuse(f"with its top takes images of {network.size} by {network.size}")


def _default_name(name: str, rows: object, trained: bool) -> str:
    if name in ("MobileNet", "MobileNetV2"):
        known = rows in (128, 160, 192, 224) or (rows == 96 and name == "MobileNetV2")
        return f"{name.lower()}_1.00_{rows if known or not trained else 224}"
    if name.startswith("MobileNetV3"):
        return name
    return _NAMES.get(name, name.lower().replace("efficientnetv2", "efficientnetv2-"))


def _layers(name: str, network: Network, x: Any, usual: bool, classes: object, pooling: object) -> Any:
    """What the network makes of `x`. It has its top if `classes` is given."""
    if network.module in _OTHER_TOPS:
        count = None if classes is None else to_size(POLICY, classes, "classes")
        return Body(network, usual, count is not None or pooling in ("avg", "max"), count)(x)
    vgg = name.startswith("VGG")
    x = _vgg(x, 3 if name == "VGG16" else 4) if vgg else Body(network, usual)(x)
    if classes is None and pooling in ("avg", "max"):
        named = network.module.startswith(("resnet", "densenet", "efficientnet"))
        kind = "GlobalAveragePooling2D" if pooling == "avg" else "GlobalMaxPooling2D"
        return _layer(kind, x, name=f"{pooling}_pool" if named else None)
    if classes is None:
        return x
    x = _layer("Flatten", x, name="flatten") if vgg else _layer("GlobalAveragePooling2D", x, name="avg_pool")
    if vgg:
        x = _layer("Dense", _layer("Dense", x, 4096, name="fc1"), 4096, name="fc2")
    if network.module.startswith("efficientnet"):
        x = _layer("Dropout", x, 0.2, name="top_dropout")
    return _layer("Dense", x, classes, name="predictions")


def _builder(name: str, network: Network) -> Callable[..., Model]:
    signature = _SIGNATURES.get(network.module, f"include_top=True, {_COMMON}, {_LAST}")

    def build(*args: object, **kwargs: object) -> Model:
        given = bind_named(f"keras.applications.{name}", signature, POLICY, args, kwargs)
        top, shape, trained = bool(given["include_top"]), given["input_shape"], given["weights"] == "imagenet"
        if given.get("alpha", 1) != 1 or given.get("depth_multiplier", 1) != 1:
            unsupported(f"{name} is not supported with another width")
        if top and trained and equal(to_size(POLICY, given["classes"], "classes"), 1000) is False:
            message = f"{name} with its top and ImageNet's weights has 1000 classes, not {given['classes']}"
            fail("value", message, hints=["for other classes, pass include_top=False"], raises="ValueError")
        if shape is not None:
            _check_input(name, network, listed(shape), top, trained)
        side = network.size if top and network.module != "mobilenet_v3" else None
        last = data_format_of(None) == "channels_last"
        x = given["input_tensor"]
        if x is None or (isinstance(x, Tensor) and (x.node is None or layer_of(x.node) is None)):
            x = call(resolve("keras.Input"), shape or ((side, side, 3) if last else (3, side, side)), tensor=x)
        if isinstance(x, Unknown):
            raise x.blocks()
        rows, channels = (static_shape(x)[axis] for axis in ((1, -1) if last else (2, 1)))
        usual = channels == 3 and not given.get("minimalistic")
        y = _layers(name, network, x, usual, given["classes"] if top else None, given["pooling"])
        return Model(x, y, name=given["name"] or _default_name(name, rows, trained))

    build.__doc__ = f"Without its top it gives {network.channels} channels, on about a 32nd of the height and width."
    return build


def _preprocessed(x: object, data_format: object = None, mode: object = None, *, module: str) -> object:
    """Keeps the shape."""
    if isinstance(x, Unknown) or module.startswith(("efficientnet", "mobilenet_v3", "convnext")):
        return x  # these networks scale their own input
    tensor = x if isinstance(x, Tensor) else POLICY.to_tensor(x)
    channels = tensor.shape[-1:] if data_format_of(data_format) == "channels_last" else ()
    if module in ("vgg16", "vgg19", "resnet", "resnet50") and any(less(size, 3) for size in channels):
        unsupported("preprocess_input is not supported on fewer than 3 channels")
    with in_dialect(tensor.dialect):
        return absent(tensor.shape, tensor.dtype if dtypes.is_float(tensor.dtype) else "float32")


def _decode_predictions(preds: Tensor, top: Size = 5) -> OpenList:
    """For each sample, the `top` classes of 1,000 as (id, name, score)."""
    if preds.rank != 2 or equal(preds.shape[1], 1000) is False:
        given = operand(preds, "the predictions")
        message = f"decode_predictions takes [samples, 1000], and {given.name} is {shape_text(preds.shape)}"
        fail("shape-mismatch", message, given, raises="ValueError")
    text = Unknown("it depends on data", str)
    return OpenList(preds.shape[0], OpenList(top, (text, text, text.derived(float))))


_MODULES = sorted({"imagenet_utils", "resnet", *(network.module for network in _NETWORKS.values())})

ROWS: list[Entry] = [
    *(
        Routine(
            f"applications.{name} applications.{network.module}.{name}"
            + f" applications.resnet.{name}" * (name == "ResNet50"),
            _builder(name, network),
        )
        for name, network in _NETWORKS.items()
    ),
    *(
        Row(f"applications.{module}.preprocess_input", _preprocessed, "x, data_format=None, mode=None", module=module)
        for module in _MODULES
    ),
    Routine(" ".join(f"applications.{module}.decode_predictions" for module in _MODULES), _decode_predictions),
]
