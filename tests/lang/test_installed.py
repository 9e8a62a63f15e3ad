"""Installed packages are followed from their source, in made-up environments."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

import tensorcli
from tensorcli.source.installed import site_folders
from tensorcli.values import limits

SITE = "env/lib/python3.11/site-packages"
NETS = """
import torch
from torch import nn, _assert

class Backbone(nn.Module):
    def __init__(self, width=24, side=8):
        super().__init__()
        self.side = side
        self.blocks = nn.Sequential(nn.Conv2d(3, 16, 3), nn.Conv2d(16, width, 3))

    def forward(self, x):
        _assert(x.shape[2] == self.side, "wrong height")
        hidden = self.blocks(x)
        return hidden.mean((2, 3))
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text))


@pytest.fixture
def check(tmp_path):
    """Checks a program against a package `zoo`, given as its `__init__.py` and its other modules."""
    write(tmp_path, {"env/pyvenv.cfg": "home = /nowhere", "env/bin/python": "this is no program"})

    def run(program, initial=NETS, name="zoo", **modules):
        files = {"__init__": initial, **modules}
        write(tmp_path / SITE / name, {f"{module}.py": "import torch\n" + dedent(s) for module, s in files.items()})
        write(tmp_path, {"main.py": f"import torch, {name}\n{dedent(program)}"})
        return tensorcli.check(tmp_path / "main.py", python=tmp_path / "env/bin/python").to_json()

    return run


def shape(report):
    assert report["status"] == "ok", report["diagnostics"]
    return report["variables"]["y"]["shape"]


def test_a_model_gives_its_shapes(check):
    assert shape(check("y = zoo.Backbone(5)(torch.zeros(2, 3, 8, 8))")) == [2, 5]


def test_a_subclass_of_a_packages_model(check):
    program = """
        class Mine(zoo.Backbone):
            def forward(self, x):
                return super().forward(x)[:, :2]
        y = Mine()(torch.zeros(4, 3, 8, 8))
    """
    assert shape(check(program)) == [4, 2]


def test_a_wrong_head_is_blamed_and_mended_in_the_program(check):
    program = "head = torch.nn.Linear(32, 10)\nfeatures = zoo.Backbone()(torch.zeros(2, 3, 8, 8))\ny = head(features)"
    (found,) = check(program)["diagnostics"]
    assert found["causes"][0]["line"] == 2
    assert found["fixes"][0]["title"] == "change 32 to 24"
    assert "site-packages" not in str(found)


@pytest.mark.parametrize(("size", "code", "line"), [("1, 8", "channels", 14), ("3, 9", "assertion", 13)])
def test_a_failure_inside_is_shown_at_the_call(check, size, code, line):
    (found,) = check(f"net = zoo.Backbone()\ny = net(torch.zeros(2, {size}, 8))")["diagnostics"]
    assert (found["severity"], found["code"], found["line"]) == ("error", code, 3)
    assert any(hint.startswith(f"inside zoo/__init__.py:{line},") for hint in found["hints"])
    assert "site-packages" not in str(found)


def test_a_failure_in_a_callback_stays_where_it_is(check):
    program = "def mine(x):\n    return x.nope\nzoo.run(mine, torch.zeros(2))"
    (found,) = check(program, "def run(f, x): return f(x)")["diagnostics"]
    assert (found["severity"], found["line"]) == ("error", 3)


def test_a_packages_habits_get_no_warning(check):
    body = "def f(a, b): return torch.nn.functional.mse_loss(a, b)"
    assert check("y = zoo.f(torch.zeros(4, 1), torch.zeros(4))", body)["diagnostics"] == []


