"""Inputs for a folder that is given none: found in its repository, or made up and mended."""
