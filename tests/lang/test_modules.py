"""The program's own modules. The host's Python, run on the same files, is the judge."""

import subprocess
import sys

import pytest

from tensorcli.session import Session
from tensorcli.source.files import read_sources
from tests.support import check_files

PROJECTS = {
    "a cycle through packages": {
        "main.py": "import zoo\nprint(zoo.build())",
        "zoo/__init__.py": "from .nets import build",
        "zoo/nets/__init__.py": "from .small import build",
        "zoo/nets/small.py": "from zoo.io import WIDTH\ndef build(): return WIDTH",
        "zoo/nets/util.py": "def valid(n): return n > 0",
        "zoo/io/__init__.py": "from zoo.nets.util import valid\nfrom ..io.consts import *",
        "zoo/io/consts.py": "WIDTH = 8",
    },
    "a module that is loaded again": {
        "main.py": "import importlib, cfg\ncfg.W = 9\nimportlib.reload(cfg)\nprint(cfg.W, cfg.Net.__module__)",
        "cfg.py": "W = 3\nclass Net: pass",
    },
    "a relative name given to importlib": {
        "main.py": "from pkg import R\nprint(R)",
        "pkg/__init__.py": "import importlib\nR = {}\nimportlib.import_module('.a', __name__)",
        "pkg/a.py": "from pkg import R\nR['a'] = 1",
    },
    "a function that hides its module": {
        "main.py": "from pkg.resnet import WIDTH\nimport pkg\nprint(WIDTH, pkg.resnet())",
        "pkg/__init__.py": "from .resnet import resnet",
        "pkg/resnet.py": "WIDTH = 4\ndef resnet(): return 1",
    },
    "one module by two spellings": {
        "main.py": "from pkg import LAYERS\nprint(LAYERS)",
        "pkg/__init__.py": "from .reg import LAYERS\nfrom . import blocks",
        "pkg/reg.py": "LAYERS = {}\nprint(__name__, __package__)",
        "pkg/blocks.py": "from pkg.reg import LAYERS\nLAYERS['width'] = 4",
    },
    "a star takes what __all__ lists": {
        "main.py": "b = 1\nfrom lib import *\nprint(a, b, _c)",
        "lib.py": "__all__ = ['a', '_c']\na, b, _c = 2, 3, 4",
    },
    "a module's own __getattr__": {
        "main.py": "import lib\nprint(lib.anything, [name for name in dir(lib) if name[0] != '_'])",
        "lib.py": "n = 1\ndef __getattr__(name): return name",
    },
    "a missing attribute is no missing import": {
        "main.py": "import lib\ntry: lib.x\nexcept AttributeError: print(1)\n"
        "try: from lib import x\nexcept ImportError: print(2)",
        "lib.py": "",
    },
    "a module that failed is run again": {
        "main.py": "for _ in range(2):\n    try: import lib\n    except KeyError: print('no')",
        "lib.py": "print('in')\n{}['a']",
    },
    "a folder gives way to a module on the path": {
        "main.py": "import sys\nsys.path.append('src')\nimport data\nprint(data.N)",
        "data/notes.txt": "",
        "src/data.py": "N = 3",
    },
    "a path made from __file__": {
        "main.py": "import sys\nfrom pathlib import Path\n"
        "sys.path = [str(Path(__file__).resolve().parent / 'src')] + sys.path\nimport lib\nprint(lib.N)",
        "src/lib.py": "N = 3",
    },
    "a package before a file, and a folder with no __init__": {
        "main.py": "import lib, space.inner as inner\nprint(lib.N, inner.N)",
        "lib.py": "N = 1",
        "lib/__init__.py": "N = 2",
        "space/inner.py": "from .other import N",
        "space/other.py": "N = 5",
    },
    "a module chosen by name": {
        "main.py": "import importlib\nprint(importlib.import_module('nets.' + 'a').N)",
        "nets/a.py": "N = 3",
    },
    "settings in a file that exec reads": {
        "main.py": "n = 1\nexec(open('settings.py').read())\nprint(n)",
        "settings.py": "globals()['n'] = n + 1",
    },
    "a variable set from outside": {
        "main.py": "import lib\nlib.n = 2\nprint(lib.get())",
        "lib.py": "n = 1\ndef get(): return n",
    },
}


def write(files, folder):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


def check(path):
    report = Session(shapes_only=True).run(*read_sources(str(path)))
    return report, [found for found in report.diagnostics if found.code != "nothing-checked"]


@pytest.mark.parametrize("name", PROJECTS)
def test_prints_what_python_prints(name, tmp_path):
    write(PROJECTS[name], tmp_path)
    real = subprocess.run([sys.executable, "-SE", "main.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    report, said = check(tmp_path / "main.py")
    assert (report.stdout, said) == (real.stdout, [])


@pytest.mark.parametrize("statement", ["from .sizes import N", "from pkg.sizes import N", "from . import N"])
def test_a_file_within_a_package_runs_once(statement, tmp_path):
    files = {
        "pkg/__init__.py": "from .sizes import N\nfrom .model import Model",
        "pkg/sizes.py": "N = 3",
        "pkg/model.py": f"{statement}\nclass Model: pass\nprint(N)",
    }
    write(files, tmp_path)
    report, said = check(tmp_path / "pkg/model.py")
    assert (report.stdout, said) == ("3\n", [])


def test_a_name_that_a_cycle_has_not_reached_is_an_error(tmp_path):
    write({"main.py": "import a", "a.py": "import b\nN = 1", "b.py": "from a import N"}, tmp_path)
    assert [found.message for found in check(tmp_path / "main.py")[1]] == ["the module a has no N"]


def test_a_compiled_submodule_is_unknown(tmp_path):
    write({"main.py": "from pkg._native import run\nprint(run)", "pkg/__init__.py": ""}, tmp_path)
    report, said = check(tmp_path / "main.py")
    assert (report.stdout, said) == ("?\n", [])


def test_a_module_that_is_parsed_once_keeps_its_own_place_and_follows_edits(tmp_path):
    layer = "import torch\ndef mix(x): return x @ torch.ones({}, 2)"
    main = "import torch, one, two\none.mix(torch.ones(3))\ny = two.mix(torch.ones(4))"
    report = check_files(tmp_path, {"main.py": main, "one.py": layer.format(3), "two.py": layer.format(3)})
    assert report["diagnostics"][0]["file"].endswith("two.py")
    assert check_files(tmp_path, {"main.py": main, "two.py": layer.format(4)})["status"] == "ok"
