"""Random programs. Most parts are sensible, so that a run gets deep, and any part may be replaced by nonsense."""

import ast
import re
import warnings
from pathlib import Path

from tensorcli.lang import stdlib
from tensorcli.lang.interpreter import run_statement  # noqa: F401 (it registers the builtins)
from tensorcli.lang.methods import names
from tensorcli.lang.names import BUILTINS

PRELUDE = """\
import numpy as np, mystery
n, m, r, s = 3, 2, 0.5, 'a b'
xs, ys, d = [1, 2, 3], [], {'a': 1, 'b': [2]}
x, u = np.ones((2, 3)), mystery.load()
def f(a=1, *rest, **named): return a
def g(count=3):
    for i in range(count): yield i
class A:
    size = 2
    def __init__(self, v=1): self.v = v
    def __call__(self, a): return a
o = A()
"""


def _library_names():
    modules = "math random operator itertools functools contextlib collections copy heapq bisect json re os.path"
    modules += " dataclasses enum typing pathlib argparse six sys os time tqdm types"
    return [f"{name}.{member}" for name in modules.split() for member in stdlib.module(name).names()]


_GRAMMAR = re.sub(r"\n +", " ", Path(__file__).with_suffix(".txt").read_text("utf-8"))
CHOICES = {
    name: [choice.strip() for choice in rule.split(" | ")]
    for name, rule in re.findall(r"^([a-z ]+) =(.*)", _GRAMMAR, re.MULTILINE)
}
CHOICES["builtin"] = sorted(name for name in BUILTINS if name.isidentifier())
CHOICES["library"] = _library_names()
CHOICES["attribute"] = sorted(
    {name for sample in ("", [], {}, set(), 1, 1.0) for name in names(sample)}
    | {
        "v",
        "size",
        "shape",
        "send",
        "close",
        "_items",
        "_at",
        "__dict__",
        "__class__",
        "__name__",
        "__init__",
        "__globals__",
    }
)

# A line that ends with a colon is followed by a block.
COMPOUNDS = [
    ["if <test>:"],
    ["if <test>:", "else:"],
    ["for <target> in <items>:"],
    ["for i in range(<large>):"],
    ["for i in <items>:", "else:"],
    ["while <test>:"],
    ["while n < <large>:"],
    ["try:", "except <error> as v:"],
    ["try:", "except:", "finally:"],
    ["with <any> as v:"],
    ["def f(a=<any>, *rest):", "v = f(<args>)"],
    ["def g(count=3):", "v = list(g(<args>))"],
    ["@<decorator>", "def f(a=1):", "f(<args>)"],
    ["class A(<base>):\n    def __<special>__(self, *a):", "o = A(<args>)"],
    ["@<decorator>", "class A(<base>):\n    v: int = <any>\n    def __<special>__(self, *a):", "o = A(<args>)"],
    ["match <any>:\n    case <pattern>:"],
]
_RULE = re.compile(r"<([a-z][a-z ]*[a-z])>")
_INTERCHANGEABLE = ("int", "number", "text", "items", "tensor", "callable")


def expand(template, random, depth=3):
    def chosen(found):
        name = "any" if found[1] in _INTERCHANGEABLE and random.random() < 0.05 else found[1]
        choices = CHOICES[name] if depth > 0 else [choice for choice in CHOICES[name] if not _RULE.search(choice)]
        return expand(random.choice(choices), random, depth - 1)

    return _RULE.sub(chosen, template)


def block(random, depth, indent=""):
    lines = []
    for _ in range(random.randint(1, 3) if indent else random.randint(2, 6)):
        if depth and random.random() < 0.4:
            for template in random.choice(COMPOUNDS):
                lines += [indent + line for line in expand(template, random, 2).split("\n")]
                if template.endswith(":"):
                    lines += block(random, depth - 1, indent + "    " * (1 + ("\n" in template)))
        else:
            leaving = indent and random.random() < 0.2
            lines.append(indent + expand("<leave>" if leaving else "<simple>", random, random.randint(2, 4)))
    return lines


def program(random):
    """Text that parses, nearly always."""
    for _ in range(5):
        body = "\n".join(block(random, 2))
        if parses(body):
            break
    used = set(re.findall(r"\b([a-z]+)\.", body))
    imports = [f"import {name}" for name in sorted(used) if stdlib.module(name) or name == "torch"]
    return "\n".join([*imports, *["import tensorflow as tf"] * ("tf" in used), PRELUDE + "i = j = v = 1", body])


def parses(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError:
        return False
    return True
