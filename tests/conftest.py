import os
import sys

# A fault in our own code must fail a test, not pass as "not followed".
os.environ["TENSORCLI_DEBUG"] = "1"
# No test may read the models that this machine has in its cache.
os.environ["HF_HUB_CACHE"] = os.devnull

if sys.platform == "linux":
    import resource

    # A test that runs away must fail with MemoryError, not take the machine with it.
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, hard))
