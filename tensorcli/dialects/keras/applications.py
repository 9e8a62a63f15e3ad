"""`keras.applications`. The VGGs are built of their layers; of the others, what they take and give is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Routine, Row
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import data_format_of
from tensorcli.dialects.keras.checks import image_axes
from tensorcli.dialects.keras.graph import layer_of
from tensorcli.dialects.keras.layers.windows import Spatial
from tensorcli.dialects.keras.models import Model
from tensorcli.lang.protocols import call, listed
from tensorcli.shapes import Size, equal, less, shape_text, symbol
from tensorcli.values import OpenList, Tensor, Unknown, absent, dtypes, fail, operand, unsupported
from tensorcli.values.objects import Tail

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


class Body(Spatial):
    """All of a network but its top."""

    def __init__(self, network: Network, name: str) -> None:
        super().__init__(name=name)
        self._lay_out(None)
        self._network = network
        self._weight("kernels", network.parameters - network.frozen)
        self._weight("statistics", network.frozen, trainable=False)

    def call(self, inputs: Tensor, *_: Any, **__: Any) -> Tensor:
        x = inputs
        for kernel, stride, padding in self._network.stages:
            x = absent(self._shape(x, self._slide(x, (kernel,) * 2, (stride,) * 2, padding)), x.dtype)
        return absent(self._shape(x, self._spatial(x), self._network.channels), self._float(), "random")


class Application(Model):
    """Its inner layers are not known, though walking them to freeze them does no harm."""

    @property
    def layers(self) -> OpenList:
        layers = OpenList(symbol(low=0), self.get_layer())
        body, *top = self._sublayers()[1:]
        layers._appended = Tail((body, *top) if len(top) < 2 else top[-1:])  # a top may have layers that ours lacks
        return layers

    def get_layer(self, name: object = None, index: object = None) -> Any:
        known = (layer for layer in self._sublayers() if layer.name == name)
        return next(known, Unknown(f"the layers inside {self.name} are not followed"))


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


def _builder(name: str, network: Network) -> Callable[..., Model]:
    def build(*given: object, **options: Any) -> Model:
        order = ("input_shape",) if "MobileNet" in name else ("include_top", "weights", "input_tensor", "input_shape")
        options |= zip(order, given)
        top, shape = bool(options.get("include_top", True)), options.get("input_shape")
        if options.get("alpha", 1) != 1 or options.get("depth_multiplier", 1) != 1:
            unsupported(f"{name} is not supported with another width")
        if shape is not None:
            _check_input(name, network, listed(shape), top, options.get("weights", "imagenet") == "imagenet")
        side = network.size if top else None
        default = (side, side, 3) if data_format_of(None) == "channels_last" else (3, side, side)
        inputs = options.get("input_tensor")
        if inputs is None or (isinstance(inputs, Tensor) and (inputs.node is None or layer_of(inputs.node) is None)):
            inputs = call(resolve("keras.Input"), shape or default, tensor=inputs)
        vgg = name.startswith("VGG")
        x = _vgg(inputs, 3 if name == "VGG16" else 4) if vgg else Body(network, f"{name.lower()}_body")(inputs)
        if top and vgg:
            x = _layer(
                "Dense", _layer("Dense", _layer("Flatten", x, name="flatten"), 4096, name="fc1"), 4096, name="fc2"
            )
        elif top or options.get("pooling") in ("avg", "max"):
            x = _layer("GlobalAveragePooling2D", x, name="avg_pool")
        if top:
            x = _layer("Dense", x, options.get("classes", 1000), name="predictions")
        return (Model if vgg else Application)(inputs, x, name=name.lower())

    build.__doc__ = f"Without its top it gives {network.channels} channels, on about a 32nd of the height and width."
    return build


def _preprocessed(x: object, *_: object, **__: object) -> object:
    """Keeps the shape."""
    if isinstance(x, Unknown):
        return x
    tensor = POLICY.to_tensor(x)
    result = absent(tensor.shape, tensor.dtype if dtypes.is_float(tensor.dtype) else "float32")
    result.dialect = x.dialect if isinstance(x, Tensor) else result.dialect
    return result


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
    Row(" ".join(f"applications.{module}.preprocess_input" for module in _MODULES), _preprocessed),
    Routine(" ".join(f"applications.{module}.decode_predictions" for module in _MODULES), _decode_predictions),
]
