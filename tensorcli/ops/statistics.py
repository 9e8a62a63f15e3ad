"""Covariance and correlation."""

from __future__ import annotations

from tensorcli.ops.accepts import need_kind, need_rank, same_size, working
from tensorcli.ops.reshape import with_rank
from tensorcli.ops.transpose import transpose
from tensorcli.shapes import product, total
from tensorcli.values import Array, DType, Tensor, build, fail, np, operand
from tensorcli.values.traits import traits


def _require_weights(table: Tensor, weights: Tensor | None, kinds: str, name: str) -> None:
    if weights is not None:
        need_rank(weights, name, 1, 1)
        need_kind(weights, kinds if traits().typed_weights else "biuf", name)
        same_size("a covariance", table, 1, weights, 0)
        values = weights.data
        if values is not None and ((values < 0).any() or not values.any() or (kinds == "iu" and (values % 1).any())):
            wanted = "whole numbers" if kinds == "iu" else "numbers"
            fail("value", f"{name} must be {wanted}, none negative and not all 0", operand(weights, name), at_run=True)


def covariance(
    samples: list[Tensor],
    rowvar: bool,
    correction: float | None,
    dtype: DType,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """A row and a column for each variable of `samples`, or a scalar for one. Without a correction, correlations."""
    for x in samples:
        need_rank(x, "a covariance", 0, 2)
    tables = [with_rank(x, 2) for x in samples]
    tables = [
        x if rowvar or given.rank < 2 or (position and x.shape[0] == 1) else transpose(x)
        for position, (x, given) in enumerate(zip(tables, samples))
    ]
    observed = same_size("a covariance", tables[0], 1, tables[-1], 1)
    _require_weights(tables[0], fweights, "iu", "fweights")
    _require_weights(tables[0], aweights, "f", "aweights")
    count = total(x.shape[0] for x in tables)
    shape = () if count == 1 else (count, count)

    def kernel(repeats: Array | None, trust: Array | None, *arrays: Array) -> Array:
        rows = working(np.concatenate(arrays), dtype)
        weights = np.ones(rows.shape[1]) * (1 if repeats is None else repeats) * (1 if trust is None else trust)
        centred = rows - (rows @ weights / weights.sum())[:, None]
        lost = (1 if correction is None else correction) * (1 if trust is None else weights @ trust / weights.sum())
        result = centred * weights @ centred.conj().T / np.maximum(weights.sum() - lost, 0)
        if correction is None:
            spread = np.sqrt(result.diagonal())
            result = result / spread / spread[:, None]
        return np.asarray(result if shape else result[0, 0])

    return build(shape, dtype, kernel, fweights, aweights, *tables, work=product(shape) * observed)
