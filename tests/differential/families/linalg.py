"""Diagonals, norms, decompositions, Fourier transforms and series."""

from tests.differential.kit import OMIT, Code, Family, kw, need

case = Family()
NP, TORCH, ALL = "{np,np.ndarray}", "{torch,torch.Tensor}", "{np,torch,tf}"
INF = Code("float('inf')")


def floats(g, shape=None, **options):
    return g.tensor(shape, g.rarely("any", "float"), **options)


def square(g, size=None):
    """Symmetric and positive definite; now and then a batch, or not square, or of a dtype that is refused."""
    if g.chance(0.15):
        return g.tensor(g.pick((2, 3), (3,), ()), "float32")
    size = size or g.int(1, 3)
    rows = [[4 + i + size if i == j else (i + j) % 3 - 1 for j in range(size)] for i in range(size)]
    return g.constant(g.rarely([rows, rows], rows, 0.3), g.rarely(g.dtype("number"), g.pick("float32", "float64"), 0.2))


def matrix(g):
    return g.tensor(g.shape(g.rarely(g.pick(1, 3), 2, 0.3), empty=False), g.rarely("int32", "float64"), "signed")


def offset(g):
    return g.int(-3, 3)


def order(g):
    return g.pick(None, 1, 2, 3, 0, -1, INF, Code(f"-{INF}"), "fro", "nuc")


def vector(g, size=None):
    return g.tensor(g.near((size or g.int(1, 5),)), g.pick("float64", "int64"), "ramp")


case(
    f"np.{{diag,diagflat}} {TORCH}.{{diag,diagflat}}",
    lambda g: g.call(g.tensor(rank=(0, 3)), g.rarely(OMIT, offset(g))),
)
case(f"np.{{triu,tril}} {TORCH}.{{triu,tril}}", lambda g: g.call(g.tensor(), g.rarely(OMIT, offset(g))))
case(f"{NP}.{{diagonal,trace}}", lambda g: g.call(g.tensor(), offset=offset(g), axis1=g.axis(), axis2=g.axis()))
case(f"{TORCH}.{{diagonal,diag_embed}}", lambda g: g.call(g.tensor(), offset=offset(g), dim1=g.axis(), dim2=g.axis()))
case(f"{TORCH}.trace torch.linalg.diagonal tf.linalg.trace", lambda g: g.call(g.tensor(rank=(1, 3))))
case("np.{triu,tril}_indices", lambda g: g.call(g.size(), k=offset(g), m=g.size()))
case("torch.{triu,tril}_indices", lambda g: g.call(g.size(), g.size(), offset=offset(g)))
case("np.fill_diagonal", lambda g: f"x = {g.tensor(rank=(1, 3))}; np.fill_diagonal(x, 1); x")
case("tf.linalg.{diag,diag_part}", lambda g: g.call(g.tensor(rank=(0, 3)), k=kw(g.int(-2, 2))))
case(
    "tf.linalg.{tensor_diag,tensor_diag_part}",
    lambda g: g.call(g.tensor(g.near(tuple(g.ints(g.int(1, 2), 0, 3)) * 2, 0.2))),
)
case("tf.linalg.set_diag", lambda g: g.call(g.tensor((2, 3, 4)), g.like(g.first, g.near((2, 3)))))
case("tf.linalg.band_part", lambda g: g.call(g.tensor(), g.int(-1, 2), g.int(-1, 2)))

case("np.linalg.norm", lambda g: g.call(g.tensor(rank=(0, 3)), ord=order(g), axis=g.axes(), keepdims=g.flag()))
case("torch.linalg.norm", lambda g: g.call(floats(g, rank=(0, 3)), ord=order(g), dim=g.axes(), keepdim=g.flag()))
case(f"{TORCH}.norm", lambda g: g.call(floats(g, rank=(0, 3)), p=order(g), dim=g.axes(), keepdim=g.flag()))
case("torch.linalg.vector_norm", lambda g: g.call(floats(g), ord=g.pick(0, 1, 2, INF), dim=g.axes(), keepdim=g.flag()))
case("torch.linalg.matrix_norm", lambda g: g.call(floats(g, rank=(1, 3)), ord=order(g) or 1, keepdim=kw(g.flag())))
case("tf.norm", lambda g: g.call(floats(g, rank=(0, 3)), ord=order(g) or 2, axis=g.axes(), keepdims=g.flag()))
case(f"{TORCH}.dist", lambda g: g.call(*g.pair("float", python=0), p=g.pick(1, 2, INF)))
case(
    "torch.cdist",
    lambda g: g.call(
        floats(g, g.near((2, g.size(), 3))), g.like(g.first, g.near((g.size(), 3))), p=g.pick(0, 1, 2, INF)
    ),
)

