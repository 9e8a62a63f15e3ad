"""Run the corpus and its mutants in the real frameworks, and record what happens.

Use a Python that has the frameworks. Python 3.7, with TensorFlow 1.15, takes the programs named keras2-* and
tf115-*; any later Python takes the rest. Only what has no current record is run, so a stopped run can be resumed.
"""

import argparse
import contextlib
import gc
import importlib
import json
import os
import random
import re
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import store

LEGACY_PROGRAMS = ("keras2-", "tf115-")
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS")
# What to import before forking when a program mentions the word. Torch's optimizers import _dynamo on first use.
PRELOADS = {
    "numpy": "numpy",
    "torch": "torch._dynamo",
    "tensorflow": "tensorflow",
    "keras": "tensorflow.keras",
    "contrib": "tensorflow.contrib",
    "sklearn": "sklearn.model_selection",
}
MESSAGE_LIMIT = 1200


def runs_here(name):
    return name.startswith(LEGACY_PROGRAMS) == (sys.version_info[:2] == (3, 7))


def preload(source):
    for word, module in PRELOADS.items():
        if word in source and module not in sys.modules:
            with contextlib.suppress(ImportError):  # The program itself will report it.
                importlib.import_module(module)
    gc.freeze()


def portable_message(error):
    """The message without colours, library frames, addresses or this machine's folders."""
    text = re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}")
    text = re.sub(r'\n\s*File "[^"]*[/<][^"]*", line \d+.*(\n {4,}(?!File ).*)?', "", text)
    text = re.sub(r"""(?<![\w/:.)\]])/(?:[\w.+-]+/)+""", "", text)
    return re.sub(r"0x[0-9a-f]{8,}", "0x0", text)[:MESSAGE_LIMIT]


def tensors_in(scope):
    found = {}
    for name, value in scope.items():
        if name.startswith("_") or isinstance(value, type):
            continue
        # Whatever has no dtype or no known rank is not recorded.
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            sizes = [getattr(size, "value", size) for size in value.shape]  # TensorFlow 1 wraps each size.
            dtype = str(getattr(value.dtype, "name", value.dtype)).replace("torch.", "").replace("_ref", "")
            found[name] = {"shape": [size if size is None else int(size) for size in sizes], "dtype": dtype}
    return found


def execute(name, source):
    random.seed(0)
    for module, seeder in (("numpy.random", "seed"), ("torch", "manual_seed")):
        if module in sys.modules:
            getattr(sys.modules[module], seeder)(0)
    main = sys.modules["__main__"] = type(sys)("__main__")
    main.__file__ = name
    sys.argv = [name]
    Path(name).write_text(source, encoding="utf-8")  # tf.function reads the source of what it converts.
    try:
        exec(compile(source, name, "exec"), vars(main))
    except (Exception, SystemExit) as error:
        if not isinstance(error, SystemExit) or error.code:
            stack = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == name]
            return {"status": "error", "stack": stack, "message": portable_message(error)}
    return {"status": "ok", "variables": tensors_in(vars(main))}


def observe(name, source, timeout):
    """The outcome of one program, run silently in a forked child and an empty folder."""
    preload(source)
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "outcome.json")
        child = os.fork()
        if not child:
            try:
                os.chdir(folder)
                silence = os.open(os.devnull, os.O_RDWR)
                for stream in range(3):
                    os.dup2(silence, stream)
                signal.alarm(timeout)
                answer.write_text(json.dumps(execute(name, source)))
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return json.loads(answer.read_text()) if answer.exists() else {"status": "no answer"}


def announce(name, outcome):
    print(
        name, outcome["status"], outcome.get("stack", ""), outcome.get("message", "").split("\n")[0][:150], flush=True
    )


def needs_running(outcome):
    return outcome is None or outcome["status"] == "no answer"


def record_originals(folder, sources, timeout):
    known = store.read_truth(folder)
    for name, source in sources.items():
        if needs_running(known.get(name)) or known[name].get("digest") != store.digest(source):
            outcome = observe(name, source, timeout)
            with store.editing_truth(folder) as truth:
                truth[name] = {**outcome, "digest": store.digest(source)}
            announce(name, outcome)


def record_mutants(sources, timeout):
    truth = store.read_truth()
    digests = {name: store.digest(source) for name, source in sources.items() if truth[name]["status"] == "ok"}
    # Every program's first mutant comes before any second one, so that a partial record is still varied.
    for mutant in sorted(store.read_mutants().values(), key=lambda mutant: mutant["name"].split("~")[1]):
        program = mutant["program"]
        if digests.get(program) == mutant["digest"] and needs_running(mutant.get("outcome")):
            outcome = observe(program, store.mutated(sources[program], mutant), timeout)
            with store.editing_mutants() as mutants:
                if mutants.get(mutant["name"]) == mutant:
                    mutants[mutant["name"]]["outcome"] = outcome
            announce(mutant["name"], outcome)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="only programs that match")
    parser.add_argument("--originals", action="store_true", help="leave out the mutants")
    parser.add_argument("--folder", type=Path, help="record this folder's programs instead, into its truth.json")
    parser.add_argument("--timeout", type=int, default=120, help="seconds for each program")
    options = parser.parse_args()
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"), TF_CPP_MIN_LOG_LEVEL="3")
    folder = options.folder or store.CORPUS
    sources = {
        name: text for name, text in store.programs(folder).items() if runs_here(name) and options.only.search(name)
    }
    record_originals(folder, sources, options.timeout)
    if not options.originals and not options.folder:
        record_mutants(sources, options.timeout)


if __name__ == "__main__":
    main()
