"""What the numbers of a message suggest. Each function gives the sentences that hold for these numbers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from tensorcli.shapes import Shape, all_known, equal, product, shape_text, symbol

Clues = Iterator[str]

_EXTRA_AXES = "the predictions keep an axis of steps or pixels: flatten or pool it, or take only the last step"


def _fits(wanted: Shape, given: Shape) -> bool:
    return len(wanted) == len(given) and all(equal(*sizes) is not False for sizes in zip(wanted, given))


def _order(wanted: Shape, given: Shape) -> list[int] | None:
    """The order of axes in which `given` would fit."""
    free, order = list(range(len(given))), {}
    for axis in sorted(
        range(len(wanted)),
        key=lambda axis: (not equal(wanted[axis], given[axis]), not all_known(wanted[axis : axis + 1])),
    ):
        fitting = [at for at in free if equal(wanted[axis], given[at]) or not isinstance(wanted[axis], int)]
        if not fitting:
            return None
        order[axis] = axis if axis in fitting else fitting[0]
        free.remove(order[axis])
    return [order[axis] for axis in range(len(wanted))]


def arrangement(wanted: Shape, given: Shape) -> Clues:
    """The small change, if there is one, that makes `given` fit."""
    text = shape_text(given)
    if _fits(wanted, given):
        return
    if len(wanted) == len(given) + 1:
        for axis, size in enumerate(wanted):
            if (size == 1 or (axis == 0 and not isinstance(size, int))) and _fits(
                wanted, (*given[:axis], 1, *given[axis:])
            ):
                lacks = (
                    f"if {text} is one sample, it lacks the batch axis"
                    if axis == 0
                    else f"{text} lacks an axis of size 1"
                )
                yield f"{lacks}: add it at position {axis}, with expand_dims or unsqueeze"
                return
    for axis, size in enumerate(given):
        if size == 1 and _fits(wanted, given[:axis] + given[axis + 1 :]):
            yield f"{text} fits without its axis {axis}, of size 1: squeeze it"
            return
    if len(wanted) == len(given) and (order := _order(wanted, given)):
        yield f"{text} fits with its axes in the order {order}: transpose it, since a reshape would scramble it"
    elif (
        len(wanted) != len(given)
        and min(len(wanted), len(given)) > 1
        and equal(product(wanted[1:]), product(given[1:]))
    ):
        yield f"each sample has the right number of elements: reshape to {shape_text((-1, *wanted[1:]))}"
    elif _fits(wanted[1:], given[1:]) and len(wanted) == len(given) > 1:
        yield "only axis 0 differs: if it is the batch, a fixed batch size has met a batch of another size"


def lined_up(left: Shape, right: Shape) -> Clues:
    """Why two shapes may have been expected to broadcast."""
    longer, shorter = sorted((left, right), key=len, reverse=True)
    if 0 < len(shorter) < len(longer) and all_known(shorter):
        for start in range(len(longer) - len(shorter)):
            if longer[start : start + len(shorter)] == shorter:
                padded = shape_text(shorter + (1,) * (len(longer) - len(shorter) - start))
                yield f"{shape_text(shorter)} would fit as {padded}: add the axis, or reduce with keepdims"
                return
    elif len(left) == len(right) == 2 and equal(left[1], right[0]) and not equal(left[0], right[1]):
        yield "these shapes fit a matrix product: if one was meant, write @ or matmul"
    elif len(left) == len(right) and 1 not in left + right:
        yield from arrangement(left, right)


def labels(targets: Shape, predictions: Shape) -> Clues:
    """For a loss that needs targets of the predictions' shape."""
    if not targets or not predictions:
        return
    width = predictions[-1]
    if _fits((*targets, 1), predictions) and width == 1:
        yield "the targets lack the last axis of size 1: add it, or squeeze it from the predictions"
    elif _fits(targets, (*predictions, 1)) and targets[-1] == 1:
        yield "the targets have a spare last axis of size 1: squeeze it"
    elif len(predictions) > 1 and _fits(predictions[:-1], targets[:-1] if targets[-1] == 1 else targets):
        yield (
            f"there is one target for {width} outputs: for class numbers use a sparse loss (cross_entropy in PyTorch)"
            " or one-hot labels, and for a single value give the last layer 1 unit"
        )
    elif len(targets) > 1 and _fits(targets[:-1], predictions[:-1]) and equal(targets[-1], width) is False:
        yield f"the last layer gives {width} and each target has {targets[-1]}: give it {targets[-1]} units"
    elif len(predictions) > max(len(targets), 2) and _fits(targets, (predictions[0], predictions[-1])):
        yield _EXTRA_AXES
    elif len(targets) > len(predictions) and _fits(predictions, (targets[0], targets[-1])):
        yield "the targets have an axis that the model lacks: keep every step of a sequence, or encode labels only once"
    elif equal(targets[0], predictions[0]) is False and isinstance(targets[0], int) and isinstance(predictions[0], int):
        yield from batches(predictions[0], targets[0])


