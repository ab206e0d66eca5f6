"""`ccwrap split serve` as a process, behind a proxy."""

from __future__ import annotations

import contextlib
import subprocess
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tests.support.proxy import Proxy
from tests.support.sandbox import CCWRAP


class Served(NamedTuple):
    process: subprocess.Popen[str]
    port: int
    proxy: Proxy


@contextlib.contextmanager
def serving(*arguments: object, env: Mapping[str, str] | None = None) -> Iterator[Served]:
    command = [CCWRAP, "split", "serve", "--port", "0", "--threads", "1", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            if not (line := next((line for line in process.stdout or () if line.startswith("listening")), "")):
                raise RuntimeError(f"{' '.join(command)} did not start")
            with contextlib.closing(Proxy(port := int(line.rpartition(":")[2]))) as proxy:
                yield Served(process, port, proxy)
        finally:
            process.kill()
