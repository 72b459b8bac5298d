"""Keeps secrets out of all that is shown or stored, by running a cell again with decoys for them."""
