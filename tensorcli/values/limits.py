"""The limits that docs/limits.md states."""

RANK = 64
CALL_DEPTH = 1000
INTEGER_BITS = 14_000
SEQUENCE_LENGTH = 10_000_000
STRING_LENGTH = 50_000_000
MEMORY_BYTES = 1 << 30  # live tensor data; --memory changes it
WORK_PER_BYTE = 100  # multiply-adds that one op may take, for each byte of the memory budget
CHECK_ELEMENTS = 4096  # `check` computes no larger tensor
CHECK_STEPS = 400_000  # statements that `check` follows, after skipping the middle of long loops
