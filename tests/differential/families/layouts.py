"""Memory: which results are views, and which of PyTorch's can be viewed in another shape."""

from tests.differential.kit import Family

case = Family()

SHARED_STEPS = (
    "[1:]", "[:, ::2]", "[..., :1]", "[0]", "[:, None]", "[:, [0, 0]]", "[[0]]", "[:, :, 0]", "[...]",
    ".swapaxes(0, 1)", ".swapaxes(-1, -2)", ".reshape(-1)", ".reshape(1, -1)", ".ravel()", ".flatten()", ".squeeze()",
    ".diagonal()", ".clip(1, 4)", ".round()", ".cumsum(0)", ".real",
)  # fmt: skip
TORCH_STEPS = (
    ".transpose(0, 1)", ".movedim(0, -1)", ".movedim(-1, 1)", ".contiguous()", ".clone()", ".detach()", ".float()",
    ".double()", ".unsqueeze(0)", ".unsqueeze(-1)", "[None].expand(2, -1, -1, -1)", "[:1].expand(2, -1, -1)",
    ".chunk(2, -1)[0]", ".split(1, 1)[0]", ".unbind(1)[0]", ".narrow(1, 0, 1)", ".flatten(1)", ".flatten(0, 1)",
    ".flip(0)", ".fliplr()", ".rot90()", ".roll(1, 0)", ".roll(1)", ".repeat(1, 1, 2)", ".repeat_interleave(2, 0)",
    ".relu()", ".sigmoid()", ".abs()", ".mul(2)", ".gt(1)", ".masked_fill(torch.tensor(True), 0)", ".tril()",
    ".unfold(1, 1, 1)", ".index_select(0, torch.tensor([0, 0]))", ".softmax(-1)", ".sum(0)", ".nan_to_num()",
    ".sort()[0]", ".index_fill(0, torch.tensor([0]), 1)",
)  # fmt: skip
TORCH_CALLS = (
    "torch.zeros_like({0})", "torch.full_like({0}, 2)", "torch.cat([{0}, {0}])", "torch.stack([{0}, {0}])",
    "torch.where({0} > 2, {0}, 0)", "({0} + {0}.contiguous())", "({0}.contiguous() * {0})", "({0}[0] - {0})",
    "({0} / {0}.sum(-1, keepdim=True))", "(torch.ones(1, 1, 1) + {0})", "F.pad({0}, (1, 1))", "torch.tensor({0})",
    "F.gelu({0})", "F.dropout({0}, 0.0)", "torch.as_tensor({0}.numpy())", "torch.tensor({0}.numpy())",
)  # fmt: skip
NUMPY_CALLS = (
    "{0}.T", "{0}.copy()", "{0}.astype(float)", "{0}.astype(float, copy=False)", "np.asarray({0})", "np.array({0})",
    "np.flip({0})", "np.rot90({0})", "np.split({0}, 1)[0]", "np.ascontiguousarray({0})", "np.atleast_3d({0})",
    "np.expand_dims({0}, 1)", "{0}.reshape(-1, order='F')", "np.tile({0}, 1)", "np.concatenate([{0}])", "({0} + 0)",
    "np.copy({0})", "{0}.astype('f')", "np.exp(-{0})", "({0} * {0}[0])", "({0} - {0}.copy())", "{0}.copy('F')",
    "np.asfortranarray({0})", "{0}.view()", "{0}.ravel('K')",
)  # fmt: skip


def chain(g):
    """Statements that make `x`, and `y` from it by one to three steps."""
    steps = ["{0}" + step for step in SHARED_STEPS + TORCH_STEPS * (g.dialect == "torch")]
    # NumPy's diagonal is read-only.
    steps = [step for step in steps if g.dialect == "torch" or "diagonal" not in step]
    steps += g.by(np=NUMPY_CALLS, torch=TORCH_CALLS)
    x = g.tensor(g.ints(3, 1, 3), g.by(np="float64", torch="float32"), "ramp")
    first = g.pick("x", "x.swapaxes(0, 1)", "x.swapaxes(1, 2)", "x.swapaxes(0, 2)")
    later = "".join(f"; y = {g.pick(*steps).format('y')}" for _ in range(g.pick(1, 1, 2)))
    return f"x = {x}; y = {first}{later}"


case("torch.Tensor.is_contiguous", lambda g: f"{chain(g)}; y.is_contiguous()")
case("torch.Tensor.view", lambda g: f"{chain(g)}; y.view({g.pick('-1', 'len(y), -1', '-1, y.shape[-1]')}).shape")
case("{np.ndarray,torch.Tensor}.__setitem__", lambda g: f"{chain(g)}; x[...] = 7; y")


@case("np.ndarray.strides")
def kept_order(g):
    """Only for the calls whose layout NumPy promises."""
    x = f"{g.tensor(g.ints(3, 1, 3), 'float64', 'ramp')}.transpose({g.axis_list(3, 3, 0)})"
    x += g.pick("", "", "[::2]", "[..., 1:]")
    call = g.pick(
        "np.array({})", "np.copy({})", "{}.copy()", "{}.copy('F')", "{}.astype('f')", "({} / 2)", "np.exp({})"
    )
    return f"torch.from_numpy({call.format(x)}).is_contiguous()"
