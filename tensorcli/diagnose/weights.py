"""Every weight that ranks a fix or a cause. Costs add up, and the cheapest edit is tried first.

Those of `Extra`, `Resizing`, `Naming` and `FAULTS` were fitted to programs with one known mistake, and then rounded.
"""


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

    AT_THE_USE, UPSTREAM = 0.4, 0.7
    TIE = 0.05
    DISTURBED = 0.65  # if every tensor before the failure changes its shape
    LESS_WORK = 2.0  # a loop has fewer passes, or a model fewer layers
    STATEMENT = 0.05  # for each between the edit and the failure
    ORDER = 0.1  # for each place in a list of alternatives
    DISTANCE = 0.05  # for each change of shape between the edit and the failure
    SLIGHT = 0.2
    SECOND_CHOICE = 0.4
    TYPICAL, ATYPICAL = 0.45, 0.45
    TELLING = 0.7  # the failure itself speaks for the edit, or against it
    MISFIT = 1.5
    WARNED = 0.5  # taken off an edit that also ends a warning on the way
    SAME_SHAPE = 1.2  # taken off if the tensor gets its partner's shape
    LOST_AXIS = 1.35  # taken off if a layer expects the very axis of size 1
    AGREEING_PLACE = 0.75  # for each further place that has to change in the same way
    AGREEING_NAME = 0.8  # the same, where the places hold one name
    AGAIN = 0.6  # for each further mistake of the kind
    USUAL_AXIS = 1.3  # the channels are what is joined or split
    WRITTEN_AXIS = 0.8  # a tensor is rearranged to suit an index or an axis
    COMPENSATES = 0.85  # rearranges what was just rearranged, where that call could be mended
    BATCH_AXIS = 0.8
    OTHER_USES = 1.4  # a variable changes for lines that worked
    AT_THE_MAKER = 0.65  # scores turn into classes for every later use
    WIDER_DTYPE = 0.95
    TO_BOOL = 1.2
    CUTS_FRACTIONS = 1.05
    ONE_HOT_BY_HAND = 1.3


class Resizing:
    """What it adds to change a written size."""

    START = 1.25
    OPERATION = 0.1  # for each between the size and the clash
    DATA, INPUT = 1.35, 0.7
    FED_INPUT = 0.35
    WINDOW = 0.75  # a kernel, a stride, a padding or the bound of a slice
    SETTING = 0.55  # a number with a name, used in several places
    PARAMETER = 0.65  # a number that is passed to the program's own code
    BOUND = 0.7
    FURTHER = 0.65  # for each more natural value
    SWAPPED_LOOSELY = 1.9  # many values would divide or fit
    SWAPPED_WINDOW = 1.0
    COUNT = 1.5  # a leap in the count of heads or classes
    STRETCHED = 0.5  # to a 1 that broadcasts
    LEAP = 1.15
    RARE, WRITTEN_TWICE = 0.15, 0.35
    TOGETHER = 0.6
    SWAPPED = 0.3
    EVEN_KERNEL = 0.75
    WINDOW_LEAP = 1.5
    TO_ONE = 1.5
    BATCH = 2.0
    DATA_LEAP = 1.15  # to more than a neighbour, a half or a double
    COLLAPSED = 0.45  # to 1, or to many times what it was
    SWAPPED_DATA = 1.75
    BARE_NUMBER = 0.95  # in the place of an expression
    ODD = 0.55  # the new number is not round, or is written nowhere else
    LIKE_ITS_PEERS = 0.45
    # Making the sizes of two different axes equal only hides the mistake.
    OTHER_AXIS = 1.25
    # These are taken off.
    ODD_ONE_OUT = 1.25
    FLATTENED = 0.4  # such a product is seldom worked out right
    ROUNDED = 1.3
    OWN_WORDS = 0.7
    FOLLOWS = 0.7  # a norm has no width of its own to choose


