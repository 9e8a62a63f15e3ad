"""Assigning and deleting an item, for every kind of value."""

from __future__ import annotations

from typing import Any

from tensorcli.lang.containers import as_index, hashable, is_open_key, plain_key
from tensorcli.lang.frames import runtime, seen
from tensorcli.lang.guards import check_length
from tensorcli.lang.iteration import listed
from tensorcli.lang.joining import Table, blurred, join, join_all, open_key, settle_key, spoil_aliases
from tensorcli.lang.natives import HOST_ERRORS, is_open, python_error, type_error, type_name
from tensorcli.lang.operators import special_method
from tensorcli.values import Object, OpenList, SparseTensor, Tensor, Unknown, current, touch, unsupported
from tensorcli.values.journal import restore
from tensorcli.values.modules import ModuleTable
from tensorcli.values.objects import Tail
from tensorcli.values.open_tensor import Cases
from tensorcli.values.trials import in_each_case


def set_item(container: object, key: object, value: object) -> None:
    container = seen(container)
    spoil_aliases(container)
    special = special_method(container, "__setitem__")
    if isinstance(container, Tensor | SparseTensor):
        container.dialect.operate("__setitem__", container, plain_key(key), value)
    elif isinstance(container, Cases):
        in_each_case(set_item, container, key, value)
    elif special is not None:
        special(key, value)
    elif isinstance(container, ModuleTable) and isinstance(key, str):
        touch(runtime().patches)
        runtime().patches[container.NAME, key] = value
    elif isinstance(container, Table):
        container.admit(value)
    elif isinstance(container, OpenList) and isinstance(key, slice):
        current().spoil(container, blurred())
    elif isinstance(container, OpenList):
        container.sample, container._appended, container._rewritten = join(container.sample, value), Tail(), True
    elif isinstance(container, list | dict):
        store_item(container, key, value)
    elif isinstance(container, Object) and not container._complete and not isinstance(container, tuple):
        unsupported(f"assigning to an item of a {type_name(container)} is not supported")
    elif not isinstance(container, Unknown):
        type_error(f"the items of a {type_name(container)} cannot be assigned")


def store_item(container: Any, key: object, value: object) -> None:
    """As a plain list or dict does it, whatever its class overrides."""
    kind: Any = dict if isinstance(container, dict) else list
    key = hashable(key) if kind is dict else as_index(key)
    touch(container)
    if kind is dict and is_open_key(key):
        open_key(container, value)
    elif kind is list and is_open(key) and len(container) > 64:
        current().spoil(container, OpenList(len(container), join_all([*container, value])))
    elif kind is list and is_open(key):
        restore(container, [join(item, value) for item in list.copy(container)])
    elif (
        kind is list
        and isinstance(key, slice)
        and (isinstance(value, OpenList) or any(map(is_open, (key.start, key.stop, key.step, value))))
    ):
        current().spoil(container, blurred())
    else:
        try:
            if isinstance(key, slice) and kind is list:
                value = listed(value)
                check_length(len(container) + len(value) - len(range(len(container))[key]))
            kind.__setitem__(container, key, value)
            if kind is dict:
                settle_key(container, key)
        except HOST_ERRORS as error:
            python_error(error)


def delete_item(container: object, key: object) -> None:
    spoil_aliases(container)
    ends = (key.start, key.stop, key.step) if isinstance(key, slice) else key
    if (special := special_method(container, "__delitem__")) is not None:
        special(key)
    elif isinstance(container, list | dict) and not is_open_key(ends):
        touch(container)
        try:
            del container[hashable(key)]
        except HOST_ERRORS as error:
            python_error(error)
    elif isinstance(container, ModuleTable) and isinstance(key, str):
        touch(runtime().modules)
        touch(runtime().patches)
        runtime().modules.pop(key, None)  # so the next import runs it again
        runtime().patches.pop((container.NAME, key), None)
    elif not isinstance(container, Unknown):
        current().spoil(container, blurred())