def class_numbers(targets: Shape, predictions: Shape) -> Clues:
    """For a loss that needs one class number for each row of predictions."""
    if len(targets) == len(predictions) > 1 and targets[-1] == 1:
        yield "the labels have a spare last axis of size 1: squeeze it"
    elif len(targets) > 1 and _fits(targets, predictions):
        yield "the labels look one-hot: take their argmax, or use the loss without `sparse` in its name"
    elif len(predictions) == 2 and all_known(predictions) and targets == (product(predictions),):
        yield (
            f"{targets[0]} = {predictions[0]} × {predictions[1]}, so the labels look one-hot:"
            " use the loss without `sparse` in its name"
        )
    elif not targets and len(predictions) == 2:
        yield "a single label needs a batch axis too: pass [label]"
    elif len(predictions) > len(targets) + 1:
        yield _EXTRA_AXES
    elif targets and predictions and isinstance(targets[0], int) and isinstance(predictions[0], int):
        yield from batches(predictions[0], targets[0])


def batches(predictions: int, targets: int) -> Clues:
    low, high = sorted((predictions, targets))
    if 0 < low < high == predictions and high % low == 0:
        factor = high // low
        yield f"{high} = {low} × {factor}: a reshape with -1 may have moved a factor of {factor} into the batch"


def linear(inputs: Shape, weights: Shape) -> Clues:
    if len(inputs) == len(weights) == 2 and all_known(inputs) and all_known(weights):
        yield (
            f"if this is a Linear layer, it takes {weights[0]} features and gets {inputs[1]}:"
            f" build it as Linear({inputs[1]}, {weights[1]})"
        )
        if weights[0] > inputs[1] > 0 and weights[0] % inputs[1] == 0 and inputs[0] * inputs[1] % weights[0] == 0:
            yield f"the elements make whole rows of {weights[0]}, so a flatten(1) may be missing before the layer"


def channels_elsewhere(shape: Shape, wanted: int) -> Clues:
    """For a PyTorch convolution."""
    if len(shape) > 2 and shape[-1] == wanted:
        order = ", ".join(map(str, (0, len(shape) - 1, *range(1, len(shape) - 1))))
        yield f"the last axis has {wanted}, so the channels may be last: move them with permute({order})"


def image_channels(wanted: int, given: int) -> Clues:
    if wanted != given and {wanted, given} <= {1, 3, 4}:
        kinds = {1: "grey", 3: "RGB", 4: "RGBA"}
        yield f"if this is the first layer, it was built for {kinds[wanted]} images and gets {kinds[given]} ones"


def off_by_one(left: int, right: int) -> Clues:
    if abs(left - right) == 1 and min(left, right) > 3:
        low = min(left, right)
        if low % 2 == 0:
            yield (
                f"halving an odd size and doubling it loses one ({low + 1} → {low // 2} → {low}):"
                " pad or crop, or use an input that halves evenly"
            )


def past_the_end(index: int, size: int) -> Clues:
    if index == size > 0:
        yield (
            f"counting starts at 0, so the last is {size - 1}:"
            " look for a count from 1, or a range that runs one too far"
        )
    elif size == 0:
        yield "the axis is empty: look for the slice, mask or file that gave nothing"


def per_sample(count: int, target: Shape) -> Clues:
    """A reshape that holds a fixed batch size."""
    if len(target) > 1 and all_known(target) and min(target) > 0:
        sample = product(target[1:])
        if isinstance(sample, int) and sample > 1 and count % sample == 0 and count // sample != target[0]:
            yield (
                f"{count} = {count // sample} × {sample}:"
                f" if {target[0]} is the batch size, this batch has {count // sample}, so write -1 for it"
            )