class Naming:
    """What it costs to write one name, factor or neighbour for another."""

    SIZE = 1.55
    SAME_AS_KEYWORD = 0.9
    AXIS = 0.5
    OPTION = 0.4  # taken off
    VARYING = 2.0  # a name that is tried without knowing its value
    IN_DATA = 1.0
    READ_TWICE = 0.8
    COPIED = 1.25  # from the other side
    LOOSE = 0.75  # many values would divide or fit
    FOR_A_NUMBER = 1.35
    FOR_A_CHOICE = 1.2  # a number that the author passes to a class of the program's
    FOR_ARITHMETIC = 0.6
    LESS, LESS_A_NAME = 1.6, 0.3  # an operand
    MORE, MORE_A_NAME, DIVIDED = 1.65, 1.45, 0.7
    JOINED = 2.4  # the width of what was joined on, as a number
    OPERATOR = 1.7
    IDLE = 0.8  # as in `n // 1`
    WIDTH = 0.5  # taken off if a width gets the name of one
    STRANGER = 2.2  # the other side owes nothing to the name, which fits only by accident
    MISCAST = 0.3  # a name stands where its role has no place, as a stride among the channels
    TENSOR, OTHER_KIND = 1.95, 1.3
    UNREAD_NAME, BLIND = 1.75, 1.0  # the second where the clash could have been solved
    SWAPPED_INDEXES = 1.3
    SWAPPED_INPUTS, SWAPPED_ARGUMENTS = 0.95, 2.2
    NUDGE, MEASURED = 2.3, 0.9  # the second for the axis in `x.shape[1]`
    LEAVES_UNREAD = 1.05
    # These are taken off.
    READS_UNREAD = 0.7
    SWAPPED_LAYERS = 0.6
    CALLED_TWICE = 0.5  # while another layer is never called
    WAITING, JUST_MADE = 0.75, 0.35  # nothing has read the tensor yet
    NAMESAKE = 0.8  # an argument has the name of its parameter
    KINDRED = 1.1  # the two names share a word
    ECHO = 0.45  # the program has the new words in this order elsewhere, and not the old ones


# For each place at which the edited program does this.
FAULTS = {
    "coincidence": 0.1,  # two sizes agree that would not if the independent sizes were others,
    "two settings": 0.5,  # which the author set apart,
    "two axes": 0.75,  # or which are different axes
    "idle": 0.4,  # a slice, a squeeze or a join does nothing
    "unused": 0.5,
    "dodged": 3.0,  # a tensor is emptied, a slice takes everything, or each total meets every other value
    "lost batch": 0.6,
    "moved batch": 0.55,
    "outer": 0.9,  # both sides of a broadcast are stretched
    "uneven window": 0.45,
    "overpadded": 0.6,
}


class Doubt:
    """For causes that no edit proves: the lower, the sooner a line is named."""

    WARNED, PROVED = -200.0, -100.0
    PROGRESS, PROGRESS_PER_COST = 0.3, 0.4  # an edit there gets past the failure, and meets another
    HANDOVER = 0.5
    DTYPE, DTYPE_DISTANCE = 0.8, 0.1
    EMPTIED, PARTED, FORMULA = 0.2, 0.95, 0.9
    DEFINITION, ORDER, INDIRECT = 1.0, 0.05, 0.5
    DATA_SET = 1.1
    REGROUPING, RESIZING, DISTANCE = 1.2, 2.2, 0.35
    WRITTEN_SIZE, OPERATION = 1.3, 0.25
    SETTING = 1.0
    LABEL = 1.4
    CALLER = 3.5


class Limit:
    OFFERED = 3.15  # past this an edit may well run, but is too unlikely to be what the author meant
    COMBINED = 2.8  # only such edits are joined into one fix
    SHOWN_SPREAD = 0.6  # a further fix is shown if it is this close to the first
    TRUSTED = 1.6  # an edit this likely is believed even if it meets another failure
    SAFE_SIZE, SAFE_CONDUCT = 1.8, 0.85  # the second for what the edited program does
    SAFE_REST = 1.2  # for what the rest of that program does
    SEARCHED_SPREAD = 1.2  # what an edit does when it runs seldom makes up for more
    HEAD_START = 0.8  # a solved size is known to end the clash, so it is tried before blind edits
    QUESTION = 0.3  # two fixes that are this close are two readings
    # An edit that works, and is this close to the best, is a second sensible repair.
    RIVAL_SPREAD, RIVAL_OF_A_GUESS, WEAK_RIVAL = 1.2, 1.4, 0.85