case(
    f"{ALL}.linalg.{{inv,det,slogdet,cholesky,pinv,eigvalsh,matrix_rank}} torch.logdet"
    " torch.pinverse torch.Tensor.{inverse,det,slogdet,logdet,pinverse}",
    lambda g: g.call(square(g)),
)
# The signs and the order of vectors are left open.
case(f"{ALL}.linalg.{{eigh,eig,eigvals}}", lambda g: g.call(square(g)), values=False)
case(f"{ALL}.linalg.svd", lambda g: g.call(matrix(g), full_matrices=g.flag()), values=False)
case(f"{TORCH}.svd", lambda g: g.call(matrix(g), some=g.flag()), values=False)
case("{np,torch}.linalg.qr", lambda g: g.call(matrix(g), mode=g.pick("reduced", "complete", "r")), values=False)
case("tf.linalg.qr", lambda g: g.call(matrix(g), full_matrices=g.flag()), values=False)
case("torch.linalg.svdvals", lambda g: g.call(matrix(g)))
case(f"{ALL}.linalg.solve", lambda g: g.call(square(g, 3), g.like(g.first, g.near(g.pick((3,), (3, 2), (2, 3, 1))))))
case("np.linalg.lstsq", lambda g: g.call(g.constant([[1, 0], [1, 1], [1, 3]]), g.tensor(g.near(g.pick((3,), (3, 2))))))
case("{np,torch}.linalg.matrix_power torch.Tensor.matrix_power", lambda g: g.call(square(g), g.int(-1, 2)))

case("{np,torch}.fft.{fft,ifft,rfft,irfft}", lambda g: g.call(g.tensor(), g.rarely(g.int(0, 5), None, 0.4), g.axis()))
case(
    "{np,torch}.fft.{fft,ifft,rfft,irfft}{2,n}",
    lambda g: g.call(g.tensor(), s=g.rarely((3, 4), None, 0.4), norm=kw("ortho")),
)
case("{np,torch}.fft.{fftshift,ifftshift}", lambda g: g.call(g.tensor(), g.axes()))
case("{np,torch}.fft.{fftfreq,rfftfreq}", lambda g: g.call(g.int(1, 6), d=0.5))
case("tf.signal.{rfft,rfft2d}", lambda g: g.call(floats(g)))
case("tf.signal.{fft,ifft,irfft}{,2d}", lambda g: g.call(Code(f"tf.cast({g.tensor(dtype='float32')}, tf.complex64)")))

