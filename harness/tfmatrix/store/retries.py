"""When a failed request is worth another try, and how long to wait for it."""

import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
from tenacity import RetryCallState, Retrying

T = TypeVar("T")

ATTEMPTS = 4
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60
_BUSY = (429, 502, 503, 504)
_UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


def with_retries(request: Callable[[], T]) -> T:
    return Retrying(retry=_worth_another_try, wait=_pause)(request)


def concerns_whole_host(error: httpx.HTTPError) -> bool:
    """Whether the host's other addresses would fare no better."""
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in _BUSY
    return isinstance(error, (*_UNREACHABLE, httpx.TimeoutException))


def _worth_another_try(state: RetryCallState) -> bool:
    error = _error(state)
    if isinstance(error, _UNREACHABLE):
        return state.attempt_number == 1 and time.monotonic() - state.start_time < 0.5
    if isinstance(error, httpx.TimeoutException):
        return state.attempt_number == 1
    if isinstance(error, httpx.HTTPStatusError):
        passing = error.response.status_code in (408, 500, *_BUSY) and _pause(state) <= LONGEST_PAUSE
    else:
        passing = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)
    return passing and state.attempt_number < ATTEMPTS


def _pause(state: RetryCallState) -> float:
    error = _error(state)
    asked = _retry_after(error.response) if isinstance(error, httpx.HTTPStatusError) else 0
    return max(asked, FIRST_PAUSE * 2.0 ** (state.attempt_number - 1))


def _retry_after(response: httpx.Response) -> float:
    """The header holds seconds or a date."""
    text = response.headers.get("retry-after", "")
    try:
        return float(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return 0


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
