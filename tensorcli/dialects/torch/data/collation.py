"""Default collation: the samples of a batch become tensors with a new first axis."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.convert import described
from tensorcli.binding.rows import Routine
from tensorcli.diagnostics import Clash, Operand
from tensorcli.diagnostics.figures import Comparison
from tensorcli.dialects.torch.nn.weights import blank, unrecorded
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.lang.containers import Range
from tensorcli.lang.frames import fresh, seen
from tensorcli.lang.joining import scalar_kind
from tensorcli.lang.protocols import get_item, length, listed
from tensorcli.shapes import Expr, Size, Step, bounds, made, origin_of, shape_text, symbol, symbols_in
from tensorcli.values import (
    Draws,
    Object,
    OpenList,
    Record,
    Tensor,
    Unknown,
    build,
    current,
    fail,
    np,
    require_equal,
    unsupported,
)
from tensorcli.values.calls import with_items
from tensorcli.values.disk import Disk
from tensorcli.values.open_tensor import OpenTensor
from tensorcli.values.trials import in_each_case, opened
from tensorcli.values.unknown import TensorNeeded

_DTYPES = {bool: "bool", int: "int64", float: "float64"}


def collate(samples: list[Any], size: Size, exact: bool) -> Any:  # noqa: RET503
    """A batch of `size`. Unless `exact`, `samples` only stand for its samples, so it has no values."""
    samples = [seen(sample) for sample in samples]
    first = samples[0]
    unknown = next((item for item in samples if isinstance(item, Unknown) and item.kind is None), None)
    if isinstance(first, OpenTensor) and first.shape is not None and all(map(first.is_like, samples)):
        return in_each_case(lambda sample: _stacked([sample], size, False), first)
    if unknown is not None and unknown.shape is not None:  # whosever array it is, the batch is PyTorch's
        return opened(TensorNeeded(unknown.derived(shape=(size, *unknown.shape)), POLICY))
    if unknown is not None:
        return unknown.derived()
    if isinstance(first, Tensor):
        return _stacked(samples, size, exact)
    if scalar_kind(first) is str or isinstance(first, bytes):
        return samples if exact else repeated(size, Unknown("it depends on data", str))
    if scalar_kind(first) is not None:
        return _of_numbers(samples, size, exact)
    if isinstance(first, dict):
        return with_values(first, {key: collate([get_item(row, key) for row in samples], size, exact) for key in first})
    if any(isinstance(sample, OpenList) for sample in samples):
        for sample in samples[1:]:
            _require_same_length(length(first), length(sample))
    if isinstance(first, OpenList):
        return OpenList(first._count, collate([first.sample], size, False))
    if isinstance(first, list | tuple | Range):
        return _of_sequences(samples, size, exact)
    if isinstance(first, Object) and not first._complete and not hasattr(first, "getbands"):
        unsupported(f"collating {described(first)} is not supported")
    image = isinstance(first, Object) and hasattr(first, "getbands")
    fail(
        "collate",
        f"a batch can be made of tensors, arrays, numbers, lists and dicts, and a sample holds"
        f" {'a PIL image' if image else described(first)}",
        hints=["give the data set transform=transforms.ToTensor()"] * image,
        raises="TypeError",
    )


def repeated(size: Size, item: object) -> object:
    return [item] * int(size) if isinstance(size, int) else OpenList(size, item)


def with_values(sample: dict[Any, Any], values: dict[Any, Any]) -> dict[Any, Any]:
    """A copy of `sample`, of its class, that holds `values`."""
    if type(sample) is dict:
        return fresh(values)  # type: ignore[no-any-return]
    twin: dict[Any, Any] = fresh(dict.__new__(type(sample)))
    fresh(twin.__dict__).update(sample.__dict__)
    dict.update(twin, values)
    return twin


def _require_same_length(first: Size, other: Size) -> None:
    if require_equal(first, other) is None:
        message = f"the samples of a batch must be equally long: one has {first} items and another has {other}"
        fail("collate", message, hints=["pad them in a collate_fn"], raises="RuntimeError")


def _of_sequences(samples: list[Any], size: Size, exact: bool) -> object:
    first, rows = samples[0], [listed(sample) for sample in samples]
    for row in rows:
        _require_same_length(len(first), len(row))
    columns = [collate(list(column), size, exact) for column in zip(*rows)]
    columns = [tuple(new) if scalar_kind(old) is str and type(new) is list else new for old, new in zip(first, columns)]
    return with_items(first, columns) if isinstance(first, Record) or hasattr(first, "_fields") else fresh(columns)


def _with_history(batch: Tensor, sample: object) -> Tensor:
    earlier = getattr(sample, "step", None)
    batch.step = Step("batch", current().span, batch.shape, batch.dtype, (earlier,) if earlier else ())
    return batch


def _of_numbers(samples: list[Any], size: Size, exact: bool) -> Tensor:
    kinds = {scalar_kind(sample) for sample in samples}
    dtype = _DTYPES[next(kind for kind in (float, int, bool) if kind in kinds)]
    if exact and all(isinstance(sample, int | float) for sample in samples):
        with unrecorded():
            return _with_history(build((size,), dtype, lambda: np.array(samples)), None)
    batch = blank((size,), dtype)
    batch.draws = draws_of(samples[0])
    return _with_history(batch, None)


def label_among(classes: Size, count: Size) -> Expr:
    """One sample's class, in a data set of `count` that is known to hold every class."""
    return made(symbol(None, 0, bounds(classes)[1] - 1), "label", classes, count)


