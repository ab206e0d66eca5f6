"""Run a program under the layer of toolchain/layer.c, and answer the layer's questions."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import signal
import socketserver
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence

from ccwrap import config, files, installation, processes
from ccwrap.cache.store import Store
from ccwrap.errors import UserError
from ccwrap.opencl import coarsening
from ccwrap.opencl.preprocessing import Dialect, expand, without_macros
from ccwrap.opencl.rule import Coarsening
from ccwrap.opencl.syntax import Program
from ccwrap.toolchain import Toolchain

_FORWARDED = (signal.SIGTERM, signal.SIGHUP)  # the terminal itself sends SIGINT and SIGQUIT to the program too


def library(toolchain: Toolchain) -> str:
    """Its path. It is built at the first use."""
    source = os.path.join(installation.TOOLCHAIN, "layer.c")
    path = os.path.join(config.data_folder(), "layers", f"{files.digest(files.read(source))}.so")
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with files.Scratch() as scratch:
            done = processes.run([toolchain.clang, "-O2", "-shared", "-fPIC", source, "-o", scratch / "layer.so"], 120)
            if done.returncode:
                cause = next((line for line in os.fsdecode(done.stderr).splitlines() if "error" in line), "")
                raise UserError(f"the layer cannot be built (Debian: apt install opencl-c-headers): {cause}")
            files.publish(path, files.read(scratch / "layer.so"))
    return path


class Adviser:
    """`say` gets a line about each kernel."""

    def __init__(self, toolchain: Toolchain, store: Store, asked: Coarsening, say: Callable[[str], None]) -> None:
        self._toolchain, self._store, self._asked, self._say = toolchain, store, asked, say
        folder = os.path.dirname(__file__)
        signatures = (files.signature(os.path.join(folder, name)) for name in sorted(os.listdir(folder)) if "." in name)
        self._identity, self._lock = files.digest(toolchain.banner, *signatures), threading.Lock()

    def _decide(self, kernel: str, version: str, extensions: str, folder: str, options: str, source: str) -> bytes:
        numbers = re.match(r"OpenCL (\d)\.(\d)", version)
        dialect = Dialect(int(f"{numbers[1]}{numbers[2]}0") if numbers else 120, tuple(extensions.split()))
        expanded = expand(self._toolchain, os.fsencode(source), options, dialect, folder)
        key = files.digest("coarsened", self._identity, kernel, str(self._asked), repr(expanded))
        if not (answer := self._store.get(key)):
            program = Program(self._toolchain, expanded)
            rule = (coarsened := coarsening.coarsen(program, kernel, self._asked)).rule
            asked, required = rule.coarsening, rule.required or (0, 0, 0)
            numbers_of_rule = (asked.factor, asked.dimension, asked.stride, int(rule.uses_groups), *required)
            first = " ".join([rule.kernel, *map(str, numbers_of_rule)])
            self._store.put(key, answer := first.encode() + b"\n" + coarsening.source(program, [coarsened], False))
        rule_line, _, text = answer.partition(b"\n")
        return b"\n".join([rule_line, os.fsencode(shlex.join([*without_macros(options), "-w"])), text])

    def answer(self, request: bytes) -> bytes:
        kind, kernel, *rest = [*map(os.fsdecode, request.split(b"\0")[:-1]), "", ""][: max(2, request.count(b"\0"))]
        if kind == "decide" and len(rest) == 5:
            try:
                with self._lock:
                    return self._decide(kernel, *rest)
            except UserError as refusal:
                self._say(f"{kernel}: left alone: {refusal}")
            except Exception as error:
                self._say(f"{kernel}: left alone, for a fault in ccwrap: {error!r}")
        elif kind == "coarsened":
            self._say(f"{kernel}: runs coarsened, with {self._asked}")
        elif kind == "undivided":
            self._say(f"{kernel}: the original runs where the sizes do not suit {self._asked}")
        elif kind == "failed":
            self._say(f"{kernel}: left alone: {''.join(rest).strip()[:500]}")
        return b""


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


def run(toolchain: Toolchain, adviser: Adviser, argv: Sequence[str]) -> int:
    """The program's status, as a shell gives it."""
    layers = ":".join(filter(None, [library(toolchain), os.environ.get("OPENCL_LAYERS")]))
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    with _listening(adviser) as path:
        # pyopencl would otherwise load a cached binary, which has no source.
        env = {**os.environ, "OPENCL_LAYERS": layers, "CCWRAP_OPENCL_SOCKET": path, "PYOPENCL_NO_CACHE": "1"}
        with subprocess.Popen(argv, env=env, close_fds=False) as child:
            for number in signal.SIGINT, signal.SIGQUIT:
                signal.signal(number, signal.SIG_IGN)
            for number in _FORWARDED:
                signal.signal(number, lambda received, _: child.send_signal(received))
            return 128 - status if (status := child.wait()) < 0 else status
