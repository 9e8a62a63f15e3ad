"""The prompt's own commands, which start with a colon."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from tensorcli.diagnostics.figures import Memory
from tensorcli.engine import best_fix
from tensorcli.render.figures import draw_figure
from tensorcli.render.ink import Text, dim, ink
from tensorcli.render.layout import indent, stacked, table
from tensorcli.render.report import draw_input
from tensorcli.render.values import byte_count, headline
from tensorcli.render.words import brief, byte_text, counted, shape_ink
from tensorcli.repl.preview import value_of
from tensorcli.repl.replay import edited
from tensorcli.repl.workspace import Workspace
from tensorcli.shapes import Expr
from tensorcli.source import SourceError
from tensorcli.source.files import read_sources
from tensorcli.values import SparseTensor, Tensor
from tensorcli.values.calls import nearest
from tensorcli.values.modules import Module

Action = Callable[[Workspace, str], None]

KEYS = (
    ("Enter", "run, or go on with an open block or bracket"),
    ("Alt-Enter", "start a new line"),
    ("Tab", "complete"),
    ("Up, Ctrl-R", "go back through the history, or search it"),
    ("Right", "take the grey suggestion"),
    ("Ctrl-C", "drop the input, or stop an evaluation"),
    ("Ctrl-D", "leave"),
)
SIGNS = (("_, _3", "the last result, and that of the third input"), (";", "at the end of a line, show nothing"))


class Command(NamedTuple):
    argument: str  # in brackets if it may be left out
    summary: str
    action: Action


COMMANDS: dict[str, Command] = {}


def command(usage: str, summary: str) -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        name, _, argument = usage.partition(" ")
        COMMANDS[name] = Command(argument, summary, action)
        return action

    return register


def _path(text: str) -> str:
    return os.path.expanduser(text.strip("'\""))


def _may_write(space: Workspace, path: str) -> bool:
    from tensorcli.repl.keys import confirm

    agreed = not os.path.exists(path) or confirm(f"{path} exists. Overwrite it?", space.screen)
    if not agreed:
        space.say("nothing was written")
    return agreed


@command(":help [OP]", "these commands, or one op; OP? does the same, and :help ops lists all")
def _help(space: Workspace, name: str) -> None:
    width = space.screen.width
    if not name:
        commands = [(ink(each, "note") + dim(f" {about.argument}"), about.summary) for each, about in COMMANDS.items()]
        keys = [(ink(key, "note"), action) for key, action in KEYS]
        last = [(ink(sign, "note"), meaning) for sign, meaning in SIGNS]
        rows = indent(table([*commands, ("", ""), *keys, ("", ""), *last], width - 2, wrapped=True))
        space.page(stacked([ink("Type NumPy, TensorFlow or PyTorch, or bare names.").cut(width)], rows))
        return
    from tensorcli.render.help import draw_help, near_names

    known = name.partition(".")[0] in space.session.variables
    value = value_of(space.session, name) if known else None
    if isinstance(value, Tensor | SparseTensor):
        _why(space, name)
        return
    title = value.name if isinstance(value, Module) else getattr(value, "title", None) if callable(value) else None
    picture = draw_help(None if name == "ops" else title if isinstance(title, str) else name, width)
    if picture:
        space.page(picture)
    elif value is not None:
        space.say(f"{name}: " + headline(value))
    else:
        space.complain(f"there is no op named {name}", *near_names(name))


@command(":vars", "the variables, with their dtypes, shapes and bytes")
def _variables(space: Workspace, _: str) -> None:
    rows: list[list[Text]] = []
    for name, value in space.session.variables.items():
        if name.startswith("_") or isinstance(value, Module):
            continue
        if isinstance(value, Tensor | SparseTensor):
            size, dense = byte_count(value), isinstance(value, Tensor)
            held = (value if isinstance(value, Tensor) else value.values).has_data
            kind = ink(value.dtype if dense else f"sparse {value.dtype}", "dtype")
            bytes_held = "?" if size is None else byte_text(size)
            rows.append([name, kind, shape_ink(value.shape), bytes_held, dim("" if held else "no values")])
        else:
            rows.append([name, dim("·"), headline(value)])
    if rows:
        heads: list[Text] = [dim(head) for head in ("name", "dtype", "shape", "bytes")]
        space.screen.show(table([heads, *rows], space.screen.width, "<<<><"))
    else:
        space.say("there are no variables yet")


@command(":why EXPR", "where each size came from")
def _why(space: Workspace, text: str) -> None:
    from tensorcli.render.history import draw_history

    value = space.session.variables[text] if text in space.session.variables else value_of(space.session, text)
    if isinstance(value, Tensor | SparseTensor | int | Expr):
        space.screen.show(draw_history(text, value, space.screen.width))
    else:
        space.complain(f"{text} is not a tensor or a size", *nearest(text, space.session.variables.keys() - {text}))


@command(":memory EXPR", "its strides, its storage, and the variables that share it")
def _memory(space: Workspace, text: str) -> None:
    variables, width = space.session.variables, space.screen.width
    value = variables[text] if text in variables else value_of(space.session, text)
    if isinstance(value, Tensor):
        space.screen.show([headline(value), *indent(draw_figure(Memory(text, value, variables), width - 4), 4)])
    else:
        space.complain(f"{text} is not a dense tensor", *nearest(text, variables.keys() - {text}))


@command(":trace EXPR", "run it, and show the shape after every op")
def _trace(space: Workspace, text: str) -> None:
    tracing, space.session.trace = space.session.trace, True
    try:
        space.execute(space.source(text))
    finally:
        space.session.trace = tracing


@command(":fix", "run the last failed input again, with its best checked fix")
def _fix(space: Workspace, _: str) -> None:
    report = space.last
    fix = best_fix(report) if report else None
    if report is None or fix is None:
        space.say("the last input has no checked fix")
        return
    outside = [source for source in dict.fromkeys(edit.source for edit in fix.edits) if source not in report.sources]
    if not set(outside) <= {source for entry in space.entries for source in entry.sources}:
        space.say("the fix is in an imported module, so make it there")
        return
    if report.status in ("ok", "incomplete"):
        space.undo()  # it ran, with a warning
    if outside and not space.rewrite(fix.edits):
        space.complain("an earlier input fails with this fix, so it was not applied")
        return
    for source in edited([*outside, *report.sources], fix.edits):
        if source.path is None:
            space.screen.show(draw_input(source.text, space.screen.width))
        elif source.cell is None or source.cell == report.sources[0].cell:
            space.say(f"running {source.name} with the fix; check --fix changes the file itself")
    space.execute(*edited(report.sources, fix.edits))


@command(":undo", "take back the last input that succeeded")
def _undo(space: Workspace, _: str) -> None:
    entry = space.undo()
    space.say(dim("undone: ") + brief(entry.sources[0].text, space.screen.width - 8) if entry else "nothing to undo")


@command(":reset", "forget every variable")
def _reset(space: Workspace, _: str) -> None:
    space.reset()
    space.say("every variable is forgotten")


@command(":load FILE", "run a file here")
def _load(space: Workspace, text: str) -> None:
    sources = read_sources(os.path.join(".", "-") if text == "-" else _path(text))
    if space.execute(*sources).status in ("ok", "incomplete"):
        space.say(f"loaded {text}")


@command(":save FILE", "write the inputs that succeeded as a script")
def _save(space: Workspace, text: str) -> None:
    path, script = _path(text), space.script()
    if _may_write(space, path):
        with open(path, "w", encoding="utf-8") as file:
            file.write(script)
        space.say(f"saved {counted(len(space.entries), 'input')} to {path}")
        if path.endswith(".py"):
            space.say("a .py file is read as Python, without bare names; a .tensor file is read as this prompt is")


@command(":export FILE", "save the last input and its output as .svg or .html")
def _export(space: Workspace, text: str) -> None:
    from tensorcli.render.export import export

    path = _path(text)
    if not path.lower().endswith((".svg", ".html")):
        space.complain(f"{path} does not end in .svg or .html")
    elif not space.last_picture:
        space.say("there is nothing to export yet")
    elif _may_write(space, path):
        export(space.last_picture, path)
        space.say(f"saved the picture to {path}")


@command(":demo [LESSON]", "list the lessons, or play one")
def _demo(space: Workspace, name: str) -> None:
    from tensorcli.lessons.catalog import draw_lessons, find_lesson
    from tensorcli.repl.player import Player
    from tensorcli.session import Session

    if name:
        classroom = Workspace(Session(undoable=True), space.screen, vi=space.vi)
        Player(classroom, space.prompt).play(find_lesson(_path(name)))
    else:
        space.screen.show(draw_lessons(space.screen.width, ":demo"))


@command(":clear", "clear the screen; clear does the same")
def _clear(space: Workspace, _: str) -> None:
    if space.screen.terminal:
        from prompt_toolkit.shortcuts import clear

        clear()


@command(":quit", "leave")
def _quit(space: Workspace, _: str) -> None:
    raise EOFError


def _obey(space: Workspace, text: str) -> None:
    typed, argument = [*text.split(None, 1), ""][:2]
    matches = [name for name in COMMANDS if name.startswith(typed)]
    if len(matches) != 1:
        space.complain(f"there is no command {typed}", *(nearest(typed, COMMANDS) or [":help lists them"]))
        return
    takes, _, action = COMMANDS[matches[0]]
    if bool(argument) != bool(takes) and not takes.startswith("["):
        space.complain(f"write {matches[0]} {takes or 'by itself'}")
        return
    try:
        action(space, argument)
    except SourceError as error:
        space.complain(error.message)
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        space.complain(f"{error.filename} cannot be written: {error.strerror}")


def submit(space: Workspace, text: str) -> None:
    """Handles one input, of any kind. Raises EOFError to leave."""
    stripped = text.strip()
    if question := re.fullmatch(r"\?([\w.]*)|([\w.]+)\?\??|help(?:\(([\w.]*)\))?", stripped):
        stripped = stripped if stripped in space.session.variables else f":help {''.join(question.groups(''))}".strip()
    elif re.fullmatch(r"(exit|quit)(\(\))?", stripped) and stripped[:4] not in space.session.variables:
        stripped = ":quit"
    elif stripped == "clear" and stripped not in space.session.variables:
        stripped = ":clear"
    if not stripped:
        return
    outer = space.screen.record
    record = space.screen.record = draw_input(text.strip("\n").rstrip(), space.screen.width)
    try:
        if stripped.startswith(":"):
            _obey(space, stripped)
        else:
            space.execute(space.source(text.rstrip()))
    except KeyboardInterrupt:
        space.screen.write("\n" * space.screen.terminal)
        space.say("stopped; every variable is as it was" if space.last is None else "stopped")
    finally:
        space.screen.record = outer
    if not stripped.startswith((":e", ":s")):
        space.last_picture = record
