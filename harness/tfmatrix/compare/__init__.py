"""Holds a cell against its rule, and one cell's behaviour against another's."""
