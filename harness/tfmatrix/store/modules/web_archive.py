"""A module published as a zip or a tarball."""

import hashlib
from pathlib import Path

from tfmatrix import limits
from tfmatrix.store.archives import unpack
from tfmatrix.store.http import Http
from tfmatrix.store.modules.address import ArchivePackage
from tfmatrix.store.source import Rejected

_ALGORITHM_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


def download_into(package: ArchivePackage, http: Http, file: Path, folder: Path) -> None:
    http.download(package.url, file, lambda _done, _total: None)
    if package.checksum:
        stated = package.checksum.rpartition(":")[2].lower()
        with file.open("rb") as content:
            actual = hashlib.file_digest(content, _ALGORITHM_BY_LENGTH.get(len(stated), "sha256"))
        if actual.hexdigest() != stated:
            raise Rejected(
                f"{package} has the {actual.name} {actual.hexdigest()}, not its address's checksum"
            )
    unpack(file, folder, name=str(package), is_zip=package.is_zip, limit=limits.TREE_BYTES)
