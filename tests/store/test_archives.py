import pytest

from tests.servers import tarred, zipped
from tfmatrix import limits
from tfmatrix.store.archives import unpack
from tfmatrix.store.checksums import h1
from tfmatrix.store.source import Rejected


@pytest.fixture
def unpacked(tmp_path):
    def unpacked(archive: bytes):
        (tmp_path / "archive").write_bytes(archive)
        (tmp_path / "out").mkdir()
        unpack(tmp_path / "archive", tmp_path / "out", name="it", is_zip=archive.startswith(b"PK"))
        return tmp_path / "out"

    return unpacked


@pytest.mark.parametrize("pack", [zipped, tarred])
class TestEitherFormat:
    def test_nested_files_arrive(self, unpacked, pack):
        assert (unpacked(pack({"./a/b/c": "text"})) / "a/b/c").read_text() == "text"

    @pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{outside}/escaped"])
    def test_no_entry_leaves_the_folder(self, unpacked, pack, tmp_path, name):
        with pytest.raises(Rejected, match="outside its folder"):
            unpacked(pack({name.format(outside=tmp_path): "x"}))
        assert not (tmp_path / "escaped").exists()

    def test_the_unpacked_size_is_limited(self, unpacked, pack, monkeypatch):
        monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
        with pytest.raises(Rejected, match="more than"):
            unpacked(pack({"a": "x" * 60, "b": "x" * 60}))

    def test_half_an_archive_is_rejected(self, unpacked, pack):
        with pytest.raises(Rejected, match="could not be unpacked"):
            unpacked(pack({"a": bytes(range(256)) * 9})[:200])


def test_nothing_is_written_through_a_link(unpacked, tmp_path):
    with pytest.raises(Rejected):
        unpacked(tarred({"door/escaped": "x"}, links={"door": str(tmp_path), "door/link": "x"}))
    assert not (tmp_path / "escaped").exists()
    assert not (tmp_path / "link").is_symlink()


def test_h1_of_a_known_folder(unpacked):
    folder = unpacked(zipped({"terraform-provider-x": "hello\n"}))
    assert h1(folder) == "h1:WMYHSEbZMyfptcrFAZtN12glI7kotgzya06Mges0Szs="
