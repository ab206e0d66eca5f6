"""A device's servers: which are up and idle, and what has been learnt of each one's link and speed."""

from __future__ import annotations

import contextlib
import hashlib
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ccwrap.core.errors import UserError
from ccwrap.measure.roofline import Link
from ccwrap.split.remote import Answer, Refused, Remote, Status, Unreachable

log = logging.getLogger("ccwrap.split")
_ROUNDS = 3
_LEARNING = 0.5  # the weight of the latest task


def learnt(old: float, seen: float) -> float:
    """One stall moves an estimate only so far."""
    return float(old * min(max(seen / old, 1 / 16), 16) ** _LEARNING)


@dataclass(eq=False)
class Member:
    remote: Remote
    status: Status
    link: Link
    known_at: float  # when the link was last seen
    is_up: bool = True
    slowness: float = 0  # its seconds for each that its roofline predicts; 0 until it has answered
    cut: int | None = None
    tasks: int = 0  # of ours, on their way

    def learn(self, answer: Answer, predicted: float) -> None:
        if predicted > 0 and answer.computing > 0:
            seen = answer.computing / predicted
            self.slowness = learnt(self.slowness, seen) if self.slowness else seen
        link = self.link
        expected, taken = link.transfer(answer.sent, answer.received), max(1e-6, answer.travelling - link.latency)
        if expected > 2 * link.latency or taken > 2 * link.latency + 2e-3:  # else it tells nothing of the rate
            factor = learnt(1, expected / taken)
            self.link = Link(link.up * factor, link.down * factor, link.latency)
            if expected > 2 * link.latency:
                self.known_at = time.monotonic()


class Fleet:
    """A thread for each server pings it whenever no task has shown its link for `interval` seconds."""

    def __init__(self, remotes: Sequence[Remote], model: str, interval: float) -> None:
        self._remotes, self._model, self._interval = remotes, model, interval
        self._members: dict[Remote, Member] = {}
        self._refusals: dict[Remote, str | None] = dict.fromkeys(remotes)  # the last that was logged; None at the start
        self._lock, self._closed = threading.Lock(), threading.Event()
        with ThreadPoolExecutor(len(remotes) or 1) as pool:
            faults = [fault for fault in pool.map(self._probe, remotes) if fault]
        for fault in faults:
            if isinstance(fault, Refused):
                raise fault
            log.warning("%s; going on without it", fault)
        for remote in remotes:
            self._refusals[remote] = ""
            threading.Thread(target=self._watch, args=(remote,), daemon=True).start()

    @property
    def up(self) -> list[Member]:
        return [member for remote in self._remotes if (member := self._members.get(remote)) and member.is_up]

    def _probe(self, remote: Remote) -> UserError | None:
        try:
            if self._model not in (status := remote.status()).models:
                raise Refused(f"{remote.address} was not started with this model, whose hash is {self._model[:16]}")
            link = remote.link(_ROUNDS)
        except (Unreachable, Refused) as fault:
            if isinstance(fault, Refused) and self._refusals.get(remote, "") not in (None, str(fault)):
                log.warning("%s", fault)
                self._refusals[remote] = str(fault)
            if remote in self._members:
                self.lose(self._members[remote], fault)
            return fault
        member = self._members.setdefault(remote, Member(remote, status, link, 0))
        if not member.is_up:
            log.info("%s is back", remote.address)
        if not member.tasks:  # or they have shared the link with the pings
            member.link, member.slowness = link, 0
        member.status, member.known_at, member.is_up = status, time.monotonic(), True
        return None

    def _watch(self, remote: Remote) -> None:
        while not self._closed.wait(self._interval / 4):
            member = self._members.get(remote)
            if not (member and member.is_up and (member.tasks or time.monotonic() < member.known_at + self._interval)):
                self._probe(remote)

    def lose(self, member: Member, fault: UserError) -> None:
        if member.is_up and not self._closed.is_set():
            log.warning("%s; going on without it", fault)
        member.is_up = False

    def _take_if_idle(self, member: Member) -> bool:
        """Other devices may use it too, so it is asked."""
        if member.tasks >= member.status.workers:
            return False
        try:
            status = member.remote.status()
        except (Unreachable, Refused) as fault:
            self.lose(member, fault)
            return False
        with self._lock:
            member.tasks += (is_idle := max(status.running, member.tasks) < status.workers)
        return is_idle

    @contextlib.contextmanager
    def taking(self, ranked: Sequence[Member], task: bytes) -> Iterator[Member | None]:
        """The first that is idle, or else the one that the task's hash names."""
        member = next(filter(self._take_if_idle, ranked), None) if len(ranked) > 1 else None
        if not member and (left := [each for each in self.up if each in ranked]):
            member = left[int.from_bytes(hashlib.blake2b(task, digest_size=8).digest()) % len(left)]
            with self._lock:
                member.tasks += 1
        try:
            yield member
        finally:
            if member:
                with self._lock:
                    member.tasks -= 1

    def close(self) -> None:
        self._closed.set()
        for remote in self._remotes:
            remote.close()
