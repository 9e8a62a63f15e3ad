import io

import pytest

from tensorcli.render.screen import Screen
from tensorcli.repl.commands import submit
from tensorcli.repl.workspace import Workspace
from tensorcli.session import Session


class Typist:
    """A prompt without a terminal. Calling it submits inputs, and gives what the last one showed."""

    def __init__(self):
        self.space = Workspace(Session(undoable=True), Screen(io.StringIO()))

    def __call__(self, *inputs):
        for text in inputs:
            self.space.screen.stream = io.StringIO()
            submit(self.space, text)
        return self.space.screen.stream.getvalue()


@pytest.fixture
def enter(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return Typist()