def hidden_minus_one(count: int, target: Shape) -> Clues:
    room = product(target)
    if len(target) > 1 and -1 not in target and isinstance(room, int) and 0 < room < count and count % room:
        yield f"NumPy leaves a leading -1 out of this message: the call may have asked for {shape_text((-1, *target))}"


def state(wanted: Shape, given: Shape) -> Clues:
    """For the state of a PyTorch recurrent layer."""
    reasons = (
        "axis 0 is the number of layers, doubled when the layer is bidirectional",
        "axis 1 is the batch: take it from the input, since a last batch is short, and check batch_first",
        "axis 2 is hidden_size",
    )
    if len(wanted) == len(given) == len(reasons):
        yield from (reason for reason, *sizes in zip(reasons, wanted, given) if equal(*sizes) is False)


def sample_arrangement(wanted: Shape, given: Shape) -> Clues:
    """For shapes that may lack the batch axis."""
    batch = (symbol(),) if all_known(wanted) else ()
    yield from arrangement(batch + wanted, batch + given)


def sample_labels(targets: Shape, predictions: Shape) -> Clues:
    """For shapes that may lack the batch axis."""
    if predictions == (1,) and len(targets) == 1:
        yield "if the targets are one-hot, give the last layer a unit for each class and use categorical_crossentropy"
    elif predictions and isinstance(predictions[0], int):
        yield from labels((symbol(), *targets), (symbol(), *predictions))
    else:
        yield from labels(targets, predictions)


def keras_loss(targets: Shape, predictions: Shape) -> Clues:
    """Keras 2 compares the targets with the predictions, in that order, and names neither."""
    for clue in labels(targets, predictions):
        yield f"if these are the targets and predictions of a loss, {clue}"


def fed_labels(wanted: Shape, given: Shape) -> Clues:
    if len(wanted) == 2 and isinstance(wanted[1], int) and wanted[1] > 1 and given[1:] in ((), (1,)):
        yield f"if the value holds class numbers, the placeholder wants them as one-hot rows of {wanted[1]}"


def keras_rank(wanted: int, given: int) -> Clues:
    if given == wanted + 1:
        yield "one axis too many often means that the batch size was written into input_shape"
    elif given < wanted and wanted > 2:
        yield "a grey image or a plain series needs a last axis of size 1; Flatten and global pooling drop axes"


def unbatched(given: Shape, weight: Shape) -> Clues:
    """PyTorch puts a batch of 1 in front of an input that is one axis short, and reports the result."""
    if given[:1] == (1,) and len(weight) > 1 and weight[1] == 1:
        yield "if the input has no channel axis, its batch was taken for the channels: add one with unsqueeze(1)"


def grey_image(place: Shape, result: Shape) -> Clues:
    if len(place) == len(result) == 3 and (place[0], result[0]) == (1, 3):
        yield "if this is Normalize, it has three means and the image has one channel: give it one, or convert to RGB"


def lined_up_all(shapes: list[Shape]) -> Clues:
    if len(shapes) > 1:
        yield from lined_up(shapes[0], shapes[1])


def skip_connection(shapes: list[Shape]) -> Clues:
    pairs = zip(shapes[0][1:-1], shapes[-1][1:-1])
    clues = (clue for pair in pairs if all_known(pair) for clue in off_by_one(*pair))
    yield from islice(clues, 1)


def dtypes(left: str, right: str) -> Clues:
    if {left, right} == {"float32", "float64"}:
        yield "if the float64 comes from NumPy, whose default it is, convert the data to float32 where it is loaded"
    elif {left, right} == {"float32", "uint8"}:
        yield "if the uint8 is an image, convert it to float32 and scale it"


def one_column(wanted: Shape, given: Shape) -> Clues:
    """For the data of a DataFrame."""
    if len(wanted) == len(given) == 2 and given == (wanted[0], 1):
        yield "a sparse matrix, which OneHotEncoder gives, counts as one column: convert it with .toarray()"
    elif given == wanted[::-1]:
        yield "the data would fit transposed"
