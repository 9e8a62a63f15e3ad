"""A record of what was changed, so that failed input, a preview or one arm of a branch can be undone."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from tensorcli.values.lazy import Array
    from tensorcli.values.tensor import Storage

Container: TypeAlias = list[Any] | dict[Any, Any] | set[Any]


# A container may be of the program's own class, so these two call none of its methods.
def snapshot(container: Any) -> Any:
    if type(container) is dict:
        return container.copy()
    if isinstance(container, dict):
        return dict(dict.items(container))
    return list.copy(container) if isinstance(container, list) else set(container)


def restore(container: Any, contents: Any) -> None:
    if isinstance(container, list):
        list.__setitem__(container, slice(None), contents)
    else:
        kind: Any = dict if isinstance(container, dict) else set
        kind.clear(container)
        kind.update(container, contents)


class Journal:
    """What each container and storage held when it was first changed. `outer` is the enclosing journal."""

    def __init__(self, outer: Journal | None, merging: bool = False) -> None:
        self.outer = outer
        self.merging = merging  # its changes will be compared with others, not only undone
        self.containers: dict[int, tuple[Container, Container]] = {}
        self.storages: dict[int, tuple[Storage, str | None, Array | None]] = {}
        self.actions: dict[object, Callable[[], object]] = {}
        self.fresh: dict[int, object] = {}  # made since the journal began, so there is nothing to restore
        self.born: dict[int, object] = {}  # made since then too, but within a journal that has ended

    def touch(self, container: Container) -> None:
        key = id(container)
        if key not in self.containers and key not in self.fresh:
            self.containers[key] = container, snapshot(container)

    def touch_storage(self, storage: Storage) -> None:
        if id(storage) not in self.storages:
            self.storages[id(storage)] = (
                storage,
                storage.absence,
                None if storage.array is None else storage.array.copy(),
            )

    def undo(self) -> None:
        for container, contents in self.containers.values():
            restore(container, contents)
        for storage, absence, array in self.storages.values():
            storage.absence = absence
            storage.changed()
            if array is not None and storage.array is not None:
                storage.array[...] = array
        for action in reversed(self.actions.values()):
            action()

    def rewind(self, into: Journal) -> None:
        """Undoes these changes for a while: undoing `into` brings them back."""
        for container, contents in self.containers.values():
            into.touch(container)
            restore(container, contents)

    def report_new(self) -> None:
        """Tells the enclosing journal which containers were made here."""
        if self.outer is not None and self.outer.merging:
            self.outer.born |= self.born
            self.outer.born |= self.fresh

    def keep(self) -> None:
        """Hands the changes to the enclosing journal, which may still undo them."""
        outer = self.outer
        if outer is None:
            return
        for key, entry in self.containers.items():
            if key not in outer.fresh:
                outer.containers.setdefault(key, entry)
        for key, saved in self.storages.items():
            outer.storages.setdefault(key, saved)
        for subject, action in self.actions.items():
            outer.actions.setdefault(subject, action)
