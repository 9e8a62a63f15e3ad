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
