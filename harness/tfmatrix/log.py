"""The log of decisions, which `--verbose` shows."""

import logging

log = logging.getLogger("tfmatrix")
