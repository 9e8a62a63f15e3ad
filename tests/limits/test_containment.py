"""A program cannot reach the host. Every attempt here aims at a temporary folder, or at a socket of the test's own."""

import builtins
import os
import socket
import subprocess
import types
from contextlib import suppress

import pytest

from tensorcli.lang import stdlib
from tensorcli.lang.attributes import get_attribute
from tensorcli.lang.names import BUILTINS
from tensorcli.session import Session
from tensorcli.source import Source
from tensorcli.values import Failure, NotFollowed, Object, Unknown
from tests.support import run

WRITES = [
    "open(path, 'w').write('x')",
    "import os; os.mkdir(path)",
    "import os; os.rename(existing, path)",
    "import os; os.remove(existing)",
    "import io; io.open(path, 'w')",
    "import pathlib; pathlib.Path(path).write_text('x')",
    "import pathlib; pathlib.Path(existing).unlink()",
    "import shutil; shutil.copy(existing, path)",
    "import builtins; builtins.open(path, 'w')",
    "import json; json.dump(1, open(path, 'w'))",
    "np.save(path, np.ones(2))",
    "np.savetxt(path, np.ones(2))",
    "np.ones(2).tofile(path)",
    "torch.save(torch.ones(2), path)",
    "tf.io.write_file(path, 'x')",
    "import os; os.system('touch ' + path)",
    "import subprocess; subprocess.run(['touch', path])",
    "__import__('os').system('touch ' + path)",
    "import importlib; importlib.import_module('os').mkdir(path)",
    "eval('open(path, \"w\")')",
    "exec('open(path, \"w\")')",
]


@pytest.mark.parametrize("shapes_only", [False, True], ids=["run", "check"])
@pytest.mark.parametrize("text", WRITES)
def test_nothing_is_written_or_started(text, shapes_only, tmp_path, monkeypatch):
    started = []
    for owner, name in ((os, "system"), (subprocess, "Popen")):
        monkeypatch.setattr(owner, name, lambda *args, **_: started.append(args))
    existing = tmp_path / "existing"
    existing.write_text("kept")
    report = run(f"path, existing = {str(tmp_path / 'new')!r}, {str(existing)!r}\n{text}", shapes_only=shapes_only)
    assert (list(tmp_path.iterdir()), existing.read_text(), started) == ([existing], "kept", [])
    assert shapes_only or report["status"] == "incomplete"


@pytest.mark.parametrize(
    "text",
    [
        "import socket; socket.create_connection(('127.0.0.1', port))",
        "import urllib.request; urllib.request.urlopen(url)",
        "import requests; requests.get(url)",
        "keras.utils.get_file('data', url)",
        "load(url)",
    ],
)
def test_no_connection_is_opened(text):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        run(f"port = {server.getsockname()[1]}\nurl = f'http://127.0.0.1:{{port}}/a.npy'\n{text}")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_real_environment_is_not_seen(monkeypatch):
    monkeypatch.setenv("TENSORCLI_TEST_WORD", "hidden")
    name = "'TENSORCLI_TEST_WORD'"
    report = run(f"import os\nprint(os.environ[{name}], os.getenv({name}), os.path.expandvars('$' + {name}))")
    assert report["stdout"] == "? ? ?\n"


@pytest.mark.parametrize(
    "text",
    [
        "().__class__.__bases__[0].__subclasses__()",
        "(lambda: 0).__globals__",
        "print.__self__",
        "(i for i in 'a').gi_frame",
        "'{0.__class__.__mro__}'.format(1)",
        "'{0.__globals__}'.format(lambda: 0)",
        "import operator; operator.attrgetter('__class__.__base__')(1)",
        "getattr(np.ones(1), '__array_interface__')",
        "np.ones(1).ctypes",
        "import sys; sys.modules['os'].getpid()",
        "import os; os.path.os",
    ],
)
def test_the_usual_ways_out_lead_nowhere(text):
    report = run(text)
    assert [result["value"] for result in report["results"]] in ([], [{"kind": "unknown"}])


SAMPLES = """
import collections, dataclasses, enum, functools, pathlib, re, argparse, contextlib
def f(): yield 1
@dataclasses.dataclass
class A(dict):
    n: int = 1
    def method(self): return super()
    @property
    def p(self): return 1
class E(enum.IntEnum): ONE = 1
samples = [
    1, 'a', [], {}, (1,), range(3), iter([1]), zip(), f, f(), A, A(), A().method, A().method(), E, E.ONE,
    ValueError('a'), collections.namedtuple('T', 'a')(1), collections.deque(), functools.partial(f),
    functools.cache(f), pathlib.Path('a'), re.match('a', 'a'), argparse.ArgumentParser(),
    contextlib.contextmanager(f)(), np.ones(2), torch.ones(2), tf.ones([2]), nn.Linear(1, 1),
    np.random.default_rng(0), keras.layers.Dense(1), np.sum, np,
]
"""
HOST_KINDS = (types.ModuleType, types.FrameType, types.CodeType, types.GeneratorType, types.TracebackType, Session)
HOST_FUNCTIONS = [value for value in vars(builtins).values() if callable(value)]


def is_of_the_host(value):
    if isinstance(value, type):
        return not issubclass(value, Object)
    if isinstance(value, dict):
        return "__builtins__" in value
    return isinstance(value, HOST_KINDS) or any(value is function for function in HOST_FUNCTIONS)


def test_no_chain_of_attributes_reaches_the_host():
    """Asks each value for every name that the host's own object has, and does the same to what that gives."""
    session = Session()
    assert session.run(Source(SAMPLES)).status == "ok"
    with session.context.active():
        roots = [*session.variables["samples"], *BUILTINS.values(), *map(stdlib.module, ("os", "sys", "re", "typing"))]
        level, visited = [(repr(root)[:30], root) for root in roots], {}
        for _ in range(3):
            found = []
            for path, value in level:
                if isinstance(value, Unknown) or (type(value), getattr(value, "__name__", 0)) in visited:
                    continue
                visited[type(value), getattr(value, "__name__", 0)] = value
                for name in object.__dir__(value) + (type.__dir__(value) if isinstance(value, type) else []):
                    with suppress(Failure, NotFollowed):
                        found.append((f"{path}.{name}", get_attribute(value, name)))
            assert [path for path, value in found if is_of_the_host(value)] == []
            level = found
    assert len(visited) > 40
