import os
import sys

# A fault in our own code must fail a test, not pass as "not followed".
os.environ["TENSORCLI_DEBUG"] = "1"

if sys.platform == "linux":
    import resource

    # A test that runs away must fail with MemoryError, not take the machine with it.
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, hard))
