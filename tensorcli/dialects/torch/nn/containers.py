"""Modules that hold other modules or parameters."""

from __future__ import annotations

from itertools import groupby
from operator import itemgetter
from typing import Any, Self

from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.layer import rows
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import is_parameter, parameter
from tensorcli.lang.formatting import Sketch
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import options_of
from tensorcli.lang.protocols import call, get_item, indexed, length, listed, text_of
from tensorcli.lang.stdlib.structures import OrderedDict
from tensorcli.lang.twins import through
from tensorcli.values import Indexed, OpenList, Tensor, Unknown, concrete, fail, touch, unsupported


class _Holder(Module):
    _layer_table = "_modules"

    def _layer_items(self) -> dict[str, Any]:
        return tree.table(self, self._layer_table)

    def _layer_put(self, name: str, item: object) -> None:
        self._layer_require_listed()
        if self._layer_table == "_modules":
            Module.add_module(self, name, item)
        else:
            wrapped = parameter(item) if isinstance(item, Tensor) and not is_parameter(item) else item
            self._layer_register("_parameters", name, wrapped)

    def _layer_require_listed(self) -> None:
        if "_layer_open" in self.__dict__:
            unsupported("how many layers this holds is not known")

    def _layer_remove(self, name: str) -> Any:
        touch(self._layer_items())
        return self._layer_items().pop(name)

    def __repr__(self) -> Any:
        return Module.__repr__(self) if self._layer_table == "_modules" else Sketch(f"{self._get_name()}(?)")

    def __len__(self) -> int:
        return len(self._layer_items())


class _Listed(_Holder):
    def _layer_list(self) -> list[Any]:
        return list(self._layer_items().values())

    def _layer_refill(self, items: list[Any]) -> None:
        for name in list(self._layer_items()):
            self._layer_remove(name)
        _Listed.extend(self, items)

    def _layer_part(self, entries: list[tuple[str, Any]]) -> object:
        return (ModuleList if self._layer_table == "_modules" else ParameterList)([item for _, item in entries])

    def _indexed(self) -> Indexed | None:
        return indexed(self._layer_list())

    def __iter__(self) -> Any:
        return tree.iterator(self._layer_list())

    def __getitem__(self, idx: object) -> Any:
        if isinstance(idx, slice):
            self._layer_require_listed()
            return self._layer_part(listed(get_item(list(self._layer_items().items()), idx)))
        return get_item(self._layer_list(), idx)

    def __setitem__(self, idx: object, module: object) -> None:
        self._layer_put(get_item(list(self._layer_items()), idx), module)

    def append(self, module: object) -> Self:
        self._layer_put(str(len(self._layer_items())), module)
        return self

    def extend(self, modules: object) -> Self:
        for module in listed(modules):
            _Listed.append(self, module)
        return self

    __iadd__ = extend

    def __add__(self, other: object) -> object:
        return self._layer_part([(str(n), item) for n, item in enumerate(listed(self) + listed(other))])

    def insert(self, index: int, module: object) -> Self:
        items = listed(self._layer_list())
        items.insert(concrete(index, "the position"), module)
        self._layer_refill(items)
        return self

    def pop(self, key: int | slice) -> Any:
        taken, items = self[key], listed(self._layer_list())
        del items[key]
        self._layer_refill(items)
        return taken

    __delitem__ = pop


class Sequential(_Listed):
    """Calls its layers in turn, each on the result of the last."""

    def __init__(self, *args: object) -> None:
        Module.__init__(self)
        only = seen(args[0]) if len(args) == 1 else None
        for name, module in only.items() if isinstance(only, OrderedDict) else enumerate(args):
            self._layer_put(str(name), module)

    def _layer_part(self, entries: list[tuple[str, Any]]) -> object:
        return call(type(self), OrderedDict(dict(entries)))

    def __add__(self, other: object) -> Sequential:
        return Sequential(*self._layer_list(), *listed(other))

    def __mul__(self, count: int) -> Sequential:
        if concrete(count, "the number of repeats") < 1:
            fail("value", f"a Sequential is repeated at least once, not {count} times", raises="ValueError")
        return Sequential(*self._layer_list() * count)

    __rmul__ = __mul__

    def forward(self, input: object) -> Any:
        return through(self._layer_list(), input, call)


