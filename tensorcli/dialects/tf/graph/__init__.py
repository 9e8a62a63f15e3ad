"""Graphs: building them, their variables, and running them."""
