"""What is not known raises no false alarm, and leaves a check incomplete only where a tensor depends on it."""

import ast

import pytest

from tensorcli.session import Session
from tensorcli.source import Source
from tests.support import check, findings, run, shapes

START = "import os, sys, argparse, numpy as np\n"


@pytest.mark.parametrize(
    "text",
    [
        "assert 'DATA' in os.environ",
        "rank = int(os.environ.get('RANK'))",
        "path = sys.argv[1]",
        "p = argparse.ArgumentParser(); p.add_argument('file'); p.parse_args().file.upper()",
        "p = argparse.ArgumentParser(); p.add_argument('--n', type=int); range(p.parse_args().n)",
        "get_ipython().run_line_magic('matplotlib', 'inline')",
        "from six.moves import range, cPickle; cPickle.dump(np.ones(len(range(3))), open('a', 'wb'))",
        "chars = sorted(set(open('a').read())); index = dict((c, i) for i, c in enumerate(chars))",
        "a, b = zip(*[line.split() for line in open('a')])",
        "import itertools, mystery; list(itertools.permutations(mystery.items))",
        "import heapq, mystery; h = [1]; heapq.heappush(h, mystery.x); h[1]",
        "import mystery; d = {}; mystery.fill(d); d['key']",
        "import mystery\nclass A(mystery.Base): pass\nA()._private, A.constant",
        "import pytest\nwith pytest.raises(ValueError): np.ones(2) + np.ones(3)",
        "async def main(): pass",
    ],
)
def test_is_no_reason_for_an_alarm(text):
    assert shapes(f"{START}{text}\ny = np.ones(3)")["y"] == [3]


def test_an_option_that_the_program_asks_about_keeps_its_none():
    text = "p = argparse.ArgumentParser(); p.add_argument('--n', type=int); a = p.parse_args()\ny = np.ones(a.n or 5)"
    assert shapes(START + text)["y"] == [5]
    assert check(START + text, argv=["--n", "2"])["variables"]["y"]["shape"] == [2]


def test_the_values_of_a_vocabulary_stay_integers():
    text = "s = open('a').read()\nindex = {c: i for i, c in enumerate(set(s))}\ny = np.array([index[c] for c in s])"
    assert check(START + text)["variables"]["y"] == {"kind": "tensor", "shape": [None], "dtype": "int64"}


def test_a_failure_in_one_arm_is_a_warning():
    report = check(f"{START}if float(input()) > 0:\n    np.ones(2) + np.ones(3)")
    assert (report["status"], findings(report, "warning")) == ("ok", [("broadcast", 3)])


def test_a_recursion_that_data_ends_is_not_called_endless():
    report = check(f"{START}def f(x): return f(x + 1) if input() else x\nf(np.ones(2))")
    assert (report["status"], findings(report)) == ("incomplete", [])


def test_a_number_cannot_be_unpacked_though_it_is_unknown():
    assert findings(check("loss, accuracy = float(input())")) == [("unpack", 1)]


@pytest.mark.parametrize(("text", "hint"), [("np.ones(2)", "import numpy as np"), ("xrange(2)", "Python 2")])
def test_an_undefined_name_hints_at_its_cause(text, hint):
    assert hint in check(text)["diagnostics"][0]["hints"][0]


@pytest.mark.parametrize("use", ["range(n)", "n * 2", "int(n)", "[0] * n"])
def test_an_open_static_size_is_explained_in_plain_python_too(use):
    assert findings(run(f"x = tf.placeholder(tf.float32, [None, 4])\nn = x.get_shape()[0].value\n{use}")) == [
        ("static-size", 3)
    ]


@pytest.mark.parametrize(
    ("leaving", "status"),
    [("sys.exit(7)", "incomplete"), ("raise SystemExit('no data')", "incomplete"), ("sys.exit(0)", "ok")],
)
def test_a_failing_exit_leaves_the_rest_unchecked(leaving, status):
    assert check(f"import sys, numpy\nnumpy.ones(2) + 1\n{leaving}")["status"] == status


@pytest.mark.parametrize(
    "code",
    [
        "import unittest\nunittest.main()",
        "import typer\ntyper.run(work)",
        "from concurrent.futures import ThreadPoolExecutor\nThreadPoolExecutor().submit(work)",
        "import functools, multiprocessing\nmultiprocessing.Pool().apply_async(functools.partial(work))",
        "import threading\nclass Worker(threading.Thread):\n    run = work\nWorker().start()",
        "exec(input())",
    ],
)
def test_code_that_runs_elsewhere_is_not_passed_over(code):
    assert check(f"import numpy\nnumpy.ones(2) + 1\ndef work(): pass\n{code}")["status"] == "incomplete"


def test_one_tree_serves_many_runs():
    source = Source("import numpy\nn = 2\nfor _ in range(9999):\n    x = numpy.ones((n, 3))", "a.py", python=True)
    before = [dict(vars(node)) for node in ast.walk(source.tree)]
    first, second = (Session(shapes_only=True).run(source) for _ in range(2))
    assert first.effort == second.effort
    assert [vars(node) for node in ast.walk(source.tree)] == before


def test_a_cache_that_data_may_have_filled_is_full_once_it_is_asked():
    text = """
import torch
cache, x = {}, torch.randn(100, 100)
if x.sum() > 0: cache["w"] = torch.ones(3)
if "w" not in cache: cache["w"] = torch.ones(3)
y = torch.zeros(len(cache))
"""
    assert check(text)["variables"]["y"]["shape"] == [1]


def test_a_count_that_data_decides_is_no_text():
    text = (
        "import torch\nn = len(torch.randn(100, 100).nonzero())\ny = torch.zeros(1 + (n == 'all') + (n in {'all': 1}))"
    )
    assert check(text)["variables"]["y"]["shape"] == [1]


def test_a_function_that_returns_without_a_gpu_is_checked():
    guard = (
        "import torch\ndef main():\n    if not torch.cuda.is_available():\n        print('no GPU')\n        return\n"
    )
    assert check(f"{guard}    torch.ones(2) @ torch.ones(3)\nmain()")["status"] == "error"


WORKER = "import threading, torch, torch.multiprocessing as mp\nbox = {'x': torch.ones(2)}\ndef work(w): box['x'] @ w\n"


def test_a_failure_in_a_process_is_an_error():
    assert findings(check(f"{WORKER}mp.Process(target=work, args=(torch.ones(3),)).start()")) == [("matmul-size", 3)]


def test_a_thread_may_wait_for_what_would_mend_it():
    report = check(f"{WORKER}threading.Thread(target=work, args=[torch.ones(3)]).start()\nbox['x'] = torch.ones(3)")
    assert (report["status"], report["diagnostics"][-1]["code"]) == ("incomplete", "matmul-size")


def test_the_check_goes_on_after_a_worker_that_never_ends():
    worker = (
        "class Worker(mp.Process):\n    def run(self):\n        while True: work(torch.ones(2))\nWorker().start()\n"
    )
    assert findings(check(f"{WORKER}{worker}torch.ones(2).view(3)")) == [("reshape-size", 8)]


def test_what_only_pytorch_1_has_is_followed_and_leaves_the_check_incomplete():
    report = check("from torch._six import container_abcs\nprint(isinstance(3, container_abcs.Iterable))")
    assert (report["status"], report["stdout"]) == ("incomplete", "False\n")
