"""`keras.utils`, and what changes no shape."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import in_dialect
from tensorcli.binding.registry import resolve
from tensorcli.binding.rows import Entry, Member, Property, Routine, Row
from tensorcli.dialects.companions.pandas.arrays import values_of
from tensorcli.dialects.keras import POLICY
from tensorcli.dialects.keras.arguments import DTypePolicy, data_format_of, no_effect, settings
from tensorcli.dialects.keras.feeding import unpacked
from tensorcli.dialects.keras.labels import class_count, require_below
from tensorcli.dialects.keras.versions import KERAS_3, follows
from tensorcli.dialects.numpy.policy import POLICY as NUMPY
from tensorcli.lang.calling import is_callable
from tensorcli.lang.protocols import call
from tensorcli.shapes import Size, made, size_text, symbol
from tensorcli.values import DType, Object, Tensor, Unknown, absent, build, current, dtypes, fail, np
from tensorcli.values.arguments import harmless


def _to_categorical(x: object, num_classes: Size | None = None, dtype: DType | None = None) -> Tensor:
    """Adds a last axis with one place for each class; a last axis of size 1 is dropped first."""
    x = values_of(x)
    if isinstance(x, Unknown) and x.shape is None and x.kind is None:
        raise x.blocks()
    symbolic = isinstance(x, Tensor) and x.dialect is POLICY and follows(KERAS_3)
    with in_dialect(POLICY if symbolic else NUMPY):
        labels = absent(x.shape, "int64") if isinstance(x, Unknown) and x.shape else NUMPY.to_tensor(x)
        if labels.dtype == "string" and labels.data is not None and not all(map(str.isdigit, labels.data.flat)):
            fail("dtype", "to_categorical takes integer labels, not texts", raises="ValueError")
        count = num_classes or class_count(labels) or symbol(low=0)
        if not num_classes and isinstance(count, int):
            count = made(count, "classes")
        if not symbolic:
            current().converted.append((labels, x))
            require_below(labels, count, "label-range", "label", f"there are {size_text(count)} classes")
        shape = labels.shape[:-1] if labels.rank > 1 and labels.shape[-1] == 1 else labels.shape
        dtype = dtype or ("float64" if follows(KERAS_3) and not symbolic else "float32")

        def kernel(array: Any) -> Any:
            return array.astype(int).reshape(shape)[..., None] % count == np.arange(int(count))  # type: ignore[arg-type]

        return build((*shape, count), dtype, kernel, labels)


def _normalize(x: object, axis: object = -1, order: object = 2) -> Tensor:
    """Keeps the shape."""
    if isinstance(x, Tensor) and x.dialect is POLICY:
        return absent(x.shape, x.dtype)
    array = NUMPY.to_tensor(x)
    with in_dialect(NUMPY):
        return absent(
            array.shape,
            array.dtype if dtypes.is_float(array.dtype) else "float64",
        )


class Sequence(Object):
    """The base of a program's own batches by position."""

    __init__ = on_epoch_end = no_effect


class Scope(Object):
    """A scope of names or of a device."""

    __init__ = __enter__ = __exit__ = no_effect


class CustomObjectScope(Object):
    def __init__(self, custom_objects: dict[str, object]) -> None:
        self._offered = custom_objects

    def __enter__(self) -> None:
        self._outer = settings().custom_objects
        settings().custom_objects = self._outer | self._offered

    def __exit__(self, *raised: object) -> None:
        settings().custom_objects = self._outer


@harmless("name")
def _register(package: object = None) -> object:
    """A decorator that changes nothing."""
    return package if is_callable(package) else (lambda value: value)


def _custom_objects() -> dict[str, object]:
    """The names under which a program offers its own functions and classes."""
    return settings().custom_objects


@harmless("...")
def _shown() -> Unknown:
    """It only shows something."""
    return Unknown("a picture is not drawn", harmless=True)


@harmless("...")
def _get_file() -> Unknown:
    """A path. Nothing is downloaded."""
    return Unknown("nothing is downloaded", str)


def _set_random_seed(seed: object) -> None:
    """Also seeds NumPy."""
    call(resolve("numpy.random.seed"), seed)


def _set_policy(policy: object) -> None:
    name = str(getattr(policy, "name", policy))
    settings().half = name.removeprefix("mixed_") if name.startswith("mixed_") else None
    settings().floatx = name if name in dtypes.NAMES else "float32"


ROWS: list[Entry] = [
    Row(
        "utils.to_categorical",
        _to_categorical,
        "x=None, num_classes=None, dtype=None, *, y: x = None, nb_classes: num_classes = None",
    ),
    Row("utils.normalize", _normalize),
    Member("utils.Sequence utils.PyDataset", Sequence),
    Member("utils.custom_object_scope utils.CustomObjectScope saving.custom_object_scope", CustomObjectScope),
    Member("name_scope device", Scope),
    Routine("utils.register_keras_serializable saving.register_keras_serializable", _register),
    Routine("utils.get_custom_objects saving.get_custom_objects", _custom_objects),
    Routine("utils.plot_model utils.model_to_dot utils.Progbar utils.print_summary", _shown),
    Routine("utils.disable_interactive_logging", _shown),
    Routine("utils.get_file", _get_file),
    Routine("utils.set_random_seed", _set_random_seed),
    Routine("utils.unpack_x_y_sample_weight", unpacked),
    Routine("mixed_precision.set_global_policy mixed_precision.set_policy config.set_dtype_policy", _set_policy),
    Member("mixed_precision.Policy DTypePolicy", DTypePolicy),
    Property("__version__", lambda: Unknown("it depends on what is installed", str)),
    Routine("utils.conv_utils.normalize_data_format backend.normalize_data_format", data_format_of),
]
