"""Telling the prose of a pasted page from its code. A mistyped line of code is never prose."""

from __future__ import annotations

import ast
import keyword
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from tensorcli.source.repairs import Replacement, masked, numbered_lines

PROSE = "#:"  # what stands in its place
MAX_STATEMENT_LINES = 300

_PRINTED = re.compile(r"[\[(\d](?:[\[\](),.\s\d]|(?<=[\[(\se])[-+](?=\d)|(?<=[\d.])e)*")
_BULLET = re.compile(r"(?:[-*•·>]+|\d{1,3}[.)、）]|[(（]\d{1,3}[)）])\s*")
_WORD = re.compile(r"(?:[^\W\d_][\w'’-]*|\d[\d,:.-]*)[,;:.!?]?")
_NAME = r"[A-Za-z_][\w.]*"
_ASSIGNS = re.compile(rf"[(\[]?{_NAME}(?:\[.*\])?(?:\s*[,，]\s*{_NAME})*[)\]]?\s*(?:[-+*/@:]|//)?[=＝]")
_CALLS = re.compile(rf"{_NAME}[(\[（]|[(\[{{]|@{_NAME}|[\w.]+\s*[-+*/@%]\s*[\w(\[]")
# A rule, an address, a numbered heading, a date, a reference page's signature, or a lead-in like a statement
_FURNITURE = re.compile(
    r"([-=_*~—])\1{2,}|https?://\S+|[A-Z][a-z]{3,} #?\d+[:.]?|\d{4}[-/.]\d\d[-/.]\d\d[\s\d:]*"
    r"|(?:class )?[\w.]+\(.*\) ?(?:→.*|\[source\].?|¶)|(?:for example|for instance|e\.g\.|or):"
)
_TRACEBACK = re.compile(r"Traceback \(most recent call last\)")
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b")
_PROMPT = re.compile(r"(?:>>>|In \[[\d ]*\]:|Out ?\[\d*\]:|›|\.\.\.|```|~~~|[%!$])")
_STATEMENTS = ["import", "from", "def", "class", "for", "while", "if", "elif", "else", "with", "try", "except"]
_STATEMENTS += ["finally", "return", "raise", "assert", "del", "print", "lambda"]


def _parses(line: str) -> bool:
    for text in (line, f"{line} pass", f"if 1: pass\n{line} pass", f"try: pass\n{line} pass"):
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        return True
    return False


def _is_mistyped_statement(line: str) -> bool:
    """As `improt numpy as np` or `For i in x:`."""
    first, _, rest = line.partition(" ")
    word = first.removesuffix(":")
    if len(word) > 10:
        return False
    near = get_close_matches(word.lower(), _STATEMENTS, 3, 0.6 if word.islower() else 0.8)
    return any(_parses(f"{known}{first[len(word) :]} {rest}".strip()) for known in near)


def is_prose(line: str) -> bool:
    """Only on evidence: another script than Latin, a heading, or words in a row as no expression has them."""
    line = line.strip()[:2000]
    if _PROMPT.match(line) or _ASSIGNS.match(line) or _parses(line):
        return False
    if _FURNITURE.fullmatch(line):
        return True
    bullet = _BULLET.match(line)
    line = line[bullet.end() :] if bullet else line
    words, code = line.split(), masked(line)
    if not words or _is_mistyped_statement(line):
        return False
    foreign = sum(ord(letter) > 0x24F and letter.isalpha() for letter in code)
    plain = [bool(_WORD.fullmatch(word)) for word in words]
    # Python has two names in a row only around a keyword.
    names = [fits and not keyword.iskeyword(word) for fits, word in zip(plain, words)]
    pairs = sum(a and b and word[-1] != "," for a, b, word in zip(names, names[1:], words))
    if _CALLS.match(line) or keyword.iskeyword(words[0].rstrip(":")):  # a sentence may be about a call
        return foreign >= 4 or pairs >= 3
    sentence = line[0].isupper() or line[-1] in ".?!:" or len(words) > 4 or bullet is not None
    capital = words[0].istitle() and len(words[0]) > 1
    is_heading = capital and (line[-1] in ":.?!" or pairs > 0) and not re.search(r"[(\[=]", line)
    leads_in = line[-1] == ":" and all(plain) and len(line) > 4
    return foreign > 0 or is_heading or leads_in or (sentence and (pairs >= 2 or (pairs > 0 and sum(plain) > 3)))


