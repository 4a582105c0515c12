"""One request, with its redirects and retries. Each fault becomes a `ReadError`.

No message quotes a library's or a server's words, which may hold a token or a signed query.
"""

from __future__ import annotations

import atexit
import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TypeVar

import httpx2
from httpx2 import URL, Response

from ..._base.errors import ReadError, printable
from .address import LOG_IN, Address, origin_of

T = TypeVar("T")

CONNECTIONS = 32
TIMEOUT = 15.0  # seconds of silence
FIRST_PAUSE = 0.5  # seconds before the second attempt; each later pause is twice as long
_ATTEMPTS = 3
_LONGEST_PAUSE = 30
_MAX_REDIRECTS = 10
_PASSING = (408, 429, 500, 502, 503, 504)
_NO_RANGE = 416
_HUB_REFUSALS = {  # by X-Error-Code
    "GatedRepo": f"The repository is gated: accept its terms on its page, and log in. {LOG_IN}",
    "RepoNotFound": f"The repository does not exist, or is private. Check its name. {LOG_IN}",
    "RevisionNotFound": "The repository has no such revision.",
    "EntryNotFound": "The repository has no such file.",
}
_REFUSALS = {
    401: "It needs a login, or does not accept this one.",
    403: "Access is denied. If the address is signed, it may have expired: get a new one.",
    404: "There is no such file. Check the address.",
}

# The library logs each URL with its query. The requests of the rest of the program stay logged.
_is_sending = ContextVar("is_sending", default=False)
logging.getLogger("httpx2").addFilter(lambda _: not _is_sending.get())


class Refused(ReadError):
    """The server's last word, which another attempt would not change."""


class Missing(Refused):
    pass


class LedAway(ReadError):
    """A redirect to a place that the caller does not allow."""


class Cut(Exception):
    """An answer ended early."""


@cache
def _client(_process: int) -> httpx2.Client:
    """One for each process, since a forked child must not share its parent's connections."""
    limits = httpx2.Limits(
        max_connections=CONNECTIONS, max_keepalive_connections=CONNECTIONS, keepalive_expiry=60
    )
    headers = {"Accept-Encoding": "identity", "User-Agent": "tflite-analyzer"}
    client = httpx2.Client(headers=headers, limits=limits)
    atexit.register(client.close)
    return client


def request(
    address: Address,
    url: URL,
    take: Callable[[Response], T],
    *,
    span: tuple[int, int] | None = None,
    method: str = "GET",
    follows: Callable[[URL], bool] = lambda _: True,
) -> T:
    """`take` gets a success, a 416, or a redirect that `follows` has declined."""
    pause, attempts_left = FIRST_PAUSE, _ATTEMPTS
    while True:
        attempts_left -= 1
        try:
            with closing(_send(address, method, url, span, follows)) as response:
                if response.status_code < 400 or response.status_code == _NO_RANGE:
                    return take(response)
                if response.status_code not in _PASSING:
                    raise _refusal(address, response)
                pause = max(pause, _stated_pause(response))
                when = f"in {pause:,.0f} seconds" if pause > _LONGEST_PAUSE else "later"
                problem = f"{_answered(response)}. Try again {when}."
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, Cut) as error:
            problem = _describe(error)
        if not attempts_left or pause > _LONGEST_PAUSE:
            raise address.error(f"cannot be read: {problem}")
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _send(
    address: Address,
    method: str,
    url: URL,
    span: tuple[int, int] | None,
    follows: Callable[[URL], bool],
) -> Response:
    try:
        client = _client(os.getpid())
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):
        raise address.error(
            "cannot be read: the proxy or the certificates that the environment names cannot be "
            "used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None
    timeout = httpx2.Timeout(TIMEOUT, pool=None)
    for _ in range(_MAX_REDIRECTS + 1):
        headers = {"Range": f"bytes={span[0]}-{span[1] - 1}"} if span else {}
        if address.authorization and origin_of(url) == origin_of(address.url):
            headers["Authorization"] = address.authorization
        asked = client.build_request(method, url, headers=headers, timeout=timeout)
        before = _is_sending.set(True)
        try:
            response = client.send(asked, stream=True)
        finally:
            _is_sending.reset(before)
        if response.next_request is None:
            return response
        target = response.next_request.url
        if target.scheme not in ("https", url.scheme):
            response.close()
            raise address.error(
                f"redirects from {url.scheme}: to {printable(target.scheme)}:, which is not safe."
            )
        if not follows(target):
            return response
        response.close()
        url = target
    raise address.error(f"redirects more than {_MAX_REDIRECTS} times. Check the address.")


def _answered(response: Response) -> str:
    phrase = httpx2.codes.get_reason_phrase(response.status_code)
    return f"the server answered {response.status_code} {phrase}".rstrip()


def _refusal(address: Address, response: Response) -> ReadError:
    status, code = response.status_code, response.headers.get("X-Error-Code", "")
    advice = _REFUSALS.get(status, "")
    if address.hub and origin_of(response.url) == origin_of(address.url):
        lacks_access = f"Your token is missing, or gives no access to it. {LOG_IN}"
        advice = _HUB_REFUSALS.get(code, lacks_access if status in (401, 403) else advice)
    problem = f"cannot be read: {_answered(response)}. {advice}".rstrip()
    return address.error(problem, Missing if status == 404 else Refused)


def _stated_pause(response: Response) -> float:
    """Retry-After has seconds or a date. The hub writes RateLimit, on every answer."""
    stated = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]{1,9}", stated):
        return int(stated)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(stated).timestamp() - time.time()
    used_up = re.search(r"\br=0; *t=([0-9]{1,9})", response.headers.get("RateLimit", ""))
    return int(used_up[1]) if used_up else 0


def _describe(error: Exception) -> str:
    if isinstance(error, httpx2.TimeoutException):
        return f"the server was silent for {TIMEOUT:g} seconds (a time-out). Try again."
    if isinstance(error, httpx2.ConnectError):  # in the system's words, before anything was sent
        return f"no connection ({printable(str(error))}). Check the address and the network."
    if isinstance(error, httpx2.ProxyError):
        return "the proxy refused the connection. Check HTTPS_PROXY."
    return "the connection was cut, or the server's answer was malformed. Try again."
