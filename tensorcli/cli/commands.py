"""The commands. Their signatures and docstrings define the command line, its help and its completion."""

import sys
from typing import Annotated, Literal

from tensorcli.cli.options import (
    Ascii,
    Complete,
    Echo,
    Export,
    Json,
    KeepGoing,
    Memory,
    NoData,
    OutputFormat,
    ProgramArguments,
    Strict,
    Symbols,
    Trace,
    Vi,
)
from tensorcli.cli.parameters import Command, Parameter


def prompt(
    *,
    vi: Vi = False,
    memory: Memory = None,
    ascii_only: Ascii = False,
    version: Annotated[bool, Parameter("--version", help="Print the version.")] = False,
) -> int:
    """A tensor calculator and shape debugger for NumPy, PyTorch, JAX and TensorFlow code.

    Without a command it opens the interactive prompt, or runs what is piped to it.
    """
    if version:
        from tensorcli import __version__

        print(f"tensorcli {__version__}")
        return 0
    from tensorcli.render.screen import Screen
    from tensorcli.repl.loop import greet, loop
    from tensorcli.repl.workspace import Workspace
    from tensorcli.session import Session

    space = Workspace(Session(memory=memory, undoable=True), Screen(sys.stdout, ascii_only), vi=vi)
    greet(space)
    loop(space)
    return 0


def evaluate(
    *,
    lines: Annotated[list[str], Parameter(help="Each is a line of one program.", metavar="SOURCE...", dashes=True)],
    trace: Trace = False,
    no_data: NoData = False,
    echo: Echo = False,
    keep_going: KeepGoing = False,
    strict: Strict = False,
    memory: Memory = None,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
) -> int:
    """Evaluate expressions and draw what happens."""
    from tensorcli.cli.output import Output
    from tensorcli.cli.running import run_sources
    from tensorcli.session import Session
    from tensorcli.source import Source

    output = Output(as_json, ascii_only, export, strict, diagnostics_to=sys.stderr, data=not no_data)
    source = Source("\n".join(lines))
    if not echo:
        output.record_input(source.text)
    run_sources(Session(memory=memory, trace=trace), [source], output, keep_going=keep_going, echo=echo)
    return output.close()


def run(
    *,
    file: Annotated[str, Parameter(help="A script, or - for standard input.", metavar="FILE", completes="files")],
    keep_going: KeepGoing = False,
    echo: Echo = False,
    step: Annotated[bool, Parameter("--step", help="Wait for a key between statements, as a lesson does.")] = False,
    interactive: Annotated[
        bool, Parameter("-i", "--interactive", help="Then open the prompt, inside the failing function if it failed.")
    ] = False,
    trace: Trace = False,
    no_data: NoData = False,
    strict: Strict = False,
    symbols: Symbols = False,
    memory: Memory = None,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
    vi: Vi = False,
    argv: ProgramArguments = None,
) -> int:
    """Run a script, computing values.

    Words after -- are the script's sys.argv.
    """
    from tensorcli.cli.output import Output
    from tensorcli.cli.running import read, run_sources
    from tensorcli.session import Session

    output = Output(as_json, ascii_only, export, strict, diagnostics_to=sys.stderr, data=not no_data)
    if as_json and (step or interactive):
        return output.refuse(file, "--json cannot be used with --step or -i")
    sources = read(file, output)
    if sources is None:
        return output.close()
    session = Session(memory=memory, trace=trace, symbols=symbols, argv=argv or (), undoable=step)
    if not step:
        run_sources(session, sources, output, keep_going=keep_going, echo=echo)
    if not (step or interactive):
        return output.close()
    from tensorcli.cli.teaching import prompt_after, step_through
    from tensorcli.repl.workspace import Workspace

    space = Workspace(session, output.screen, output.errors, vi=vi)
    if step:
        step_through(sources, space, output)
    code = output.close()
    if interactive:
        prompt_after(sources, space, output)
    return code


