"""Answer a stream of inputs, each at the cut and on the server that suit the moment."""

from __future__ import annotations

import functools
import itertools
import math
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Real
from typing import Self

from ccwrap.core.errors import UserError
from ccwrap.measure import peaks, roofline
from ccwrap.measure.roofline import Profile
from ccwrap.split import costs, fleet, placement, protocol, remote, tensors
from ccwrap.split.costs import Costs
from ccwrap.split.fleet import Fleet, Member
from ccwrap.split.network import Given, Network
from ccwrap.split.placement import Offered, Policy
from ccwrap.split.remote import Refused, Remote, Unreachable
from ccwrap.split.tensors import Array, Tensors

Location = str | os.PathLike[str]
_SIZES_PER_OCTAVE = 2  # inputs that are this near in size share their costs
_PATIENCE = 4  # times a task's predicted seconds, on top of the time-out


@dataclass(frozen=True)
class Result:
    outputs: Tensors  # in the model's order
    cut: str  # a tensor, `local` or `remote`
    server: str | None  # None if the device finished it
    seconds: float

    @property
    def output(self) -> Array:
        """The first."""
        return next(iter(self.outputs.values()))


class _Size:
    """The costs of inputs of about one size, and the seconds that the whole model takes for them here."""

    def __init__(self, own: Costs, device: Profile, seconds: float) -> None:
        self.costs, self.seconds, self._device = own, seconds, device
        self.cumulative: Callable[[Profile], Array] = functools.cache(own.cumulative)

    def options(self, member: Member, is_learnt: bool = True) -> Offered:
        """The rooflines give each layer's share. What has been timed scales them."""
        device, server = self.cumulative(self._device), self.cumulative(member.status.profile)
        here, there = self.seconds / (device[-1] or 1), (is_learnt and member.slowness) or 1
        return placement.options(self.costs, here * device, there * server, member.link).under(member.status.most_bytes)


