"""HTTP for every source."""

from pathlib import Path

from tfmatrix.store.source import NoAnswer, OnProgress


class Http:
    def download(self, url: str, target: Path, on_progress: OnProgress) -> None:
        import httpx

        try:
            with (
                httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
                target.open("wb") as file,
            ):
                response.raise_for_status()
                total = int(response.headers.get("content-length", 0)) or None
                for chunk in response.iter_bytes(1 << 20):
                    file.write(chunk)
                    on_progress(response.num_bytes_downloaded, total)
        except httpx.HTTPError as error:
            raise NoAnswer(str(error)) from error
