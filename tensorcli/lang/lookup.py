"""Names that no scope defines: builtins, the calculator's own, and symbols."""

from __future__ import annotations

import ast
import builtins
import re
from typing import Any

from tensorcli.diagnostics import Diagnostic
from tensorcli.lang.exceptions import (
    exception_class,
)
from tensorcli.lang.frames import ABSENT, Frame, seen
from tensorcli.shapes import made, symbol
from tensorcli.source import Span
from tensorcli.values import Failure, Unknown, current, fail
from tensorcli.values.callables import Builtin
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Module

_MODULE_FACTS = (
    "__doc__",
    "__file__",
    "__package__",
    "__path__",
    "__spec__",
    "__loader__",
    "__builtins__",
    "__annotations__",
)
_USUAL_IMPORTS = {
    "np": "import numpy as np",
    "tf": "import tensorflow as tf",
    "jnp": "import jax.numpy as jnp",
    "nn": "from torch import nn",
    "F": "import torch.nn.functional as F",
    "K": "from keras import backend as K",
    "optim": "from torch import optim",
    "layers": "from keras import layers",
    "plt": "import matplotlib.pyplot as plt",
    "pd": "import pandas as pd",
    "sess": "sess = tf.Session()",
    "session": "session = tf.Session()",
    "vs": "from tensorflow.python.ops import variable_scope as vs",
    "ops": "from tensorflow.python.framework import ops",
    "slim": "import tensorflow.contrib.slim as slim",
    "transforms": "from torchvision import transforms",
    "Variable": "from torch.autograd import Variable",
    **{name: f"from torch.utils.data import {name}" for name in ("DataLoader", "Dataset", "TensorDataset")},
    **{name: f"from tensorflow.python.ops import {name}" for name in ("array_ops", "math_ops", "nn_ops", "init_ops")},
    **{name: f"import {name}" for name in ("numpy", "torch", "keras", "jax", "einops", "torchvision")},
    **{name: f"import {name}" for name in ("math", "random", "os")},
}
_NEWER = {"PythonFinalizationError": "3.13"}
# The history of a notebook, and the commands that need no % in a cell of their own.
_OF_IPYTHON = r"_{1,3}|_i{1,3}|_i?\d+|_[iod]h|In|Out|__IPYTHON__|ls|ll|pwd|cd|env|whos?|history|lsmagic|clear"
_PYTHON_2 = {"xrange": "range", "unicode": "str", "basestring": "str", "long": "int", "raw_input": "input"}


def global_name(node: ast.Name, frame: Frame) -> Any:
    name, context = node.id, current()
    place = current().span = frame.place(node)
    calculator = not frame.source.python
    if any(name in scope.locals for scope in frame.outward()):
        message = f"{name} has no value yet: this function assigns it, which hides any {name} outside"
        fail("undefined-name", message, raises="UnboundLocalError")
    if frame.source.library:
        from tensorcli.lang.libraries.modules import module_of

        if (bound := module_of(frame).bind(name)) is not ABSENT:
            return seen(bound)
    elif name in frame.runtime.unset:
        message = f"{name} has no value, because line {frame.runtime.unset[name].line}, which sets it, failed"
        fail("undefined-name", message, raises="NameError")
    elif name in context.symbols:
        return made(context.symbols[name], "symbol", name=name)
    found = frame.runtime.language.builtins.get(name) or exception_class(name) or ABSENT
    found = frame.runtime.patches.get(("builtins", name), found)
    if found is ABSENT and calculator:
        found = frame.runtime.host.calculator_name(name)
    if found is not ABSENT:
        return found
    wildcard = frame.outward()[-1].wildcard
    if wildcard is not None:
        return wildcard.derived()
    if name in _MODULE_FACTS and (name != "__file__" or frame.source.cell is None):
        return None if name == "__doc__" else Unknown(f"{name} is not known", harmless=True)
    if frame.source.cell is not None and re.fullmatch(_OF_IPYTHON, name):
        history = Unknown(f"IPython's {name} is not followed")
        if re.fullmatch(r"_+\d*|Out|_oh", name) and context.operations:
            history.report()  # an earlier result may be a tensor
        return history
    if name in _NEWER and name not in vars(builtins):
        return Unknown(f"{name} needs Python {_NEWER[name]}: run tensorcli with that")
    if name in vars(builtins) and name != "_":
        return Unknown(f"the builtin {name} is not supported")
    if frame.source.library:
        fail("undefined-name", f"{name} is not defined", raises="NameError")
    if not calculator and not frame.runtime.symbols:
        raise undefined(name, place, frame)
    size = symbol(name)
    assert size.symbol is not None
    context.undefined.setdefault(size.symbol, place)
    return size


def undefined(name: str, place: Span, frame: Frame) -> Failure:
    known = [*(known for scope in frame.outward() for known in scope.names), *frame.runtime.language.builtins]
    if not frame.source.python:
        known += frame.runtime.host.calculator_names()
    if name in _PYTHON_2:
        hints = [f"that is Python 2's name for {_PYTHON_2[name]}"]
    elif name in _USUAL_IMPORTS and (frame.source.python or len(name) > 1):
        hints = [f"it needs `{_USUAL_IMPORTS[name]}`"]
    else:
        hints = nearest(name, known)
    if not hints and frame.source.python and not frame.runtime.symbols:
        hints = ["for a fragment, --symbols makes an undefined name a symbolic size"]
    diagnostic = Diagnostic("error", "undefined-name", f"{name} is not defined", place, hints=hints)
    diagnostic.stack = list(current().stack)
    return Failure(diagnostic, "NameError")


def taken_name(failure: Failure, frame: Frame) -> Failure | None:
    """In calculator input, a failure that comes of using a function's or a library's name as a symbolic size."""
    found = failure.diagnostic
    if frame.source.python or found.span is None or found.code not in ("argument-type", "type"):
        return None
    waiting: list[ast.AST] = list(found.span.node.args) if isinstance(found.span.node, ast.Call) else [found.span.node]
    while waiting:
        node = waiting.pop(0)
        if isinstance(node, ast.List | ast.Tuple | ast.BinOp):
            waiting += ast.iter_child_nodes(node)
        elif isinstance(node, ast.Name) and node.id not in frame.names and not current().stack:
            meaning = frame.runtime.language.builtins.get(node.id) or frame.runtime.host.calculator_name(node.id)
            if isinstance(meaning, Module | Builtin) and not hasattr(meaning, "host_type"):
                what = meaning.name if isinstance(meaning, Module) else "a function"
                message = f"{node.id} already means {what}, so it cannot be a symbolic size"
                hints = [f"give the size another name, such as {node.id}_"]
                return Failure(Diagnostic("error", found.code, message, found.span.of(node), hints=hints), "TypeError")
    return None