@pytest.mark.parametrize(
    "initial",
    [
        "N = 1 // 0",
        "N = undefined",
        "N = (",
        "import sys\nN = sys.exit(1)",
        "from absent import N",
        "from .absent import N",
        "import compiled\nN = compiled.size()",
        "def f(): return f()\nN = f()",
        "M = 3",
        "class Box: size = 2\nBox.__slots__ = ()\nN = Box.size",
    ],
)
def test_what_goes_wrong_on_import_is_unknown(check, initial):
    assert check("from zoo import N\ny = torch.zeros(2)", initial)["status"] == "ok"
    assert check("from zoo import N\ny = torch.zeros(N) + torch.zeros(7)", initial)["status"] == "incomplete"


@pytest.mark.parametrize(
    "initial",
    [
        "while True: pass\nraise SystemExit\nN = 3",
        "a = 3\nN = a\na = 4",
        "a = 1\nb = a\na = 2\nN = a + b",
        "sizes = {}\nfor key in 'abc':\n    sizes[key] = 1\nN = len(sizes)",
        "first = [1]\nboth = (first,)\nfor each in both:\n    each.extend([2, 3])\nN = len(first)",
        "N = 1\ndef set_up():\n    global N\n    N = 3\nset_up()",
        "M = 1\ndef set_up():\n    global M\n    M = 3\nset_up()\nN = M",
        "try:\n    import absent\n    N = 4\nexcept ImportError:\n    N = 3",
        "import os\nN = 4 if 'ZOO_WIDE' in os.environ else 3",
        "N = 3 if 'silu' in dir(torch.nn.functional) else 4",
        "N = 3\nif __name__ == '__main__':\n    N = 4",
        "N = 1\nfrom .three import *",
        "from .four import *\nN = 3",
        "from .four import *\nfrom .three import *\nfrom .private import *",
        "from . import three\nN = three.N",
    ],
)
def test_a_name_has_the_value_that_a_whole_import_gives(check, initial):
    modules = {"three": "from zoo import *\nN = 3", "four": "N = 4", "private": "__all__ = []\nN = 5"}
    assert shape(check("y = torch.zeros(zoo.N)", initial, **modules)) == [3]


def test_a_star_import_by_the_program(check):
    assert shape(check("from zoo import *\ny = Backbone(5)(torch.zeros(2, 3, 8, 8))")) == [2, 5]


def test_a_name_that_is_first_read_in_a_branch_is_kept(check):
    program = "if torch.rand(9000).sum() > 0:\n    zoo.Backbone\ny = zoo.Backbone(5)(torch.zeros(2, 3, 8, 8))"
    assert shape(check(program)) == [2, 5]


REGISTRY = """
_sizes = {}
def register(function):
    _sizes[function.__name__] = function
    return function
def size(name):
    return _sizes[name]() if name in _sizes else 1
"""


def registering(count):
    return {f"m{n}": f"from . import register\n@register\ndef m{n}(): return {n + 5}" for n in range(count)}


def test_a_registry_is_filled_from_other_modules(check):
    assert shape(check("y = torch.zeros(zoo.size('m1'))", REGISTRY, **registering(2))) == [6]


def test_a_registry_that_too_many_fill_is_unknown(check):
    report = check("y = torch.zeros(zoo.size('m1')) + torch.zeros(6)", REGISTRY, **registering(9))
    assert report["status"] == "incomplete"


def test_timm_registers_the_one_model_that_is_asked_for(check, tmp_path):
    registry = """
        import sys, torch
        _model_entrypoints = {}
        def register_model(fn):
            _model_entrypoints[fn.__name__] = getattr(sys.modules[fn.__module__], "WIDTH"), fn
            return fn
        def model_entrypoint(model_name):
            return _model_entrypoints[model_name]
    """
    family = "from ._registry import *\nWIDTH = {0}\n@register_model\ndef net{0}(n): return torch.nn.Linear(2, n)"
    families = {f"models/family{n}": family.format(n) for n in range(12)}
    initial = """
        from .models._registry import model_entrypoint
        def create_model(name):
            width, make = model_entrypoint(name)
            return make(width)
    """
    modules = {"models/_registry": registry, **families}
    assert shape(check("y = timm.create_model('net7')(torch.zeros(2))", initial, "timm", **modules)) == [7]
    (found,) = check("y = timm.create_model('nett')(torch.zeros(2))", initial, "timm", **modules)["diagnostics"]
    assert (found["severity"], "no model of timm is named nett" in found["message"]) == ("unsupported", True)