def _is_stray(line: str, names: set[str]) -> bool:
    """Among prose less evidence will do: a line that does not start like code, with a word that the code lacks."""
    line = line.strip()[:2000]
    first, _, rest = line.partition(" ")
    if (
        line[:1] in ("", "#")
        or _PROMPT.match(line)
        or _ASSIGNS.match(line)
        or _parses(line)
        or _is_mistyped_statement(line)
    ):
        return False
    words = line.split()
    strange = [word for word in words if _WORD.fullmatch(word) and word.rstrip(",;:.!?") not in names]
    if first.rstrip(":") in _STATEMENTS:
        return first in ("with", "from") and line[-1] == ":" and len(words) > 2 and {*words[1:]} <= {*strange}
    if re.match(rf"{_NAME}(?:[(\[（]|\W*=| +[-+*/@%]+(?: |$))", line) or re.split(r"\W", first)[0] in names:
        return False
    if rest in names or any(re.match(rf"{_NAME}[(\[]", word) and re.split(r"\W", word)[0] in names for word in words):
        return first.istitle() and len(words) > 2 and rest not in names
    if (first.istitle() and len(first) > 1) or not (line[0].isascii() or line[0].isalpha()):
        return True
    lacks_a_sign = first.isidentifier() and _parses(rest) and (rest not in strange or rest[0].isdigit())  # `epochs 10`
    return not lacks_a_sign and any(re.match(r"[^\W\d_]{3}", word) for word in strange)


def _open_after(statement: str) -> bool:
    code = masked(statement).translate(str.maketrans("（）［］", "()[]"))
    brackets = sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
    return brackets > 0 or code.endswith("\\") or any(statement.count(quotes) % 2 for quotes in ('"""', "'''"))


def prose(text: str) -> Iterator[Replacement]:
    """Takes out the prose, tracebacks and printed output between pieces of code. Text with no code is left to fail."""
    passed: list[tuple[int, str]] = []
    statements: list[list[tuple[int, str]]] = []
    is_open = in_traceback = False
    for start, line in numbered_lines(text):
        in_traceback = in_traceback or (not is_open and _TRACEBACK.search(masked(line)) is not None)
        if in_traceback or (not is_open and line.strip()[:1] not in ("", "#") and is_prose(line)):
            passed.append((start, line))
            in_traceback = in_traceback and (_TRACEBACK.search(line) is not None or not _EXCEPTION.match(line.lstrip()))
            continue
        statements += [[]] * (not is_open)
        statements[-1].append((start, line))
        is_open = len(statements[-1]) < MAX_STATEMENT_LINES and _open_after(_text(statements[-1]))
    code = masked("\n".join(map(_text, statements)))
    if not re.search(r"[\w\]] *[=(]|\bimport\b|\] *[-+*/@] *[\[\w]", code):
        return
    is_page, counts = bool(passed), Counter(re.findall(r"\w+", code))
    sound = [masked(_text(lines)).strip() for lines in statements if lines[1:] or _parses(_text(lines).strip()[:2000])]
    names = set(re.findall(r"(?<![\w.])[^\W\d]\w*\b(?!=)", "\n".join(sound))) if is_page else set()
    for lines in statements:
        word = _text(lines).strip()
        # A heading of one word parses as a name, though nothing else has it.
        name = word.partition(".")[0]
        is_foreign = not word.isascii() and word.replace(".", "").isidentifier()
        is_title = is_foreign or (is_page and word.isalpha() and word[0].isupper() and len(word) > 3)
        is_rest = is_page and (_PRINTED.fullmatch(word) or (not lines[1:] and _is_stray(word, names)))
        if (is_title and not keyword.iskeyword(word) and counts[name] == 1) or is_rest:
            passed += lines
    yield from ((start, start + len(line), PROSE) for start, line in sorted(passed))


def _text(lines: list[tuple[int, str]]) -> str:
    return "\n".join(line for _, line in lines)
