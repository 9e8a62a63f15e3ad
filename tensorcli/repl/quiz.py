"""Asking for a shape before it is shown, and drawing why a wrong answer is wrong."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from tensorcli.diagnostics import Figure, Operand
from tensorcli.diagnostics.figures import Comparison, Memory
from tensorcli.render.figures import draw_figure
from tensorcli.render.ink import BLANK, Picture, ink, wrap
from tensorcli.render.layout import indent, stacked
from tensorcli.render.words import counted, shape_ink
from tensorcli.session import Session
from tensorcli.shapes import Shape, Size, size_text, symbol
from tensorcli.source import Source
from tensorcli.values import SparseTensor, Tensor

PREVIEW_SECONDS = 5.0
FAILS = "error"


class Question(NamedTuple):
    subject: str  # "the result", "x", "the last piece"
    shape: Shape | None  # None if the statement fails
    figure: Figure | None = None  # the op's picture, where running the statement will not draw it
    asked: str = ""  # if not the shape of the subject


def question_for(session: Session, source: Source) -> Question | None:
    """What can be asked about a statement before it runs."""
    node = source.tree.body[-1]
    if len(source.tree.body) > 1 or not isinstance(node, ast.Expr | ast.Assign) or isinstance(node.value, ast.Name):
        return None
    named = isinstance(node, ast.Assign)
    subject = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else "the result"
    report = session.preview(Source(ast.unparse(node.value), python=source.python), PREVIEW_SECONDS)
    if report is None or report.status != "ok":
        return Question(subject, None) if report and report.status == "error" else None
    _, value, figure = report.results[-1]
    if isinstance(figure, Memory) and isinstance(value, tuple):
        return Question("the result", value, asked="the strides")
    if isinstance(value, list | tuple) and value:
        subject, value = "the last piece", value[-1]
    return (
        Question(subject, value.shape, figure if named else None) if isinstance(value, Tensor | SparseTensor) else None
    )


def parse_shape(answer: str) -> Shape | None:
    """ "[2, 3]", "(2, 3)", "2 3", "2x3", "float32[None, k]" and "[]" are shapes."""
    inner = re.sub(r"^\w*\[|[][()]", " ", answer.strip().replace("，", ","))
    words = re.sub(r"(?<=\d)\s*[x×]\s*(?=\d)", " ", inner).replace(",", " ").split()
    if words == ["scalar"]:
        return ()
    if not all(re.fullmatch(r"[\w?*+/-]{1,30}", word) for word in words):
        return None
    sizes: list[Size] = [
        int(word) if word.isdecimal() else symbol(None if word in ("None", "?") else word) for word in words
    ]
    return tuple(sizes[:64])


def _texts(shape: Shape) -> list[str]:
    return [size_text(size).replace(" ", "") for size in shape]


def mark(question: Question, answer: str, width: int) -> tuple[bool, Picture]:
    """Whether `answer` is right, and the picture that says so."""
    says_fails = answer.lower() in (FAILS, "fails", "fail")
    given, right = None if says_fails else parse_shape(answer), question.shape
    if says_fails if right is None else given is not None and _texts(given) == _texts(right):
        return True, [ink("✓ right", "good")]
    lead = ink("✗ no", "error") + ": "
    if right is None:
        return False, wrap(lead + "this one fails, and here is why", width)
    picture = wrap(
        lead + ("it works, and " if says_fails else "") + f"{question.subject} is " + shape_ink(right), width
    )
    drawn = [draw_figure(question.figure, width - 4)] if question.figure else []
    if given is not None:
        bad = [axis for axis, (ours, theirs) in enumerate(zip(_texts(right), _texts(given))) if ours != theirs]
        rule = "" if len(given) == len(right) else f"it has {counted(len(right), 'axis', 'axes')}, not {len(given)}"
        compared = Comparison(Operand(question.subject, right), Operand("you said", given), bad, rule)
        drawn.insert(0, draw_figure(compared, width - 4))
    return False, [*picture, BLANK, *indent(stacked(*drawn), 4), BLANK] if drawn else picture