@pytest.mark.parametrize("body", ["x.nope", "{}['key']", "undefined", "sys.exit(3)"])
def test_a_failure_that_may_be_ours_is_no_error(check, body):
    assert check("y = zoo.f(torch.zeros(2))", f"import sys\ndef f(x): return {body}")["status"] == "incomplete"


def test_a_gap_counts_once_the_package_gets_a_tensor(check):
    initial = "def set_up(): torch.no_such_function()\ndef same(x): return x"
    assert check("zoo.set_up()\ny = torch.zeros(2)", initial)["status"] == "ok"
    assert check("zoo.set_up()\ny = zoo.same(torch.zeros(2))", initial)["status"] == "incomplete"


@pytest.mark.parametrize("more", ["", ".unsqueeze(0)"])
def test_what_a_gap_gives_is_reported_where_it_is_used(check, more):
    report = check("y = zoo.make() + torch.zeros(3)", f"def make(): return torch.no_such_function(){more}")
    assert report["status"] == "incomplete"


def test_a_package_that_holds_a_model_cannot_drop_it_unseen(check):
    initial = """
        class Trainer:
            def __init__(self, model): self.model = model
            def fit(self): self.nope(self.model)
    """
    assert check("torch.zeros(2)\nzoo.Trainer(torch.nn.ReLU()).fit()", initial)["status"] == "incomplete"


def test_past_its_budget_a_package_is_unknown_and_the_program_goes_on(check, monkeypatch):
    monkeypatch.setattr(limits, "LIBRARY_STEPS", 200)
    initial = "def f(x):\n    for _ in range(100):\n        x = x + 1\n    return x"
    report = check("y = zoo.f(torch.zeros(2))\ntorch.zeros(2) + torch.zeros(3)", initial)
    assert [(found["severity"], found["line"]) for found in report["diagnostics"]] == [("unsupported", 2), ("error", 3)]


def test_a_package_does_not_spend_the_programs_budget(check, monkeypatch):
    monkeypatch.setattr(limits, "CHECK_STEPS", 300)
    initial = "def f(x):\n    for _ in range(200):\n        x = x + 1\n    return x"
    assert shape(check("y = zoo.f(torch.zeros(2))\nfor _ in range(9): y = y + 1", initial)) == [2]


def test_the_installed_version_never_stops_a_check(check):
    assert shape(check("assert zoo.__version__ == '1'\ny = torch.zeros(2)", "__version__ = '2'")) == [2]


def test_a_package_that_is_not_about_tensors_is_left_alone(check, tmp_path):
    write(tmp_path / SITE, {f"plots/{name}.py": "N = 3" for name in ("__init__", *"abcde")} | {"plots/f.py": NETS})
    (found,) = check("import plots\ny = torch.zeros(plots.N)")["diagnostics"]
    assert "plots is not a module that tensorcli follows" in found["message"]


def test_a_library_with_a_model_keeps_it(check):
    assert shape(check("y = einops.rearrange(torch.zeros(2, 3), 'a b -> b a')", "rearrange = 1", "einops")) == [3, 2]


def test_the_programs_own_module_comes_first(check, tmp_path):
    write(tmp_path, {"zoo.py": "N = 2"})
    assert shape(check("y = torch.zeros(zoo.N)", "N = 3")) == [2]


def test_pth_files_give_paths_and_are_never_run(check, tmp_path):
    lines = f"# note\nimport os; os.mkdir({str(tmp_path / 'ran')!r})\n{tmp_path / 'checkout'}\nabsent\n"
    write(tmp_path, {f"{SITE}/edit.pth": lines, "checkout/single.py": "import torch\nN = 3"})
    assert shape(check("import single\ny = torch.zeros(single.N)")) == [3]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("shared", ["true", "false"])
