"""scikit-learn."""

from tensorcli.dialects.numpy.policy import POLICY

__all__ = ["POLICY"]


def spellings(path: str) -> tuple[str, ...]:
    return (path.replace("cross_validation", "model_selection").replace(".samples_generator", ""),)
