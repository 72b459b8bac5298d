"""The Python API. Each command is a method of `Harness`."""
