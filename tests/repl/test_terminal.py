"""The real prompt, on a pseudo-terminal whose screen is read back."""

import os
import sys
import time

import pexpect
import pyte
import pytest

PATIENCE_SECONDS = 30


class Terminal:
    def __init__(self, words, columns, environment):
        self.screen = pyte.Screen(columns, 50)
        self.stream = pyte.Stream(self.screen)
        command = [sys.executable, "-m", "tensorcli", *words]
        self.child = pexpect.spawn(command[0], command[1:], env=environment, dimensions=(50, columns), encoding="utf-8")
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send  # it asks where the cursor is

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self.screen.display)

    def _until(self, done, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            assert time.monotonic() < deadline, f"never showed {what}:\n{self.text}"
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
            except pexpect.TIMEOUT:
                continue

    def type(self, keys, then):
        self.child.send(keys)
        self._until(lambda: then in self.text, then)

    def enter(self, keys, then=""):
        """Types, and waits for `then` and for an empty prompt."""
        self.type(keys, then)
        self._until(lambda: self.screen.display[self.screen.cursor.y].strip() == "›" and "Tab comp" in self.text, "›")

    def colours(self):
        return {cell.fg for row in self.screen.buffer.values() for cell in row.values()}

    def exit_code(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF, timeout=PATIENCE_SECONDS)
        return self.child.wait()


@pytest.fixture
def start(tmp_path):
    opened = []

    def open_terminal(*words, columns=80, **settings):
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "NO_COLOR")}
        ours = {"TERM": "xterm-256color", "PYTHONUTF8": "1", "HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
        opened.append(Terminal(words, columns, inherited | ours | settings))
        return opened[-1]

    yield open_terminal
    for terminal in opened:
        terminal.child.close(force=True)


def test_preview_completion_editing_and_history(start):
    terminal = start()
    terminal.enter("")
    terminal.enter("images = zeros([8, 3, 5])\r", "images: float64[8, 3, 5]")
    terminal.type("ima", "images  float64[8, 3, 5]")
    terminal.type("\t", "› images\n")
    terminal.type(".sum(", "images.sum(axis=None")
    terminal.type("axis=1)", "→ float64[8, 5]")
    terminal.type(" + ones(4)", "✗ on axis 1")
    terminal.enter("\r", "error[broadcast]")
    assert len(terminal.colours()) > 3
    terminal.type("for i in range(2):\r", "\n·")
    terminal.type("print(i + 40)", "·     print(i + 40)")
    terminal.enter("\r\r", "40\n41")
    terminal.enter("\x1b[200~def f(v):\r\n    w = v * 2\r\n\r\n    return w\r\nf(21)\x1b[201~\r", "\n42")
    terminal.enter("_ + 1\r", "\n43")
    assert terminal.exit_code("\x04") == 0

    again = start()
    again.enter("")
    again.type("imag", "› images.sum(axis=1) + ones(4)")  # suggested
    again.enter("\x03")
    again.type("\x12[8, 3", "images = zeros([8, 3, 5])")


def test_ctrl_c_stops_an_evaluation_and_keeps_the_variables(start):
    terminal = start()
    terminal.enter("")
    terminal.enter("n = 70 + 7\r", "n = 70 + 7")
    terminal.type("while True: n += 1\r", "running")
    terminal.enter("\x03", "stopped")
    terminal.enter("n\r", "\n77")


def test_narrow_colourless_vi_prompt_without_a_history_file(start, tmp_path):
    (tmp_path / "file").touch()
    terminal = start(
        "--vi", columns=60, NO_COLOR="1", HOME=str(tmp_path / "file"), XDG_STATE_HOME=str(tmp_path / "file")
    )
    terminal.enter("")
    terminal.enter("#ones([1, 2, 3]) + ones([5, 4, 3])\x1b0x\r", "sizes must be equal, or one of them 1")
    terminal.enter("20 + 2\r", "\n22")
    assert terminal.text.count("history is not saved") == 1
    assert terminal.colours() == {"default"}


def test_a_lesson_steps_asks_and_lends_its_variables(start):
    terminal = start("demo", "reshape", "--quiz", columns=160)
    terminal.type("", "shape of x?")
    terminal.type("12\r", "q quit")
    assert "✓ right" in terminal.text and "row-major order." not in terminal.text
    terminal.enter("p", "Ctrl-D goes back")
    terminal.enter("x.sum()\r", "66")
    terminal.type("\x04", "q quit")
    terminal.type("\r", "2/13")
    terminal.type("\r", "shape of the result?")
    terminal.type("3 4\r", "you said")
    terminal.type("", "q quit")
    assert terminal.exit_code("q") == 0
