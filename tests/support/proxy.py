"""A link on loopback that can be slow, be dropped, or go silent."""

from __future__ import annotations

import contextlib
import math
import socket
import threading
import time


class Proxy:
    def __init__(self, port: int, rate: float = math.inf) -> None:
        self.rate = rate  # bytes a second, each way
        self.state = "up"  # "down" closes every connection, and "silent" swallows every byte
        self.allowance = [math.inf, math.inf]  # the bytes there and back after which it goes down
        self._port, self._free, self._lock = port, [0.0, 0.0], threading.Lock()
        self._sockets: list[socket.socket] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.socket()
                if self.state == "down" or far.connect_ex(("127.0.0.1", self._port)):
                    near.close()
                    far.close()
                    continue
                for way, (source, sink) in enumerate([(near, far), (far, near)]):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(source)
                    threading.Thread(target=self._pump, args=(source, sink, way), daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket, way: int) -> None:
        with source, contextlib.suppress(OSError):
            is_behind = False
            while data := source.recv(size := int(min(1 << 18, max(1024, self.rate / 500)))):
                with self._lock:  # within a message, time that was overslept is made up
                    self._free[way] = max(self._free[way], time.perf_counter() - 2e-3 * is_behind)
                    self._free[way] += len(data) / self.rate
                    self.allowance[way] -= len(data)
                is_behind = len(data) == size
                if (wait := self._free[way] - time.perf_counter()) > 5e-5:
                    time.sleep(wait)
                if self.allowance[way] < 0:
                    self.drop()
                elif self.state == "up":
                    sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def drop(self) -> None:
        self.state, self.allowance, sockets, self._sockets = "down", [math.inf, math.inf], self._sockets, []
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.drop()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
