"""Python's end of the line to the pass plugin. toolchain/plugin/Session/Session.h lists what is said on it."""

from __future__ import annotations

import _socket  # `socket` would import enum and selectors
import os

from ccwrap.core.errors import Fallback

VARIABLE, RESUME_VARIABLE = "CCWRAP_CHANNEL", "CCWRAP_RESUME"
STREAMS = {VARIABLE: "-"}  # the orders are the standard input, and the messages the standard output
MARK = b"\0ccwrap\0"  # in clang's messages, where the front end's end
GO, AGAIN, SKIP, TEXT, BITCODE, OUTLINE, KEYS = (
    b'{"order":"%s"}' % verb for verb in b"go again skip text bitcode outline keys".split()
)


class Closed(Exception):
    """The compiler has ended, and its status says why."""


def messages(written: bytes, count: int) -> list[bytes]:
    """The first few of a finished run. Assembly can print after them."""
    found, start = [], 0
    for _ in range(count):
        if (end := written.find(b"\n", start)) < 0:
            raise Fallback("plugin", "it did not answer")
        start = end + 1 + int(written[start:end])
        found.append(written[end + 1 : start])
    return found


class Line:
    """To one module's compile. `patience` is the seconds allowed to an answer, or None for any."""

    def __init__(self, descriptor: int) -> None:
        self._socket = _socket.socket(fileno=descriptor)
        self._pending = b""
        self.patience: float | None = None
        self.process = 0  # that the plugin is in

    def _read(self) -> bytes:
        self._socket.settimeout(self.patience)
        try:
            if chunk := self._socket.recv(1 << 20):
                return chunk
        except TimeoutError:
            raise Fallback("timeout", f"the plugin worked for over {self.patience:.3g} s") from None
        except ConnectionError:
            pass
        raise Closed

    def receive(self) -> bytes:
        while b"\n" not in self._pending:
            self._pending += self._read()
        head, _, first = self._pending.partition(b"\n")
        chunks, missing = [first], int(head) - len(first)
        while missing > 0:
            chunks.append(self._read())
            missing -= len(chunks[-1])
        whole = b"".join(chunks)
        self._pending = whole[int(head) :]
        return whole[: int(head)]

    def event(self, patience: float | None = None) -> tuple[list[str], list[str]]:
        """Wait for the plugin's next point. Returns the words after its process's number, and the names."""
        self.patience = patience
        words, *names = os.fsdecode(self.receive()).split("\0")
        _, process, *facts = words.split()
        self.process = int(process)
        return facts, names

    def tell(self, order: bytes) -> None:
        try:
            self._socket.sendall(order + b"\n")
        except ConnectionError:
            raise Closed from None

    def ask(self, order: bytes) -> bytes:
        self.tell(order)
        return self.receive()

    def close(self) -> None:
        self._socket.close()


class Host:
    """The socket that a compiler inherits, and over which each of its modules hands us a line."""

    def __init__(self) -> None:
        self._ours, self.theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self.environment = {VARIABLE: str(self.theirs.fileno())}

    def accept(self, patience: float | None = None) -> Line | None:
        """None once the compiler has ended. Raises TimeoutError."""
        self._ours.settimeout(patience)
        _, passed, _, _ = self._ours.recvmsg(1, _socket.CMSG_SPACE(4), _socket.MSG_CMSG_CLOEXEC)
        return Line(memoryview(passed[0][2]).cast("i")[0]) if passed else None

    def close(self) -> None:
        self._ours.close()
        self.theirs.close()
