"""Elementwise ops, reductions, products and linear algebra."""

from __future__ import annotations

from tensorcli.graphdef.edges import open_sizes
from tensorcli.graphdef.rules.call import (
    Call,
    Open,
    Output,
    Outputs,
    Rule,
    common_shape,
    data_sized,
    like,
    scalars,
    shape_of,
    tf,
    with_range,
)
from tensorcli.ops.accepts import need_rank
from tensorcli.ops.broadcast import broadcast
from tensorcli.ops.queries import merged
from tensorcli.shapes import Shape, product, total
from tensorcli.values import Tensor, dtypes
from tensorcli.values.building import from_sizes


def broadcast_all(c: Call) -> Shape:
    return broadcast(*map(c.x, range(len(c.inputs))))


def computed(path: str) -> Rule:
    """An elementwise op that graphs also use to work out sizes."""

    def rule(c: Call) -> Outputs:
        places = range(len(c.inputs))
        if all(map(c.has_values, places)) and c.dtypes[0] in ("int32", "int64", "float32", "float64", "bool"):
            result: Tensor = tf(path, *map(c.x, places))
            return result
        return broadcast_all(c)

    return rule


def equality(path: str) -> Rule:
    """Without `incompatible_shape_error`, shapes that do not broadcast give a scalar."""
    rule = computed(path)
    return lambda c: rule(c) if c["incompatible_shape_error"] or () in (c.shape(0), c.shape(1)) else None


def cast(c: Call) -> Output:
    if c.has_values(0) and c.dtypes[0] in ("int32", "int64", "float32", "float64", "bool"):
        result: Tensor = tf("cast", c.x(), c.dtypes[0])
        return result
    return c.shape()


def select(c: Call) -> Shape:
    """The condition is a scalar, a vector that picks rows, or has the shape of the values."""
    shape = common_shape(c, (1, 2))
    if c.ranked(0) and c.x(0).rank:
        merged(c.x(0), shape[:1] if c.x(0).rank == 1 else shape, "shape-mismatch")
    return shape


def reduction(path: str) -> Rule:
    def rule(c: Call) -> Outputs:
        x, axes = c.x(), c.known(1)
        if not x.rank:
            return x if c.op != "EuclideanNorm" else ()
        if axes is None:
            if c["keep_dims"]:
                return tuple(1 if size == 1 else fresh for size, fresh in zip(x.shape, open_sizes(x.rank)))
            if c.x(1).count != 1:
                raise Open
            return open_sizes(x.rank - 1)
        if x.symbols is not None and x.rank == 1 and axes in ((0,), (-1,)) and c.op in ("Prod", "Sum"):
            size = (product if c.op == "Prod" else total)(x.symbols.tolist())
            return from_sizes([size], (1,) * c["keep_dims"], x.dtype)
        if x.has_data or x.dtype == "bool":
            result: Tensor = tf(path, x, list(axes), c["keep_dims"])
            return result
        return shape_of("reduce_sum", c.real(0), list(axes), c["keep_dims"])

    return rule


def arg_extreme(c: Call) -> Shape:
    if not c.x().rank:
        return ()
    return open_sizes(c.x().rank - 1) if c.known(1) is None else shape_of("argmax", c.real(0), c.axis(1))


def matmul(c: Call) -> Shape:
    c.of_rank(0, 2), c.of_rank(1, 2)
    return shape_of("matmul", c.real(0, 2), c.real(1, 2), c["transpose_a"], c["transpose_b"])


def batch_matmul(c: Call) -> Shape:
    rank = None
    if c.op == "BatchMatMul":  # the first version does not broadcast
        left, right = c.alike((0, 1))
        need_rank(left, c.op, 2)
        merged(right, [*left.shape[:-2], None, None], "shape-mismatch")
        rank = left.rank
    return shape_of("matmul", c.real(0, rank), c.real(1, rank), c["adj_x"], c["adj_y"])


