"""Generated calls, run in the real frameworks and in tensorcli: `python -m tests.differential --help`."""
