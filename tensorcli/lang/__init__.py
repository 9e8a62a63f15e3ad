"""The interpreter: a closed subset of Python, walked from its syntax tree. It knows no framework."""
