"""A report as rich pictures or as JSON."""
