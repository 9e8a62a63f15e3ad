"""The limits that docs/limits.md states."""

RANK = 64
AXIS_BITS = 200  # so that the element count of any shape is within the integer limit
CALL_DEPTH = 1000
NESTING = 200  # of lists in lists
INTEGER_BITS = 14_000
SEQUENCE_LENGTH = 10_000_000
STRING_LENGTH = 50_000_000
SEARCH_WORK = 10**10  # comparisons of characters that one string method may need
OBJECT_BYTES = 1 << 29  # by which one input's lists, strings and other objects may grow the process
MEMORY_BYTES = 1 << 30  # live tensor data; --memory changes it
WORK_PER_BYTE = 100  # multiply-adds that one op may take, for each byte of the memory budget
CHECK_ELEMENTS = 4096  # `check` computes no larger tensor, unless a size or a range depends on it
RECOMPUTED_ELEMENTS = 1 << 22  # that it then computes for one answer; a run gets 16 times as many
CHECK_STEPS = 400_000  # that `check` spends, after skipping the middle of long loops
PLAIN_STEPS = 100_000  # of those, in a row with no tensor operation
LIBRARY_STEPS = 400_000  # that it spends on top, inside installed packages
PLAIN_LIBRARY_STEPS = 50_000  # of those, in a row with no tensor operation
STEPS_PER_OP = 6  # a statement or a call is one step
STEPS_PER_LINE = 50  # allowed on top, so that a long straight script is not refused
