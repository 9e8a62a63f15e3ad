"""Libraries that prepare data for the frameworks. Only the shapes of what they give are followed."""
