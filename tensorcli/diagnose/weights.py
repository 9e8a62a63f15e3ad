"""Every weight that ranks a fix or a cause. Costs add up, and the cheapest edit is tried first."""


class Cost:
    """What an edit starts from: how likely it is to be what the author meant, given that it works."""

    CERTAIN = 0.2
    OBVIOUS = 0.4
    EVIDENT = 0.5
    LIKELY = 0.8
    PLAUSIBLE = 1.05
    POSSIBLE = 1.3
    DOUBTFUL = 1.6
    UNLIKELY = 2.0
    REMOTE = 2.3
    FAR_FETCHED = 2.7
    LAST_RESORT = 3.2


class Extra:
    """What the circumstances add or take away."""

    TIE = 0.05
    ORDER = 0.1  # for each place in a list of alternatives
    DISTANCE = 0.15  # for each change of shape between the edit and the failure
    SLIGHT = 0.2
    SECOND_CHOICE = 0.3
    TYPICAL = ATYPICAL = 0.4
    TELLING = 0.7  # the failure itself speaks for the edit, or against it
    MISFIT = 1.5
    WARNED = 0.6  # taken off an edit that also ends a warning on the way
    SAME_SHAPE = 0.9  # taken off if the tensor gets its partner's shape,
    BROADCASTS = 0.3  # or one that broadcasts with it
    LOST_AXIS = 1.3  # taken off if a layer expects the very axis of size 1
    AGREEING_PLACE = 0.45  # for each further place that has to change in the same way
    COMPENSATES = 0.9  # rearranges what was just rearranged, where that call could be mended
    BATCH_AXIS = 0.5
    OTHER_USES = 1.0  # a variable changes for lines that worked
    AT_THE_MAKER = 0.6  # scores turn into classes for every later use
    WIDER_DTYPE = 0.6
    TO_BOOL = 1.2
    CUTS_FRACTIONS = 1.0
    CUTS_SCORES = 3.0
    ONE_HOT_BY_HAND = 1.2


class Resizing:
    """What it adds to change a written size."""

    START = 1.0
    OPERATION = 0.1  # for each between the size and the clash
    DATA = INPUT = 0.7
    FED_INPUT = 0.3
    WINDOW = 1.1  # a kernel, a stride, a padding or the bound of a slice
    SETTING = 0.5  # a number with a name, used in several places
    TWO_SETTINGS = 0.9
    RELATED = 1.0  # the program divides the one by the other
    BATCH = 2.0
    CONFIRMED = 0.8  # the tensor has this very factor
    DATA_LEAP = 0.9  # to more than a neighbour, a half or a double
    SETTING_LEAP = 0.4
    COLLAPSED = 0.8  # to 1, or to many times what it was
    SWAPPED_DATA = 1.25
    BARE_NUMBER = 1.4  # in the place of an expression
    ODD = 0.3  # the new number is not round, or is written nowhere else
    LIKE_ITS_PEERS = 0.4
    # Making the sizes of two different axes equal only hides the mistake.
    SAMPLES_AS_FEATURES = 2.4
    AXES_OF_ONE_TENSOR = 2.2
    OTHER_AXIS = 1.6
    AXES_OF_AN_ANCESTOR = 1.4
    # These are taken off.
    ODD_ONE_OUT = 1.3
    RESTATED = 0.4  # a reshape only repeats what the lines above it made
    OWN_WORDS = 0.3
    NAMED = 0.01


class Doubt:
    """For causes that no edit proves: the lower, the sooner a line is named."""

    WARNED, PROVED = -200.0, -100.0
    PROGRESS, PROGRESS_PER_COST = 0.3, 0.4  # an edit there gets past the failure, and meets another
    UNPROVED, UNPROVED_PER_COST = 0.1, 0.5
    HANDOVER = 0.5
    DTYPE, DTYPE_DISTANCE = 0.8, 0.1
    DEFINITION, ORDER, INDIRECT = 1.0, 0.05, 0.5
    DATA_SET = 1.1
    REGROUPING, RESIZING, DISTANCE = 1.2, 2.2, 0.35
    WRITTEN_SIZE, OPERATION = 1.3, 0.25
    SETTING, OPERATION_FROM_SETTING = 0.4, 0.02  # the first is taken off
    LABEL = 1.4
    CALLER = 3.5


class Limit:
    OFFERED = 3.6  # past this an edit may well run, but is too unlikely to be what the author meant
    COMBINED = 2.8  # only such edits are joined into one fix
    RUNNER_UP = 2.6  # a second fix costs no more than this,
    SHOWN_SPREAD = 0.9  # nor more than this above the first
    TRUSTED = 1.6  # an edit this likely is believed even if it meets another failure
    SAFE = 2.3
    RIVAL_SPREAD = 0.85  # an edit that works, and is this close to the best, is a second sensible repair
