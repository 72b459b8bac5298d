import pytest

from tfmatrix.history import History


@pytest.fixture(autouse=True)
def no_run_id(monkeypatch):
    monkeypatch.delenv("TFMATRIX_RUN_ID", raising=False)


@pytest.fixture
def history(tmp_path):
    with History(tmp_path) as opened:
        yield opened
