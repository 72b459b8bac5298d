"""Runs cells: in parallel, step by step, and to a result that may be shown."""
