"""A check's verdicts for other programs: JUnit, Markdown, and GitHub's annotations."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tfmatrix.check.findings import Finding
from tfmatrix.check.report import CheckReport, ModuleReport
from tfmatrix.files import as_argument
from tfmatrix.git import checkout_of
from tfmatrix.model.names import title
from tfmatrix.model.results import Exit
from tfmatrix.text import printable

_TITLES = {
    "false": "False declaration",
    "broken": "Broken on every version",
    "tests": "Tests fail on every version",
    "unreached": "Not checked as far as required",
    "incomplete": "Incomplete check",
}
_JUNIT_TAGS = {Exit.OK: "skipped", Exit.SURPRISE: "failure", Exit.INCOMPLETE: "error"}


def junit(report: CheckReport) -> str:
    """A suite for each module, with a test for each declaration and each other finding."""
    suites = ElementTree.Element("testsuites", name="tfmatrix check")
    for module in report.modules:
        suite = ElementTree.SubElement(suites, "testsuite", name=printable(module.name))
        for name, tag, message in _junit_cases(module, report.options.settings.require):
            case = ElementTree.SubElement(
                suite, "testcase", classname=suite.attrib["name"], name=printable(name)
            )
            if tag:
                ElementTree.SubElement(case, tag, message=printable(message))
    for holder in (suites, *suites):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        holder.attrib |= {key: str(len(list(holder.iter(tag)))) for key, tag in tags.items()}
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="unicode", xml_declaration=True) + "\n"


def markdown(report: CheckReport) -> str:
    lines = ["## tfmatrix check", ""]
    for module in report.modules:
        lines += [f"### {_plain(module.name)}: {_plain(module.headline)}", ""]
        lines += ["| | Declared | Verdict | Measurement |", "|---|---|---|---|"]
        for claim in module.own_claims:
            verdict = f"**{claim.status}**" if claim.status == "false" else claim.status
            cells = (_plain(title(claim.package)), _plain(claim.declared), verdict, claim.evidence)
            lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
        for finding in module.findings:
            place = as_argument(finding.file or finding.folder.path)
            place += f":{finding.line}" if finding.line else ""
            lines.append(f"- **{_title(finding)}**, {_plain(place)}: {_plain(finding.message)}")
        for measurement in module.measurements:
            baseline = measurement.baseline
            if names := [*baseline.guess.made_up, *baseline.guess.files, *baseline.made_up_data]:
                lines.append(
                    f"- Made up for {_plain(as_argument(baseline.folder.path))}: {_plain(', '.join(names))}"
                )
        lines.append("")
    lines += [
        f"- Left out: {_plain(as_argument(path))} ({_plain(why)})" for path, why in report.left_out.items()
    ]
    return "\n".join(lines).rstrip() + "\n"


def annotations(report: CheckReport) -> Iterator[str]:
    """Workflow commands. GitHub takes a file's path from the top of its checkout."""
    for finding in report.findings:
        said = {"title": f"tfmatrix: {_title(finding)}"}
        if finding.file:
            file = finding.file.resolve()
            said["file"] = Path(os.path.relpath(file, checkout_of(file.parent) or Path.cwd())).as_posix()
            said["line"] = str(finding.line or 1)
        properties = ",".join(f"{key}={_escaped(text, ':,')}" for key, text in said.items())
        message = _escaped(f"{as_argument(finding.folder.path)}: {finding.message}")
        yield f"::{'notice' if finding.accepted else 'error'} {properties}::{message}"


def _junit_cases(module: ModuleReport, required: str) -> Iterator[tuple[str, str | None, str]]:
    for finding in module.findings:
        name = title(finding.claim.package) if finding.claim else finding.kind
        yield f"{finding.folder.label}: {name}", _JUNIT_TAGS[finding.status], finding.message
    for claim in (claim for claim in module.own_claims if claim.status != "false"):
        tag = None if claim.status == "holding" else "skipped"
        yield f".: {title(claim.package)}", tag, f"{claim.status}: {claim.evidence or 'nothing measured'}"
    if all(finding.claim or finding.folder is not module.folder for finding in module.findings):
        yield f".: reaches {required}", None, ""


def _title(finding: Finding) -> str:
    return _TITLES[finding.kind] + (" (accepted)" if finding.accepted else "")


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]", r"\\\g<0>", " ".join(printable(text).split()))


def _escaped(text: str, special: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in f"%\r\n{special}" else c for c in printable(text))
