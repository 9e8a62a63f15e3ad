"""Executing a program under the recorder, as if it had been started directly."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tensorcli.debug.recording import Recording

STANDARD_ERROR = 2
_PASSED_ON = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def _terminal_sent(number: int) -> bool:
    """The keyboard's signals reach the program by themselves."""
    if signal.Signals(number).name not in ("SIGINT", "SIGQUIT"):
        return False
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return os.name == "nt"


def record(python: str, script: str, argv: Sequence[str], output_to_stderr: bool) -> tuple[int, Recording | None]:
    """The exit code, negative for a signal, and the recording if the program lived to save it. Raises OSError."""
    with tempfile.TemporaryDirectory(prefix="tensorcli-") as folder:
        saved = Path(folder, "recording.json")
        command = [python, str(Path(__file__).with_name("recorder.py")), str(saved), script, *argv]
        program = subprocess.Popen(command, stdout=STANDARD_ERROR if output_to_stderr else None, close_fds=False)

        def pass_on(number: int, frame: object) -> None:
            if not _terminal_sent(number):
                program.send_signal(number)

        before = {number: signal.signal(number, pass_on) for number in signal.Signals if number.name in _PASSED_ON}
        try:
            code = program.wait()
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        try:
            return code, Recording(json.loads(saved.read_text("utf-8")))
        except (FileNotFoundError, json.JSONDecodeError):
            return code, None


def end_as(code: int) -> int:
    """Dies of the signal that killed the program, if one did."""
    if code < 0:
        sys.stdout.flush()
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    return code
