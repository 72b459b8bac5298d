"""Loads a configuration with the files that its cell gets. The user's files are only ever read."""
