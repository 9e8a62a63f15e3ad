"""Playing a lesson: narration, a statement, what it gives, and a key to go on."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorcli.lessons.script import Step, paragraphs, steps
from tensorcli.render.deck import Slide
from tensorcli.render.ink import BLANK, Line, Picture, dim, ink, join, wrap
from tensorcli.render.layout import stacked
from tensorcli.render.report import draw_input
from tensorcli.repl.keys import attended, read_answer, read_key
from tensorcli.repl.quiz import FAILS, mark, question_for
from tensorcli.repl.workspace import Workspace
from tensorcli.session import Report
from tensorcli.source import Source

PROSE_WIDTH = 88


def _prose(text: str) -> Line:
    """Text between backticks is code."""
    return join("", (ink(part, "dtype" if at % 2 else "") for at, part in enumerate(text.split("`"))))


def draw_narration(lines: Sequence[str], width: int) -> Picture:
    """Paragraphs are filled to the screen, and indented lines are kept as they are."""
    room = min(width, PROSE_WIDTH) - 2
    filled = ([row for text in each.split("\n") for row in wrap(_prose(text), room)] for each in paragraphs(lines))
    return [(ink("▌ ", "number") + row).stripped() for row in stacked(*filled)]


class Player:
    """It waits for keys if somebody is there and it has a `prompt` to lend its variables to."""

    def __init__(self, space: Workspace, prompt: Callable[[Workspace], None] | None = None, quiz: bool = False) -> None:
        self.prompt = prompt
        self.space = space
        self.quiz = quiz
        self.reports: list[Report] = []
        self.slides: list[Slide] = []  # if the screen records
        self._marks: list[bool] = []

    def play(self, sources: Sequence[Source]) -> None:
        """Raises SourceError if the script cannot be read."""
        screen = self.space.screen
        plan = [(source, step) for source in sources for step in steps(source)]
        for position, (source, step) in enumerate(plan):
            # Statements that set something up pass at once, unless there is something to read between them.
            quiet = bool(self.reports) and not self.reports[-1].events and not any(step.narration)
            if position and not (quiet and source.path is None):
                screen.show([BLANK])
                if self.prompt and attended(screen) and not self._wait(position, len(plan), self.prompt):
                    break
            narration = step.narration
            if position == 0 and len(narration) > 1 and narration[0] and not narration[1]:
                screen.show([*wrap(ink(narration[0], "strong"), screen.width), BLANK])
                self.slides.append(Slide(narration[0], [], []))
                narration = narration[2:]
            if any(narration) or not (self.slides and self.slides[-1].pictures):
                self.slides.append(Slide("", paragraphs(narration), []))
            screen.show([*draw_narration(narration, screen.width), *[BLANK] * bool(any(narration) and step.code)])
            if step.code:
                self._perform(source, step)
        if self._marks:
            screen.show([BLANK, ink(f"{sum(self._marks)} of {len(self._marks)} right", "strong")])

    def _perform(self, whole: Source, step: Step) -> None:
        space = self.space
        record = [] if space.screen.record is None else space.screen.record
        start = len(record)
        space.screen.show(draw_input(step.code, space.screen.width))
        typed = len(record)
        if whole.path is None:
            source = space.source(step.code)
        else:  # a file's statements keep their line numbers
            text = "\n" * (step.line - 1) + step.code
            source = Source(text, whole.name, python=whole.python, path=whole.path, cell=whole.cell)
        if self.quiz:
            self._ask(source)
        self.reports.append(space.execute(source))
        self.slides[-1].pictures.append((record[start:typed], record[typed:]))

    def _ask(self, source: Source) -> None:
        screen = self.space.screen
        question = question_for(self.space.session, source)
        if question is None:
            return
        if not self._marks:
            self.space.say(f"Answer like [2, 3], or with {FAILS} if it fails. Enter alone skips.")
        asked = question.asked or f"shape of {question.subject}"
        answer = read_answer(ink(f"{asked}? ", "warning").cut(screen.width - 16), screen)
        if answer is None:
            self.quiz = False
        elif answer:
            right, picture = mark(question, answer, screen.width)
            self._marks.append(right)
            screen.show(picture)

    def _wait(self, position: int, count: int, prompt: Callable[[Workspace], None]) -> bool:
        """False if the lesson is to end."""
        keys = (("Enter", "next"), ("p", "prompt"), ("q", "quit"))
        hint = dim(f"{position}/{count}   ") + join("   ", (ink(key, "note") + dim(f" {does}") for key, does in keys))
        while (key := read_key(hint, self.space.screen)) == "p":
            self.space.say("The lesson's variables are here. Ctrl-D goes back to it.")
            prompt(self.space)
        return key != "q"
