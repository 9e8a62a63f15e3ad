"""The comments of a statement, and the shape that one may give in plain words."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from io import StringIO

from tensorcli.source.text import Source, Span

DECLARING = re.compile(r"#\s*tensorcli:(?!\s*ignore\b)\s*([^#\n]*?)\s*(#.*)?$", re.MULTILINE)

_ARROW = re.compile(r"-+>|=+>|→")
_SHAPE = re.compile(r"(?P<before>[^\[\]()]{0,36})[\[(](?P<sizes>[\w\s,*+/.'-]+)[\])](?P<after>[^\[\]()]*)")
_LEAD = r"((the|its|new|now|of|with|out|output|result|returns?|shape|size|dims?|torch|is|{})[\s.:=]*)*"
_SIZE = re.compile(r"[A-Za-z_][\w.']*( \w+){0,2}|[1-9]\d*|[\w.]+( ?(\*|\+|-|//?) ?[\w.]+)+")
_BATCH = re.compile(r"[BN]|b|bs|bsz|None|.*[Bb]atch.*")
_AXIS = re.compile(
    r"[BCDHLNTW]|[bn]|bs|bsz|None|(?i:.*(batch|len|dim|size|chan|head|feat|hidden|emb|num_|n_|d_|seq).*)"
)


def comments_of(source: Source, node: ast.AST) -> list[Span]:
    """Those within `node` or after it on its last line, unless another statement comes between."""
    if node not in source.comments:
        import tokenize

        start, end = (0, len(source.text)) if isinstance(node, ast.Module) else source.offsets(node)
        stop = source.text.find("\n", end)
        text = source.text[start : len(source.text) if stop < 0 else stop]
        starts, found = [start], []
        for line in text.split("\n"):
            starts.append(starts[-1] + len(line) + 1)
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(StringIO(text).readline):
                offset = starts[min(token.start[0], len(starts)) - 1] + token.start[1]
                if token.type == tokenize.COMMENT:
                    found.append(source.between(offset, offset + len(token.string)))
                elif offset >= end and token.string.strip("; \n"):
                    break
        # One inside the brackets is about an argument, unless it declares.
        source.comments[node] = [span for span in found if span.offsets[0] >= end or DECLARING.search(span.text)]
    return source.comments[node]


class Said(tuple[str, ...]):
    """The sizes in a comment, as words."""

    @property
    def may_be_items(self) -> bool:
        return not _BATCH.fullmatch(self[0])


def shape_in(comment: str, subject: str) -> Said | None:
    """The shape that a comment gives for `subject`. When in doubt, it gives none."""
    *steps, last = _ARROW.split(re.sub(r"\(\[(.*)]\)", r"[\1]", comment.lstrip("# ")))
    found = _SHAPE.fullmatch(last.strip()) if len(last) < 200 else None
    if found is None or any(re.search(r"\b(if|or|each|per)\b", step) for step in steps):
        return None
    if not re.fullmatch(_LEAD.format(re.escape(subject)), found["before"], re.IGNORECASE):
        return None
    # Further words may make it the shape of something else, or of one case only.
    if re.search(r"^\s*[x*@+]\s|\b(if|or|each|per|for|when|to|before|in|of|range|times)\b", found["after"]):
        return None
    words = [word.strip() for word in found["sizes"].removesuffix(",").split(",")]
    if "," not in found["sizes"] or not all(_SIZE.fullmatch(word) and " or " not in word for word in words):
        return None
    if all(word.isdecimal() for word in words):
        # Two rising numbers may be a range.
        is_range = len(words) == 2 and int(words[0]) < int(words[1]) and words[0] == "1" and not found["before"]
        return None if is_range or max(map(len, words)) > 18 else Said(words)
    return Said(words) if any(_AXIS.fullmatch(word) for word in words) and max(map(len, words)) < 40 else None
