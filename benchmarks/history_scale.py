"""Measures history and the report on made-up nights: python benchmarks/history_scale.py --cells 5000

Each case has two variants on 25 engines, and a third of the cells fail with a diagnostic and a log. Every
month tfmatrix changes, so every result is stored anew, and two engines get a new patch. Those nights, and the
last, go through the real writer; the nights between copy their rows in SQL, to save time.
"""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import sync_playwright

from tfmatrix.history import History, recording
from tfmatrix.model.results import BuildInfo, CommandLog, Diagnostic, Result

DAY = 86400 * 10**6


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def made_up(number: int, month: int, regress: bool) -> Result:
    case, variant, minor = (
        f"some-reported-bug-{number // 50}",
        ("broken", "fixed")[number // 25 % 2],
        number % 25,
    )
    version = f"1.{minor}.{month if minor > 22 else 7}"
    fails = regress or (variant == "broken" and minor < 17)
    detail = (
        f'An argument named "{digest(case)[:12]}" is not expected here. Did you mean "{digest(case)[12:24]}"?'
    )
    error = Diagnostic(
        "error", "Unsupported argument", detail, "main.tf", 7, 'resource "a" "b"', "  b64 = true"
    )
    return Result(
        id=f"{case}/{variant}/terraform-{version}+random-3.7.2",
        case=case,
        variant=variant,
        engine=BuildInfo("terraform", version, "conda-forge", digest(version)),
        providers=(BuildInfo("hashicorp/random", "3.7.2", "conda-forge", digest("random")),),
        runtime="docker",
        outcome="fail" if fails else "pass",
        step="validate" if fails else None,
        verdict="regressed" if regress else "expected",
        bug=fails,
        seconds=0.2 + number % 97 / 100,
        diagnostics=(error,) * fails,
        commands=(
            CommandLog("terraform init -input=false -no-color", 0),
            CommandLog("terraform validate -json", int(fails), f"{version} {error!r}" * fails),
        ),
        title=f"A resource in {case} loses an argument after an upgrade",
        issue=f"https://example.com/issues/{number // 50}",
        tags=("providers", f"group-{number // 500}"),
        repeat=f"tfmatrix run cases/{case} -k {variant} --terraform {version} --provider random=3.7.2",
        case_hash=digest(case, variant),
        fingerprint=digest(number, month),
    )


def fill(history: History, cells: int, nights: int) -> float:
    """Returns the seconds that one `add` took."""
    first = recording.now() - nights * DAY
    for night in range(nights):
        last = night == nights - 1
        if written := night % 30 == 0 or last:
            results = [made_up(n, night // 30, last and n % 1000 == 49) for n in range(cells)]
        with patch.object(recording, "now", return_value=first + night * DAY):
            run = history.start_run("run", [result.id for result in results], whole=True)
            started = time.perf_counter()
            if written:
                for result in results:
                    run.add(result)
            else:
                history.database.rows(
                    """INSERT INTO results SELECT part + 1, cell, at + ?, detail, log, millis
                       FROM results WHERE part = ?""",
                    [DAY, night],
                )
            run.finish(int(last))
    return (time.perf_counter() - started) / cells


def best_of_three(root: Path, *arguments: str) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "tfmatrix", *arguments], cwd=root, check=True, capture_output=True
        )
        times.append(time.perf_counter() - started)
    return min(times)


def seconds_to_open(page_file: Path) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        times = []
        for _ in range(3):
            page.goto("about:blank")
            started = time.perf_counter()
            page.goto(page_file.as_uri(), timeout=0)
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=5000)
    parser.add_argument("--nights", type=int, default=365)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "matrix.yaml").touch()
        with History(root) as history:
            print(f"recording one result: {fill(history, options.cells, options.nights) * 1000:.2f} ms")
        print(f"database: {history.path.stat().st_size / 1e6:.0f} MB")
        for command in [
            "history",
            f"history cell {made_up(49, 0, False).case}/fixed/terraform-1.3.7",
            "history flaky",
            f"history compare {options.nights - 1} {options.nights}",
            "history show",
            "report",
        ]:
            print(f"tfmatrix {command}: {best_of_three(root, *command.split()):.2f} s", flush=True)
        page = root / "report" / "index.html"
        print(f"index.html: {page.stat().st_size / 1e6:.1f} MB, opens in {seconds_to_open(page):.2f} s")


if __name__ == "__main__":
    main()
