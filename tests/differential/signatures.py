"""Rewrites tensorcli/binding/real_signatures.txt: `python -m tests.differential.signatures NEW OLD...`.

Each is a Python with some release of the frameworks, and a function takes what it takes in any. The half of this
file that runs there imports nothing of the project.
"""

import ast
import importlib
import inspect
import json
import subprocess
import sys
from collections import defaultdict
from functools import reduce
from pathlib import Path

ANY_NUMBER = 99
PACKAGES = {"np": "numpy", "torch": "torch", "F": "torch.nn.functional", "tf": "tensorflow"}
# PyTorch's argument parser has these for every function.
NUMPY_SPELLINGS = {"dim": ["axis"], "keepdim": ["keepdims"], "input": ["x", "a", "x1", "self"], "other": ["x2"]}


def functions_named(title):
    root, *path = title.split(".")
    try:
        module = importlib.import_module(PACKAGES[root])
    except ImportError:
        return []
    paths = [path]
    if root == "tf":  # which of these a plain name means depends on the program
        path = path[2:] if path[:2] == ["compat", "v1"] else path
        paths = [path, ["compat", "v1", *path], ["compat", "v2", *path]]
    found = (reduce(lambda owner, name: getattr(owner, name, None), each, module) for each in paths)
    return [function for function in found if function is not None]


def torch_stubs():
    """The overloads of PyTorch's compiled functions, which only its stub files list."""
    stubs, folder = defaultdict(list), Path(importlib.import_module("torch").__file__).parent / "_C"
    classes = ast.parse((folder / "__init__.pyi").read_text()).body
    methods = next(node for node in classes if getattr(node, "name", "") == "TensorBase")
    for owner, tree in (
        ("torch", ast.parse((folder / "_VariableFunctions.pyi").read_text())),
        ("torch.Tensor", methods),
    ):
        for node in tree.body:
            if isinstance(node, ast.FunctionDef):
                stubs[f"{owner}.{node.name}"].append(node.args)
    return stubs


def from_stub(arguments):
    if arguments.kwarg:
        return None
    positional = arguments.posonlyargs + arguments.args
    names = [node.arg for node in filter(None, [*positional, arguments.vararg, *arguments.kwonlyargs])]
    others = [other for name in names for other in NUMPY_SPELLINGS.get(name, ())]
    return ANY_NUMBER if arguments.vararg else len(positional), names + others


def from_function(function):
    """(how many by position, the keywords), or None if that is open."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    kinds = [parameter.kind.name for parameter in parameters]
    if "VAR_KEYWORD" in kinds or inspect.isclass(function):
        return None
    count = ANY_NUMBER if "VAR_POSITIONAL" in kinds else sum("POSITIONAL" in kind for kind in kinds)
    return count, [parameter.name for parameter in parameters]


def observe(titles):
    stubs = torch_stubs() if functions_named("torch.Tensor") else {}
    found = {}
    for title in titles:
        functions = functions_named(title)
        compiled = title in stubs and not any(map(inspect.isfunction, functions))
        found[title] = list(map(from_stub, stubs[title]) if compiled else map(from_function, functions))
    return found


def record(pythons):
    from tensorcli.binding.real_signatures import TABLE
    from tensorcli.binding.registry import library

    titles = sorted({op.title for name in ("numpy", "torch", "tensorflow") for op in library(name).ops()})
    titles = [title for title in titles if "__" not in title]
    asked = [
        subprocess.run([python, __file__], input=json.dumps(titles), text=True, stdout=subprocess.PIPE, check=True)
        for python in pythons
    ]
    newest, *older = (json.loads(done.stdout.splitlines()[-1]) for done in asked)
    groups = defaultdict(list)
    for title in titles:
        # What an old NumPy cannot describe is compiled, and has only gained parameters since.
        forms = newest[title] + [form for seen in older for form in seen[title] if form or not title.startswith("np.")]
        if forms and all(forms):
            keywords = sorted({name for _, names in forms for name in names})
            groups[max(count for count, _ in forms), " ".join(keywords)].append(title)
    lines = (f"{' '.join(names)} | {count} | {keywords}".strip() for (count, keywords), names in groups.items())
    TABLE.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    if sys.argv[1:]:
        record(sys.argv[1:])
    else:
        print(json.dumps(observe(json.load(sys.stdin))))
