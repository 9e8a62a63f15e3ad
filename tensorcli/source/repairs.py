"""What saving and pasting do to code, and the replacements that undo it. Strings and comments are left alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

Replacement = tuple[int, int, str]  # start, end and the new text
Repair = Callable[[str], Iterator[Replacement]]

_STRAIGHT = r"""\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'"""
_CURLY = r"""[“”]{3}.*?[“”]{3}|[‘’]{3}.*?[‘’]{3}|[“”"][^“”"\n]*[“”"]|[‘’'][^‘’'\n]*[‘’']"""
_QUOTED = re.compile(rf"(?P<comment>[#＃][^\n]*)|{_STRAIGHT}|(?P<curly>{_CURLY})", re.DOTALL)
_STRAIGHTEN = str.maketrans("“”‘’", "\"\"''")

_SPACES = dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f", " ") | {"\u3000": "  "}
_INVISIBLE = dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff", "")
_SIGNS = {"−": "-", "–": "-", "×": "*", "∗": "*", "…": "..."}
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"【": "[", "】": "]", "。": "."}

_PROMPT = re.compile(r"[ \t]*(?:(?P<first>>>>|In \[[\d ]*\]:|›)|\.\.\.+:?)(?: |$)")
_DEFINES = re.compile(r"(?:def|class) \w+ ?[(:]|(?:from [\w.]+ )?import \w|[A-Za-z_][\w.]*(?:, \w+)* = ")
_FENCE = re.compile(r"[ \t]*(?:```|~~~)+[ \t]*(\w*)")
_CODE_FENCES = ("", "python", "python3", "py", "pycon", "ipython", "tensor")

_COMMAND = re.compile(r"\s*(?:!|%(?!time))")
_WITHOUT_PERCENT = r"(?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv|matplotlib|load_ext|autoreload)[ \t]+(?:[\w~/]|\.\.|\./|-\w)"
_USED_AS_A_NAME = r"\w+[ \t]+(?:if|in|is|not|and|or)\b|\w+[ \t]+/[ /=]"
_TIMED = re.compile(r"%%?(?:time|timeit|prun)\b[ \t]*(?:-[nrpl][ \t]*\d+[ \t]*|-[qoct]\b[ \t]*)*")
_DEFINING = re.compile(r"%%?(pylab|run|load|store|cython|import_from|aimport)\b")
_RUNS_CODE = re.compile(  # any magic but those that only show or set up
    r"%(?!(?:matplotlib|(?:re)?load_ext|autoreload|config|pip|conda|(?:set_)?env|cd|pwd|ls|cat|mkdir|rm|cp|mv|whos?"
    r"|history|precision|pinfo2?|pdb|xmode|autosave|watermark|tensorboard|tensorflow_version|system|sx)\b)"
)
_NOT_PYTHON = re.compile(
    r"%%(?:bash|sh|shell|script|sx|system|!|writefile|file|html|HTML|javascript|js|latex|markdown|svg|sql)(?!\w)"
)
_LINE_END = re.compile(r"(?<!\\)\n|\Z")
_SHELL = "get_ipython()"  # its result is unknown, and its `run_code` is reported as not followed


def masked(text: str) -> str:
    """`text` with each string as underscores, its line ends too, and each comment as spaces."""
    return _QUOTED.sub(lambda found: ("_" if found["comment"] is None else " ") * len(found[0]), text)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((found.start(), found[0]) for found in re.finditer(r"^.*$", text, re.MULTILINE))


