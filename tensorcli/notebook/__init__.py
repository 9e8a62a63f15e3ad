"""The IPython extension. Like `check`, it follows the user's code and never executes it."""
