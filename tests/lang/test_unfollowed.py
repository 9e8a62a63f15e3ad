"""Projects and notebooks that change what they later read, in ways that are followed only in part."""

import json

import pytest

import tensorcli

ADD = "import numpy as np\nnp.zeros({}) + np.zeros(4)"
# In Python each width is 4, though a partial picture gives another or none.
RUNNING = {
    "a registry filled by discovery": {
        "main.py": "from pkg import R\n" + ADD.format("R['a']()"),
        "pkg/__init__.py": "import pkgutil, importlib\nR = {}\n"
        "for m in pkgutil.iter_modules(__path__): importlib.import_module(f'pkg.{m.name}')",
        "pkg/a.py": "from pkg import R\nR['a'] = lambda: 4",
    },
    "a module that a cell writes": {
        "main.ipynb": ["%%writefile m.py\nW = 4", "import m\n" + ADD.format("m.W")],
        "m.py": "W = 3",
    },
    "a variable that a cell sets": {
        "main.ipynb": ["%env W=4", "import os\n" + ADD.format("int(os.environ.get('W', 3))")],
    },
    "a file that a cell copies over": {
        "main.ipynb": [
            "import numpy as np\nnp.save('a.npy', np.zeros(3))\nnp.save('b.npy', np.zeros(4))",
            "!cp b.npy a.npy",
            ADD.format("len(np.load('a.npy'))"),
        ],
    },
    "a script that a cell runs": {"main.ipynb": ["W = 3", "%run m.py", ADD.format("W")], "m.py": "W = 4"},
    "a variable that the shell sets": {"main.ipynb": ["W = 3", "get_ipython().push({'W': 4})", ADD.format("W")]},
    "a file that a script cell writes": {
        "main.ipynb": ["%%bash\necho 1 2 3 4 > t.txt", ADD.format("len(np.loadtxt('t.txt'))")],
        "t.txt": "1 2 3",
    },
    "a file that another process writes": {
        "main.py": "import subprocess\nsubprocess.run(['cp', 'u.txt', 't.txt'])\n"
        + ADD.format("len(np.loadtxt('t.txt'))"),
        "t.txt": "1 2 3",
        "u.txt": "1 2 3 4",
    },
    "a module that is unloaded": {
        "main.py": "import sys, m\nm.W = 3\nsys.modules.pop('m')\nimport m\n" + ADD.format("m.W"),
        "m.py": "W = 4",
    },
    "a module that sets the script's variable": {
        "main.py": "W = 3\nimport m\n" + ADD.format("W"),
        "m.py": "import __main__\n__main__.W = 4",
    },
    "a tensor that a library reshapes": {
        "main.py": "import torch, other\nx = torch.zeros(3)\nother.grow(x)\nx + torch.zeros(4)",
    },
    "a layer that a library replaces": {
        "main.py": "import torch, other\nm = torch.nn.Sequential(torch.nn.Linear(3, 3))\nother.widen(m)\n"
        "m(torch.zeros(3)) + torch.zeros(4)",
    },
    "a generator that a library runs": {
        "main.py": "import other\nW = 3\ndef g():\n    global W\n    W = 4\n    yield\nother.drain(g())\n"
        + ADD.format("W"),
    },
}
FAILING = {
    "a misspelt module": {"main.py": "import modle\n" + ADD.format(4), "model.py": ""},
    "a misspelt submodule": {"main.py": "import pkg.layer\n" + ADD.format(4), "pkg/layers.py": ""},
    "a submodule that nothing imports": {"main.py": "import pkg\n" + ADD.format("pkg.a.W"), "pkg/a.py": "W = 4"},
    "names that a cell resets": {"main.ipynb": ["W = 4", "%reset -f", ADD.format("W")]},
}


def status_of(files, folder):
    for name, text in files.items():
        if isinstance(text, list):
            text = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in text]})
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return tensorcli.check(folder / next(iter(files))).status


@pytest.mark.parametrize("title", RUNNING)
def test_a_program_that_runs_gets_no_error(title, tmp_path):
    assert status_of(RUNNING[title], tmp_path) in ("ok", "incomplete")


@pytest.mark.parametrize("title", FAILING)
def test_a_program_that_fails_is_not_ok(title, tmp_path):
    assert status_of(FAILING[title], tmp_path) in ("error", "incomplete")


@pytest.mark.parametrize("call", ["other.summary(m)", "n = other.measure(m)", "other.widen(torch.nn.ReLU())"])
def test_a_call_that_is_not_made_to_change_a_layer_leaves_its_error(call, tmp_path):
    program = f"import torch, other\nm = torch.nn.Linear(3, 3)\n{call}\nm(torch.zeros(4))"
    assert status_of({"main.py": program}, tmp_path) == "error"


def test_the_imaginary_part_of_an_unknown_has_no_one_dtype(tmp_path):
    program = "import torch, other\ntorch.imag(other.load()) @ torch.zeros(3, dtype=torch.float64)"
    assert status_of({"main.py": program}, tmp_path) == "incomplete"
