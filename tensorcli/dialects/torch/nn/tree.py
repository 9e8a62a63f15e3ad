"""Walking a tree of modules. These are functions, since a program's class may override any method."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tensorcli.lang.frames import seen
from tensorcli.lang.iteration import Walk
from tensorcli.lang.protocols import indexed
from tensorcli.shapes import Size
from tensorcli.values import Object, Tensor, Unknown, fail, forget


def table(module: Any, name: str) -> dict[str, Any]:
    """A module's `_modules`, `_parameters` or `_buffers`."""
    found = module.__dict__.get(name)
    if found is None:
        kind = type(module).__name__
        message = f"{kind} is used as a module before nn.Module has been initialised"
        fail("attribute", message, hints=[f"start {kind}.__init__ with super().__init__()"], raises="AttributeError")
    known = seen(found)
    if isinstance(known, Unknown):
        raise known.blocks()
    return known  # type: ignore[no-any-return]


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def named_children(module: Any) -> list[tuple[str, Any]]:
    return _distinct([entry for entry in table(module, "_modules").items() if entry[1] is not None])


def _distinct(entries: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    first: dict[int, tuple[str, Any]] = {}
    for entry in entries:
        first.setdefault(id(entry[1]), entry)
    return list(first.values())


def named_modules(module: Any, prefix: str = "", met: set[int] | None = None) -> Iterator[tuple[str, Any]]:
    """Parents first. A child that is not known is listed as it is. Without `met`, shared modules repeat."""
    if met is not None:
        if id(module) in met:
            return
        met.add(id(module))
    yield prefix, module
    if isinstance(module, Object) and (module._complete or "_modules" in module.__dict__):
        for name, child in list(table(module, "_modules").items()):
            if child is not None:
                yield from named_modules(child, joined(prefix, name), met)


def named_tensors(
    module: Any, kind: str, prefix: str = "", recurse: bool = True, repeats: bool = False
) -> list[tuple[str, Any]]:
    """Each parameter or each buffer. Whatever is unknown and may be a child stands for all of its own."""
    found: list[tuple[str, Any]] = []
    for path, owner in named_modules(module, prefix, None if repeats else set()) if recurse else [(prefix, module)]:
        if not isinstance(owner, Object) or (not owner._complete and "_modules" not in owner.__dict__):
            found.append((path, owner if isinstance(owner, Unknown) else Unknown("a module's class is not known")))
            continue
        found += [(joined(path, name), tensor) for name, tensor in table(owner, kind).items() if tensor is not None]
        if recurse and "_layer_unsure" in owner.__dict__:
            found.append((joined(path, "?"), owner.__dict__["_layer_unsure"].derived()))
    return found if repeats else _distinct(found)


def forget_values(module: object, *kinds: str) -> None:
    for kind in kinds:
        for _, tensor in named_tensors(module, kind):
            if isinstance(tensor, Tensor):
                forget(tensor)


def parameter_count(module: Any) -> Size:
    count: Size = 0
    if "_parameters" in module.__dict__:
        for _, tensor in named_tensors(module, "_parameters"):
            if isinstance(tensor, Tensor):
                size = tensor.count
                count += int(size) if isinstance(size, int) else size
    return count


def iterator(items: Iterable[object]) -> Walk:
    """What a generator of the framework's gives: it can be walked once, and `next` works on it."""
    positions = indexed(list(items))
    assert positions is not None
    return Walk(positions)
