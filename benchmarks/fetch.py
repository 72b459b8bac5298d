"""Times a run that has its builds to fetch, against fetching alone and running alone.

    python -m benchmarks.fetch [--engines N] [--cases N] [--megabytes-a-second N]

Real engines come from a releases site on loopback, over one link of limited speed that all downloads share.
The defaults make fetching and running take about as long, which is the hardest case.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

from tests.conftest import real_program
from tests.servers import PLATFORM, Answer, Request, Vendors, checksum_list

ENGINES = (
    "1.15.5 1.14.9 1.14.7 1.14.5 1.14.3 1.13.5 1.11.2 1.10.3 1.10.2 1.10.0"
    " 1.9.8 1.9.6 1.9.2 1.9.1 1.8.5 1.7.5 1.5.7 1.3.9 0.13.7 0.12.31"
)
CHUNK = 1 << 18


class Link:
    """Sends every reply through one pipe of a given speed."""

    def __init__(self, bytes_a_second: float) -> None:
        self._speed = bytes_a_second
        self._free_at = 0.0
        self._booking = threading.Lock()

    def serving(self, body: bytes) -> Answer:
        def answer(request: Request) -> None:
            request.reply(200, b"", {"Content-Length": str(len(body))})
            for start in range(0, len(body), CHUNK):
                with self._booking:
                    self._free_at = due = max(self._free_at, time.monotonic()) + CHUNK / self._speed
                time.sleep(max(due - time.monotonic(), 0))
                request.wfile.write(body[start : start + CHUNK])

        return answer


def publish(site: Vendors, link: Link, version: str) -> None:
    """The tests' site does not compress, so its archive is replaced by one that is."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(real_program("terraform", version), "terraform")
    path = site.add_release("terraform", version, b"")
    sums = path.replace(f"{PLATFORM}.zip", "SHA256SUMS")
    site.routes[path] = link.serving(buffer.getvalue())
    site.routes[sums] = checksum_list({path.rpartition("/")[2]: buffer.getvalue()})
    site.routes[f"{sums}.72D7468F.sig"] = site.signer.sign(site.routes[sums])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", type=int, default=20)
    parser.add_argument("--cases", type=int, default=25)
    parser.add_argument("--megabytes-a-second", type=float, default=25)
    options = parser.parse_args()
    versions = ENGINES.split()[: options.engines]
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        site, link = Vendors(top), Link(options.megabytes_a_second * 1e6)
        for version in versions:
            publish(site, link, version)
        (project := top / "project").mkdir()
        (project / "matrix.yaml").write_text(f"engines: {{terraform: [{', '.join(versions)}]}}")
        for number in range(options.cases):
            (case := project / f"case-{number}").mkdir()
            (case / "case.yaml").write_text("title: It plans")
            (case / "main.tf").write_text(f'output "n" {{ value = {number} }}')

        def seconds(command: str, store: str) -> float:
            own = {
                "TFMATRIX_SOURCES": "official",
                "TFMATRIX_CACHE": str(top / store),
                "no_proxy": "127.0.0.1",
            }
            env = os.environ | site.environment | own | {"TFMATRIX_RUNTIME": "sandbox"}
            started = time.monotonic()
            argv = [sys.executable, "-m", "tfmatrix", command]
            subprocess.run(argv, cwd=project, env=env, check=True, capture_output=True)
            return time.monotonic() - started

        seconds("lock", "first")
        fetching, running, both = seconds("fetch", "first"), seconds("run", "first"), seconds("run", "second")
    print(f"{len(versions) * options.cases} cells on {len(versions)} engines")
    print(f"fetching {fetching:.1f} s, running {running:.1f} s, a run from an empty store {both:.1f} s")
    print(f"{both / max(fetching, running):.2f}x the longer of the two (goal: 1.2x)")
    print(f"{both / (fetching + running):.2f}x one after the other")


if __name__ == "__main__":
    main()
