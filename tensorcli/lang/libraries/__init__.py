"""Following installed packages from their source."""
