"""Calling a missing attribute a mistake, where the real library is known to lack it, and saying what to write."""

from __future__ import annotations

from tensorcli.binding import real
from tensorcli.binding.operators import ARITHMETIC
from tensorcli.values import Tensor, fail, operand
from tensorcli.values.calls import nearest

_TENSORS = {"numpy": "np.ndarray", "torch": "torch.Tensor", "tf": "tf.Tensor", "jax": "jnp.ndarray"}

# What one framework's users reach for in another, and how that one spells it.
_SPELLINGS = {
    "numpy": {
        "unsqueeze": "np.expand_dims({}, axis)",
        "dim": "{}.ndim",
        "numel": "{}.size",
        "permute": "{}.transpose(axes)",
        "clone": "{}.copy()",
        "abs": "np.abs({})",
        "append": "np.append({}, values)",
        "get_shape": "{}.shape",
        **dict.fromkeys(("to", "float", "long", "double", "int", "type"), "{}.astype(dtype)"),
        **dict.fromkeys(("numpy", "detach", "cpu", "eval"), "{}, which is an array already"),
    },
    "jax": {"unsqueeze": "jnp.expand_dims({}, axis)", "permute": "{}.transpose(axes)", "numpy": "np.asarray({})"},
    "torch": {
        "astype": "{}.to(dtype)",
        "copy": "{}.clone()",
        "get_shape": "{}.shape",
        "expand_dims": "{}.unsqueeze(dim)",
    },
    "tf": {
        **{name: f"tf.{name}({{}}, ...)" for name in ("reshape", "transpose", "squeeze", "argmax", "size")},
        **{name: f"tf.reduce_{name}({{}})" for name in ("sum", "mean", "max", "min", "any", "all")},
        "T": "tf.transpose({})",
        "astype": "tf.cast({}, dtype)",
        "unsqueeze": "tf.expand_dims({}, axis)",
        "flatten": "tf.reshape({}, [-1])",
        "item": "{}.numpy().item()",
        "tolist": "{}.numpy().tolist()",
    },
}


# Likewise for functions. Any other name that a library lacks may be in a release that was not recorded.
_FUNCTIONS = {
    "np": {
        "cat": "concatenate",
        "clamp": "clip",
        "permute": "transpose",
        "tensor": "array",
        "constant": "array",
        "unsqueeze": "expand_dims",
        "flatten": "ravel",
        "range": "arange",
        "gather": "take",
        **{name: f"random.{name}" for name in ("rand", "randn", "randint")},
        **{f"reduce_{name}": name for name in ("sum", "mean", "max", "min")},
    },
    "torch": {
        "array": "tensor",
        "constant": "tensor",
        "expand_dims": "unsqueeze",
        "view": "reshape",
        "power": "pow",
        "take_along_axis": "take_along_dim",
        "unstack": "unbind",
        **{f"reduce_{name}": name for name in ("sum", "mean")},
    },
    "tf": {
        "concatenate": "concat",
        "cat": "concat",
        "arange": "range",
        "array": "constant",
        "unsqueeze": "expand_dims",
        "permute": "transpose",
        "clip": "clip_by_value",
        "dot": "tensordot",
        "power": "pow",
        **{name: f"reduce_{name}" for name in ("sum", "mean", "max", "min", "prod")},
    },
}
_OTHER_OPERATORS = ("__array__", "__contains__", "__iter__", "__reversed__", "__deepcopy__", "__format__", "__hash__")


def is_special_method(name: str) -> bool:
    """Whether some framework's tensors have this method, which tensorcli follows only through its syntax."""
    return name in _OTHER_OPERATORS or name.strip("_")[1:] in (*ARITHMETIC, "matmul", "div", "divmod")


def require_function(dialect: str, library: str, name: str) -> None:
    """Fails for a function of another framework that this one is known to lack."""
    spelling = _FUNCTIONS.get(library, {}).get(name)
    if spelling and name not in (real.attributes(dialect, library) or {name}):
        hints = [f"write {library}.{spelling}"]
        fail("attribute", f"{library} has no function {name}", hints=hints, raises="AttributeError")


def require_real(x: Tensor, name: str, framework: str, noun: str) -> None:
    """Fails if `noun`, a tensor of that framework, has no attribute `name`."""
    known = real.attributes(framework, _TENSORS[framework])
    if known is None or name in known or name.startswith("_"):
        return
    named, spelling = operand(x, "this"), _SPELLINGS[framework].get(name)
    hints = [f"write {spelling.format(named.name)}"] if spelling else nearest(name, sorted(known))
    message = f"{named.name} is {noun}, which has no attribute {name}"
    fail("attribute", message, named, hints=hints, raises="AttributeError")
