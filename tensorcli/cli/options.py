"""The options that several commands share."""

from typing import Annotated

from tensorcli.cli.parameters import Parameter

_UNITS = "BKMGT"


def byte_count(text: str) -> int:
    """ "512M", "2GiB", "1000000"."""
    digits = text.upper().removesuffix("B").removesuffix("I").strip()
    power = _UNITS.index(digits[-1]) if digits and digits[-1] in _UNITS[1:] else 0
    try:
        count = float(digits[:-1] if power else digits) * 1024**power
    except ValueError:
        count = -1
    if not 0 <= count < 2**63:
        raise ValueError(f"{text} is not a size such as 512M or 4G")
    return int(count)


def picture_path(text: str) -> str:
    if not text.lower().endswith((".svg", ".html")):
        raise ValueError(f"{text} does not end in .svg or .html")
    return text


def output_format(text: str) -> str:
    if text not in ("full", "concise", "github", "sarif"):
        raise ValueError(f"{text} is not one of full, concise, github and sarif")
    return text


Json = Annotated[bool, Parameter("--json", help="Print one line of JSON in place of pictures.")]
Ascii = Annotated[bool, Parameter("--ascii", help="Draw with ASCII characters only.")]
Trace = Annotated[bool, Parameter("--trace", help="Show the shape, multiply-adds and bytes of every op and layer.")]
NoData = Annotated[bool, Parameter("--no-data", help="Leave the values of tensors out of the output.")]
Strict = Annotated[bool, Parameter("--strict", help="Exit with 1 if there is a warning.")]
Symbols = Annotated[bool, Parameter("--symbols", help="Make undefined names symbolic sizes in Python files too.")]
KeepGoing = Annotated[bool, Parameter("--keep-going", help="Report a failed top-level statement and go on.")]
Echo = Annotated[bool, Parameter("--echo", help="Show each statement before its result.")]
Vi = Annotated[bool, Parameter("--vi", help="Edit with vi keys at the prompt.")]
Export = Annotated[
    str | None,
    Parameter(
        "--export", help="Also save the output as .svg or .html.", metavar="FILE", parse=picture_path, completes="files"
    ),
]
Memory = Annotated[
    int | None,
    Parameter(
        "--memory",
        help="The budget for tensor values, such as 4G. The default is 1G.",
        metavar="SIZE",
        parse=byte_count,
    ),
]
OutputFormat = Annotated[
    str | None,
    Parameter("--output-format", help="full, concise, github or sarif.", metavar="FORMAT", parse=output_format),
]
Complete = Annotated[bool, Parameter("--complete", help="List what the argument may be, for a shell.", hidden=True)]
# `main` turns the words after "--" into this.
ProgramArguments = Annotated[list[str] | None, Parameter("--argv", help="A word of sys.argv.", hidden=True)]
