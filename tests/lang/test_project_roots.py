"""A program finds its packages and its files as it would when started from its project's root."""

import numpy as np
import pytest

from tests.support import check_files

SIZE = "WIDTH = 7\n"
USE = "import numpy as np\nfrom pack.sizes import WIDTH\nx = np.zeros(WIDTH)\n"


@pytest.mark.parametrize("mark", ["pyproject.toml", "setup.py", ".git/HEAD"])
@pytest.mark.parametrize("module", ["pack/sizes.py", "src/pack/sizes.py"])
def test_packages_at_the_root(tmp_path, mark, module):
    report = check_files(tmp_path, {"tools/deep/train.py": USE, mark: "", module: SIZE})
    assert report["variables"]["x"]["shape"] == [7]


def test_the_scripts_folder_comes_first(tmp_path):
    files = {"tools/train.py": USE, "setup.py": "", "pack/sizes.py": SIZE, "tools/pack/sizes.py": "WIDTH = 2"}
    assert check_files(tmp_path, files)["variables"]["x"]["shape"] == [2]


def test_a_namespace_package_spans_folders(tmp_path):
    files = {"tools/train.py": USE, "setup.py": "", "pack/sizes.py": SIZE, "tools/pack/other.py": ""}
    assert check_files(tmp_path, files)["variables"]["x"]["shape"] == [7]


def test_pythonpath_but_not_what_pip_has_put_there(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    files = {"tools/train.py": USE, "lib/pack/sizes.py": SIZE}
    assert check_files(tmp_path, files)["status"] == "ok"
    assert check_files(tmp_path, files | {"lib/pack-1.dist-info/RECORD": ""})["status"] == "incomplete"


def test_a_relative_path_starts_beside_the_file_or_else_at_the_root(tmp_path):
    files = {"tools/train.py": "import numpy as np\nx = np.load('a.npy')", "setup.py": ""}
    np.save(tmp_path / "a.npy", np.zeros(3))
    assert check_files(tmp_path, files)["variables"]["x"]["shape"] == [3]
    np.save(tmp_path / "tools/a.npy", np.zeros(4))
    assert check_files(tmp_path, files)["variables"]["x"]["shape"] == [4]


def test_modules_that_are_found_by_listing_their_folder(tmp_path):
    program = """
        import importlib, os, numpy as np
        found = {}
        if os.path.isdir("models"):
            found = {name[:-3]: "models." + name[:-3] for name in os.listdir("models") if name.endswith(".py")}
        x = np.zeros(importlib.import_module(found["wide"]).WIDTH)
    """
    assert check_files(tmp_path, {"run.py": program, "models/wide.py": SIZE})["variables"]["x"]["shape"] == [7]


def test_a_folder_that_the_program_removes_is_in_doubt(tmp_path):
    program = "import os, shutil\nshutil.rmtree('out')\nprint(os.path.exists('out/a.txt'), os.path.exists('run.py'))"
    assert check_files(tmp_path, {"run.py": program, "out/a.txt": ""})["stdout"] == "? True\n"


def test_a_packages_module_that_imports_its_namesake_means_the_library(tmp_path):
    files = {"pack/plotter.py": "from plotter import draw\nimport numpy as np\nx = np.zeros(3)", "pack/__init__.py": ""}
    assert check_files(tmp_path, files)["status"] == "ok"


def test_a_cycle_that_only_the_checked_files_order_of_imports_meets(tmp_path):
    files = {
        "pack/sets/__init__.py": "from .first import load",
        "pack/__init__.py": "from . import sets, tools",
        "pack/sets/first.py": "from pack.data import pad\nload = pad",
        "pack/data/__init__.py": "from pack.tools import pad",
        "pack/data/graph.py": "Graph = 1",
        "pack/tools.py": "from pack.data.graph import Graph\npad = 1",
    }
    assert check_files(tmp_path, files)["status"] != "error"


def test_a_generated_module_whose_names_a_library_defines(tmp_path):
    generated = "from google.protobuf.internal import builder\nbuilder.Build('mesh_pb2', globals())"
    files = {"train.py": "from mesh_pb2 import Mesh\nimport numpy as np\nx = np.zeros(3)", "mesh_pb2.py": generated}
    assert check_files(tmp_path, files)["status"] == "ok"
