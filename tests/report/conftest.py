from tests.history.conftest import history, no_run_id  # noqa: F401
