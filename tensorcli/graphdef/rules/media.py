"""Images, sound, text and records."""

from __future__ import annotations

from tensorcli.graphdef.edges import open_sizes, opened
from tensorcli.graphdef.rules.call import Call, Open, Outputs, Rule, common_shape, data_sized, like, scalars, with_range
from tensorcli.shapes import Shape, Size, symbol
from tensorcli.values import fail


def _height_and_width(c: Call, at: int) -> Shape:
    sizes = c.sizes(at, 2)
    if len(sizes) != 2:
        fail("value", f"the size must be a height and a width, and has {len(sizes)} values")
    return sizes


def resize(c: Call) -> Shape:
    batch, _, _, channels = c.of_rank(0, 4).shape
    return (batch, *_height_and_width(c, 1), channels)


def _chosen(size: int) -> Size:
    """An attr whose 0 or -1 leaves the size to the file."""
    return size if size > 0 else symbol()


def decoded_image(c: Call) -> Shape:
    if c.attrs.get("expand_animations"):
        raise Open
    return (*open_sizes(2), _chosen(c["channels"]))


def spectrogram(c: Call) -> Shape:
    samples, channels = c.of_rank(0, 2).shape
    window = c["window_size"]
    frames = max((samples - window) // c["stride"] + 1, 0) if isinstance(samples, int) else symbol(low=0)
    return channels, frames, (1 << (window - 1).bit_length()) // 2 + 1


def join_strings(c: Call) -> Shape:
    """Scalars are joined to every element."""
    places = [at for at in range(len(c.inputs)) if c.inputs[at].shape != ()]
    return common_shape(c, places) if places else ()


def parsed_examples(c: Call) -> Outputs:
    batch = () if c.op == "ParseSingleExample" else c.shape(0, 1 if c.op == "ParseExample" else None)
    count, rank = len(c["sparse_types"]), len(batch) + 1
    entries = [data_sized() for _ in range(count)]
    dense = [None if (shape := opened(stated)) is None else batch + shape for stated in c["dense_shapes"]]
    ragged = [data_sized() for _ in c.attrs.get("ragged_value_types", ()) * 2]
    return [*[(*each, rank) for each in entries], *entries, *[(rank,)] * count, *dense, *ragged]


def split_strings(c: Call) -> Outputs:
    words = data_sized()
    return [(*words, 2), words, (2,)]


def suppression(c: Call) -> Outputs:
    kept = (c.size(2),) if c.attrs.get("pad_to_max_output_size") else data_sized()
    return [kept, kept, ()] if c.op.endswith("V5") else [kept, ()]


ROWS: dict[str, Rule] = {
    "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea ScaleAndTranslate ResizeNearestNeighborGrad": resize,
    "QuantizedResizeBilinear": with_range(resize),
    "ResizeBilinearGrad ResizeBicubicGrad": like(1),
    "CropAndResize": lambda c: (c.of_rank(1, 2).shape[0], *_height_and_width(c, 3), c.of_rank(0, 4).shape[3]),
    "ImageProjectiveTransformV2 ImageProjectiveTransformV3": lambda c: (
        c.of_rank(0, 4).shape[0],
        *_height_and_width(c, 2),
        c.shape(0, 4)[3],
    ),
    "AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation RGBToHSV HSVToRGB DrawBoundingBoxes"
    " DrawBoundingBoxesV2": like(0),
    "DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp DecodeImage": decoded_image,
    "DecodeGif": lambda c: (*open_sizes(3), 3),
    "ExtractJpegShape": lambda c: (3,),
    "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2": lambda c: [(3,), (3,), (1, 1, 4)],
    "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5": suppression,
    "DecodeWav": lambda c: [(_chosen(c["desired_samples"]), _chosen(c["desired_channels"])), ()],
    "AudioSpectrogram": spectrogram,
    "Mfcc": lambda c: (*c.of_rank(0, 3).shape[:2], c["dct_coefficient_count"]),
    "EncodeJpeg EncodeWav ReadFile StringFormat ShardedFilename ShardedFilespec Timestamp": scalars,
    "EncodePng": lambda c: c.shape(0, 3)[:-3],
    "AsString StringToNumber StringToHashBucket StringToHashBucketFast StringToHashBucketStrong StringLength"
    " StringLower StringUpper StringStrip RegexReplace RegexFullMatch StaticRegexReplace StaticRegexFullMatch"
    " DecodeBase64 EncodeBase64 DecodeCompressed DecodeJSONExample": like(0),
    "Substr": lambda c: c.shape() if c.shape(1) == () else None,
    "StringJoin": join_strings,
    "StringSplit StringSplitV2": split_strings,
    "DecodeRaw": lambda c: (*c.shape(), *data_sized()),
    "DecodeCSV": lambda c: [c.shape()] * len(c.dtypes),
    "MatchingFiles": lambda c: data_sized(),
    "ParseExample ParseExampleV2 ParseSingleExample": parsed_examples,
}
