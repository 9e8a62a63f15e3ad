"""Sparse tensors. Time and memory follow the entries: only a dense result is ever dense."""
