"""A variant's `replies`, read into what its cells carry."""

from pathlib import Path

from tfmatrix import limits
from tfmatrix.model.cloud import Reply
from tfmatrix.spec.cloud import ReplySpec
from tfmatrix.spec.yaml_file import Location, YamlFile, entry


def read_replies(
    replies: list[ReplySpec], file: YamlFile, location: Location, root: Path
) -> tuple[Reply, ...]:
    """A variant's replies.

    `location` is that of `replies` in the case's file, and `root` the project's folder.
    """
    name = file.path.relative_to(root).as_posix()
    read = []
    for index, spec in enumerate(replies):
        contents = _contents(spec.file, file, [*location, index, "file"], root) if spec.file else b""
        read.append(spec.reply(contents, f"{name}:{_line(file, [*location, index])}"))
    return tuple(read)


def _contents(written: str, file: YamlFile, location: Location, root: Path) -> bytes:
    try:
        path = (file.path.parent / written.replace("\\", "/")).resolve()
        if not path.is_relative_to(root):
            raise file.error(location, f"'{written}' lies outside the project.", "Copy it into the case.")
        if not path.is_file():
            raise file.error(location, f"'{written}' is not a file.", "Paths are relative to case.yaml.")
        if path.stat().st_size > limits.STEP_OUTPUT_BYTES:
            most = limits.STEP_OUTPUT_BYTES // limits.MIB
            raise file.error(location, f"'{written}' is larger than {most} MiB.", "Cut it down.")
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except (OSError, ValueError) as error:
        raise file.error(location, f"'{written}' cannot be read: {error}.", "Check the path.") from error


def _line(file: YamlFile, location: Location) -> int:
    node, line = file.root, 1
    for key in location:
        if found := entry(node, key):
            line, node = found[0].start_mark.line + 1, found[1]
    return line