def einsum(c: Call) -> Shape:
    terms = c["equation"].partition("->")[0].split(",")
    operands = [c.real(at, None if "." in term else len(term)) for at, term in enumerate(terms)]
    return shape_of("einsum", c["equation"], *operands)


def solve(c: Call) -> Shape:
    matrix, right = c.x(0), c.x(1)
    for tensor in (matrix, right):
        need_rank(tensor, c.op, 2)
    batch = max(matrix.shape[:-2], right.shape[:-2], key=len)
    if matrix.shape[:-2] != right.shape[:-2]:
        batch = shape_of("matmul", c.real(0), c.real(1), True)[:-2]
    return (*batch, matrix.shape[-1], right.shape[-1])


def svd(c: Call) -> Outputs:
    found = tf("linalg.svd", c.real(0), c["full_matrices"])
    return [part.shape if c["compute_uv"] or not at else (0,) for at, part in enumerate(found)]


def eigen(c: Call) -> Outputs:
    values, vectors = tf("linalg.eigh", c.real(0))
    return [values.shape, vectors.shape if c["compute_v"] else (0,)]


def main_diagonal(path: str) -> Rule:
    """The later versions take which diagonals to use, and may take the size of the result."""

    def rule(c: Call) -> Shape:
        sized = c.op.startswith("MatrixDiagV") and (c.known(2), c.known(3)) != ((-1,), (-1,))
        if len(c.inputs) > 1 and (c.known(1) not in ((0,), (0, 0)) or sized):
            raise Open
        return shape_of(path, c.real(0))

    return rule