class Splitter:
    """Every input gets exactly one result, from a server or else from this machine. It may be shared by threads.

    Raises UserError for a damaged model, a wrong input, and a server that refuses the token or lacks the model.
    """

    def __init__(
        self,
        model: Location | Network,
        servers: str | Sequence[str] = (),
        *,
        policy: str = placement.POLICIES[0],
        budget: float = placement.BUDGET,
        cut: str | None = None,
        device: Location | Profile | None = None,
        token: str | None = None,
        ca_file: Location | None = None,
        timeout: float = remote.TIMEOUT,
        interval: float = 2.0,
        threads: int = 0,
    ) -> None:
        for name, seconds in ("timeout", timeout), ("interval", interval), ("budget", budget):
            if not (isinstance(seconds, Real) and 0 <= seconds < math.inf and (seconds or name == "budget")):
                raise UserError(f"{name} must be a number of seconds above 0, not {seconds!r}")
        if not isinstance(cut, str | None):
            raise UserError(f"cut must be the name of a tensor, 'local' or 'remote', not {cut!r}")
        self.network = model if isinstance(model, Network) else Network(model, threads)
        self._policy, self._cut = Policy(policy, budget), None if cut is None else self.network.cut_at(cut)
        addresses = dict.fromkeys([servers] if isinstance(servers, str) else servers)
        remotes = [Remote(address, protocol.token(token), ca_file, timeout) for address in addresses]
        self._device = device if device is None or isinstance(device, Profile) else roofline.read(device)
        self._sizes: dict[tuple[int, ...], _Size] = {}
        self._numbers, self._salt = itertools.count(), os.urandom(8)
        self._computing, self._costing, self._refusals = threading.Lock(), threading.Lock(), set[Member]()
        self._fleet = Fleet(remotes, self.network.graph.hash, interval)

    def _compute(self, cut: int, is_tail: bool, given: Tensors) -> tuple[Tensors, float]:
        """One at a time, since each uses every core."""
        with self._computing:
            session, start = self.network.half(cut, is_tail), time.perf_counter()
            return self.network.run(session, given), time.perf_counter() - start

    def _size(self, feeds: Tensors) -> _Size:
        key = tuple(round(_SIZES_PER_OCTAVE * math.log2(1 + feeds[name].size)) for name in self.network.inputs)
        with self._costing:
            if key not in self._sizes:
                device = self._device = self._device or peaks.this_machine(self.network.threads)
                with self._computing:
                    own = costs.of(self.network, feeds, lambda: device)
                    seconds = costs.timed(self.network, feeds) if self._cut is None else own.cumulative(device)[-1]
                self._sizes[key] = _Size(own, device, seconds)
            return self._sizes[key]

    def _ranked(self, size: _Size, tried: Sequence[Member] = ()) -> list[Member]:
        """By the latency that the rooflines of each server and its link allow."""

        def latency(member: Member) -> float:
            return float(size.options(member, False).latencies[:-1].min(initial=math.inf))

        members = [member for member in self._fleet.up if member not in tried]
        return sorted(members, key=latency) if len(members) > 1 else members

    def _cut_for(self, size: _Size, member: Member) -> int:
        member.cut = cut = self._policy.choose(size.options(member), member.cut).cut if self._cut is None else self._cut
        return cut

    def _send(self, size: _Size, member: Member, cut: int, crossing: Tensors) -> Tensors | None:
        graph, server = self.network.graph, size.cumulative(member.status.profile)
        body, predicted = tensors.encode(crossing), float(server[-1] - server[cut])
        seconds = member.link.transfer(len(body), 0) + predicted * max(1, member.slowness)
        wanted, patience = self.network.types_of(graph.returned(cut)), _PATIENCE * member.tasks * seconds
        try:
            answer = member.remote.finish(graph.hash, cut, body, wanted, patience)
        except Unreachable as fault:
            self._fleet.lose(member, fault)
        except Refused as fault:
            if member not in self._refusals:
                fleet.log.warning("%s; such inputs are finished elsewhere", fault)
            self._refusals.add(member)
        else:
            member.learn(answer, predicted)
            return answer.tensors
        return None

    def _halves(self, feeds: Tensors) -> tuple[Tensors, int, Member | None]:
        """The head runs once. Its tensors go to one server after another, and in the end to this machine's tail."""
        graph, last, task = self.network.graph, self.network.last, b"%s%d" % (self._salt, next(self._numbers))
        cut, made, tried = last if self._cut is None else self._cut, None, list[Member]()
        size = self._size(feeds) if self._fleet.up and self._cut != last else None
        while size:
            cuts = {each: self._cut_for(size, each) if made is None else cut for each in self._ranked(size, tried)}
            with self._fleet.taking([each for each in cuts if cuts[each] < last], task) as member:
                if not member:
                    break
                if made is None:
                    cut, made = cuts[member], self._head(cuts[member], feeds)[0]
                if answer := self._send(size, member, cut, {name: made[name] for name in graph.crossing(cut)}):
                    return made | answer, cut, member
                tried.append(member)
        if made is None:
            made, seconds = self._head(cut, feeds)
            if size and cut == last:
                size.seconds = fleet.learnt(size.seconds, seconds)
        if cut < last:
            made |= self._compute(cut, True, {name: made[name] for name in graph.crossing(cut)})[0]
        return made, cut, None

    def _head(self, cut: int, feeds: Tensors) -> tuple[Tensors, float]:
        is_empty = not cut and self.network.graph.returned(0) == self.network.graph.outputs
        return (dict(feeds), 0) if is_empty else self._compute(cut, False, feeds)

    def _answer(self, feeds: Tensors) -> Result:
        start = time.perf_counter()
        made, cut, member = self._halves(feeds)
        outputs = {name: made[name] for name in self.network.graph.outputs}
        server = member.remote.address if member else None
        return Result(outputs, self.network.name_of(cut), server, time.perf_counter() - start)

    def run(self, given: Given) -> Result:
        """`given` is an array, or arrays by the names of the model's inputs."""
        return self._answer(self.network.feeds(given))

    def map(self, inputs: Iterable[Given], window: int = 0) -> Iterator[Result]:
        """In order, with up to `window` under way: by default, one more than the servers have workers.

        An error, of an input or of the iterable, is raised after the results of all the inputs before it.
        """
        if window < 0:
            raise UserError(f"window must not be negative, and is {window}")
        window = window or 1 + sum(member.status.workers for member in self._fleet.up)
        pending: queue.SimpleQueue[Future[Result] | BaseException | None] = queue.SimpleQueue()
        room, stopped, source = threading.Semaphore(window), threading.Event(), iter(inputs)

        def feed() -> None:
            """In a thread, so that a source that waits for its next frame holds no result back."""
            try:
                while room.acquire() and not stopped.is_set():
                    pending.put(pool.submit(self._answer, self.network.feeds(next(source))))
            except BaseException as error:
                pending.put(None if isinstance(error, StopIteration) else error)

        with ThreadPoolExecutor(window) as pool:
            threading.Thread(target=feed, daemon=True).start()
            try:
                while (entry := pending.get()) is not None:
                    if isinstance(entry, BaseException):
                        raise entry
                    yield entry.result()
                    room.release()
            finally:
                stopped.set()
                room.release()

    def close(self) -> None:
        self._fleet.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
