"""How each `run` block of a `test` ended."""

import re
from collections import Counter

from tfmatrix.engine.diagnostics import events
from tfmatrix.model.results import TestStatus

_STATUSES: dict[str, TestStatus] = {"pass": "pass", "fail": "fail", "error": "fail"}
_TEXT = re.compile(r'(?m)^(?:(\S+)\.\.\. \w[\w ]*|  run "([^"]+)"\.\.\. (\w+))$')


def read_tests(stdout: str) -> dict[str, TestStatus]:
    """By the run's name, or by FILE:NAME where two files have a run of one name."""
    ended: dict[tuple[str, str], str] = {}
    for record in events(stdout, "test_abstract", "test_run"):
        listed = record.get("test_abstract") or {}
        ended |= {(file, name): "skip" for file, names in listed.items() for name in names or ()}
        if (run := record.get("test_run")) and run.get("status"):
            ended[run["path"], run["run"]] = run["status"]
    file = ""
    for heading, name, status in _TEXT.findall(stdout):
        file = heading or file
        ended |= {(file, name): status} if name else {}
    counts = Counter(name for _, name in ended)
    return {
        name if counts[name] == 1 else f"{file}:{name}": _STATUSES.get(status, "skip")
        for (file, name), status in ended.items()
    }
