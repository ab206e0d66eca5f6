"""What a compile asks of the planner, and how the question and its answer travel over a socket."""

from __future__ import annotations

import os

from ccwrap import files
from ccwrap.errors import Fallback, UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket


class Request:
    def __init__(self, major: int, can_tile: bool, can_jam: bool, maxsize: int, lock: str, source: str) -> None:
        self.major = major
        self.can_tile = can_tile
        self.can_jam = can_jam
        self.maxsize = maxsize
        self.lock = lock  # the lock file's path, or empty
        self.source = source  # relative to the lock file

    def encode(self, ir: bytes) -> bytes:
        numbers = (str(int(number)) for number in (self.major, self.can_tile, self.can_jam, self.maxsize))
        return os.fsencode("\0".join([*numbers, self.lock, self.source, ""])) + ir

    @classmethod
    def decode(cls, message: bytes) -> tuple[Request, bytes]:
        major, can_tile, can_jam, maxsize, lock, source, ir = message.split(b"\0", 6)
        paths = os.fsdecode(lock), os.fsdecode(source)
        return cls(int(major), can_tile == b"1", can_jam == b"1", int(maxsize), *paths), ir


def encode_failure(error: Exception) -> bytes:
    if isinstance(error, UserError):
        return os.fsencode(f"user\0{error}")
    fallback = error if isinstance(error, Fallback) else Fallback("internal", repr(error))
    return os.fsencode(f"{fallback.reason}\0{fallback.detail}")


def encode_plans(plans: bytes) -> bytes:
    return b"plans\0" + plans


def decode_reply(message: bytes) -> bytes:
    """The plans, or else the planner's failure is raised here."""
    kind, _, body = message.partition(b"\0")
    if kind == b"plans":
        return body
    raise UserError(os.fsdecode(body)) if kind == b"user" else Fallback(kind.decode(), os.fsdecode(body))


def send(connection: socket, message: bytes) -> None:
    connection.sendall(len(message).to_bytes(8, "little"))
    connection.sendall(message)


def receive(connection: socket) -> bytes:
    def exactly(length: int) -> bytes:
        chunks = []
        while length:
            chunks.append(connection.recv(min(length, 1 << 20)))
            if not chunks[-1]:
                raise ConnectionError("the other end has gone")
            length -= len(chunks[-1])
        return b"".join(chunks)

    return exactly(int.from_bytes(exactly(8), "little"))


def is_same_user(connection: socket) -> bool:
    import _socket

    credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)  # pid, uid, gid
    return memoryview(credentials).cast("I")[1] == os.geteuid()


def socket_path(cache_dir: str, installation: str) -> str:
    """One server per user, installation and cache, so that an upgrade gets a new one."""
    return os.path.join(cache_dir, f"server-{os.geteuid()}", files.digest(installation)[:16])
