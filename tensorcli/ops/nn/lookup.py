"""Embedding tables, and dropout."""

from __future__ import annotations

from tensorcli.ops.axes import counted
from tensorcli.ops.nn.checks import cast_hint, require_ids_below
from tensorcli.ops.nn.norms import shortened
from tensorcli.ops.slices import show_picking
from tensorcli.values import Array, DType, Tensor, absent, build, current, fail, np, operand


def require_rows(table: Tensor, ids: Tensor, id_dtypes: tuple[DType, ...] = ("int64", "int32")) -> None:
    if ids.dtype not in id_dtypes:
        named = operand(ids, "the id tensor")
        message = f"an embedding looks up integer ids, and {named.name} is {ids.dtype}"
        fail("dtype", message, named, hints=[cast_hint(named.name, id_dtypes[0])], raises="RuntimeError")
    room = f"the table has {counted(table.shape[0], 'row')}"
    require_ids_below(ids, table.shape[0], "index-range", "id", room, operand(table, "the table"))


def embedding(
    table: Tensor,
    ids: Tensor,
    max_norm: float | None = None,
    power: float = 2.0,
    id_dtypes: tuple[DType, ...] = ("int64", "int32"),
) -> Tensor:
    """Ids of any shape and a table [rows, width] give [..., width]."""
    require_rows(table, ids, id_dtypes)

    def kernel(rows: Array, at: Array) -> Array:
        found = np.asarray(rows[at], rows.dtype)
        return found if max_norm is None else shortened(found, power, tuple(range(at.ndim, found.ndim)), max_norm)

    shape = (*ids.shape, *table.shape[1:])
    show_picking(table, shape, [ids], 0, lambda rows, at: rows[at], role="table")
    return build(shape, table.dtype, kernel, table, ids)


def dropout(x: Tensor, rate: float, training: bool = True) -> Tensor:
    """The shape stays. Which elements are dropped is random, so the result has values only when none or all are."""
    if current().guessing:
        return absent(x.shape, x.dtype, "random")
    if not 0 <= rate <= 1:
        fail("value", f"the share that is dropped must be from 0 to 1, not {rate:g}", raises="ValueError")
    if not training or rate == 0:
        return x
    return build(x.shape, x.dtype, lambda a: a * 0, x) if rate == 1 else absent(x.shape, x.dtype, "random")
