"""One server, as a device sees it: its state, the link to it, and the tasks that it answers."""

from __future__ import annotations

import json
import os
import statistics
import time
from collections.abc import Mapping
from typing import NamedTuple

import urllib3

from ccwrap.core.errors import UserError
from ccwrap.measure.roofline import Link, Profile
from ccwrap.split import protocol, tensors
from ccwrap.split.tensors import Tensors, Type

ROUNDS = 20
TIMEOUT = 5.0  # seconds without progress
_CHUNK = 256 << 10  # bytes, since the time-out is for each write
_PING_SECONDS = 0.01


class Unreachable(UserError):
    """The server or the link is down."""


class Refused(UserError):
    """The server is there, but it will not or cannot do what was asked."""


class Status(NamedTuple):
    profile: Profile
    models: list[str]
    most_bytes: float
    workers: int
    running: int


class Answer(NamedTuple):
    tensors: Tensors
    sent: int
    received: int
    travelling: float  # seconds
    computing: float


class Remote:
    def __init__(
        self, address: str, token: str = "", ca_file: str | os.PathLike[str] | None = None, timeout: float = TIMEOUT
    ) -> None:
        self.address, self.timeout, self._is_new = address, timeout, True
        scheme, _, place = address.rstrip("/").rpartition("://")
        try:
            url = urllib3.util.parse_url(f"{scheme or ('https' if ca_file else 'http')}://{place}")
        except ValueError:
            url = urllib3.util.Url()
        if not (url.host and url.port and url.scheme in ("http", "https")) or url.path or url.auth:
            raise UserError(f"the server {address!r} must be given as HOST:PORT or https://HOST:PORT")
        if ca_file and not os.path.isfile(ca_file):
            raise UserError(f"{ca_file}: there is no such file of certificates")
        trust = {"ca_certs": os.fspath(ca_file)} if ca_file and url.scheme == "https" else {}
        self._pool = urllib3.connection_from_url(url.url, maxsize=16, retries=False, **trust)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def _request(self, path: str, body: bytes | None = None, patience: float = 0) -> urllib3.BaseHTTPResponse:
        view = memoryview(body or b"")
        chunks = (view[at : at + _CHUNK] for at in range(0, len(view), _CHUNK))
        try:
            reply = self._pool.urlopen(
                "GET" if body is None else "POST",
                path,
                chunks if body else body,  # type: ignore[arg-type]
                self._headers | {"Content-Length": str(len(view))},
                redirect=False,
                timeout=urllib3.Timeout(connect=self.timeout, read=self.timeout + patience),
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            is_set_up_wrongly = any(sign in str(error) for sign in ("CERTIFICATE", "WRONG_VERSION", "X509"))
            advice = "; it does not seem to use TLS" * ("WRONG_VERSION" in str(error))
            if self._is_new and self._pool.scheme == "http" and isinstance(error, urllib3.exceptions.ProtocolError):
                advice = "; if it uses TLS, name it with https://"
            raise (Refused if is_set_up_wrongly else Unreachable)(f"{self.address}: {error}{advice}") from None
        self._is_new = False
        if reply.status != 200:
            kind = Unreachable if reply.status >= 500 else Refused
            raise kind(f"{self.address} answers {reply.status}: {reply.data[:300].decode(errors='replace')}")
        return reply

    def status(self) -> Status:
        reply = self._request(protocol.STATUS)
        try:
            data = json.loads(reply.data)
            profile, models = Profile.from_data(data["profile"], self.address), list(data["models"])
            return Status(profile, models, float(data["most_bytes"]), int(data["workers"]), int(data["running"]))
        except (ValueError, KeyError, TypeError, AttributeError, UserError):
            raise Refused(f"{self.address} is no ccwrap server") from None

    def _ping(self, sent: int = 0, received: int = 0) -> float:
        body, start = bytes(sent), time.perf_counter()
        self._request(f"{protocol.PING}?reply={received}", body)
        return time.perf_counter() - start

    def _rate(self, is_up: bool, latency: float, rounds: int) -> float:
        """With messages just large enough that the latency hardly matters."""

        def seconds() -> float:
            return max(1e-6, self._ping(size * is_up, size * (not is_up)) - latency)

        size = 4096
        while (first := seconds()) < max(_PING_SECONDS, 2 * latency) and size < protocol.MOST_PING:
            size = min(4 * size, protocol.MOST_PING)
        return size / statistics.median([first, *(seconds() for _ in range(rounds - 1))])

    def link(self, rounds: int = ROUNDS) -> Link:
        """By ping-pong: the medians of empty messages, of large ones there, and of large ones back."""
        latency = statistics.median(self._ping() for _ in range(max(5, rounds)))
        return Link(self._rate(True, latency, rounds), self._rate(False, latency, rounds), latency)

    def finish(self, model: str, cut: int, body: bytes, wanted: Mapping[str, Type], patience: float = 0) -> Answer:
        """`model` is a hash, and `patience` the seconds to allow beyond the time-out."""
        start = time.perf_counter()
        reply = self._request(protocol.TASK.format(hash=model, cut=cut), body, patience)
        seconds = time.perf_counter() - start
        try:
            held, computed = (float(reply.headers[name]) for name in (protocol.HELD, protocol.COMPUTED))
            return Answer(tensors.decode(reply.data, wanted), len(body), len(reply.data), seconds - held, computed)
        except (KeyError, ValueError, UserError) as error:
            raise Unreachable(f"{self.address} gives a damaged answer: {error}") from None

    def close(self) -> None:
        self._pool.close()