case("np.diff", lambda g: g.call(g.tensor(), n=g.int(-1, 3), axis=g.axis(), prepend=g.rarely(0, OMIT, 0.3)))
case(f"{TORCH}.diff", lambda g: g.call(g.tensor(), n=g.int(-1, 3), dim=g.axis()))
case("np.average", lambda g: g.call(g.tensor(), axis=g.axes(), keepdims=kw(g.flag())))
case("np.average", lambda g: g.call(g.tensor((2, 3)), axis=g.axis(), weights=need(g.tensor(g.pick((3,), (2, 3))))))
case("np.gradient", lambda g: g.call(g.tensor(rank=(1, 3)), g.rarely(2.0, OMIT, 0.3), axis=kw(g.axes())))
case("np.cov", lambda g: g.call(g.tensor(rank=(1, 2)), y=g.like(g.first), rowvar=g.flag(), ddof=kw(g.int(0, 1))))
case("np.corrcoef", lambda g: g.call(g.tensor(rank=(1, 3)), y=g.like(g.first), rowvar=g.flag()))
case(f"{TORCH}.{{cov,corrcoef}}", lambda g: g.call(g.tensor(rank=(1, 3))))
case("np.{convolve,correlate}", lambda g: g.call(vector(g), vector(g), mode=g.pick("full", "same", "valid")))
case("np.interp", lambda g: g.call(g.tensor(), vector(g, 3), vector(g, 3), left=-1.0))
case("np.trapezoid", lambda g: g.call(g.tensor(), x=g.rarely(vector(g, 3), OMIT, 0.3), dx=kw(0.5), axis=kw(g.axis())))
case("np.polyfit", lambda g: g.call(vector(g, 4), g.tensor(g.near(g.pick((4,), (4, 2)))), g.int(-1, 2)))
case("np.polyval", lambda g: g.call(vector(g), g.tensor(rank=(0, 2))))
case("np.gradient", lambda g: g.call(g.tensor(rank=(1, 2)), edge_order=kw(need(g.int(1, 3)))))
case("np.average", lambda g: g.call(g.tensor((2, 3)), axis=g.axis(), weights=vector(g, 3), returned=need(True)))
case("np.interp", lambda g: g.call(g.tensor(), vector(g, 3), vector(g, 3), period=kw(need(g.pick(0, 4)))))
case("np.vander", lambda g: g.call(vector(g), N=g.int(-1, 4), increasing=g.flag()))
case("torch.trapezoid", lambda g: g.call(g.tensor(), g.rarely(vector(g, 3), OMIT, 0.3), dim=kw(g.axis())))


@case(f"np.cov {TORCH}.cov")
def weighted_covariance(g):
    x, repeats = g.tensor(g.pick((4,), (2, 4)), "float64"), g.tensor(g.near((4,)), "int64", g.rarely("signed", "ramp"))
    return g.call(x, fweights=kw(repeats), aweights=kw(g.tensor(g.near((4,)), "float64", "unit")))


def tolerance(g):
    return g.pick(0.01, 0.7, 6.1)


def sides(g, left=True):
    a = square(g, 3)
    return a, g.like(a, g.near(g.pick((3, 2), (2, 3, 1))[:: 1 if left else -1]))


