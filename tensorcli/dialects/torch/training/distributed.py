"""`torch.distributed`, as the first process sees it. The others are taken to hold tensors of the same shapes."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member, Routine
from tensorcli.lang.frames import seen
from tensorcli.lang.joining import vague
from tensorcli.lang.protocols import length, set_item
from tensorcli.shapes import Size, equal
from tensorcli.values import Object, Tensor, Unknown, current, forget
from tensorcli.values.arguments import harmless
from tensorcli.values.calls import values_in


class _World(Object):
    started: object = False
    size: Any = 1


def _handle() -> Unknown:
    return Unknown("processes are not started", harmless=True)


@harmless("* rank store group_name pg_options device_id")
def init_process_group(
    backend: object = None, init_method: object = None, timeout: object = None, world_size: object = -1
) -> None:
    """There is one process, unless `world_size` says otherwise."""
    world = current().state(_World)
    world.started, world.size = True, world_size if isinstance(world_size, int) and world_size > 0 else 1


def destroy_process_group(group: object = None) -> None:
    """After it `is_initialized` is False."""
    if group is None:
        current().state(_World).started = False


def is_initialized() -> object:
    """Whether `init_process_group` has been called."""
    return current().state(_World).started


def get_world_size(group: object = None) -> Any:
    """What `init_process_group` was given, or else 1."""
    return current().state(_World).size


def get_rank(group: object = None) -> int:
    """The first process is followed."""
    return 0


@harmless("...")
def no_result() -> Unknown:
    """It changes no tensor."""
    return _handle()


@harmless("...")
def in_place(tensor: object) -> Unknown:
    """The tensor keeps its shape, and its values are no longer known."""
    for part in values_in(tensor):
        if isinstance(part, Tensor):
            forget(part)
    return _handle()


def _require_room(output: object, own: object, copies: Size) -> None:
    """A misfit is no error, since the launcher decides how many processes there are and what each holds."""
    if isinstance(output, Tensor) and isinstance(own, Tensor) and equal(output.count, own.count * copies) is False:
        Unknown("this output does not fit what one process gathers").report()


@harmless("group async_op")
def all_gather(tensor_list: object, tensor: object) -> Unknown:
    """Each tensor of the list is filled from one process."""
    for part in values_in(tensor_list):
        _require_room(part, tensor, 1)
    return in_place(tensor_list)


@harmless("group async_op")
def all_gather_into_tensor(output_tensor: object, input_tensor: object) -> Unknown:
    """The output has the elements of every process."""
    _require_room(output_tensor, input_tensor, get_world_size())
    return in_place(output_tensor)


@harmless("group")
def all_gather_object(object_list: object, obj: object) -> None:
    """The list gets this process's object first."""
    count = length(object_list)
    if not isinstance(count, int):
        current().spoil(seen(object_list), Unknown("the number of processes is not known"))
    for position in range(count) if isinstance(count, int) else ():
        set_item(object_list, position, vague(obj) if position else obj)


@harmless("* group device")
def broadcast_object_list(object_list: object, src: object = 0) -> None:
    """The first process keeps its own list."""
    if src != 0:
        current().spoil(object_list, Unknown("it comes from another process"))


_OWN = (init_process_group, destroy_process_group, is_initialized, get_world_size, get_rank)
_GATHERING = (all_gather, all_gather_into_tensor, all_gather_object, broadcast_object_list)

ROWS = [
    *(Routine(f"distributed.{function.__name__}", function) for function in (*_OWN, *_GATHERING)),
    Routine("distributed.barrier distributed.new_group", no_result),
    Routine("distributed.all_reduce distributed.reduce distributed.broadcast", in_place),
    *(Member(f"distributed.ReduceOp.{name}", name) for name in ("SUM", "AVG", "MIN", "MAX", "PRODUCT")),
]
