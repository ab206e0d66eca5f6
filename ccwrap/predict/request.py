"""What a compile asks of the planner, and how the question and its answer travel over a socket."""

from __future__ import annotations

import os

from ccwrap.core import files
from ccwrap.core.errors import Fallback, UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket

ORDER = b"order\0"


class Request:
    def __init__(
        self,
        major: int,
        can_tile: bool,
        maxsize: int,
        lock: str,
        source: str,
        compiler: str = "",
        clones: bool = True,
        reassociate: bool | None = None,
        for_size: bool = False,
        level: str = "",
        measured: dict[str, list[int]] | None = None,
        candidates: int = 2,
        excluded: list[str] | None = None,
        freestanding: bool = False,
        is_link: bool = False,
    ) -> None:
        self.major = major
        self.can_tile = can_tile
        self.maxsize = maxsize
        self.lock = lock  # the lock file's path, or empty
        self.source = source  # relative to the lock file; empty in a link that does not know it
        self.compiler = compiler  # its full version
        self.clones = clones
        self.reassociate = reassociate  # None leaves it to the lock file
        self.for_size = for_size
        self.level = level  # with these two, it asks for the whole file's candidates for size
        self.measured = measured
        self.candidates = candidates
        self.excluded = excluded or []  # patterns for the names of functions
        self.freestanding = freestanding
        self.is_link = is_link

    def excludes(self, name: str) -> bool:
        if not self.excluded:
            return False
        from ccwrap.core import exclusion

        return exclusion.excludes(self.excluded, name)

    def encode(self, ir: bytes) -> bytes:
        return ascii(vars(self)).encode() + b"\0" + ir

    @classmethod
    def decode(cls, message: bytes) -> tuple[Request, bytes]:
        from ast import literal_eval  # only the server decodes, and a compile has no time to import json

        fields, _, ir = message.partition(b"\0")
        return cls(**literal_eval(fields.decode())), ir


def encode_failure(error: Exception) -> bytes:
    if isinstance(error, UserError):
        return os.fsencode(f"user\0{error}")
    fallback = error if isinstance(error, Fallback) else Fallback("internal", repr(error))
    return os.fsencode(f"{fallback.reason}\0{fallback.detail}")


def encode_plans(plans: bytes) -> bytes:
    return b"plans\0" + plans


def encode_order(order: bytes) -> bytes:
    """For the plugin. The compile sends its answer back, and the planner goes on."""
    return ORDER + order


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
    """One server per user, installation and cache, so that an upgrade gets a new one.

    Also one per running kernel: another host that shares the folder would find the socket dead, and replace it.
    """
    name = files.digest(installation, os.uname().nodename, files.digest_of("/proc/sys/kernel/random/boot_id"))
    return os.path.join(cache_dir, f"server-{os.geteuid()}", name[:16])
