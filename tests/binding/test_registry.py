"""The registry's index is true, and a name means the same whatever was asked for before it."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tensorcli.binding import registry
from tensorcli.binding.operation import Op
from tensorcli.binding.reindex import index_text
from tests.support import value


@pytest.mark.parametrize("name", registry.LIBRARIES)
def test_the_index_lists_every_row(name):
    current = Path(registry.index_file(name)).read_text(encoding="utf-8") == index_text(name)
    assert current, f"run: python -m tensorcli.binding.reindex {name}"


def meaning(found):
    return found.row if isinstance(found, Op) else found.name if isinstance(found, registry.Namespace) else found


@pytest.mark.parametrize("name", registry.LIBRARIES)
def test_a_name_means_the_same_cold_as_warm(name):
    warm = registry.Library(name)
    for path in warm.entries:
        cold = registry.Library(name)
        vars(cold).update(_homes=warm._homes, _namespaces=warm._namespaces)  # the index, which nothing changes
        first, later = meaning(cold.find(path)), meaning(warm.find(path))
        assert first is later or first == later, path


def test_a_name_that_is_also_a_namespace_is_the_op_in_a_fresh_process():
    text = "[np.maximum(1, 2), np.add(1, 2), maximum(3, 4), np.add.reduce([1, 2])]"
    command = [sys.executable, "-m", "tensorcli", "eval", "--json", text]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert report["results"][-1]["value"] == value(text)


def test_threads_get_one_op_for_a_name():
    fresh = registry.Library("numpy")
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda _: [fresh.find(path) for path in ("sum", "reshape", "linalg.inv")], range(32)))
    assert all(ops == found[0] and isinstance(ops[0], Op) for ops in found)
