"""Python's builtins for numbers, text and the world outside."""

from __future__ import annotations

import re
from typing import Any

from tensorcli.lang import attributes, text_files
from tensorcli.lang.calling import call, is_callable
from tensorcli.lang.containers import hashable, is_open_key, length
from tensorcli.lang.exceptions import leave
from tensorcli.lang.formatting import Writer, string_of, text_of
from tensorcli.lang.frames import runtime
from tensorcli.lang.guards import check_bits, check_length, checked
from tensorcli.lang.iteration import listed
from tensorcli.lang.natives import (
    HOST_ERRORS,
    Builtins,
    Function,
    is_open,
    python_error,
    type_error,
    type_name,
    unknown_of,
)
from tensorcli.lang.operators import Quotient, as_text, binary, negate, special_method, unary
from tensorcli.lang.unknown_data import OpenFile
from tensorcli.shapes import Expr, made
from tensorcli.values import (
    Object,
    Tensor,
    Unknown,
    current,
    disk,
    fail,
    unsupported,
)
from tensorcli.values.arguments import harmless

BUILTINS = Builtins()
builtin, builtin_type = BUILTINS.function, BUILTINS.constructor


def plain(function: Function, kind: type | None, **options: Any) -> Function:
    """A host function of numbers or text, whose result is a `kind`."""

    def apply(*args: Any) -> Any:
        args = tuple(map(hashable, args))
        cause = next((value for value in args if is_open(value)), None)
        if cause is not None:
            runtime().unknown_reads += isinstance(cause, Unknown) and cause.kind in (None, str)
            return unknown_of(cause, kind)
        if not all(value is None or isinstance(value, int | float | complex | str | bytes) for value in args):
            unsupported(f"{function.__name__} is not supported on a {type_name(args[0])}")
        try:
            return checked(function(*args, **options))
        except HOST_ERRORS as error:
            python_error(error)

    return apply


def _number(kind: type) -> None:
    def convert(value: Any = 0, /, *more: Any, **named: Any) -> Any:
        base = (*more, named.pop("base")) if "base" in named else more
        if named:
            type_error(f"{kind.__name__}() has no parameter {min(named)}")
        value = as_text(value)
        if isinstance(value, str) and kind is int:
            check_bits(len(value.strip().lstrip("+-0")) - 2)
        method = f"__{kind.__name__}__"
        if isinstance(value, Tensor):
            return value.dialect.operate(method, value)
        if (special := special_method(value, method) or special_method(value, "__index__")) is not None:
            value = special()
        if kind is int and isinstance(value, int | Expr) and not isinstance(value, bool) and not base:
            return value
        if kind is int and isinstance(value, Quotient):
            return value.top // value.bottom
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
builtin_type(bool)(lambda value=False: negate(negate(value)))
builtin_type(slice)(lambda *parts: slice(*parts))
builtin_type(object)(lambda: Object())
builtin("repr")(lambda value: string_of(value, quoted=True))
builtin("ascii")(
    lambda value: plain(lambda text: text.encode("ascii", "backslashreplace").decode(), str)(string_of(value, True))
)
builtin("len")(length)
builtin("callable")(lambda value: unknown_of(value, bool) if isinstance(value, Unknown) else is_callable(value))
builtin("abs")(lambda value: unary("abs", value))
builtin("divmod")(lambda left, right: (binary("floordiv", left, right), binary("mod", left, right)))
for _function, _kind in ((chr, str), (ord, int), (bin, str), (hex, str), (oct, str)):
    builtin(_function.__name__)(plain(_function, _kind))
builtin("id")(lambda _: Unknown("it differs from run to run", int))
builtin("input")(lambda prompt="": Unknown("it is typed when the program runs", str))
BUILTINS.update(Ellipsis=..., NotImplemented=NotImplemented)


@builtin_type(str)
def _str(value: Any = "", *codec: Any, **named: Any) -> Any:
    return call(attributes.get_attribute(value, "decode"), *codec, **named) if codec or named else string_of(value)


