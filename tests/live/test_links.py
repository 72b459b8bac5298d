"""Each case's link answers. These tests ask GitHub for one page a second."""

import os
import time

import httpx
import pytest

from tests.test_catalogue import each_case

pytestmark = pytest.mark.skipif(os.environ.get("TFMATRIX_LIVE") != "1", reason="needs TFMATRIX_LIVE=1")


@each_case
def test_a_link_answers(case):
    time.sleep(1)  # GitHub turns away a visitor who asks faster
    # A repository that has moved redirects, as does an issue's address for a pull request.
    assert httpx.get(case.issue, follow_redirects=True, timeout=30).status_code == 200
