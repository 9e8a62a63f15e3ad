"""Every weight that ranks a fix or a cause. Costs add up, and the cheapest edit is tried first."""


class Limit:
    OFFERED = 3.6  # past this an edit may well run, but is too unlikely to be what the author meant
    COMBINED = 2.8  # only such edits are joined into one fix
    RUNNER_UP = 2.6  # a second fix costs no more than this,
    SHOWN_SPREAD = 0.9  # nor more than this above the first
    SAFE = 2.3
    RIVAL_SPREAD = 0.85  # an edit that works, and is this close to the best, is a second sensible repair
