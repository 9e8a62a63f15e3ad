"""Checking the models of a file that nothing calls. Each is built from guesses, and called on symbolic inputs."""