def real_fourier(axes: int, inverse: bool = False) -> Rule:
    def rule(c: Call) -> Shape:
        need_rank(c.x(), c.op, axes)
        *lengths, last = c.sizes(1, axes)
        return (*c.shape()[:-axes], *lengths, last if inverse or last == 0 else last // 2 + 1)

    return rule


def bitcast(c: Call) -> Shape:
    if not {c["T"], c["type"]} <= {*dtypes.NAMES}:
        raise Open
    before, after = dtypes.itemsize(c["T"]), dtypes.itemsize(c["type"])
    return c.shape() if before == after else (*c.shape(), before // after) if before > after else c.shape()[:-1]


def top_k(c: Call) -> Outputs:
    k = c["k"] if c.op == "TopK" else c.size(1)
    return [part.shape for part in tf("math.top_k", c.real(0), k)]


def unique(c: Call) -> Outputs:
    found = data_sized()
    return [found, c.of_rank(0, 1).shape, found]


def bincount(c: Call) -> Shape:
    return (*c.shape(0)[:-1], c.size(1)) if c.op == "DenseBincount" else (c.size(1),)


ROWS: dict[str, Rule] = {
    "Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Bucketize CheckNumerics CheckNumericsV2 ComplexAbs"
    " Conj Cos Cosh Cumprod Cumsum CumulativeLogsumexp Digamma Erf Erfc Erfinv Exp Expm1 Imag Inv Invert IsFinite"
    " IsInf IsNan Lgamma Log Log1p Ndtri PopulationCount Real Reciprocal Rint Rsqrt Sigmoid Sign Sin Sinh Sqrt Square"
    " Tan Tanh ClipByValue FFT FFT2D FFT3D IFFT IFFT2D IFFT3D Cholesky MatrixInverse MatrixBandPart MatrixSetDiag"
    " MatrixSetDiagV2 MatrixSetDiagV3 MatrixExponential MatrixLogarithm MatrixSquareRoot BatchCholesky"
    " BatchMatrixInverse": like(0),
    "InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad Cross AddN AccumulateNV2": lambda c: common_shape(
        c, range(len(c.inputs))
    ),
    "ApproximateEqual Atan2 Betainc BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Igamma Igammac LeftShift Mod"
    " MulNoNan NextAfter Polygamma Pow RightShift SquaredDifference TruncateDiv TruncateMod Xdivy Xlog1py Xlogy"
    " Zeta": broadcast_all,
    "Abs": computed("abs"),
    "Neg": computed("negative"),
    "Floor": computed("floor"),
    "Ceil": computed("math.ceil"),
    "Round": computed("round"),
    "Add AddV2": computed("add"),
    "Sub": computed("subtract"),
    "Mul": computed("multiply"),
    "Div": computed("compat.v1.div"),
    "RealDiv": computed("realdiv"),
    "FloorDiv": computed("math.floordiv"),
    "FloorMod": computed("math.floormod"),
    "Maximum": computed("maximum"),
    "Minimum": computed("minimum"),
    "Less": computed("less"),
    "LessEqual": computed("less_equal"),
    "Greater": computed("greater"),
    "GreaterEqual": computed("greater_equal"),
    "LogicalAnd": computed("logical_and"),
    "LogicalOr": computed("logical_or"),
    "LogicalNot": computed("logical_not"),
    "Equal": equality("equal"),
    "NotEqual": equality("not_equal"),
    "SelectV2": computed("where"),
    "Select": select,
    "Cast": cast,
    "Bitcast": bitcast,
    "QuantizedAdd QuantizedMul": with_range(lambda c: broadcast(c.x(0), c.x(1))),
    "Sum ReduceJoin": reduction("reduce_sum"),
    "Prod": reduction("reduce_prod"),
    "Mean": reduction("reduce_mean"),
    "Max": reduction("reduce_max"),
    "Min": reduction("reduce_min"),
    "All": reduction("reduce_all"),
    "Any": reduction("reduce_any"),
    "EuclideanNorm": reduction("math.reduce_euclidean_norm"),
    "ArgMax ArgMin": arg_extreme,
    "L2Loss": scalars,
    "MatMul SparseMatMul _FusedMatMul": matmul,
    "QuantizedMatMul": with_range(matmul),
    "BatchMatMul BatchMatMulV2 BatchMatMulV3": batch_matmul,
    "Einsum XlaEinsum": einsum,
    "MatrixDeterminant BatchMatrixDeterminant": lambda c: shape_of("linalg.det", c.real(0)),
    "LogMatrixDeterminant": lambda c: [shape_of("linalg.det", c.real(0))] * 2,
    "MatrixSolve MatrixSolveLs MatrixTriangularSolve": solve,
    "Qr": lambda c: [part.shape for part in tf("linalg.qr", c.real(0), c["full_matrices"])],
    "Svd": svd,
    "SelfAdjointEigV2 Eig": eigen,
    "Diag": lambda c: c.shape() * 2,
    "DiagPart": lambda c: shape_of("linalg.tensor_diag_part", c.real(0)),
    "MatrixDiag MatrixDiagV2 MatrixDiagV3 BatchMatrixDiag": main_diagonal("linalg.diag"),
    "MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 BatchMatrixDiagPart": main_diagonal("linalg.diag_part"),
    "RFFT": real_fourier(1),
    "RFFT2D": real_fourier(2),
    "RFFT3D": real_fourier(3),
    "IRFFT": real_fourier(1, inverse=True),
    "IRFFT2D": real_fourier(2, inverse=True),
    "IRFFT3D": real_fourier(3, inverse=True),
    "TopK TopKV2": top_k,
    "NthElement": lambda c: c.shape()[:-1],
    "InTopK InTopKV2": lambda c: merged(c.x(1, 1), c.of_rank(0, 2).shape[:1], "shape-mismatch"),
    "Unique UniqueWithCounts": unique,
    "ListDiff": lambda c: [data_sized()] * 2,
    "LowerBound UpperBound": lambda c: c.of_rank(1, 2).shape,
    "Bincount DenseBincount": bincount,
    "HistogramFixedWidth": lambda c: (c.size(2),),
    "SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd SparseSegmentSum SparseSegmentMean"
    " SparseSegmentSqrtN": lambda c: (*data_sized(), *c.shape()[1:]),
    "SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments"
    " SparseSegmentMeanGrad SparseSegmentSqrtNGrad": lambda c: (c.size(3), *c.shape()[1:]),
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd": lambda c: (
        c.size(2),
        *c.shape()[c.x(1).rank :],
    ),
}
