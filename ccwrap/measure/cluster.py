"""Run calls one at a time on each worker of a Dask cluster, or one at a time here."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from ccwrap import __version__
from ccwrap.core import extras
from ccwrap.core.errors import UserError

_PATIENCE = 60  # seconds without any worker
_SILENCE = 20  # seconds after which a worker counts as lost
_MOST_LOSSES = 3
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


class Lost(UserError):
    """One worker after another was lost while it had this call."""

    def __init__(self, tag: Any) -> None:
        super().__init__(f"{_MOST_LOSSES} workers in turn were lost during one call; have they enough memory?")
        self.tag = tag


@dataclass(eq=False)
class _Shared:
    value: Any
    copies: dict[str, Any] = field(default_factory=dict)  # a future for each worker


@dataclass(eq=False)
class _Call:
    tag: Any
    arguments: tuple[Any, ...]  # the function first
    losses: int = 0
    future: Any = None


class Cluster:
    """A call whose worker dies, leaves or falls silent goes to another. Nothing else depends on that worker."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._running: dict[str, _Call] = {}  # by worker
        self._waiting: deque[_Call] = deque()
        self._heard: dict[str, tuple[float, float]] = {}  # a worker's last sign of life, and when we learnt of it

    def _workers(self) -> list[str]:
        """Dask itself waits five minutes for one that is cut off. The scheduler's clock need not be ours."""
        now, listed = time.monotonic(), self._client.sync(self._client.scheduler.identity)["workers"]
        for worker, facts in listed.items():
            if self._heard.get(worker, (None,))[0] != facts["last_seen"]:
                self._heard[worker] = facts["last_seen"], now
        return sorted(worker for worker in listed if now - self._heard[worker][1] < _SILENCE)

    @property
    def busy(self) -> bool:
        return bool(self._running or self._waiting)

    @property
    def has_room(self) -> bool:
        return len(self._running) + len(self._waiting) < max(1, len(self._workers()))

    def share(self, value: Any) -> Any:
        """An argument that travels to each worker once."""
        return _Shared(value)

    def _start(self, worker: str, call: _Call) -> None:
        def sent(argument: Any) -> Any:
            if isinstance(argument, _Shared) and worker not in argument.copies:
                with warnings.catch_warnings(action="ignore"):  # about its size
                    argument.copies[worker] = self._client.submit(_itself, argument.value, pure=False, workers=[worker])
            return argument.copies[worker] if isinstance(argument, _Shared) else argument

        arguments = map(sent, call.arguments)
        call.future = self._client.submit(_on_worker, __version__, *arguments, pure=False, workers=[worker])
        self._running[worker] = call

    def _hand_out(self, workers: list[str]) -> None:
        for worker in workers:
            if self._waiting and worker not in self._running:
                self._start(worker, self._waiting.popleft())

    def submit(self, tag: Any, function: Callable[..., Any], *arguments: Any) -> None:
        self._waiting.append(_Call(tag, (function, *arguments)))
        self._hand_out(self._workers())

    def _take_back(self, call: _Call) -> None:
        call.future.cancel()
        call.losses += 1
        if call.losses == _MOST_LOSSES:
            raise Lost(call.tag)
        self._waiting.appendleft(call)

    def finished(self) -> tuple[Any, Any]:
        """Raises Lost, after which the other calls go on."""
        import distributed

        staffed = time.monotonic()
        while True:
            workers = self._workers()
            for worker, call in list(self._running.items()):
                if worker in workers and not call.future.done():
                    continue
                try:
                    del self._running[worker]
                    if worker in workers:
                        return call.tag, call.future.result(_SILENCE)
                except (distributed.KilledWorker, TimeoutError):
                    pass
                except UserError as error:
                    raise UserError(f"on a worker: {error}") from None
                except ImportError as error:
                    raise UserError(f"the workers cannot do this; is ccwrap installed on each? {error}") from None
                self._take_back(call)
            self._hand_out(workers)
            if workers:
                staffed = time.monotonic()
                with contextlib.suppress(TimeoutError):
                    distributed.wait([call.future for call in self._running.values()], 1, "FIRST_COMPLETED")
            elif time.monotonic() - staffed > _PATIENCE:
                raise UserError(f"the scheduler at {self._address} has had no worker for {_PATIENCE} s")
            else:
                time.sleep(1)

    def everywhere(self, function: Callable[[], None]) -> None:
        with contextlib.suppress(Exception):
            self._client.run(function, workers=self._workers(), on_error="ignore")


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
