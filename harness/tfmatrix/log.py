"""The log of decisions, which `--verbose` shows: every run of a cell and why, and every build that
is chosen.
"""

import logging

log = logging.getLogger("tfmatrix")