def draws_of(number: object) -> Draws | None:
    origin = origin_of(number)
    while origin is not None and origin.how == "name" and origin.parents:
        origin = origin_of(origin.parents[0])
    if origin is None or origin.how != "label" or not origin.parents:
        return None
    return Draws(0, origin.parents[0] - 1, origin.parents[1])


def _stacked(samples: list[Any], size: Size, exact: bool) -> Tensor:
    first = samples[0]
    if first.dtype == "string":
        fail("collate", "an array of text cannot be collated", raises="TypeError")
    for sample in samples:
        if not isinstance(sample, Tensor):
            unsupported("collating tensors together with other values is not supported")
        if sample.shape != first.shape:
            _require_same_shape(first, sample)
    dtype = POLICY.promote(*{sample.dtype: blank((1,), sample.dtype) for sample in samples}.values())
    if exact:
        with unrecorded():
            batch = build((size, *first.shape), dtype, lambda *arrays: np.stack(arrays), *samples)
    else:
        batch = blank((size, *first.shape), dtype, first.storage.absence or "unknown")
    if len({sample.draws for sample in samples}) == 1:
        batch.draws = first.draws
    return _with_history(batch, first)


def _require_same_shape(first: Tensor, other: Tensor) -> None:
    same_rank = first.rank == other.rank
    bad = [n for n, pair in enumerate(zip(first.shape, other.shape)) if same_rank and require_equal(*pair) is None]
    if bad or not same_rank:
        wanted = Operand("one sample", first.shape, first.dtype, None, first.step)
        given = Operand("another", other.shape, other.dtype, None, other.step)
        fail(
            "collate",
            f"the samples of a batch differ in shape: one is {shape_text(first.shape)}"
            f" and another is {shape_text(other.shape)}",
            wanted,
            given,
            figure=Comparison(wanted, given, bad, "the loader stacks samples, so they must have the same shape"),
            clash=Clash(first.shape[bad[0]], other.shape[bad[0]]) if bad else None,
            hints=["resize or pad each sample, or give the loader a collate_fn"],
            raises="RuntimeError",
        )
    if not any(found.name for size in first.shape for found in symbols_in(size)):
        current().state(Disk).conditions["the samples that a loader stacks have one size"] = None


def default_collate(batch: object) -> object:
    """Stacks a list of samples, part by part."""
    batch = seen(batch)
    if isinstance(batch, OpenList):
        return collate([batch.sample], batch._count, False)
    samples = listed(batch)
    if not samples:
        fail("join-empty", "there are no samples to collate", raises="IndexError")
    return collate(samples, made(len(samples), "length"), True)


ROWS = [
    Routine(
        "utils.data.default_collate utils.data.dataloader.default_collate utils.data._utils.collate.default_collate",
        default_collate,
    )
]
