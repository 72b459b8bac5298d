"""Trees as tar archives, which is how files cross a box's wall."""

import io
import os
import posixpath
import tarfile
import time

from tfmatrix.model.tree import Entry, Tree, escapes, joined


def packed(tree: Tree) -> bytes:
    archive, now = io.BytesIO(), time.time()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path, entry in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
            member = tarfile.TarInfo(path)
            member.mode, member.mtime = 0o644 if entry.kind == "file" else 0o755, now
            if entry.kind == "folder":
                member.type = tarfile.DIRTYPE
            elif entry.kind == "link":
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(entry.data)
            else:
                member.size = len(entry.data)
            tar.addfile(member, io.BytesIO(entry.data))
    return archive.getvalue()


def unpacked(archive: bytes) -> Tree:
    """The files, folders and links of one or more archives in a row. A link that leaves them is dropped."""
    tree = {}
    with tarfile.open(fileobj=io.BytesIO(archive), ignore_zeros=True) as tar:
        for member in tar:
            if escapes(path := joined(member.name)):
                continue
            if member.isdir():
                tree[path] = Entry(kind="folder")
            elif member.issym():
                if not escapes(joined(posixpath.dirname(path), member.linkname)):
                    tree[path] = Entry(os.fsencode(member.linkname), "link")
            elif file := tar.extractfile(member):
                tree[path] = Entry(file.read(), "program" if member.mode & 0o100 else "file")
    return tree
