"""`torchvision.ops`: boxes are [count, 4]. The results have shapes and no values."""

from __future__ import annotations

from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Row
from tensorcli.diagnostics import Clash
from tensorcli.shapes import Shape, bounds, shape_text, size_text, symbol, total
from tensorcli.values import Tensor, absent, dtypes, fail, operand, require_equal, unsupported


def _boxes(boxes: Tensor) -> Shape:
    """The shape without the axis of corners."""
    if not boxes.rank or require_equal(4, boxes.shape[-1]) is None:
        named = operand(boxes, "the boxes")
        message = f"a box is 4 numbers on the last axis, and {named.name} is {shape_text(boxes.shape)}"
        fail("features", message, named, clash=Clash(4, boxes.shape[-1]) if boxes.rank else None)
    return boxes.shape[:-1]


def _corners(boxes: Tensor) -> Shape:
    """As `_boxes`, for the functions that read the first four columns and pass over any more."""
    return boxes.shape[:-1] if boxes.rank and bounds(boxes.shape[-1])[0] > 4 else _boxes(boxes)


def box_area(boxes: Tensor) -> Tensor:
    """[count, 4] gives [count]."""
    return absent(_corners(boxes), boxes.dtype)


def box_iou(boxes1: Tensor, boxes2: Tensor) -> Tensor:
    """[m, 4] and [n, 4] give [m, n]."""
    if boxes1.rank != 2 or boxes2.rank != 2:
        unsupported("only boxes of [count, 4] are supported")
    return absent((*_corners(boxes1), *_corners(boxes2)), boxes1.dtype if dtypes.is_float(boxes1.dtype) else "float32")


def box_convert(boxes: Tensor, in_fmt: str, out_fmt: str) -> Tensor:
    """Keeps the shape. Centres are floats."""
    if not {in_fmt, out_fmt} <= {"xyxy", "xywh", "cxcywh"}:
        unsupported(f"converting boxes from {in_fmt} to {out_fmt} is not supported")
    halves = in_fmt != out_fmt and "cxcywh" in (in_fmt, out_fmt) and not dtypes.is_float(boxes.dtype)
    return absent((*_boxes(boxes), 4), "float32" if halves else boxes.dtype)


def clip_boxes(boxes: Tensor, size: object) -> Tensor:
    """Keeps the shape."""
    return absent(boxes.shape, boxes.dtype)


def nms(boxes: Tensor, scores: Tensor) -> Tensor:
    """[count, 4] and [count] give the positions of the boxes that are kept."""
    named = operand(boxes, "the boxes"), operand(scores, "the scores")
    if boxes.rank != 2 or scores.rank != 1:
        fail(
            "rank",
            f"nms takes [count, 4] and [count], not {shape_text(boxes.shape)} and {shape_text(scores.shape)}",
            *named,
        )
    (count,) = _boxes(boxes)
    if require_equal(count, scores.shape[0]) is None:
        message = f"there are {size_text(count)} boxes and {size_text(scores.shape[0])} scores"
        fail("sample-count", message, *named, clash=Clash(count, scores.shape[0]))
    return absent((symbol(None, 0, bounds(count)[1]),), "int64")


def roi_align(input: Tensor, boxes: object, output_size: Shape) -> Tensor:
    """[batch, channels, height, width] gives [boxes, channels, *output_size]."""
    parts = boxes if isinstance(boxes, list | tuple) else [boxes]
    counts = [part.shape[0] for part in parts if isinstance(part, Tensor) and part.rank == 2]
    if input.rank != 4 or len(counts) != len(parts):
        unsupported("regions are supported with a batch of images and known boxes")
    return absent((total(counts), input.shape[1], *(output_size * 2)[:2]), input.dtype)


def focal_loss(
    inputs: Tensor, targets: Tensor, alpha: object = 0.25, gamma: object = 2, reduction: str = "none"
) -> Tensor:
    """A loss for each element, or one number."""
    shape = resolve("torch.nn.functional.binary_cross_entropy_with_logits")(inputs, targets, reduction="none").shape
    return absent(shape if reduction == "none" else (), inputs.dtype)


_REGIONS = "input, boxes, output_size, spatial_scale: _ = 1.0"

ROWS: list[Entry] = [
    Row("ops.box_area ops.boxes.box_area", box_area),
    Row("ops.box_iou ops.boxes.box_iou ops.generalized_box_iou ops.distance_box_iou ops.complete_box_iou", box_iou),
    Row("ops.box_convert", box_convert),
    Row("ops.clip_boxes_to_image", clip_boxes),
    Row("ops.nms ops.boxes.nms", nms, "boxes, scores, iou_threshold: _"),
    Row("ops.batched_nms ops.boxes.batched_nms", nms, "boxes, scores, idxs: _, iou_threshold: _"),
    Row("ops.roi_pool", roi_align, _REGIONS),
    Row("ops.roi_align", roi_align, f"{_REGIONS}, sampling_ratio: _ = -1, aligned: _ = False"),
    Row("ops.sigmoid_focal_loss", focal_loss),
]
