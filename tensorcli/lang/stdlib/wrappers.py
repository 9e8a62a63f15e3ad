"""functools and contextlib."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM, Attributed
from tensorcli.lang.containers import hashable
from tensorcli.lang.exceptions import failure_of
from tensorcli.lang.frames import ABSENT, fresh
from tensorcli.lang.generators import Generator
from tensorcli.lang.guards import check_nested
from tensorcli.lang.iterables import collect
from tensorcli.lang.names import BUILTINS
from tensorcli.lang.natives import Method, Native, type_error
from tensorcli.lang.operators import negate
from tensorcli.lang.protocols import binary, call, get_attribute, set_attribute, truth
from tensorcli.lang.stdlib import module
from tensorcli.values import Failure, Object, Unknown, current, disk, touch
from tensorcli.values.arguments import harmless
from tensorcli.values.callables import Bound
from tensorcli.values.calls import PLAIN_TYPES


def _reduce(function: object, source: object, initial: object = ABSENT) -> object:
    items = collect(source)
    if not isinstance(items, list):
        return Unknown("the number of items is not known")
    if not items and initial is ABSENT:
        type_error("reduce needs at least one item, or an initial value")

    def step(total: object, item: object) -> object:
        current().spend()
        return call(function, total, item)

    return reduce(step, items if initial is ABSENT else [initial, *items])


class _Partial(Object):
    func: object
    args: tuple[object, ...]
    keywords: dict[str, object]

    def __init__(self, func: object, /, *args: object, **keywords: object) -> None:
        if type(func) is _Partial:
            args, keywords = (*func.args, *args), func.keywords | keywords
            func = func.func
        self.func, self.args, self.keywords = func, args, keywords

    def __call__(self, /, *args: object, **keywords: object) -> Any:
        return call(self.func, *self.args, *args, **(self.keywords | keywords))


@harmless("assigned updated")
def _wraps(wrapped: Any) -> Native:
    def rename(wrapper: Any) -> object:
        if isinstance(wrapper, Attributed) and hasattr(wrapped, "definition"):
            wrapper.attributes |= wrapped.attributes | {
                "__name__": get_attribute(wrapped, "__name__"),
                "__wrapped__": wrapped,
            }
        return wrapper

    return Native("wraps", rename)


def _is_key(value: object) -> bool:
    if type(value) is tuple:
        check_nested(value)
        return all(map(_is_key, value))
    return type(value) in PLAIN_TYPES or (isinstance(value, Object) and type(value).__hash__ is object.__hash__)


class _Cached(Attributed):
    """Remembers the results for plain arguments. Calling again for any others gives the same shapes."""

    def __init__(self, function: object, most: int | None = None) -> None:
        self.function, self.title, self.most = function, getattr(function, "title", "cached"), most
        self.results: dict[object, object] = fresh({})
        self.attributes = {"cache_clear": Native("cache_clear", self._clear)}

    def _clear(self) -> None:
        touch(self.results)
        self.results.clear()

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else Bound(self, instance)

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if any(type(value) in (list, dict, set) for value in (*args, *kwargs.values())):
            type_error(f"{self.title} is cached, so it cannot take a list, a dict or a set")
        if not _is_key((*args, *kwargs.values())):
            return call(self.function, *args, **kwargs)
        key = hashable((args, tuple(kwargs.items()), len(args) == 1 and isinstance(args[0], float)))
        if key in self.results and self.most is None:
            return self.results[key]
        result = self.results[key] if key in self.results else call(self.function, *args, **kwargs)
        touch(self.results)
        self.results.pop(key, None)
        self.results[key] = result
        if self.most is not None and len(self.results) > self.most:
            del self.results[next(iter(self.results))]
        return result


def _cache(maxsize: object = None, typed: object = False) -> object:
    """A large cache is taken to keep everything."""
    if maxsize is None or isinstance(maxsize, int):
        return Native("lru_cache", partial(_Cached, most=maxsize if maxsize is not None and maxsize < 16 else None))
    return _Cached(maxsize)


class _CachedProperty(Object):
    def __init__(self, func: object) -> None:
        self.func = func

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: object = None) -> Any:
        if not isinstance(instance, Object):
            return self
        value = call(self.func, instance)
        Object.__setattr__(instance, self._name, value)
        return value


def _total_ordering(kind: object) -> object:
    members = vars(kind)
    given = next(name for name in ("lt", "gt", "le", "ge", None) if name is None or f"__{name}__" in members)
    if given is None or WRITTEN_BY_PROGRAM not in members:
        return kind

    def below(left: object, right: object) -> Any:
        pair = (left, right) if given in ("lt", "ge") else (right, left)
        answer = call(members[f"__{given}__"], *pair)
        return answer if given in ("lt", "gt") else negate(answer)

    orders: dict[str, Callable[..., Any]] = {
        "__lt__": below,
        "__gt__": lambda left, right: below(right, left),
        "__le__": lambda left, right: negate(below(right, left)),
        "__ge__": lambda left, right: negate(below(left, right)),
    }
    for name, order in orders.items():
        if name not in members:
            setattr(kind, name, Method(name, order))
    return kind


class _Ordered(Object):
    def __init__(self, compare: object, item: object) -> None:
        self._compare, self._item = compare, item

    def __lt__(self, other: _Ordered) -> Any:
        return binary("lt", call(self._compare, self._item, other._item), 0)


class _Manager(Object):
    def __init__(self, enter_result: object = None) -> None:
        self._value = enter_result

    def __enter__(self) -> Any:
        return self._value

    def __exit__(self, *_: object) -> Any:
        return None


class _Closing(_Manager):
    def __exit__(self, *_: object) -> None:
        call(get_attribute(self._value, "close"))


class _Moved(_Manager):
    def __enter__(self) -> None:
        files = current().state(disk.Disk)
        self._before = files.folder, files.moved
        disk.chdir(self._value)

    def __exit__(self, *_: object) -> None:
        files = current().state(disk.Disk)
        files.folder, files.moved = self._before


class _Redirect(_Manager):
    def __enter__(self) -> object:
        self._before = get_attribute(module("sys"), "stdout")
        set_attribute(module("sys"), "stdout", self._value)
        return self._value

    def __exit__(self, *_: object) -> None:
        set_attribute(module("sys"), "stdout", self._before)


class _Suppress(_Manager):
    def __init__(self, *kinds: object) -> None:
        super().__init__()
        self._kinds = kinds

    def __exit__(self, *caught: object) -> Any:
        return caught[1] is not None and call(BUILTINS["isinstance"], caught[1], self._kinds)


class _GeneratorManager(_Manager):
    def __init__(self, start: Callable[[], Any]) -> None:
        super().__init__(start())
        self._start = start

    def __enter__(self) -> Any:
        return call(BUILTINS["next"], self._value)

    def __exit__(self, *caught: object) -> Any:
        if caught[1] is None or not isinstance(self._value, Generator):
            call(BUILTINS["next"], self._value, None)
            return False
        failure = failure_of(caught[1])
        try:
            self._value._resume(lambda walker: walker.throw(failure))
        except StopIteration:
            return True
        except Failure as raised:
            if raised is not failure:
                raise
        return False

    def __call__(self, function: object) -> Method:
        def within(*args: object, **kwargs: object) -> Any:
            manager = _GeneratorManager(self._start)
            manager.__enter__()
            try:
                return call(function, *args, **kwargs)
            finally:
                manager.__exit__(None, None, None)

        return Method(getattr(function, "title", "function"), within)


def _contextmanager(function: object) -> Method:
    return Method("contextmanager", lambda *args, **kwargs: _GeneratorManager(lambda: call(function, *args, **kwargs)))


class _ExitStack(Object):
    def __init__(self) -> None:
        self._entered: tuple[Any, ...] = ()

    def enter_context(self, manager: object) -> Any:
        self._entered += (manager,)
        return call(get_attribute(manager, "__enter__"))

    def __enter__(self) -> _ExitStack:
        return self

    def __exit__(self, *caught: object) -> bool:
        managers, self._entered = self._entered[::-1], ()
        answers = [truth(call(get_attribute(manager, "__exit__"), *caught)) for manager in managers]
        return any(answers)


MODULES: dict[str, dict[str, object]] = {
    "functools": {
        "reduce": _reduce,
        "partial": _Partial,
        "wraps": _wraps,
        "update_wrapper": lambda wrapper, wrapped: _wraps(wrapped)(wrapper),
        "lru_cache": _cache,
        "cache": _cache,
        "cached_property": _CachedProperty,
        "total_ordering": _total_ordering,
        "cmp_to_key": lambda compare: Native("key", lambda item: _Ordered(compare, item)),
    },
    "contextlib": {
        "contextmanager": _contextmanager,
        "suppress": _Suppress,
        "ExitStack": _ExitStack,
        **dict.fromkeys(("nullcontext", "redirect_stderr"), _Manager),
        "redirect_stdout": _Redirect,
        "closing": _Closing,
        "chdir": _Moved,
    },
}