def named(layers: dict[str, Any], kind: type[Sequential] = Sequential) -> Sequential:
    """A Sequential whose layers have these names."""
    return kind(OrderedDict(layers))


class ModuleList(_Listed):
    """A list of layers whose parameters are registered. It cannot be called."""

    def __init__(self, modules: object = None) -> None:
        Module.__init__(self)
        if isinstance(modules := seen(modules), OpenList) and options_of(modules.sample):
            _Listed.extend(self, list(options_of(modules.sample)))
            self.__dict__["_layer_open"] = modules  # so many layers, each like one of those
        elif modules is not None:
            _Listed.extend(self, modules)

    def _layer_list(self) -> Any:
        return self.__dict__.get("_layer_open") or super()._layer_list()

    def __len__(self) -> Any:
        return length(self._layer_list())

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        hints = ["loop over its layers, or make it an nn.Sequential"]
        fail("type", "a ModuleList only holds layers, and cannot be called", hints=hints, raises="NotImplementedError")

    def _layer_lines(self) -> list[str]:
        lines, start = [], 0
        for text, run in groupby(text_of(module, True) for module in self._layer_list()):
            count = len(list(run))
            lines.append(f"({start}): {text}" if count == 1 else f"({start}-{start + count - 1}): {count} x {text}")
            start += count
        return lines


class ParameterList(_Listed):
    """A list of registered parameters."""

    _layer_table = "_parameters"

    def __init__(self, values: object = None) -> None:
        Module.__init__(self)
        if values is not None:
            _Listed.extend(self, values)


class _Keyed(_Holder):
    def __getitem__(self, key: object) -> Any:
        return get_item(self._layer_items(), key)

    def __setitem__(self, key: str, module: object) -> None:
        self._layer_put(key, module)

    def __contains__(self, key: object) -> object:
        return key.derived(bool) if isinstance(key, Unknown) else key in self._layer_items()

    def __iter__(self) -> Any:
        return tree.iterator(self._layer_items())

    def keys(self) -> list[str]:
        return list(self._layer_items())

    def values(self) -> list[object]:
        return list(self._layer_items().values())

    def items(self) -> list[tuple[str, object]]:
        return list(self._layer_items().items())

    def update(self, modules: object) -> None:
        given = modules._layer_items() if isinstance(modules, _Keyed) else seen(modules)
        if type(given) is dict and self._layer_table == "_parameters" and not isinstance(modules, _Keyed):
            given = dict(sorted(given.items(), key=itemgetter(0)))
        for pair in given.items() if isinstance(given, dict) else listed(given):
            self._layer_put(*listed(pair))

    def pop(self, key: str) -> Any:
        self[key]
        return self._layer_remove(key)

    __delitem__ = pop

    def clear(self) -> None:
        for name in self.keys():
            self._layer_remove(name)


class ModuleDict(_Keyed):
    """A dict of layers whose parameters are registered. It cannot be called."""

    def __init__(self, modules: object = None) -> None:
        Module.__init__(self)
        _Keyed.update(self, {} if modules is None else modules)


class ParameterDict(_Keyed):
    """A dict of registered parameters."""

    _layer_table = "_parameters"

    def __init__(self, parameters: object = None) -> None:
        Module.__init__(self)
        _Keyed.update(self, {} if parameters is None else parameters)

    def get(self, key: str, default: object = None) -> object:
        return self._layer_items().get(key, default)


ROWS = rows("container", Sequential, ModuleList, ModuleDict, ParameterList, ParameterDict)
