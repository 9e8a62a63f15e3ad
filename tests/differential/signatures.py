"""Rewrites the tables in tensorcli/binding/real/: `python -m tests.differential.signatures NEW OLD...`.

Each is a Python with some release of the libraries, and a function takes what it takes in any. The half of this
file that runs there imports nothing of the project.
"""

import ast
import importlib
import inspect
import json
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

OPEN = "* **"
PACKAGES = {"np": "numpy", "F": "torch.nn.functional", "tf": "tensorflow", "pd": "pandas", "jnp": "jax.numpy"}
# PyTorch's argument parser has these for every function.
NUMPY_SPELLINGS = {"dim": ["axis"], "keepdim": ["keepdims"], "input": ["x", "a", "x1", "self"], "other": ["x2"]}
# Values whose attributes are recorded under the first name.
SAMPLES = {
    "np.ndarray": ("numpy", "[m.zeros(1), m.float64(0), m.int64(0)]"),
    "torch.Tensor": ("torch", "[m.zeros(1)]"),
    "tf.Tensor": ("tensorflow", "[m.constant(0), m.Variable(0), m.Variable, m.Tensor]"),
    "keras.KerasTensor": ("keras", "[m.KerasTensor((1,))]"),
    "keras.Variable": ("keras", "[m.Variable(0.0)]"),
    "jnp.ndarray": ("jax.numpy", "[m.zeros(1)]"),
    "jnp": ("jax.numpy", "[m]"),
    "jnp.linalg": ("jax.numpy", "[m.linalg]"),
    "jnp.fft": ("jax.numpy", "[m.fft]"),
    "pd.DataFrame": ("pandas", "[m.DataFrame()]"),
    "pd.Series": ("pandas", "[m.Series(), m.Series]"),
    "np": ("numpy", "[m]"),
    "torch": ("torch", "[m]"),
    "tf": ("tensorflow", "[m, m.compat.v1]"),
}


def reach(dotted):
    root, *path = dotted.split(".")
    try:
        found = importlib.import_module(root)
        for name in path:
            if inspect.ismodule(found) and not hasattr(found, name):
                importlib.import_module(f"{found.__name__}.{name}")
            found = getattr(found, name)
    except (ImportError, AttributeError):
        return None
    return found


def things_named(title):
    root, _, path = title.partition(".")
    places = [PACKAGES.get(root, root)]
    if root == "tf":  # which of these a plain name means depends on the program
        path = path.replace("compat.v1.", "", 1)
        places += ["tensorflow.compat.v1", "tensorflow.compat.v2"]
    if root == "keras":
        places.append("tensorflow.keras")
    found = (reach(f"{place}.{path}") for place in places)
    return [thing for thing in found if thing is not None]


def torch_stubs():
    """The overloads of PyTorch's compiled functions, which only its stub files list."""
    stubs, folder = defaultdict(list), Path(importlib.import_module("torch").__file__).parent / "_C"
    classes = ast.parse((folder / "__init__.pyi").read_text()).body
    methods = next(node for node in classes if getattr(node, "name", "") == "TensorBase")
    functions = ast.parse((folder / "_VariableFunctions.pyi").read_text())
    for owner, tree in (("torch", functions), ("F", functions), ("torch.Tensor", methods)):
        for node in tree.body:
            if isinstance(node, ast.FunctionDef):
                stubs[f"{owner}.{node.name}"].append(node.args)
    return stubs


def torch_schemas(function):
    """Those of torch.linalg, torch.special, torch.fft and F are in no stub, but the dispatcher has them."""
    schemas = getattr(getattr(reach("torch").ops.aten, function.__name__, None), "_schemas", {})
    for schema in schemas.values():
        words = []
        for each in schema.arguments:
            words += ["*"] * (each.kwarg_only and "*" not in words)
            words.append(each.name.replace("self", "input") + "=0" * (each.has_default_value() or each.is_out))
        yield ast.parse(f"def f({', '.join(words)}, **open): 0").body[0].args  # Python renames some keywords


def from_stub(arguments):
    positional = [node.arg for node in arguments.posonlyargs + arguments.args]
    required = len(positional) - len(arguments.defaults)
    words = positional[:required] + [f"{name}=" for name in positional[required:]]
    words += ["*", f"{arguments.vararg.arg}="] if arguments.vararg else [";"]
    words += [node.arg + "=" * bool(default) for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults)]
    words += [f"{other}=" for word in words for other in NUMPY_SPELLINGS.get(word.rstrip("="), ())]
    return " ".join(words + ["**"] * bool(arguments.kwarg)).strip(" ;")


def from_function(function, skip=0):
    """A signature in the notation of `binding/real/__init__.py`, without its first `skip` parameters."""
    if inspect.isclass(function):
        return from_function(function.__init__, 1) if inspect.isfunction(function.__init__) else OPEN
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return OPEN
    by_kind = defaultdict(list)
    for each in parameters:
        kind = "POSITIONAL" if each.kind.name.startswith("POSITIONAL") else each.kind.name
        by_kind[kind].append(each.name + "=" * (each.default is not each.empty))
    words = [*by_kind["POSITIONAL"][skip:], "*" if by_kind["VAR_POSITIONAL"] else ";", *by_kind["KEYWORD_ONLY"]]
    return " ".join(words + ["**"] * len(by_kind["VAR_KEYWORD"])).strip(" ;")


