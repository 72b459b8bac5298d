import pytest


@pytest.fixture
def module(project):
    return lambda files: project(files, matrix=None)
