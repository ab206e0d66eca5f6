"""Run a program under the layer of toolchain/layer/."""

from __future__ import annotations

import contextlib
import os
import signal
import socketserver
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence

from ccwrap.core import config, files, installation, processes
from ccwrap.core.errors import UserError
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl.adviser import Adviser
from ccwrap.opencl.record import Record
from ccwrap.opencl.steering import Steering

_FORWARDED = (signal.SIGTERM, signal.SIGHUP)
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)  # which it sends to the program too


def library(toolchain: Toolchain) -> str:
    """Its path. It is built at the first use."""
    folder = os.path.join(installation.TOOLCHAIN, "layer")
    source, parts = os.path.join(folder, "layer.c"), (files.read(f"{folder}/{n}") for n in sorted(os.listdir(folder)))
    path = os.path.join(config.data_folder(), "layers", f"{files.digest(*parts)}.so")
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with files.Scratch() as scratch:
            flags = "-O2", "-shared", "-fPIC", "-Wl,-z,nodelete"  # a driver may call it back after it is closed
            done = processes.run([toolchain.clang, *flags, source, "-o", scratch / "layer.so"], 120)
            if done.returncode:
                cause = next((line for line in os.fsdecode(done.stderr).splitlines() if "error" in line), "")
                raise UserError(f"the layer cannot be built (Debian: apt install opencl-c-headers): {cause}")
            files.publish(path, files.read(scratch / "layer.so"))
    return path


@contextlib.contextmanager
def _listening(adviser: Adviser) -> Iterator[str]:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError):
                self.wfile.write(adviser.answer(self.rfile.read()))

    with files.Scratch() as scratch, contextlib.ExitStack() as stack:
        # A socket's path is short, and TMPDIR may be long.
        folder = os.open(scratch.path, os.O_PATH)
        stack.callback(os.close, folder)
        path = f"/proc/{os.getpid()}/fd/{folder}/s" if len(os.fsencode(scratch.path)) > 100 else scratch / "s"
        server = stack.enter_context(socketserver.ThreadingUnixStreamServer(path, Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(server.shutdown)
        yield path


def _wait_for(argv: Sequence[str], env: Mapping[str, str]) -> int:
    early: list[int] = []  # signals that come while the program starts
    for number in (*_FORWARDED, *_FROM_TERMINAL):
        if signal.getsignal(number) != signal.SIG_IGN:  # the program must inherit that, as under nohup
            signal.signal(number, lambda received, _: early.append(received))
    with subprocess.Popen(argv, env=env, close_fds=False) as child:
        for number in _FROM_TERMINAL:
            signal.signal(number, signal.SIG_IGN)
        for number in _FORWARDED:
            signal.signal(number, lambda received, _: child.send_signal(received))
        for arrived in early:
            child.send_signal(arrived)
        return 128 - status if (status := child.wait()) < 0 else status


def run(toolchain: Toolchain, adviser: Adviser, steering: Steering | None, argv: Sequence[str]) -> tuple[int, Record]:
    """The program's status, as a shell gives it, and what it did."""
    layers = ":".join(filter(None, [library(toolchain), os.environ.get("OPENCL_LAYERS")]))
    # pyopencl would otherwise load a cached binary, which has no source.
    env = {**os.environ, "OPENCL_LAYERS": layers, "PYOPENCL_NO_CACHE": "1"}
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    if steering:
        steering.decide()
        env |= {"CCWRAP_OPENCL_ORIGIN": steering.origin, "CCWRAP_OPENCL_TARGET": steering.target}
    env |= {"CCWRAP_OPENCL_TALLY": adviser.tally.path, "CCWRAP_OPENCL_TIMING": "" if adviser.asked else "1"}
    with _listening(adviser) as path:
        status = _wait_for(argv, env | {"CCWRAP_OPENCL_SOCKET": path})
    record = adviser.finish()
    if steering:
        steering.remember(record, status)
    return status, record
