"""Where a module really works, against what it declares."""
