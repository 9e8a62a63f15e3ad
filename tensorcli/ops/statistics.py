"""Covariance and correlation."""

from __future__ import annotations

from tensorcli.ops.accepts import need_rank, same_size, working
from tensorcli.ops.reshape import with_rank
from tensorcli.ops.transpose import transpose
from tensorcli.shapes import product, total
from tensorcli.values import Array, DType, Tensor, build, np


def covariance(samples: list[Tensor], rowvar: bool, correction: float | None, dtype: DType) -> Tensor:
    """A row and a column for each variable of `samples`, or a scalar for one. Without a correction, correlations."""
    for x in samples:
        need_rank(x, "a covariance", 0, 2)
    tables = [with_rank(x, 2) for x in samples]
    tables = [
        x if rowvar or given.rank < 2 or (position and x.shape[0] == 1) else transpose(x)
        for position, (x, given) in enumerate(zip(tables, samples))
    ]
    observed = same_size("a covariance", tables[0], 1, tables[-1], 1)
    count = total(x.shape[0] for x in tables)
    shape = () if count == 1 else (count, count)

    def kernel(*arrays: Array) -> Array:
        rows = working(np.concatenate(arrays), dtype)
        centred = rows - rows.sum(1, keepdims=True) / rows.shape[1]
        result = centred @ centred.conj().T / max(rows.shape[1] - (1 if correction is None else correction), 0)
        if correction is None:
            spread = np.sqrt(result.diagonal())
            result = result / spread / spread[:, None]
        return np.asarray(result if shape else result[0, 0])

    return build(shape, dtype, kernel, *tables, work=product(shape) * observed)
