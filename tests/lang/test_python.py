"""The host's own Python is the judge of each script in scripts/."""

import subprocess
import sys
from pathlib import Path

import pytest

from tensorcli.session import Session
from tensorcli.source.files import read_sources


@pytest.mark.parametrize("script", sorted(Path(__file__).with_name("scripts").glob("*.py")), ids=lambda path: path.stem)
def test_prints_what_python_prints(script):
    expected = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    report = Session().run(*read_sources(str(script)))
    assert not report.diagnostics
    assert report.stdout.splitlines() == expected.splitlines()
