"""Python's everyday builtins."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from tensorcli.lang import attributes, methods
from tensorcli.lang.calling import call, is_callable
from tensorcli.lang.containers import Range, Walk, as_index, hashable, indexed, iterate, length, listed
from tensorcli.lang.expressions import set_of
from tensorcli.lang.formatting import Writer, string_of, text_of
from tensorcli.lang.frames import ABSENT, Frame, fresh, seen
from tensorcli.lang.generators import Stream
from tensorcli.lang.joining import blurred, join, join_all, scalar_kind
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import (
    HOST_ERRORS,
    Native,
    NativeType,
    check_bits,
    is_open,
    python_error,
    type_error,
    type_name,
    unknown_of,
)
from tensorcli.lang.operators import binary, negate, special_method, truth, unary
from tensorcli.shapes import Expr, bounds, larger, made, smaller, symbol
from tensorcli.values import (
    Failure,
    Indexed,
    NotFollowed,
    Object,
    OpenList,
    SparseTensor,
    Tensor,
    Unknown,
    current,
    fail,
    unsupported,
)
from tensorcli.values.modules import Module

Function = Callable[..., Any]


def builtin(name: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        BUILTINS[name] = Native(name, function)
        return function

    return register


def builtin_type(host_type: type) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        BUILTINS[host_type.__name__] = NativeType(host_type, function)
        return function

    return register


def plain(function: Function, kind: type | None, **options: Any) -> Function:
    """A host function of numbers or text, whose result is a `kind`."""

    def apply(*args: Any) -> Any:
        args = tuple(map(hashable, args))
        cause = next((value for value in args if is_open(value)), None)
        if cause is not None:
            return unknown_of(cause, kind)
        if not all(value is None or isinstance(value, int | float | complex | str | bytes) for value in args):
            unsupported(f"{function.__name__} is not supported on a {type_name(args[0])}")
        try:
            return function(*args, **options)
        except HOST_ERRORS as error:
            python_error(error)

    return apply


def _number(kind: type) -> None:
    def convert(value: Any = 0, *base: Any) -> Any:
        method = f"__{kind.__name__}__"
        if isinstance(value, Tensor):
            return value.dialect.operate(method, value)
        if (special := special_method(value, method) or special_method(value, "__index__")) is not None:
            value = special()
        if kind is int and isinstance(value, int | Expr) and not isinstance(value, bool) and not base:
            return value
        if value is None or isinstance(value, list | tuple | dict):
            type_error(
                f"{kind.__name__}() needs a number or a string, not {'None' if value is None else type_name(value)}"
            )
        number = plain(kind, kind)(value, *base)
        return made(number, "computed") if type(number) is int else number

    builtin_type(kind)(convert)


_number(int)
_number(float)
builtin_type(complex)(plain(complex, None))
builtin_type(bytes)(lambda *args: unsupported("bytes() is not supported"))
builtin_type(bool)(lambda value=False: negate(negate(value)))
builtin_type(str)(lambda value="": string_of(value))
builtin_type(slice)(lambda *parts: slice(*parts))
builtin_type(object)(lambda: Object())
builtin("repr")(lambda value: string_of(value, quoted=True))
builtin("len")(length)
builtin("callable")(lambda value: unknown_of(value, bool) if isinstance(value, Unknown) else is_callable(value))
builtin("abs")(lambda value: unary("abs", value))
builtin("divmod")(lambda left, right: (binary("floordiv", left, right), binary("mod", left, right)))
for _function, _kind in ((chr, str), (ord, int), (bin, str), (hex, str), (oct, str)):
    builtin(_function.__name__)(plain(_function, _kind))
for _name in ("id", "hash"):
    builtin(_name)(lambda _: Unknown("it differs from run to run", int))
builtin("input")(lambda *_: Unknown("it is typed when the program runs", str))
BUILTINS.update(Ellipsis=..., NotImplemented=NotImplemented)


@builtin("pow")
def _pow(base: Any, exponent: Any, modulus: Any = None) -> Any:
    if modulus is None:
        return binary("pow", base, exponent)
    check_bits(8 * getattr(exponent, "bit_length", int)())
    return plain(pow, int)(base, exponent, modulus)


@builtin("round")
def _round(value: Any, ndigits: Any = None) -> Any:
    if isinstance(value, Tensor) and not value.scalar:
        unsupported("round() of a tensor is not supported", "use its own round")
    if isinstance(ndigits, int):
        check_bits(-3 * int(ndigits))
    return value if isinstance(value, Expr) else plain(round, int if ndigits is None else float)(value, ndigits)


@builtin("format")
def _format(value: Any, spec: Any = "") -> Any:
    writer = Writer()
    return writer.result(writer.formatted(value, spec))


@builtin("print")
def _print(*values: Any, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = False) -> None:
    context = current()
    if not context.muted:
        gap = sep if isinstance(sep, str) else " "
        context.print(gap.join(map(text_of, values)) + (end if isinstance(end, str) else "\n"))


@builtin("open")
def _open(file: Any, mode: Any = "r", *_: Any, **__: Any) -> Unknown:
    if not current().shapes_only:
        writes = isinstance(mode, str) and bool(set(mode) & set("wax+"))
        unsupported("tensorcli never writes a file" if writes else "reading a file with open is not supported")
    return Unknown("it is read from a file", harmless=True)


def _exit(*_: Any) -> None:
    from tensorcli.lang.branches import Exited

    raise Exited


for _name in ("exit", "quit"):
    builtin(_name)(_exit)
for _name in ("display", "get_ipython", "help", "breakpoint"):
    builtin(_name)(lambda *_, **__: Unknown("it belongs to an interactive shell", harmless=True))


@builtin_type(range)
def _range(*arguments: Any) -> Any:
    ends = [symbol(low=0) if isinstance(end, Unknown) else end for end in map(as_index, arguments)]
    wrong = next((end for end in ends if not isinstance(end, int | Expr)), 0 if 1 <= len(ends) <= 3 else None)
    if not isinstance(wrong, int):
        type_error(f"range needs one to three integers, not {text_of(wrong, True)}")
    if ends[2:] == [0]:
        fail("value", "the step of a range cannot be 0", raises="ValueError")
    return Range(0, ends[0], 1) if len(ends) == 1 else Range(ends[0], ends[1], ends[2] if ends[2:] else 1)


def collect(source: Any) -> Any:
    """A list, an OpenList or an unknown."""
    if isinstance(source, Unknown) and source.shape is None:
        return source.derived()
    items = None if isinstance(source, list | tuple | str) else indexed(source)
    if items is not None and not isinstance(items._count, int):
        return OpenList(items._count, items._at(symbol(low=0)))
    return fresh(listed(items or source))


def _collecting(convert: Function) -> Function:
    def construct(source: Any = ()) -> Any:
        items = collect(source)
        return convert(items) if isinstance(items, list) else items if convert in (tuple, fresh) else blurred()

    return construct


builtin_type(list)(_collecting(fresh))
builtin_type(tuple)(_collecting(tuple))
builtin_type(set)(_collecting(set_of))
builtin_type(frozenset)(_collecting(lambda items: frozenset(map(hashable, items))))


@builtin_type(dict)
def _dict(source: Any = (), /, **named: Any) -> Any:
    mapping = fresh({})
    methods.update(mapping, source, **named)
    return seen(mapping)


@builtin("sorted")
def _sorted(source: Any, key: Any = None, reverse: Any = False) -> Any:
    items = collect(source)
    return fresh(methods.ordered(items, key, reverse)) if isinstance(items, list) else items


def _side_by_side(sources: tuple[Any, ...], combine: Function) -> Object:
    """An iterator over `combine(position, *items)`."""
    shared = any(isinstance(source, Walk) and source._shared for source in sources)
    parts = [source if shared else indexed(source) or source for source in sources]
    if sources and all(isinstance(part, Indexed) for part in parts):
        count = reduce(smaller, (part._count for part in parts))
        return Walk(Indexed(count, lambda position: combine(position, *(part._at(position) for part in parts))))

    def endless(part: Any) -> Iterator[Any]:
        """One of unknown length is taken to last as long as the others."""
        if isinstance(part, Indexed) and not isinstance(part._count, int):
            return map(part._at, range(1 << 62))
        return iterate(part)

    return Stream(combine(position, *items) for position, items in enumerate(zip(*map(endless, parts))))


builtin("zip")(lambda *sources, strict=False: _side_by_side(sources, lambda _, *items: items))
builtin("enumerate")(lambda source, start=0: _side_by_side((source,), lambda n, item: (binary("add", n, start), item)))
builtin("map")(lambda function, *sources: _side_by_side(sources, lambda _, *items: call(function, *items)))


@builtin("filter")
def _filter(test: Any, source: Any) -> Any:
    items = collect(source)
    if not isinstance(items, list):
        return OpenList(symbol(low=0), items.sample) if isinstance(items, OpenList) else items
    answers = [truth(item if test is None else call(test, item)) for item in items]
    kept = [item for item, answer in zip(items, answers) if answer is not False]
    return OpenList(symbol(None, 0, len(kept)), join_all(kept)) if None in answers else _iter(kept)


@builtin("reversed")
def _reversed(source: Any) -> Walk:
    items = indexed(source) or indexed(listed(source))
    assert items is not None
    return Walk(Indexed(items._count, lambda position: items._at(items._count - 1 - position)))


@builtin("iter")
def _iter(source: Any) -> Any:
    if isinstance(source, Walk):
        source._shared = True
    if isinstance(source, Walk | Stream):
        return source
    items = indexed(source)
    return Stream(iterate(source)) if items is None else Walk(items, shared=True)


@builtin("next")
def _next(iterator: Any, default: Any = ABSENT) -> Any:
    if isinstance(iterator, Unknown):
        return iterator.derived()
    advance = special_method(iterator, "__next__")
    if advance is None:
        if isinstance(iterator, Object) and not iterator._complete:
            unsupported(f"next() of a {type_name(iterator)} is not supported")
        type_error(f"{type_name(iterator)} is not an iterator")
    try:
        return advance()
    except (StopIteration, Failure) as ending:
        if isinstance(ending, Failure) and ending.raises != "StopIteration":
            raise
    if default is ABSENT:
        fail("exhausted", "this iterator has no more items", raises="StopIteration")
    return default


@builtin("sum")
def _sum(source: Any, start: Any = 0) -> Any:
    items = indexed(source) if isinstance(source, Tensor) else collect(source)
    if isinstance(items, Unknown):
        return items
    if isinstance(items, Indexed) and (
        not isinstance(items._count, int) or (items._count > 64 and current().shapes_only)
    ):
        sample = items._at(symbol(None, 0, bounds(items._count)[1] - 1))
        result = binary("add", binary("add", start, sample), sample)
        if isinstance(result, Tensor):
            return join(result, binary("add", result, sample))
        return Unknown("it depends on how many items there are", scalar_kind(result))
    items = listed(items)
    if len(items) > 64 and all(isinstance(item, int | float) for item in (start, *items)):
        return sum((+int(item) if isinstance(item, int) else item for item in items), start)
    return reduce(lambda total, item: binary("add", total, item), items, start)


def _extreme(name: str, beats: str, of_sizes: Function) -> None:
    def pick(*values: Any, key: Any = None, default: Any = ABSENT) -> Any:
        if len(values) == 1 and isinstance(values[0], Tensor) and not values[0].has_data and values[0].rank == 1:
            return binary("add", indexed(values[0])._at(symbol(low=0)), 0)  # type: ignore[union-attr]
        items = collect(values[0]) if len(values) == 1 else list(values)
        if not isinstance(items, list):
            return items.sample if isinstance(items, OpenList) else items
        if not items and default is ABSENT:
            fail("value", f"{name}() of nothing", raises="ValueError")
        if key is None and items and all(isinstance(item, int | Expr) for item in items):
            return reduce(of_sizes, items)
        keys = items if key is None else [call(key, item) for item in items]
        best = 0
        for position in range(1, len(items)):
            better = truth(binary(beats, keys[position], keys[best]))
            if better is None:
                return join_all(items)
            best = position if better else best
        return items[best] if items else default

    builtin(name)(pick)


_extreme("min", "lt", smaller)
_extreme("max", "gt", larger)


def _quantifier(name: str, decisive: bool) -> None:
    def test(source: Any) -> Any:
        items = indexed(source)
        if isinstance(source, Tensor) and not source.has_data and source.rank == 1:
            return Unknown("it depends on data", bool)
        if items is not None and not isinstance(items._count, int):
            return Unknown("the number of items is not known", bool)
        certain = True
        for item in iterate(items or source):
            answer = truth(item)
            if answer is decisive:
                return decisive
            certain &= answer is not None
        return not decisive if certain else Unknown("it depends on data", bool)

    builtin(name)(test)


_quantifier("any", True)
_quantifier("all", False)


@builtin_type(type)
def _type(value: Any) -> Any:
    if isinstance(value, Unknown):
        return BUILTINS[value.kind.__name__] if value.kind else value.derived()
    if isinstance(value, Tensor | SparseTensor):
        return attributes.TensorClass(value.dialect.type_names(value))
    if isinstance(value, Object) and not isinstance(value, OpenList | Range):
        return type(value)
    name = "list" if isinstance(value, OpenList) else type_name(value).replace("Range", "range")
    found = BUILTINS.get(name)
    return (
        found if isinstance(found, NativeType) else BUILTINS.setdefault(f"<{name}>", NativeType(type(value), _refuse))
    )


def _refuse(*_: object, **__: object) -> None:
    unsupported("calling this type is not supported")


@builtin("isinstance")
def _isinstance(value: Any, kind: Any) -> Any:
    if isinstance(kind, tuple):
        answers = [_isinstance(value, inner) for inner in kind]
        return next((answer for answer in (*filter(truth, answers), *answers) if answer is not False), False)
    if isinstance(value, Unknown) and (value.kind is None or isinstance(kind, Unknown)):
        return value.derived()
    if isinstance(kind, Unknown):
        # An instance of a class that we do not know would be unknown itself, unless the class is an abstract one.
        return False if isinstance(value, Object) and not isinstance(value, tuple) else kind.derived()
    if isinstance(kind, Object) and hasattr(kind, "_has_instance"):
        return kind._has_instance(value)
    if isinstance(value, Tensor | SparseTensor):
        if isinstance(kind, NativeType):
            return kind.host_type is object or (
                kind.host_type is float and getattr(value, "scalar", False) and value.dtype == "float64"
            )
        return attributes.class_path(kind) in value.dialect.type_names(value) or (
            isinstance(kind, type) and isinstance(value, kind)
        )
    if isinstance(kind, NativeType):
        stand_in = {OpenList: list, Range: range, Expr: int}.get(type(value)) or scalar_kind(value) or type(value)
        return issubclass(stand_in, kind.host_type)
    return isinstance(kind, type) and isinstance(value, kind)


@builtin("issubclass")
def _issubclass(kind: Any, base: Any) -> Any:
    if isinstance(base, tuple):
        return any(_issubclass(kind, inner) is True for inner in base)
    kind, base = (getattr(side, "host_type", side) for side in (kind, base))
    return issubclass(kind, base) if isinstance(kind, type) and isinstance(base, type) else blurred()


def _attribute_name(name: Any) -> str:
    if isinstance(name, Unknown):
        raise name.blocks()
    return name if isinstance(name, str) else type_error("an attribute's name must be a string")


@builtin("getattr")
def _getattr(value: Any, name: Any, default: Any = ABSENT) -> Any:
    try:
        found = attributes.get_attribute(value, _attribute_name(name))
    except (Failure, NotFollowed) as missing:
        if default is ABSENT or getattr(missing, "raises", "AttributeError") not in ("AttributeError", "ImportError"):
            raise
        # A framework's object may have more than ours does; the program's own names it has not.
        undecided = isinstance(value, Tensor) and isinstance(missing, NotFollowed)
        return Unknown(f"whether it has {name} is not known") if undecided else default
    return found


@builtin("hasattr")
def _hasattr(value: Any, name: Any) -> Any:
    if isinstance(value, list | tuple | dict | str | set) and isinstance(name, str) and hasattr(value, name):
        return True
    nothing = object()
    found = _getattr(value, name, nothing)
    uncertain = isinstance(found, Unknown) and isinstance(value, Unknown | Module | Tensor)
    return found.derived() if uncertain else found is not nothing


builtin("setattr")(lambda target, name, value: attributes.set_attribute(target, _attribute_name(name), value))
builtin("vars")(lambda value: attributes.get_attribute(value, "__dict__"))
builtin("dir")(lambda value: sorted(attributes.attribute_names(value)))


class _Property(property, Object):
    """`property`, whose `setter` the program can reach."""

    def setter(self, function: Any) -> _Property:
        return _Property(self.fget, function)


BUILTINS["property"] = Native("property", lambda getter=None, setter=None: _Property(getter, setter))
BUILTINS["staticmethod"] = Native("staticmethod", lambda function: staticmethod(function))
BUILTINS["classmethod"] = Native(
    "classmethod", lambda function: classmethod(lambda *args, **kwargs: call(function, *args, **kwargs))
)


class _FrameBuiltin(Native):
    needs_frame = True


def _super(frame: Frame, owner: Any = ABSENT, instance: Any = ABSENT) -> Any:
    if owner is ABSENT:
        method = next((scope for scope in frame.outward() if scope.kind == "function"), None)
        function = method.function if method else None
        if method is None or function is None or function.class_frame is None or not function.positional:
            fail("type", "super() is used outside a method", raises="RuntimeError")
        owner, instance = function.class_frame.names["__class__"], method.names[function.positional[0]]
    if isinstance(owner, Unknown) or isinstance(instance, Unknown):
        return owner if isinstance(owner, Unknown) else instance
    return attributes.Super(owner, instance)


BUILTINS["super"] = _FrameBuiltin("super", _super)
