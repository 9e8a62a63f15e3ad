"""Runs cases in the real libraries and writes down what they did: `PYTHON -m tests.recorded.record [--all] FILE...`."""

import contextlib
import io
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from tests.recorded import casebook

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
SECONDS = 180


def observe(program, pipe):
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.argv = ["program.py"]
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
                exec(compile(program, "program.py", "exec"), {"__name__": "__main__"})
        except Exception as error:
            print(f"  {type(error).__name__}: {error}"[:200])
            outcome = f"raises {type(error).__name__}", ""
        else:
            outcome = "prints", casebook.tidy(printed.getvalue())
    pipe.send(outcome)


def recorded(preamble, case):
    """Each case has a forked process, so it pays for no import and leaves no state behind."""
    print(case.title, flush=True)
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=observe, args=(preamble + case.code, theirs))
    child.start()
    theirs.close()
    try:
        outcome, output = ours.recv() if ours.poll(SECONDS) else ("", "")
    except EOFError:
        outcome, output = "", ""
    child.kill()
    child.join()
    return case._replace(outcome=outcome, output=output)


def main(paths, again):
    for path in paths:
        preamble, cases = casebook.read(path)
        if again or not all(case.outcome for case in cases):
            exec("\n".join(line for line in preamble.splitlines() if line.startswith(("import ", "from "))), {})
        cases = [case if case.outcome and not again else recorded(preamble, case) for case in cases]
        casebook.write(path, preamble, cases)


if __name__ == "__main__":
    main([Path(word) for word in sys.argv[1:] if word != "--all"], "--all" in sys.argv)
