"""The Python API. Each command is a method of `Harness`, which loads its code only when it is called."""