case("np.linalg.pinv", lambda g: g.call(matrix(g), rcond=need(tolerance(g))))
case("{np,torch}.linalg.{pinv,matrix_rank}", lambda g: g.call(square(g), hermitian=kw(g.flag()), rtol=kw(tolerance(g))))
case("torch.linalg.{pinv,matrix_rank}", lambda g: g.call(matrix(g), atol=kw(tolerance(g)), rtol=kw(tolerance(g))))
case("tf.linalg.{pinv,matrix_rank} np.linalg.matrix_rank", lambda g: g.call(matrix(g), tolerance(g)))
case("{np,torch}.linalg.cond", lambda g: g.call(square(g), p=order(g)))
case("np.linalg.svdvals", lambda g: g.call(matrix(g)))
case(
    "np.linalg.vector_norm",
    lambda g: g.call(g.tensor(), axis=kw(g.axes()), keepdims=kw(g.flag()), ord=kw(g.pick(0, 1, INF))),
)
case("np.linalg.matrix_norm", lambda g: g.call(g.tensor(rank=(1, 3)), keepdims=kw(g.flag()), ord=kw(order(g) or 1)))
case("tf.linalg.normalize", lambda g: g.call(floats(g, rank=(1, 3)), ord=g.pick(1, 2, INF), axis=g.axes()))
case("tf.norm", lambda g: g.call(g.tensor(rank=(0, 3)), ord=g.pick(1, 2, INF), axis=g.axes(), keepdims=g.flag()))
case(f"{TORCH}.renorm", lambda g: g.call(floats(g), g.pick(0, 1, 2, INF), g.axis(), 1.5))
case(f"{TORCH}.cholesky", lambda g: g.call(square(g), upper=g.flag()))
case(f"{TORCH}.matrix_exp torch.linalg.matrix_exp tf.linalg.logdet", lambda g: g.call(square(g)))
# In float32, TensorFlow's own approximation is good to only three digits.
case("tf.linalg.expm", lambda g: g.call(g.tensor(g.near((2, 2)), "float64", "unit")))
case("tf.linalg.adjoint", lambda g: g.call(g.tensor(dtype="number")))
case("tf.linalg.inv", lambda g: g.call(g.constant([[1.0, 2.0], [0.0, 4.0]]), adjoint=g.flag()))
case("tf.linalg.solve", lambda g: g.call(g.constant([[1.0, 2.0], [0.0, 4.0]]), floats(g, (2, 1)), adjoint=g.flag()))
case("tf.linalg.triangular_solve", lambda g: g.call(*sides(g), lower=g.flag(), adjoint=g.flag()))
case("tf.linalg.{cholesky_solve,lstsq} torch.linalg.lstsq", lambda g: g.call(*sides(g)))
case(f"{TORCH}.cholesky_solve", lambda g: g.call(*sides(g)[::-1], upper=g.flag()))
case("torch.linalg.solve", lambda g: g.call(*sides(g, False), left=kw(need(False))))
case(
    "torch.linalg.solve_triangular",
    lambda g: g.call(
        *sides(g, left := g.flag()), upper=kw(need(g.flag())), left=kw(need(left)), unitriangular=kw(g.flag())
    ),
)
case("torch.{pca,svd}_lowrank", lambda g: g.call(matrix(g), q=g.int(1, 4)), values=False)
case("torch.Tensor.{triu,tril}_", lambda g: g.call(g.tensor(), diagonal=offset(g)))
case("torch.Tensor.fill_diagonal_", lambda g: g.call(g.tensor(rank=(1, 3)), 1, wrap=g.flag()))
case(
    "tf.linalg.set_diag", lambda g: g.call(g.tensor((3, 4)), g.like(g.first, (g.int(2, 3),)), k=kw(need(g.int(-1, 2))))
)
case(
    "tf.linalg.diag",
    lambda g: g.call(
        g.tensor(rank=(1, 2), dtype="number"),
        k=kw(g.int(-1, 1)),
        num_rows=kw(g.int(1, 4)),
        num_cols=kw(g.int(1, 4)),
        padding_value=kw(9),
    ),
)

case("np.{hanning,hamming,blackman,bartlett}", lambda g: g.call(g.int(-1, 6)))
case(
    "torch.{hann,hamming,blackman,bartlett}_window tf.signal.{hann,hamming}_window",
    lambda g: g.call(g.int(1, 6), periodic=g.flag()),
)
case("tf.signal.{fftshift,ifftshift}", lambda g: g.call(g.tensor(dtype="float32"), g.axes()))
case("tf.signal.rfft3d", lambda g: g.call(floats(g)))
case("tf.signal.{fft,ifft,irfft}3d", lambda g: g.call(Code(f"tf.cast({g.tensor(dtype='float32')}, tf.complex64)")))
case("tf.signal.frame", lambda g: g.call(g.tensor(), g.int(1, 4), g.int(1, 3), pad_end=g.flag(), axis=kw(g.axis())))
case(
    "tf.signal.stft",
    lambda g: f"tf.abs({g.call(floats(g, g.pick((9,), (2, 7))), g.int(2, 6), g.int(1, 3), pad_end=kw(g.flag()))})",
)


@case(f"{TORCH}.stft")
def stft(g):
    x, n_fft = g.tensor(g.near(g.pick((9,), (2, 7), (3,))), "float32"), g.int(2, 8)
    width = g.rarely(g.int(1, 8), n_fft, 0.3)
    options = {"center": g.flag(), "normalized": g.flag(), "onesided": g.flag(), "return_complex": need(g.flag())}
    taper = Code(f"torch.hann_window({g.rarely(3, width)})")
    return g.call(x, n_fft, g.int(1, 3), width, window=taper, **{name: kw(value) for name, value in options.items()})


case.pin("np.fft.irfft", "np.fft.irfft(np.ones(3, np.float16))")
case.pin("np.linalg.matrix_norm", "np.linalg.matrix_norm(np.ones((2, 2), np.float16), ord='nuc')")
