"""What may be typed next: names, attributes, keywords, commands and paths."""

from __future__ import annotations

import keyword
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tensorcli.binding import registry
from tensorcli.binding.operation import Op
from tensorcli.binding.policy import Policy
from tensorcli.lang.names import BUILTINS
from tensorcli.lessons import NAMES
from tensorcli.render.catalog import signature_of
from tensorcli.render.values import headline
from tensorcli.repl.commands import COMMANDS
from tensorcli.repl.entry import open_callee, scan, trailing_expression
from tensorcli.repl.preview import value_of
from tensorcli.session import Session
from tensorcli.values import Object, SparseTensor, Tensor
from tensorcli.values.callables import Bound
from tensorcli.values.modules import Module

MAX_OFFERS = 300


class Offer(NamedTuple):
    text: str
    replaces: int  # how many characters before the cursor
    detail: str = ""


def _starting(names: Iterable[str], prefix: str) -> list[str]:
    return sorted(name for name in names if name.startswith(prefix) and (name[0] != "_" or prefix[:1] == "_"))


def _detail(member: object) -> str:
    if isinstance(member, Module):
        return "module"
    return signature_of(member) or ("" if callable(member) else str(headline(member)))


def _paths(typed: str) -> Iterator[Offer]:
    folder, prefix = os.path.split(typed)
    try:
        entries = {entry.name: entry.is_dir() for entry in os.scandir(os.path.expanduser(folder) or ".")}
    except (OSError, ValueError):
        return
    for name in sorted(entries):
        if name.startswith(prefix) and (prefix or not name.startswith(".")):
            yield Offer(name + "/" * entries[name], len(prefix))


def _members(owner: object, prefix: str) -> Iterator[tuple[str, str]]:
    if isinstance(owner, Tensor | SparseTensor) and isinstance(owner.dialect, Policy):
        for name in _starting(owner.dialect.attribute_names(owner), prefix):
            method = owner.dialect.method(owner, name)
            yield name, _detail(Bound(method, owner)) if isinstance(method, Op) else ""
    elif isinstance(owner, registry.Namespace):
        for name in _starting(owner.names(), prefix):
            yield name, _detail(owner.owner.find(f"{owner.path}.{name}".lstrip(".")))
    elif isinstance(owner, Module):
        yield from ((name, "") for name in _starting(owner.names(), prefix))
    elif isinstance(owner, Object):
        for name in _starting((name for name in dir(owner) if not name.startswith("_")), prefix):
            yield name, _detail(vars(owner)[name]) if name in vars(owner) else ""


def _keywords(session: Session, before: str, prefix: str) -> Iterator[tuple[str, str]]:
    if re.search(r"[(,]\s*$", before) and before[max(scan(before).open_brackets, default=0)] == "(":
        parameters = signature_of(value_of(session, open_callee(before))) or ""
        for name, default in re.findall(r"[( ](\w+)(?:=(\([^)]*\)|[^,)]*))?(?=[,)])", parameters):
            if name.startswith(prefix):
                yield f"{name}=", f"default {default}" if default else "parameter"


def _names(session: Session, prefix: str) -> Iterator[tuple[str, str]]:
    own = session.variables
    yield from ((name, _detail(own[name])) for name in _starting(own, prefix) if not name.startswith("__"))
    if prefix:
        yield from ((name, "module") for name in _starting(registry.PRELOADED, prefix))
        yield from _members(registry.Namespace(registry.library("bare"), ""), prefix)
        yield from ((name, "builtin") for name in _starting(BUILTINS, prefix))
        yield from ((name, "keyword") for name in _starting(keyword.kwlist, prefix))


def _code(session: Session, before: str) -> Iterator[Offer]:
    found = scan(before)
    if found.inside == "short":
        yield from _paths(before[found.start + 1 :])
    prefix = re.search(r"\w*$", before[-200:])[0]  # type: ignore[index]
    if found.inside or prefix[:1].isdigit():
        return
    rest = before[: len(before) - len(prefix)]
    if rest.endswith("."):
        candidates = [_members(value_of(session, trailing_expression(rest[:-1])), prefix)]
    else:
        candidates = [_keywords(session, rest, prefix), _names(session, prefix)]
    seen = set()
    for name, detail in (pair for source in candidates for pair in source):
        if name not in seen:
            seen.add(name)
            yield Offer(name, len(prefix), detail)


def _command(session: Session, before: str) -> Iterator[Offer]:
    name, space, argument = before.partition(" ")
    if not space:
        yield from (Offer(each, len(name), COMMANDS[each].summary) for each in _starting(COMMANDS, name))
        return
    takes, argument = COMMANDS[name].argument if name in COMMANDS else "", argument.lstrip()
    if "LESSON" in takes:
        yield from (Offer(each, len(argument), "lesson") for each in _starting(NAMES, argument))
    if "FILE" in takes or ("LESSON" in takes and argument):
        yield from _paths(argument)
    elif "EXPR" in takes or "OP" in takes:
        yield from _code(session, argument)


def offers(session: Session, before: str) -> list[Offer]:
    """The completions of `before`, which is the text up to the cursor."""
    with session.context.active():
        found = _command(session, before.lstrip()) if before.lstrip().startswith(":") else _code(session, before)
        return list(islice(found, MAX_OFFERS))