def from_method(kind, name):
    unbound = inspect.isfunction(inspect.getattr_static(kind, name, None))
    return from_function(getattr(kind, name), int(unbound))


def own_attributes(kind):
    """What a class defines, and what its code sets on an instance."""
    names = {*vars(kind), *vars(kind).get("__annotations__", ())} if kind is not type else set()
    for member in vars(kind).values():
        with suppress(OSError, TypeError):
            if inspect.isfunction(member):
                names.update(re.findall(r"\bself\.(\w+)", inspect.getsource(member)))
    return [name for name in names if name[0] != "_" or name == "__getattr__"]


def observe(asked):
    """`asked` gives each title's methods, if it is a class."""
    stubs = torch_stubs() if reach("torch") else {}
    forms, attributes, parents, seen = defaultdict(list), defaultdict(list), defaultdict(list), set()
    named = {title: things_named(title) for title in asked}
    classes = {thing for things in named.values() for thing in things if inspect.isclass(thing)}
    for title, methods in asked.items():
        things = named[title]
        if title.startswith(("torch.", "F.")) and things and inspect.isbuiltin(things[0]) and title not in stubs:
            with suppress(SyntaxError):
                stubs[title] = list(torch_schemas(things[0]))
        compiled = stubs.get(title) and not any(map(inspect.isfunction, things))
        forms[title] += map(from_stub, stubs[title]) if compiled else map(from_function, things)
        for kind in filter(inspect.isclass, things if methods is not None and title not in SAMPLES else ()):
            for name in methods:
                owner = next((base for base in kind.__mro__ if name in vars(base)), kind)
                listed_there = owner is not kind and owner in classes and name not in ("forward", "call")
                if inspect.isroutine(getattr(kind, name, None)) and not listed_there:
                    forms[f"{title}.{name}"].append(from_method(kind, name))
            for owner in kind.__mro__[:-1]:
                parents[title].append(f"@{owner.__module__.partition('.')[0]}.{owner.__name__}")
                if owner not in seen:
                    seen.add(owner)
                    attributes[parents[title][-1]] += own_attributes(owner)
    for title, (package, samples) in SAMPLES.items():
        for sample in eval(samples, {"m": reach(package)}) if reach(package) else ():
            attributes[title] += [name for name in dir(sample) if name[0] != "_"]
    return forms, {**attributes, **parents}


def titles_by_dialect():
    from tensorcli.binding.registry import LIBRARIES, library
    from tensorcli.binding.rows import Member, Row

    found = defaultdict(dict)
    for owner in (library(name) for name in LIBRARIES if name != "bare"):
        titles = found[owner.package.POLICY.name]
        for path, entry in owner.entries.items():
            if path.startswith("nn.modules."):
                continue  # other names for what nn has
            if isinstance(entry, Member) and isinstance(entry.value, type):
                titles[owner.title(path)] = [name for name in dir(entry.value) if name[0] != "_"]
            elif isinstance(entry, Row) and "__" not in path:
                titles[owner.title(path)] = None
    return found


def write(path, table):
    groups = defaultdict(list)
    for title in sorted(table):
        groups[table[title]].append(title)
    path.write_text("".join(f"{' '.join(titles)}:{text}\n" for text, titles in groups.items()), encoding="utf-8")


def record(pythons):
    from tensorcli.binding.real import FOLDER

    dialects = titles_by_dialect()
    question = json.dumps({title: methods for titles in dialects.values() for title, methods in titles.items()})
    asked = [
        subprocess.run([python, __file__], input=question, text=True, capture_output=True, check=True)
        for python in pythons
    ]
    forms, attributes = defaultdict(list), defaultdict(set)
    for age, done in enumerate(asked):
        seen_forms, seen_attributes = json.loads(done.stdout.splitlines()[-1])
        for title, found in seen_forms.items():
            # What an old NumPy cannot describe is compiled, and has only gained parameters since.
            forms[title] += sorted(form for form in found if not (age and form == OPEN and title.startswith("np.")))
        for title, found in seen_attributes.items():
            # jax.numpy has NumPy's rows for its attributes, so those that it has dropped are left out.
            attributes[title].update(() if age and title.startswith("jnp") else found)
    for dialect, titles in dialects.items():
        roots = {title.partition(".")[0] for title in titles}
        own = {title: found for title, found in forms.items() if title.partition(".")[0] in roots and found}
        write(Path(FOLDER, f"{dialect}-signatures.txt"), {title: "|".join(dict.fromkeys(own[title])) for title in own})
        named = {title for title in attributes if title.partition(".")[0] in roots}
        named |= {name for title in named for name in attributes[title] if name.startswith("@")}
        write(Path(FOLDER, f"{dialect}-attributes.txt"), {name: " ".join(sorted(attributes[name])) for name in named})


if __name__ == "__main__":
    if sys.argv[1:]:
        record(sys.argv[1:])
    else:
        print(json.dumps(observe(json.load(sys.stdin))))
