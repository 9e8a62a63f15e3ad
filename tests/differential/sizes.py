"""The generated calls again, with symbolic or huge operands.

A size of 3 is respelled as the symbol `n3`. With 3 put back, the symbolic answer must be the framework's. No framework
can make the huge operands, so there the judge is the symbolic answer with the huge sizes put in.
"""

import random
import re

from tests.differential.judge import outcome_of, verdict_of
from tests.differential.kit import Code

SYMBOL = re.compile(r"\bn(\d)\b")
HUGE = 10**9


def _respelled(case, spell_size):
    """0 and 1 stay, since a symbol is taken to be more; so do some other sizes, so that symbols meet numbers."""
    choices = random.Random(case.source)
    changed = {size for size in range(2, 10) if choices.random() < 0.75}
    return case.respelled(lambda shape: tuple(spell_size(size) if size in changed else size for size in shape))


def bound(facts, scale=1):
    """An outcome with each symbol replaced by the size that it stands for."""
    if isinstance(facts, dict):
        return {key: fact if key in ("message", "assumption") else bound(fact, scale) for key, fact in facts.items()}
    if isinstance(facts, list):
        return [bound(fact, scale) for fact in facts]
    if not isinstance(facts, str) or not SYMBOL.search(facts):
        return facts
    text = SYMBOL.sub(lambda found: str(int(found[1]) * scale), facts)
    return eval(text) if re.fullmatch(r"([-+*/%(), \d]|min|max)+", text) else text


def _symbolic_outcome(case, scale):
    source = _respelled(case, lambda size: Code(f"n{size}"))
    return source, bound(outcome_of(source), scale)


def _excusing(symbolic_outcome, verdict):
    """A symbolic answer that states an assumption is not held to sizes that break it."""
    assumes = symbolic_outcome["status"] == "ok" and "assumption" in symbolic_outcome
    return "unseen" if verdict == "wrong" and assumes else verdict


def symbolic(case, want):
    source, got = _symbolic_outcome(case, 1)
    return source, want, got, _excusing(got, verdict_of(want, got, shapes_only=True))


def huge(case, _want):
    source = _respelled(case, lambda size: size * HUGE)
    want, got = _symbolic_outcome(case, HUGE)[1], outcome_of(source)
    if got["status"] == "error" and want["status"] == "ok":
        verdict = "unseen"  # by the symbolic run, which assumes what it cannot decide
    elif got["status"] != "crash" and want["status"] not in ("ok", "error"):
        verdict = "unknown"
    else:
        verdict = _excusing(want, verdict_of(want, got, shapes_only=True))
    return source, want, got, verdict


TRIALS = {"symbolic": symbolic, "huge": huge}
