"""From pasted text to a diagnostic."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any

from tensorcli.diagnose.explain import clues, pictures
from tensorcli.diagnose.explain.cleaning import cleaned, unwrapped
from tensorcli.diagnose.explain.table import Format, filled, look_up
from tensorcli.diagnose.explain.tracebacks import MAX_MESSAGE, Frame, Raised, exceptions_in, user_frames
from tensorcli.diagnose.explain.wordings import Facts, Message, shapes_in
from tensorcli.diagnostics import Diagnostic
from tensorcli.diagnostics.catalogue import catalogue
from tensorcli.diagnostics.figures import Table
from tensorcli.shapes import shape_text

MAX_QUOTE = 300
MAX_READ = 1_000_000  # characters of messages, over all the exceptions of a log
# What TensorFlow and Keras say before the error itself.
_PREAMBLES = ("Exception encountered", "Graph execution error", "Detected at node", "File ", "Node: ", "2 root error")

# These quote file names and keys, which may read like anything.
_UNRELATED = re.compile(
    r"(File\w+|OS|IO|Permission|\w+Directory|Import|ModuleNotFound|Key|Name|Syntax|Unicode\w+)Error"
)

# Given what a message says, its frames and the message, gives the diagnostic to show.
Follower = Callable[[Diagnostic, Sequence[Frame], str], Diagnostic]


def _called(module: ModuleType, call: str, facts: Facts, *first: object) -> Any:
    """`call` is a function's name, then facts and integers. Gives None if a fact is missing."""
    name, *words = call.split()
    arguments = [facts.get(word) if word.isidentifier() else int(word) for word in words]
    return None if None in arguments else getattr(module, name)(*first, *arguments)


def _sentences(templates: Iterable[str], facts: Facts) -> Iterator[str]:
    return filter(None, (filled(template, facts) for template in templates))


def _diagnostic(known: Format, facts: Facts) -> Diagnostic:
    names = [filled(name, facts) or "the layer" for name in known.names]
    drawn = next(filter(None, (_called(pictures, call, facts, names) for call in known.pictures)), None)
    if isinstance(drawn, Diagnostic):
        found = Diagnostic(
            "error", known.code, drawn.message, figure=drawn.figure, hints=drawn.hints, clash=drawn.clash
        )
    else:
        found = Diagnostic("error", known.code, next(_sentences(known.says, facts)), figure=drawn)
    found.shapes = list(shapes_in(facts))
    found.hints += [clue for call in known.clues for clue in _called(clues, call, facts) or ()]
    found.hints += _sentences(known.advice, facts)
    if not known.advice:
        found.hints += catalogue()[known.code].hints
    if not re.match("sequential|functional|model", facts.get("inside", "model"), re.IGNORECASE):
        found.hints.append(f"this happened inside the layer {facts['inside']}")
    return found


def _list_weights(found: Diagnostic, known: Format, text: str) -> None:
    """A checkpoint's error has a line for each weight that does not fit."""
    message = Message(text)
    weights = [facts for wording in known.wordings if "{weight" in wording for facts in message.read_all(wording)]
    if len(weights) > 1:
        rows = [[facts["weight"], shape_text(facts["Wanted"]), shape_text(facts["Given"])] for facts in weights]
        found.figure = Table(["weight", "the model", "the checkpoint"], rows)
        found.message = f"{'at least ' * (len(text) >= MAX_MESSAGE)}{len(rows)} weights differ: {found.message}"
        found.extra["keys"] = {"mismatched": [facts["weight"] for facts in weights]}


def _with_assertion(message: str, log: str) -> str:
    """The GPU prints which of its checks failed well before the traceback."""
    start = log.rfind("Assertion `") if "device-side assert" in message else -1
    return message if start < 0 else f"{log[start : start + MAX_QUOTE].partition('failed')[0]}failed. {message}"


def _locate(found: Diagnostic, frames: list[Frame], built_in: list[Frame]) -> None:
    """TensorFlow's message has a stack of its own: the one that built the failing node."""
    if frames or built_in:
        *outer, innermost = frames or built_in
        found.span = innermost.span()
        found.stack = [frame.span() for frame in outer[-8:] if frame.code]
        found.built_at = built_in[-1].span() if built_in and built_in[-1][:2] != innermost[:2] else None
        found.extra["column"] = None


def _quoted(raised: Raised) -> str:
    lines = (line.strip() for line in raised.message.strip().split("\n") if not line.startswith("   "))
    text = " ".join(next((line for line in lines if line and not line.startswith(_PREAMBLES)), "").split())
    return f"{raised.name}: {text}".strip(": ")[:MAX_QUOTE] + "…" * (len(raised.name) + len(text) + 2 > MAX_QUOTE)


def _unknown(last: Raised | None) -> Diagnostic:
    found = Diagnostic("unsupported", "unknown-message", "this is not a tensor error that tensorcli knows")
    if last is None:
        found.message = "there is no message to explain"
        found.hints.append("tracebacks go to standard error: python train.py 2>&1 | tensorcli explain")
        return found
    if last.name:
        found.hints.append(f"the error was: {_quoted(last)}")
        _locate(found, user_frames(last.before), [])
    found.hints.append("`tensorcli check FILE` follows the program itself")
    return found


def explain_message(text: str, follow: Follower | None = None) -> Diagnostic:
    """Explains the last exception in `text` that is known."""
    last, read = None, 0
    for raised in exceptions_in(unwrapped(cleaned(text))):
        if not (raised.name or raised.message.strip()):
            continue
        if last is None or (last.name.endswith("Warning") and raised.name.endswith("Error")):
            last = raised
        if _UNRELATED.fullmatch(raised.name):
            continue
        frames = user_frames(raised.before)
        if match := look_up(Message(_with_assertion(raised.message, text)), frames[-1].code if frames else ""):
            found = _diagnostic(*match)
            _locate(found, frames, user_frames(raised.message) if "defined at" in raised.message else [])
            if found.code == "assign-shape":
                _list_weights(found, match[0], raised.message)
            if follow is not None and frames and found.code != "device":
                found = follow(found, frames, raised.message[:MAX_QUOTE].strip().partition("\n\n")[0])
            if frames or len(text) > len(raised.message) + MAX_QUOTE:  # a pipe has hidden the message from its user
                found.hints.append(f"the error was: {_quoted(raised)}")
            if raised is not last and last.name.endswith(("Error", "Exception")):
                found.hints.append(f"a later error is not one that tensorcli knows: {_quoted(last)}")
            return found
        read += len(raised.message) + len(raised.before)
        if read > MAX_READ:
            break
    return _unknown(last)