def test_an_environment_may_share_its_base(tmp_path, monkeypatch, shared):
    monkeypatch.setenv("HOME", str(tmp_path))
    sites = [SITE, "base/lib/python3.11/site-packages", "base/lib/python3.9/site-packages"]
    files = {"env/pyvenv.cfg": f"include-system-site-packages = {shared}", "base/bin/python3.11": "", "env/bin/x": ""}
    write(tmp_path, files | {f"{site}/x": "" for site in sites})
    (tmp_path / "env/bin/python").symlink_to(tmp_path / "base/bin/python3.11")
    expected = [str(tmp_path / site) for site in sites[: 2 if shared == "true" else 1]]
    assert site_folders(str(tmp_path / "env/bin/python")) == expected


def command(folder, *words, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    line = [sys.executable, "-m", "tensorcli", "check", "main.py", *words]
    return subprocess.run(line, cwd=folder, env=environment | variables, capture_output=True, check=False).returncode


def test_how_the_command_chooses_a_python(check, tmp_path):
    check("y = zoo.Backbone()(torch.zeros(2, 3, 8, 8))")
    assert command(tmp_path) == 3
    assert command(tmp_path, "--python", "env/bin/python") == 0
    assert command(tmp_path, "--python", "env/bin/absent") == 2
    assert command(tmp_path, VIRTUAL_ENV=str(tmp_path / "env")) == 0
    (tmp_path / "env").rename(tmp_path / ".venv")
    assert command(tmp_path) == 0
    (tmp_path / ".venv").rename(tmp_path / "other")
    write(tmp_path, {"pyproject.toml": "[tool.tensorcli]\npython = 'other/bin/python'"})
    assert command(tmp_path) == 0


def test_a_function_that_keeps_giving_unknowns_is_given_up(check):
    initial = "def f(x):\n    print('in')\n    return torch.no_such_function(x)"
    report = check("zoo.f(torch.zeros(2))\n" * 4, initial)
    assert (report["status"], report["stdout"]) == ("incomplete", "in\nin\n")


def test_eval_in_a_package_sees_its_imports(check):
    package = "import torch\nfrom torch.nn import ReLU\ndef make(name): return eval(name)()"
    assert shape(check("y = zoo.make('ReLU')(torch.ones(3))", package)) == [3]


def test_a_package_that_raises_after_a_gap_is_doubted(check):
    package = """
        import weakref
        class Engine:
            def __init__(self, model):
                self.events = []
                self.register(*weakref.ref(model)().events)
            def register(self, *events):
                self.events += events
            def run(self, x):
                if not self.events:
                    raise ValueError("no events")
    """
    program = "engine = zoo.Engine(torch.nn.ReLU())\nengine.run(torch.ones(2))"
    assert check(program, package)["status"] == "incomplete"


def test_labml_is_followed_only_for_its_configs(check):
    modules = {
        "configs": "class Base:\n    def _set_values(self, values): vars(self).update(values)",
        "experiment": "def create(name): torch.nope()\ndef configs(*args): torch.nope()",
        "monit": "def iterate(name, iterable): torch.nope()\ndef loop(n): torch.nope()\ndef enum(n, i): torch.nope()",
    }
    program = """
        from labml import experiment, monit
        from labml.configs import Base
        class Run(Base):
            def batch(self): return torch.zeros(self.width)
        experiment.create(name="run")
        experiment.configs(run := Run(), {"width": 5})
        rows = [run.batch() for _ in monit.loop(2) for _ in monit.iterate("a", 3) for _, _ in monit.enum("b", [0])]
        y = torch.stack(rows)
    """
    assert shape(check(program, "", "labml", **modules)) == [6, 5]
