"""Shell completion files, made from the commands: `python -m tensorcli.cli.completions completions`.

They are static, so that Tab starts Python only for op names and codes, of which there are too many to list here.
"""

from __future__ import annotations

import os
import sys

from tensorcli.cli.commands import COMMANDS, prompt
from tensorcli.cli.parameters import Command, Parameter, is_many, parameters
from tensorcli.lessons import NAMES

HELP = Parameter("-h", "--help", help="Show help.")
LESSONS = " ".join(NAMES)
MADE_BY = "# Made by `python -m tensorcli.cli.completions completions`."


def _options(command: Command) -> list[Parameter]:
    return [*(about for _, _, about, _ in parameters(command) if about.flags and not about.hidden), HELP]


def _argument(command: Command) -> tuple[str, bool]:
    """What completes the command's argument, and whether it may be repeated."""
    found = ((about.completes, is_many(kind)) for _, kind, about, _ in parameters(command) if not about.flags)
    return next(found, ("", False))


def _asking(name: str) -> str:
    return f"tensorcli {name} --complete 2>/dev/null"


def _summary(text: str | None) -> str:
    """The first sentence, without what a shell would take for its own."""
    sentence = (text or "").splitlines()[0].partition(". ")[0].removesuffix(".")
    return sentence.replace("'", "’").replace(":", ",")


def bash() -> str:
    def arm(name: str, command: Command) -> str:
        flags = " ".join(flag for about in _options(command) for flag in about.flags)
        completes = _argument(command)[0]
        words = " ".join(COMMANDS) if command is prompt else LESSONS * (completes == "lessons")
        words = f"$({_asking(name)})" if completes == "asked" else words
        return f"        {name}) flags=\"{flags}\" words='{words}' files={int(completes in ('files', 'lessons'))} ;;\n"

    valued = [about for command in (prompt, *COMMANDS.values()) for about in _options(command) if about.metavar]
    paths, others = (
        "|".join(dict.fromkeys(flag for about in valued if bool(about.completes) is wanted for flag in about.flags))
        for wanted in (True, False)
    )
    return f"""# Install: cp tensorcli.bash ~/.local/share/bash-completion/completions/tensorcli
{MADE_BY}
_tensorcli() {{
    local typed=${{COMP_WORDS[COMP_CWORD]}} command="" flags words files line
    ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
    case $command in
{"".join(arm(*pair) for pair in COMMANDS.items())}{arm("*", prompt)}    esac
    case ${{COMP_WORDS[COMP_CWORD - 1]}} in
        {paths}) words="" files=1 ;;
        {others}) words="" files=0 ;;
    esac
    [[ $typed == -* ]] && words=$flags files=0
    COMPREPLY=($(compgen -W "$words" -- "$typed"))
    if ((files)); then
        while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$typed")
    fi
}}
complete -o filenames -F _tensorcli tensorcli
"""


def zsh() -> str:
    actions = {"files": "_files", "lessons": "_tensorcli_lessons", "asked": "_tensorcli_asked", "": " "}

    def specifications(command: Command, margin: int) -> str:
        found = [
            f"'{'*' * bool(about.metavar)}{flag}[{_summary(about.help)}]"
            + (f":{about.metavar.lower()}:{actions[about.completes]}'" if about.metavar else "'")
            for about in _options(command)
            for flag in about.flags
        ]
        completes, many = _argument(command)
        found += [f"'{'*' if many else '1'}:argument:{actions[completes]}'"] * (command is not prompt)
        return "".join(f" \\\n{' ' * margin}{each}" for each in found)

    arms = "".join(f"        {name}) _arguments{specifications(each, 12)} ;;\n" for name, each in COMMANDS.items())
    commands = "".join(f"        '{name}:{_summary(command.__doc__)}'\n" for name, command in COMMANDS.items())
    return f"""#compdef tensorcli
# Install: copy this file into a folder of your $fpath, and run compinit.
{MADE_BY}
_tensorcli_lessons() {{
    _alternative 'lessons:lesson:({LESSONS})' 'files:file:_files'
}}

_tensorcli_asked() {{
    compadd -- $({_asking("$words[1]")})
}}

_tensorcli() {{
    local context state state_descr line
    local -A opt_args
    local -a subcommands=(
{commands}    )
    _arguments{specifications(prompt, 8)} \\
        '1:command:->command' '*::argument:->arguments' && return
    [[ $state == command ]] && {{ _describe command subcommands; return }}
    case $words[1] in
{arms}    esac
}}

_tensorcli "$@"
"""


def fish() -> str:
    rows = ["# Install: cp tensorcli.fish ~/.config/fish/completions/", MADE_BY, "complete -c tensorcli -f"]
    at_start = "complete -c tensorcli -n __fish_use_subcommand"
    rows += [f"{at_start} -a {name} -d '{_summary(command.__doc__)}'" for name, command in COMMANDS.items()]
    for name, command in {"": prompt, **COMMANDS}.items():
        start = f"complete -c tensorcli -n '__fish_seen_subcommand_from {name}'" if name else at_start
        for about in _options(command):
            flags = " ".join(f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}" for flag in about.flags)
            value = "" if not about.metavar else " -rF" if about.completes else " -x"
            rows.append(f"{start} {flags}{value} -d '{_summary(about.help)}'")
        if (completes := _argument(command)[0]) == "asked":
            rows.append(f"{start} -a '({_asking(name)})'")
        elif completes:
            rows.append(f"{start} -F" + f" -a '{LESSONS}'" * (completes == "lessons"))
    return "\n".join([*rows, ""])


FILES = {"tensorcli.bash": bash, "_tensorcli": zsh, "tensorcli.fish": fish}

if __name__ == "__main__":
    for file_name, write in FILES.items():
        with open(os.path.join(sys.argv[1], file_name), "w", encoding="utf-8") as file:
            file.write(write())
