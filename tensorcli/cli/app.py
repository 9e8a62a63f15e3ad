"""The commands as a Typer application, which gives help and explains bad usage."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from tensorcli.cli.commands import COMMANDS, prompt
from tensorcli.cli.parameters import REQUIRED, Command, Parameter, parameters

EPILOG = "Exit codes: 0 ok, 1 the program fails, 2 bad input, 3 something could not be followed."


def _parser(parse: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return parse(text)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return convert


def _declaration(about: Parameter) -> Any:
    common: dict[str, Any] = {"help": about.help, "metavar": about.metavar, "show_default": False}
    if not about.flags:
        return typer.Argument(**common)
    return typer.Option(*about.flags, hidden=about.hidden, parser=about.parse and _parser(about.parse), **common)


def _for_typer(command: Command) -> Callable[..., None]:
    def call(context: typer.Context, **given: object) -> None:
        if context.invoked_subcommand is None:
            raise typer.Exit(command(**given))

    declared = [inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    for name, kind, about, default in parameters(command):
        annotation = Annotated[kind, _declaration(about)]  # type: ignore[valid-type]
        given = inspect.Parameter.empty if default is REQUIRED else default
        declared.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=given, annotation=annotation))
    vars(call)["__signature__"] = inspect.Signature(declared)
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in declared}
    call.__doc__ = command.__doc__
    return call


def build_app(boxes: bool = True) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if boxes else None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True, epilog=EPILOG)(_for_typer(prompt))
    for name, command in COMMANDS.items():
        app.command(name)(_for_typer(command))
    return app
