"""Get a module's plans from the server, which is started if need be, or else from this process.

The first client binds the socket under a file lock and hands it to the new server, so others queue behind it. A client
that gets no answer plans for itself. So does one that reads the AST, and one with over 4 MiB of IR, which bounds the
server's memory.
"""

from __future__ import annotations

import _socket  # `socket` would import enum and selectors
import os
import sys

from ccwrap.core.config import Settings
from ccwrap.predict import request as wire
from ccwrap.predict.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Ask = Callable[[bytes], bytes]

# A larger file takes far longer to compile than the model to load, and would swell the server.
_MAX_SERVED_BYTES = 4 << 20
_SERVE = "from ccwrap.driver.planner import Planner; from ccwrap.predict import server; server.main(Planner)"


def _at(path: str, action: str) -> _socket.socket:
    """A socket that is connected or bound to `path`, which may be longer than an address can be."""
    folder = os.open(os.path.dirname(path), os.O_PATH | os.O_DIRECTORY)
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        status = os.fstat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise PermissionError(f"{os.path.dirname(path)} is open to other users")
        getattr(connection, action)(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    except OSError:
        connection.close()
        raise
    finally:
        os.close(folder)
    return connection


def connect(path: str) -> _socket.socket | None:
    try:
        return _at(path, "connect")
    except (FileNotFoundError, ConnectionRefusedError):
        return None


def _start(path: str, settings: Settings) -> _socket.socket:
    """The socket listens before the server has loaded, so other clients queue and start no second one."""
    from filelock import FileLock

    os.makedirs(settings.dir, exist_ok=True)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with FileLock(os.path.join(os.path.dirname(path), "start.lock"), timeout=settings.timeout):
        if connection := connect(path):
            return connection
        if os.path.lexists(path):
            os.unlink(path)
        listener = _at(path, "bind")
        try:
            listener.listen(4096)
            # Not by posix_spawn, whose setsid conda-forge's Python lacks.
            code = f"import os, sys; os.setsid(); sys.path[:] = {sys.path!r}; {_SERVE}"
            arguments = [path, settings.dir, settings.models, str(settings.server_idle)]
            actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_DUP2, listener.fileno(), 0)]
            actions += [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
            argv = [sys.executable, "-I", "-S", "-c", code, *arguments]
            os.posix_spawn(argv[0], argv, os.environ, file_actions=actions)
            return _at(path, "connect")
        finally:
            listener.close()


def _from_server(settings: Settings, identity: str, message: bytes, timeout: float, plugin: Ask | None) -> bytes | None:
    path = wire.socket_path(settings.dir, identity)
    try:
        connection = connect(path) or _start(path, settings)
        try:
            connection.settimeout(timeout)
            if not wire.is_same_user(connection):
                return None
            wire.send(connection, message)
            while plugin and (reply := wire.receive(connection)).startswith(wire.ORDER):
                wire.send(connection, plugin(reply[len(wire.ORDER) :]))
            return reply if plugin else wire.receive(connection)
        except TimeoutError:
            os.unlink(path)  # a stuck server is abandoned, so that it delays no further compile
            raise
        finally:
            connection.close()
    except OSError:
        return None


def ask(
    settings: Settings, identity: str, request: Request, ir: bytes, timeout: float, plugin: Ask | None = None
) -> bytes:
    """The answer of `Planner.plans`. `identity` is the installation's, and `plugin` carries out an order."""
    answers: dict[bytes, bytes] = {}

    def once(order: bytes) -> bytes:
        """A planner that takes over from a server that has gone gives the same orders again."""
        assert plugin
        if order not in answers:
            answers[order] = plugin(order)
        return answers[order]

    served = settings.server and settings.dir and len(ir) <= _MAX_SERVED_BYTES
    if served and (reply := _from_server(settings, identity, request.encode(ir), timeout, plugin and once)):
        return wire.decode_reply(reply)
    from ccwrap.driver.planner import Planner

    return Planner(settings.dir, settings.models).plans(request, ir, plugin and once)
