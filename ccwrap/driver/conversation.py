"""What the driver says to the plugin about one module, and what it learns."""

from __future__ import annotations

import time

from ccwrap.core import channel
from ccwrap.driver import client
from ccwrap.driver.context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ccwrap.core.job import Job
    from ccwrap.size.finishing import Finishing

MAX_IR_BYTES = 128 << 20
MOST_INSIDE = 4  # candidates for size, beyond which a file is also compiled again
_FEW_FUNCTIONS = 4
_PATIENCE = 10  # times as long as clang's own work has taken, since a large file or a busy machine slows ours too


class Conversation:
    """From the point after inlining. `job` gives the -cc1 line, for reading the AST.

    `is_alone` says that no other module shares the process.
    """

    def __init__(self, context: Context, source: str, is_link: bool = False, is_alone: bool = True) -> None:
        self._is_alone = is_alone
        self.finishing: Finishing | None = None  # what trials for size have made of the module
        self.inlined = b""  # the IR before those trials, if the file is also to be compiled again
        self.lock_notes: list[str] = []
        self.context, self.request = context, context.request(source, is_link)
        self._profile = context.profile(self.request, source)
        self.guided: list[str] = []  # the functions whose code the profile has changed
        self.functions = 0
        self.planned: dict[str, str] = {}  # in words, by function
        self.account = "[]"  # see `driver.account`; as JSON, which a compile has no time to read
        self.later = b""  # decisions that take trial compiles, and so wait for clang's own object
        self.text = self.bitcode = b""
        self.is_too_large = self.read_source = False
        self.seconds = 0.0  # that it kept clang waiting, but for clang's own passes
        self._start = time.monotonic()

    @property
    def timeout(self) -> float:
        return self.context.settings.timeout + _PATIENCE * (time.monotonic() - self._start - self.seconds)

    def _ask(self, line: channel.Line, order: bytes) -> bytes:
        is_clangs = order.startswith((b'{"order": "hold"', b'{"order": "whole"', b'{"order": "try"'))
        line.patience, start = self._allowed * (_PATIENCE if is_clangs else 1), time.monotonic()
        answer = line.ask(order)
        if is_clangs:
            self._allowed += _PATIENCE * (spent := time.monotonic() - start)
            self.seconds -= spent
        return answer

    def decide(self, ir: bytes, line: channel.Line | None, job: Job | None) -> None:
        """Without a line, all that is decided is left for later."""
        context, settings = self.context, self.context.settings
        ask = (lambda order: self._ask(line, order)) if line else None
        if settings.ast and job:
            from ccwrap.driver.planner import Planner
            from ccwrap.program.trees import Trees

            # Not in the server, which has neither this compile's folder nor its environment.
            trees = Trees(context.toolchain, job, self.timeout)
            reply = Planner(settings.dir, settings.models).plans(self.request, ir, ask, trees)
            self.read_source = trees.were_read
        else:
            reply = client.ask(settings, context.installation, self.request, ir, self.timeout, ask)
        account, _, reply = reply.partition(b"\0")
        self.account = account.decode()
        if reply.startswith(b"{"):
            self.later = reply
        else:
            words = reply.decode("utf-8", "surrogateescape").split("\0")[1:]
            self.planned = dict(zip(words[::2], words[1::2], strict=True))

    def may_compile_again(self, job: Job) -> bool:
        """Whether the front end's IR may be needed, for recipes that steer the whole of a compile for size."""
        request = self.request
        is_usual = job.level in ("s", "z") and request.candidates <= MOST_INSIDE
        return request.for_size and bool(request.lock or request.excluded or not is_usual)

    def _gets_trials(self, line: channel.Line, small: int, job: Job | None) -> bool:
        """`small` counts the functions that are built for size. A link need not say that they are."""
        request = self.request
        if job:
            is_for_size = request.for_size and job.level in ("s", "z")
        else:
            is_for_size = request.for_size or (self._is_alone and small == self.functions)
        if not (is_for_size and small and request.candidates):
            return False
        if not (request.lock or request.excluded):
            return True
        from ccwrap.driver import finishing

        answer = finishing.asked_otherwise(self.context, request, self._ask(line, channel.TEXT), self.timeout)
        self.lock_notes = answer.get("notes", [])
        if request.is_link and answer.get("tuned"):  # tune's plans for a link come on top of the trials
            self.decide(self._ask(line, channel.OUTLINE), line, None)
            return True
        return not (answer["origin"] or answer.get("excluded"))

    def _try_for_size(self, line: channel.Line, is_busy: bool) -> None:
        """A module of a few straight lines has nothing to gain."""
        if not is_busy and self.functions < _FEW_FUNCTIONS:
            return line.tell(channel.GO)
        line.tell(channel.AGAIN)
        from ccwrap.driver import finishing

        ask, is_link = (lambda order: self._ask(line, order)), self.request.is_link
        self.finishing = done = finishing.run(self.context, line, ask, is_link, self._is_alone)
        if done is not None and is_link:  # which shows no object
            done.made = done.bench.whole() if done else done.bench.own
        return line.tell(channel.GO)

    def after_inlining(self, line: channel.Line, facts: list[str], job: Job | None = None) -> float | None:
        """Returns the seconds that the code generator may take."""
        self.functions, self._allowed, start = int(facts[0]), self.timeout, time.monotonic()
        if self._profile:
            self.guided = self._ask(line, self._profile).decode("utf-8", "surrogateescape").split("\0")[1:]
        if self._gets_trials(line, int(facts[2]), job):
            if job and self.request.candidates > MOST_INSIDE:
                self.inlined = self._ask(line, channel.TEXT)
            self._try_for_size(line, facts[1] == "1")
            self.seconds = time.monotonic() - start
            return self._allowed if self.finishing or self.planned else None
        keeps = self.request.for_size and not self.request.is_link
        if not keeps and (self.request.lock or (facts[1] == "1" and not self.request.for_size)):
            outline = self._ask(line, channel.OUTLINE)
            self.is_too_large = len(outline) > MAX_IR_BYTES
            if not self.is_too_large:
                self.decide(outline, line, job)
        if keeps or self.later:
            self.text, self.bitcode = self._ask(line, channel.TEXT), self._ask(line, channel.BITCODE)
            self.is_too_large = len(self.text) > MAX_IR_BYTES
        line.tell(channel.GO)
        self.seconds += time.monotonic() - start
        return self._allowed if self.planned else None