def check(
    *,
    paths: Annotated[
        list[str], Parameter(help=".py, .ipynb or .tensor files, folders, or -.", metavar="PATH...", completes="files")
    ],
    diff: Annotated[bool, Parameter("--diff", help="Print the best fix as a unified diff.")] = False,
    fix: Annotated[bool, Parameter("--fix", help="Apply the best fix if it is safe, and check again.")] = False,
    unsafe_fixes: Annotated[
        bool, Parameter("--unsafe-fixes", help="With --fix, also apply a fix that may not be what was meant.")
    ] = False,
    output_format: OutputFormat = None,
    allow_incomplete: Annotated[bool, Parameter("--allow-incomplete", help="Exit with 0 for incomplete.")] = False,
    exclude: Annotated[
        list[str] | None, Parameter("--exclude", help="In a folder, leave out what matches.", metavar="PATTERN")
    ] = None,
    ignore: Annotated[list[str] | None, Parameter("--ignore", help="Do not report this code.", metavar="CODE")] = None,
    watch: Annotated[bool, Parameter("--watch", help="Check again whenever a file changes.")] = False,
    annotate: Annotated[bool, Parameter("--annotate", help="Print the source with its shapes.")] = False,
    keep_going: KeepGoing = False,
    trace: Trace = False,
    no_data: NoData = False,
    strict: Strict = False,
    symbols: Symbols = False,
    python: Annotated[
        str | None,
        Parameter(
            "--python",
            help="The Python whose packages are read. The default is the active environment's, or the project's.",
            metavar="PATH",
            completes="files",
        ),
    ] = None,
    memory: Memory = None,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
    argv: ProgramArguments = None,
) -> int:
    """Find a whole program's shape errors, their causes and fixes.

    No framework is needed, and nothing large is computed. Words after -- are the program's sys.argv.
    """
    from tensorcli.cli import checking, configuration
    from tensorcli.cli.output import Output
    from tensorcli.engine.checking import Settings, is_excluded
    from tensorcli.engine.environment import require_python
    from tensorcli.source import SourceError

    def once() -> int:
        # With --diff, standard output is fit for `patch`.
        screen = sys.stderr if diff else None
        output = Output(
            as_json or form != "full", ascii_only, export, strict, pictures_to=screen, quiet=True, data=not no_data
        )
        level: Literal["safe", "any"] = "any" if unsafe_fixes else "safe"
        checking.Checker(settings, output, diff, level if fix else None, form, excluded).check_all(paths)
        code = output.close()
        return 0 if code == 3 and (allow_incomplete or table.get("allow-incomplete")) else code

    def excluded(path: str) -> bool:
        return any(
            patterns and is_excluded(path, patterns, start)
            for patterns, start in ((exclude, "."), (table.get("exclude"), root))
        )

    try:
        table, root = configuration.find(paths[0])
        strict = strict or table.get("strict", False)
        form = output_format or ("full" if as_json or diff or annotate else table.get("output-format", "full"))
        settings = Settings(argv or (), symbols, keep_going, trace, memory, [*(ignore or ()), *table.get("ignore", ())])
        settings = settings._replace(annotate=annotate, python=python or table.get("python"))
        if settings.python is not None:
            require_python(settings.python)
        if annotate and (as_json or form != "full"):
            raise SourceError("usage", "--annotate cannot be used with --json or --output-format")
        if settings.ignore:
            configuration.require_ignorable(settings.ignore)
        if unsafe_fixes and not (fix or diff):
            raise SourceError("usage", "--unsafe-fixes goes with --fix")
        if form != "full" and (as_json or diff):
            raise SourceError("usage", "--output-format cannot be used with --json or --diff")
        if (watch or table.get("watch")) and "-" not in paths:
            checking.watch(paths, once)
    except SourceError as error:
        return Output(as_json, ascii_only).refuse("<usage>", error.message, code=error.code)
    return once()


def debug(
    *,
    file: Annotated[str, Parameter(help="A Python script.", metavar="FILE", completes="files")],
    python: Annotated[
        str | None,
        Parameter(
            "--python",
            help="The Python to run. The default is the active environment's, or the project's.",
            metavar="PATH",
            completes="files",
        ),
    ] = None,
    interactive: Annotated[
        bool, Parameter("-i", "--interactive", help="After a crash, open the prompt on the failing function's tensors.")
    ] = False,
    trace: Annotated[bool, Parameter("--trace", help="Show the shapes that were recorded.")] = False,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
    vi: Vi = False,
    argv: ProgramArguments = None,
) -> int:
    """Really execute a program, and explain its crash from real shapes.

    This is the only command that executes anything. Words after -- are the program's sys.argv.
    """
    from tensorcli.cli import debugging
    from tensorcli.cli.output import Output

    output = Output(as_json, ascii_only, export, diagnostics_to=sys.stderr)
    return debugging.debug(file, python, argv or (), output, trace=trace, interactive=interactive, vi=vi)


