"""The interactive prompt. Only `editor` and `keys` need a terminal."""
