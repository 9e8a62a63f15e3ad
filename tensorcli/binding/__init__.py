"""How a library's names reach the shape rules: rows, signatures, conversion, policies and the registry."""
