"""The dialects: how each framework spells the ops, and where it means something else."""
