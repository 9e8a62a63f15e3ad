"""Evaluates sources in the real frameworks: `python oracle_worker.py MODULE...`, a JSON string a line in, answers out.

Runs under the oracle's Python (3.7 or later), so it imports nothing of the project. The frameworks are imported once
and the cases run in a forked child, which is replaced when a framework kills or hangs it.
"""

import ast
import importlib
import json
import math
import multiprocessing
import os
import re
import sys
import types
import warnings

MAX_ELEMENTS = 1000
SECONDS_PER_CASE = 20


class Indescribable(Exception):
    """A result that the JSON report has no form for."""


class BothVersions:
    """TensorFlow as the dialect presents it: the 2.x names, then those that only 1.x has."""

    def __init__(self, new, old):
        self._new, self._old = new, old

    def __getattr__(self, name):
        if not hasattr(self._new, name):
            return getattr(self._old, name)
        found = getattr(self._new, name)
        if isinstance(found, types.ModuleType) and name != "compat" and hasattr(self._old, name):
            return BothVersions(found, getattr(self._old, name))
        return found


def import_frameworks(modules):
    names = {"np": importlib.import_module("numpy")}
    if "torch" in modules:
        torch = importlib.import_module("torch")
        torch.set_num_threads(1)
        names.update(torch=torch, nn=torch.nn, F=torch.nn.functional)
    if "tensorflow" in modules:
        tf = importlib.import_module("tensorflow")
        tf.compat.v1.enable_eager_execution()
        names.update(tf=BothVersions(tf, tf.compat.v1), keras=tf.keras)
    if "jax" in modules:
        names.update(jax=importlib.import_module("jax"), jnp=importlib.import_module("jax.numpy"))
    return names


def plain(data, digits=17):
    if isinstance(data, list):
        return [plain(item, digits) for item in data]
    if isinstance(data, float):
        return float(f"{data:.{digits}g}") if math.isfinite(data) else str(data)
    return data.decode(errors="replace") if isinstance(data, bytes) else data


def dtype_name(value):
    return re.sub(r"^torch\.|_ref$", "", getattr(value.dtype, "name", None) or str(value.dtype))


def elements(value):
    dtype = dtype_name(value)
    if not hasattr(value, "tolist"):
        value = value.numpy()
        value = value.astype("float32") if dtype == "bfloat16" else value
    return plain(value if isinstance(value, bytes) else value.tolist(), 12 if dtype == "float64" else 7)


def describe_tensor(value):
    sizes = value.shape
    if hasattr(sizes, "as_list"):
        sizes = None if sizes.ndims is None else sizes.as_list()
    facts = {"kind": "tensor", "shape": None if sizes is None else list(sizes), "dtype": dtype_name(value)}
    if hasattr(value, "dense_shape"):
        return dict(facts, kind="sparse", indices=elements(value.indices), values=elements(value.values))
    if facts["dtype"] == "object" or hasattr(value, "row_splits") or getattr(value, "is_sparse", False):
        raise Indescribable(type(value).__name__)
    computed = hasattr(value, "tolist") or hasattr(value, "numpy")
    if computed and not facts["dtype"].startswith(("complex", "key")):
        count = 1
        for size in sizes:
            count *= size or 1
        if count <= MAX_ELEMENTS:
            facts["data"] = elements(value)
    return facts


def describe(value):
    if hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, type):
        return describe_tensor(value)
    if hasattr(value, "as_list"):
        value = value.as_list()
    if isinstance(value, (list, tuple)):
        return {"kind": "list", "items": [describe(item) for item in value]}
    if value is None or isinstance(value, (int, float, str)):
        return {"kind": "python", "value": plain(value)}
    raise Indescribable(type(value).__name__)


def dropped(reason):
    return {"status": "dropped", "message": reason}


def answer(source, names):
    scope = dict(names)
    try:
        program = ast.parse(source)
        last = compile(ast.Expression(program.body.pop().value), "<case>", "eval")
    except (SyntaxError, AttributeError, TypeError):
        return dropped("not statements that end in an expression")
    try:
        exec(compile(program, "<case>", "exec"), scope)
        value = eval(last, scope)
    except (MemoryError, NameError, ImportError) as error:
        return dropped(repr(error))
    except Exception as error:
        return {"status": "error", "message": f"{type(error).__name__}: {error}"}
    try:
        return {"status": "ok", "value": describe(value)}
    except Exception as error:
        return dropped(f"the result cannot be described: {error!r}")


def answer_each(sources, names, pipe):
    # What a framework prints must not mix with the answers.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    for source in sources:
        pipe.send(json.dumps(answer(source, names)))


def answers(sources, names):
    done = 0
    while done < len(sources):
        ours, theirs = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=answer_each, args=(sources[done:], names, theirs))
        child.start()
        theirs.close()
        try:
            while done < len(sources):
                if not ours.poll(SECONDS_PER_CASE):
                    raise EOFError
                yield ours.recv()
                done += 1
        except EOFError:
            yield json.dumps(dropped("the framework crashed or hung"))
            done += 1
        child.kill()
        child.join()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in answers([json.loads(line) for line in sys.stdin], import_frameworks(sys.argv[1:])):
        print(line, flush=True)
