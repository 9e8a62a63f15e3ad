"""Image classifiers, built from the same layers under the same names as the real ones."""
