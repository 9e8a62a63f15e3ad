"""`exec` and `eval`. Text that is known is followed like any other code, and never run by the host."""

from __future__ import annotations

import ast

from tensorcli.lang.expressions import evaluate
from tensorcli.lang.frames import Frame
from tensorcli.lang.imports import as_shown, nested
from tensorcli.lang.joining import spoil_entries
from tensorcli.lang.natives import FrameBuiltin
from tensorcli.lang.statements import execute
from tensorcli.lang.unknown_data import FileText
from tensorcli.source import Source, SourceError
from tensorcli.values import NotFollowed, Unknown, current, disk, unsupported
from tensorcli.values.unknown import give_up


def _source(code: object, frame: Frame) -> Source:
    found = disk.find(code.file) if isinstance(code, FileText) else None
    if isinstance(found, disk.OnDisk) and found.path.endswith(".py"):
        return frame.runtime.host.read(as_shown(found.path))
    if not isinstance(code, str):
        unsupported("the code that this runs is not known")
    current().spend(len(code) // 4)
    source = Source(code.strip(), "<string>", python=True)
    source.library = frame.source.library  # whose names are bound on first use
    return source


def _scope(source: Source, frame: Frame, *namespaces: object) -> Frame:
    """With no namespace of its own, the code can set a module's variables but not a function's."""
    scope = frame
    given = [names for names in namespaces if names is not None]
    if not given and frame.kind != "module":
        frame.executed = {name: value for name, value in (frame.executed or {}).items() if name not in frame.names}
    if given and frame.source.library:
        unsupported("a package's code with a namespace of its own is not followed")
    for depth, names in enumerate(given or [frame.names if frame.kind == "module" else frame.executed]):
        if not isinstance(names, dict):
            unsupported("the names that this code sees are not known")
        scope = Frame("module", source, scope if depth or not given else None)
        scope.names = names
    return scope


def _exec(frame: Frame, code: object, globals: object = None, locals: object = None) -> None:
    try:
        source = _source(code, frame)
        body, scope = source.tree.body, _scope(source, frame, globals, locals)
    except (NotFollowed, SourceError) as stopped:
        unknown = give_up(NotFollowed(f"exec is not followed: {stopped.message}"))
        top = frame.outward()[-1]
        frame.runtime.scopes[id(top.names)] = top
        for names in (top.names if frame is top else None,) if globals is None else (globals, locals):
            if isinstance(names, dict):
                spoil_entries(names, unknown)
        return
    with nested():
        execute(body, scope)
    frame.outward()[-1].wildcard = frame.outward()[-1].wildcard or scope.wildcard


def _eval(frame: Frame, code: object, globals: object = None, locals: object = None) -> object:
    if isinstance(code, Unknown):
        return Unknown(code.gap)
    try:
        source = _source(code, frame)
        body, scope = source.tree.body, _scope(source, frame, globals, locals)
        if len(body) != 1 or not isinstance(body[0], ast.Expr):
            unsupported("this text is not one expression")
    except (NotFollowed, SourceError) as stopped:
        return give_up(NotFollowed(f"eval is not followed: {stopped.message}"))
    with nested():
        return evaluate(body[0].value, scope)


BUILTINS = {"exec": FrameBuiltin("exec", _exec), "eval": FrameBuiltin("eval", _eval)}
