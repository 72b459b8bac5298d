"""Stands between an engine and its providers: for speed, for stubs, and to play recorded schemas."""