def statement_lines(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the masked text of each line that starts a statement."""
    depth, continued, shell = 0, False, False
    for start, line in numbered_lines(masked(text)):
        if line.strip() and depth <= 0 and not continued:
            depth = 0
            yield start, line
            shell = _COMMAND.match(line) is not None
        if not shell:  # the brackets of a command need not be closed
            depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
        continued = line.endswith("\\")


def _characters(table: dict[str, str]) -> Repair:
    def repair(text: str) -> Iterator[Replacement]:
        for found in re.finditer(f"[{re.escape(''.join(table))}]", masked(text)):
            yield *found.span(), table[found[0]]

    return repair


def _quotes(text: str) -> Iterator[Replacement]:
    for found in _QUOTED.finditer(text):
        start, end = found.span()
        if found["curly"]:
            width = 3 if end - start >= 6 and {*found[0][:3]} <= {*"“”‘’"} else 1
            for edge in (start, end - width):
                yield edge, edge + width, text[edge : edge + width].translate(_STRAIGHTEN)


def _full_width(text: str) -> Iterator[Replacement]:
    comments = [(found.start(), found.start() + 1, "#") for found in _QUOTED.finditer(text) if found[0][0] == "＃"]
    yield from sorted([*comments, *_characters(_FULL_WIDTH)(text)])


def _fences(text: str) -> Iterator[Replacement]:
    fences = {start: found[1] for start, line in numbered_lines(masked(text)) if (found := _FENCE.match(line))}
    code = len(fences) < 2  # a lone fence was copied by accident, and has no prose around it
    inside = False
    for start, line in numbered_lines(text) if fences else ():
        if start in fences and len(fences) > 1:
            inside = not inside
            code = inside and fences[start].lower() in _CODE_FENCES
        if start in fences or not code:
            yield start, start + len(line), ""


def _prompts(text: str) -> Iterator[Replacement]:
    if not any(found and found["first"] for found in map(_PROMPT.match, masked(text).split("\n"))):
        return
    typing = False  # "..." is a prompt only after another one; elsewhere it is part of a printout
    printing = plain = False  # a page may also have code with no prompts, apart from the output of any
    for start, line in numbered_lines(text):
        found = _PROMPT.match(line)
        typing = found is not None and (typing or found["first"] is not None)
        plain = not typing and (plain or (not printing and _DEFINES.match(line) is not None))
        printing = typing or (printing and bool(line.strip()) and not line.endswith(":"))
        if not plain:
            yield start, start + (found.end() if found and typing else len(line)), ""


def _cell_command(text: str) -> Iterator[Replacement]:
    """A first line such as `%%timeit`, which says what the rest of a notebook's cell is."""
    command = re.match(r"\s*?^(%%.*)", text, re.MULTILINE)
    if command is None:
        return
    start, end = command.span(1)
    timed = _TIMED.match(command[1])
    if timed and command[1].startswith("%%timeit"):  # it runs as a function, so its names do not last
        yield start, start + timed.end(), "def _timed():\n " + "pass" * (timed.end() == end - start)
        yield from ((line, line, " ") for line, _ in statement_lines(text) if line > end)
        yield len(text), len(text), "\n_timed()"
    elif timed:
        yield start, start + timed.end(), ""
    elif captured := re.match(r"%%capture\b(?:[ \t]+--[\w-]+)*[ \t]*(\w*)", command[1]):
        yield start, end, f"{captured[1] or '_'} = {_SHELL}"
    elif written := re.match(r"%%(?:write)?file\s.*?([\w./-]+)\s*$", command[1]):
        yield start, len(text), _writing(written[1])
    elif re.match(r"%%(?:bash|sh)\b", command[1]) and ">" in text[end:]:
        yield start, len(text), _running(text[end:])
    else:
        is_apart = _NOT_PYTHON.match(command[1]) and not re.search(r"--(out|err|proc)\b", command[1])  # these set names
        other = "pass" if is_apart else f"{_SHELL}.run_code()\nfrom cell_magic import *"
        yield start, len(text), other


def _writing(path: str) -> str:
    """Code by which later reads know that the file is not as it lies on disk."""
    return f"import os as _os; _os.remove({path!r})"


def _running(command: str) -> str:
    return f"import os as _os; _os.system({command!r})"


def _line_commands(text: str) -> Iterator[Replacement]:
    for start, line in statement_lines(text):
        code = line.lstrip()
        begin = start + len(line) - len(code)
        end = next(_LINE_END.finditer(text, begin)).start()
        assigned = re.match(r"[\w.,\[\]() ]+= *(?=[!%])", code)
        at = assigned.end() if assigned else 0
        timed = _TIMED.match(code, at)
        if timed and code.startswith("%timeit") and re.match(r"[\w, ]+=(?!=)", code[timed.end() :]):
            yield begin, begin + timed.end(), "def _timed(): "
            yield end, end, f"\n{_margin(line)}_timed()"
        elif timed and (not assigned or timed[0].split()[0] == "%time"):
            yield begin + at, begin + timed.end(), ""
        elif assigned:
            yield begin + at, end, _SHELL
        elif re.match(r"%run +-i\b", code):
            yield begin, end, f"exec({_SHELL})"  # the script runs among the notebook's variables
        elif re.match(r"%run\b", code):
            yield begin, end, f"{_SHELL}.run_cell(); from run import *"
        elif defining := _DEFINING.match(code):
            yield begin, end, f"from {defining[1]} import *"  # any name may exist from here on
        elif re.match(r"%(?:reset|xdel)\b", code):
            yield begin, end, f"{_SHELL}.run_cell()"
        elif _RUNS_CODE.match(code):
            yield begin, end, f"{_SHELL}.run_code()"
        elif setting := re.match(r"%(?:set_)?env +(\w+)[ =]+([^\s${]*)\s*$", code):
            yield begin, end, f"import os as _os; _os.environ[{setting[1]!r}] = {setting[2]!r}"
        elif copied := re.match(r"[!%](?:(?:cp|mv) .* |.*> *)([\w./-]+)\s*$", code):
            yield begin, end, _writing(copied[1])
        elif re.match(r"!.*(?:\btee|\bsed +-i|\bpython +-c) ", code):
            yield begin, end, _running(text[begin + 1 : end])
        elif re.match(r"%cd\b|cd[ \t]+[\w~/.]", code):
            yield begin, end, f"import os as _os; _os.chdir({_SHELL})"
        elif re.match(rf"[%!?]|[\w.*]+\?\??\s*$|{_WITHOUT_PERCENT}", code) and not re.match(_USED_AS_A_NAME, code):
            yield begin, end, "pass"


def _line_numbers(text: str) -> Iterator[Replacement]:
    """The numbers that a blog puts beside its code, if every line has the next one."""
    lines = [(start, re.match(r" *(\d{1,6})(?:[ \t]|$)", line)) for start, line in numbered_lines(text) if line.strip()]
    numbered = [(start, found) for start, found in lines if found]
    counted = [int(found[1]) - position for position, (_, found) in enumerate(numbered)]
    if len(numbered) == len(lines) > 1 and len(set(counted)) == 1:
        yield from ((start, start + found.end(), "") for start, found in numbered)


def _margin(line: str) -> str:
    return line[: -len(line.lstrip())]


def _uniform_indent(text: str) -> Iterator[Replacement]:
    lines = list(statement_lines(text))
    margin = _margin(lines[0][1]) if lines else ""
    if not margin and len(lines) > 1 and not re.search(r"[:(\[{,\\]\s*$", lines[0][1]):
        del lines[0]  # a selection often starts at the first word, and leaves that line's indent behind
        margin = _margin(lines[0][1])
    if margin and all(line.startswith(margin) for _, line in lines):
        yield from ((start, start + len(margin), "") for start, _ in lines)


def tabs_as(width: int) -> Repair:
    def repair(text: str) -> Iterator[Replacement]:
        for start, line in statement_lines(text):
            indent = _margin(line)
            if "\t" in indent:
                yield start, start + len(indent), indent.expandtabs(width)

    return repair


_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)|True|False"
_PRINTED_ROWS = re.compile(rf"(?<![\w)\]])\[(?:[\s\[\]]|(?:{_NUMBER})(?=[\s\]]))*\]")
_WRAPPERS = (
    (re.compile(r"^Parameter containing: *$", re.MULTILINE), ""),
    (re.compile(r",\s*(?:grad_fn=<\w+>|device=_+)(?=[,)])"), ""),
    (re.compile(r"\btf\.Tensor(?=\(.*?shape=)", re.DOTALL), "tf.constant"),
    (re.compile(r"<tf\.Tensor: (?:id=\d+, )?shape=\([\d, ]*\), (dtype=\w+), numpy="), r"tf.constant(\1, value="),
)