def explain(
    *,
    text: Annotated[
        list[str] | None,
        Parameter(
            help="The message. Without it, standard input is read.", metavar="[TEXT]", completes="asked", dashes=True
        ),
    ] = None,
    complete: Complete = False,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
) -> int:
    """Explain a framework's error message or whole traceback."""
    if complete:
        from tensorcli.diagnostics.catalogue import catalogue

        print(*catalogue(), sep="\n")
        return 0
    from tensorcli.cli.output import Output
    from tensorcli.diagnose.explain import explain as explained
    from tensorcli.diagnose.explain import explain_log
    from tensorcli.engine.tracebacks import follow_traceback

    output = Output(as_json, ascii_only, export)
    piped = not text or text == ["-"]
    if piped and sys.stdin.isatty():
        print("Paste the message, then press Ctrl-D.", file=sys.stderr)
    if piped:
        output.report(explain_log(sys.stdin.buffer, follow_traceback))
    else:
        output.report(explained(" ".join(text or ()), follow_traceback))
    return output.close()


def graph(
    *,
    file: Annotated[
        str, Parameter(help="A GraphDef, MetaGraph or SavedModel, binary or text.", metavar="FILE", completes="files")
    ],
    inputs: Annotated[
        list[str] | None, Parameter("--input", help="The shape to feed, such as x=1,28,28.", metavar="NAME=SHAPE")
    ] = None,
    runtime: Annotated[
        str | None,
        Parameter(
            "--runtime",
            help="A release (0.8, 0.10, 0.12, 1.15, 2.22) or its ops.pbtxt.",
            metavar="REGISTRY",
            completes="files",
        ),
    ] = None,
    strip_defaults: Annotated[
        bool, Parameter("--strip-defaults", help="Repair the graph for the runtime, where that is exact.")
    ] = False,
    out: Annotated[
        str | None,
        Parameter("-o", "--output", help="Where to write the repaired graph.", metavar="OUT", completes="files"),
    ] = None,
    strict: Strict = False,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
) -> int:
    """Show, check or repair a frozen TensorFlow graph."""
    from tensorcli.cli.output import Output
    from tensorcli.graphdef import inspect_graph

    output = Output(as_json, ascii_only, export, strict)
    output.protect(filter(None, (file, runtime, out)))
    with output.progress(f"reading {file}"):
        report = inspect_graph(file, inputs or [], runtime, strip_defaults, out)
    output.report(report)
    return output.close()


def demo(
    *,
    lesson: Annotated[
        str | None, Parameter(help="A lesson's name, or a .tensor file.", metavar="[LESSON]", completes="lessons")
    ] = None,
    quiz: Annotated[bool, Parameter("--quiz", help="Ask for each shape before showing it.")] = False,
    export: Export = None,
    ascii_only: Ascii = False,
    vi: Vi = False,
) -> int:
    """List the lessons, or play one."""
    from tensorcli.cli.output import Output
    from tensorcli.cli.teaching import teach

    output = Output(False, ascii_only, export)
    output.protect(filter(None, [lesson]))
    teach(lesson, output, quiz=quiz, vi=vi)
    return output.close()


def ops(
    *,
    name: Annotated[
        str | None,
        Parameter(help="An op, such as reshape or torch.cat, or a library.", metavar="[NAME]", completes="asked"),
    ] = None,
    complete: Complete = False,
    markdown: Annotated[bool, Parameter("--markdown", help="Print the whole reference as Markdown.")] = False,
    export: Export = None,
    as_json: Json = False,
    ascii_only: Ascii = False,
) -> int:
    """List what is supported, or show one op with a worked example."""
    from tensorcli.cli.output import Output
    from tensorcli.cli.reference import op_words, show_ops

    if complete:
        print(*op_words(), sep="\n")
        return 0
    output = Output(as_json, ascii_only, export)
    show_ops(name, markdown, output)
    return output.close()


def lsp(*, stdio: Annotated[bool, Parameter("--stdio", help="Changes nothing. Some editors pass it.")] = False) -> int:
    """Serve an editor with findings, shapes, pictures and fixes."""
    from importlib.util import find_spec

    from tensorcli.cli import configuration
    from tensorcli.engine.checking import Settings

    if find_spec("pygls") is None:
        print("error[usage]: lsp needs an extra: pip install 'tensorcli[lsp]'", file=sys.stderr)
        return 2
    from tensorcli.lsp.server import serve

    def settings_for(path: str) -> Settings:
        table, _ = configuration.find(path)
        return Settings(ignore=table.get("ignore", ()), python=table.get("python"))

    serve(settings_for)
    return 0


COMMANDS: dict[str, Command] = {
    "eval": evaluate,
    "run": run,
    "check": check,
    "debug": debug,
    "explain": explain,
    "graph": graph,
    "demo": demo,
    "ops": ops,
    "lsp": lsp,
}
