"""Run calls one at a time on each worker of a Dask cluster, or one at a time here."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from ccwrap import __version__
from ccwrap.core import extras
from ccwrap.core.errors import UserError

_PATIENCE = 60  # seconds without any worker
_ONE_AT_A_TIME = threading.Lock()  # a worker may have several threads, and timings must not overlap


class Pool(Protocol):
    @property
    def has_room(self) -> bool: ...

    @property
    def busy(self) -> bool: ...

    def submit(self, tag: Any, function: Callable[..., Any], *arguments: Any) -> None: ...

    def finished(self) -> tuple[Any, Any]:
        """Waits for a call. Returns its tag and its result."""


class Here:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Any, Callable[..., Any], tuple[Any, ...]]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    @property
    def has_room(self) -> bool:
        return not self._waiting

    def submit(self, tag: Any, function: Callable[..., Any], *arguments: Any) -> None:
        self._waiting.append((tag, function, arguments))

    def finished(self) -> tuple[Any, Any]:
        tag, function, arguments = self._waiting.popleft()
        return tag, function(*arguments)


def _on_worker(version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if version != __version__:
        raise UserError(f"a worker has ccwrap {__version__}, and this is {version}")
    with _ONE_AT_A_TIME:
        return function(*arguments)


def _itself(value: Any) -> Any:
    return value


class Cluster:
    """When a worker dies, Dask gives its call to another."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._running: dict[Any, tuple[Any, str | None]] = {}  # each call's tag and intended worker

    def _workers(self) -> list[str]:
        return sorted(self._client.nthreads())

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def has_room(self) -> bool:
        return len(self._running) < max(1, len(self._workers()))

    def share(self, value: Any) -> Any:
        """An argument that travels to each worker once. Unlike scattered data, it outlives its first holder."""
        with warnings.catch_warnings(action="ignore"):  # about its size
            return self._client.submit(_itself, value, pure=False)

    def submit(self, tag: Any, function: Callable[..., Any], *arguments: Any) -> None:
        taken = {worker for _, worker in self._running.values()}
        worker = next((each for each in self._workers() if each not in taken), None)
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self._client.submit(_on_worker, __version__, function, *arguments, pure=False, **place)
        self._running[future] = tag, worker

    def finished(self) -> tuple[Any, Any]:
        import distributed

        staffed = time.monotonic()
        while not (done := [future for future in self._running if future.done()]):
            with contextlib.suppress(TimeoutError):
                distributed.wait(list(self._running), 1, "FIRST_COMPLETED")
            if self._workers():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _PATIENCE:
                raise UserError(f"the scheduler at {self._address} has had no worker for {_PATIENCE} s")
        try:
            return self._running.pop(done[0])[0], done[0].result()
        except UserError as error:
            raise UserError(f"on a worker: {error}") from None
        except (distributed.KilledWorker, ImportError) as error:
            raise UserError(f"the workers cannot do this; is ccwrap installed on each? {error}") from None

    def everywhere(self, function: Callable[[], None]) -> None:
        with contextlib.suppress(Exception):
            self._client.run(function, on_error="ignore")


@contextlib.contextmanager
def connect(address: str) -> Iterator[Cluster]:
    extras.require("--scheduler", "cluster", "distributed")
    from concurrent.futures import CancelledError

    import distributed

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=10, set_as_default=True)
    except (OSError, ValueError) as error:
        raise UserError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        yield Cluster(client, address)
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError) as error:
        raise UserError(f"lost the scheduler at {address}: {error}") from None
    finally:
        with contextlib.suppress(Exception):
            client.close(timeout=3)