@builtin_type(bytes)
def _bytes(value: Any = (), *codec: Any, **named: Any) -> Any:
    if codec or named:
        return call(attributes.get_attribute(value, "encode"), *codec, **named)
    if isinstance(value, int):
        check_length(value, "string")
    return bytes(value if isinstance(value, int | bytes) else listed(value))


@builtin("hash")
def _hash(value: Any) -> Any:
    key = hashable(value)
    try:
        return Unknown("it depends on data", int) if is_open_key(key) else hash(key)
    except TypeError as error:
        python_error(error)


@builtin("pow")
def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return binary("pow", base, exp)
    check_bits(8 * getattr(exp, "bit_length", int)())
    return plain(pow, int)(base, exp, mod)


@builtin("round")
def _round(value: Any, ndigits: Any = None) -> Any:
    if isinstance(value, Tensor) and value.dialect.defines(value, "__round__"):
        return value.dialect.operate("__round__", value, *[ndigits] * (ndigits is not None))
    if isinstance(value, Tensor) and not value.scalar:
        unsupported("round() of a tensor is not supported", "use its own round")
    if (special := special_method(value, "__round__")) is not None:
        return special() if ndigits is None else special(ndigits)
    if isinstance(ndigits, int) and isinstance(value, int):
        check_bits(-3 * int(ndigits))
    return value if isinstance(value, Expr) else plain(round, int if ndigits is None else float)(value, ndigits)


@builtin("format")
def _format(value: Any, spec: Any = "") -> Any:
    writer = Writer()
    return unknown_of(spec, str) if is_open(spec) else writer.result(writer.formatted(value, spec))


class StandardOutput(Object):
    """`sys.stdout`, as it is until the program puts something else there."""

    def write(self, text: object) -> None:
        current().print(text_of(text))

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown("sys.stdout is not followed", harmless=True)


@builtin("print")
def _print(*values: object, sep: object = " ", end: object = "\n", file: object = None, flush: object = False) -> None:
    context = current()
    file = runtime().patches.get(("sys", "stdout"), context.state(StandardOutput)) if file is None else file
    if isinstance(file, OpenFile):
        file.doubt_use(True, False)
    if not context.muted and isinstance(file, Object) and hasattr(file, "write"):
        writer, gap = Writer(), sep if isinstance(sep, str) else " "
        writer.reserve(len(gap) * len(values))
        text = gap.join(map(writer.text, values)) + writer.counted(end if isinstance(end, str) else "\n")
        context.print(text) if isinstance(file, StandardOutput) else call(file.write, writer.result(text))


@builtin("open")
@harmless("closefd opener")
def _open(
    file: object,
    mode: object = "r",
    buffering: object = -1,
    encoding: object = None,
    errors: object = None,
    newline: object = None,
) -> object:
    if isinstance(mode, str) and not re.fullmatch("[bt+]*[rwax][bt+]*", mode):
        unsupported(f"the mode {mode!r} is not supported")
    writes = not isinstance(mode, str) or bool(set(mode) & set("wax+"))
    if not current().shapes_only:
        unsupported("tensorcli never writes a file" if writes else "reading a file with open is not supported")
    if writes:
        disk.write(file)
    elif mode in ("r", "rt") and newline is None and (text := text_files.opened(file, encoding)):
        return text
    runtime().unfollowed += 1
    return OpenFile(file, mode)


@harmless("...")
def _interactive() -> Unknown:
    if current().within is not None and current().source.cell is None:  # a package asks where it is running
        fail("undefined-name", "this is no interactive shell", raises="NameError")
    runtime().unknown_reads += 1  # outside a notebook the name is not defined
    shell = Unknown("it belongs to an interactive shell", harmless=True)
    shell.gap.module = "IPython"
    return shell


for _name in ("exit", "quit"):
    builtin(_name)(leave)
for _name in ("display", "get_ipython", "help", "breakpoint"):
    builtin(_name)(_interactive)