def _missing_commas(rows: str) -> Iterator[int]:
    depth = 0
    for found in re.finditer(r"[\[\]]|(?<=[\w.\]])(?=\s+[^\s\]])", rows):
        depth += {"[": 1, "]": -1, "": 0}[found[0]]
        if not found[0] and depth > 0:
            yield found.start()


def printed_rows(text: str) -> Iterator[Replacement]:
    """Commas for `[[1 2]\\n [3 4]]`, and `array(...)` around it unless it is an argument or an item."""
    code = masked(text)
    done = depth = 0
    for rows in _PRINTED_ROWS.finditer(code):
        start, end = rows.span()
        depth += sum(code.count(sign, done, start) for sign in "([{")
        depth -= sum(code.count(sign, done, start) for sign in ")]}")
        done = start
        commas = [(start + at, start + at, ",") for at in _missing_commas(rows[0])]
        alone = commas and not depth and rows[0].count("[") == rows[0].count("]")
        yield from [(start, start + 1, "array(["), *commas, (end - 1, end, "])")] if alone else commas


def _printed_wrappers(text: str) -> Iterator[Replacement]:
    code = masked(text)
    found = [(*match.span(), match.expand(new)) for pattern, new in _WRAPPERS for match in pattern.finditer(code)]
    closers = (code.find(">", end) for _, end, new in found if new.endswith("value="))
    yield from sorted(found + [(close, close + 1, ")") for close in set(closers) if close > 0])


NOTEBOOK_COMMANDS = "notebook commands"
# In this order: each expects the earlier ones to have been made.
OF_LINES: list[tuple[str, Repair]] = [
    ("no-break spaces", _characters(_SPACES)),
    ("invisible characters", _characters(_INVISIBLE)),
    ("a Markdown fence", _fences),
    ("line numbers", _line_numbers),
    ("prompts and their output", _prompts),
]
OF_CODE: list[tuple[str, Repair]] = [
    ("curly quotes", _quotes),
    ("full-width punctuation", _full_width),
    ("typographic signs", _characters(_SIGNS)),
    (NOTEBOOK_COMMANDS, _cell_command),
    (NOTEBOOK_COMMANDS, _line_commands),
    ("a uniform indent", _uniform_indent),
]
OF_PRINTOUTS: list[tuple[str, Repair]] = [
    ("a printed tensor", printed_rows),
    ("a printed tensor", _printed_wrappers),
]
