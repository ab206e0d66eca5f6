"""Redo an LTO link with given plans, which the plugin carries out in the linker as it does in a build."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from ccwrap.core import channel, processes
from ccwrap.core.plan import FunctionPlan, Plan
from ccwrap.driver.linking import linker_options
from ccwrap.program.module import Module, decode
from ccwrap.speed import padding
from ccwrap.speed.orders import Live

Plans = Mapping[tuple[str, str], FunctionPlan]  # by a function's name and hash
Orders = Mapping[frozenset[str], bytes]  # that come before any plan, by the keys of a module's functions
_MOST_MODULES = 256  # at once; each waits for its turn in the linker


def _converse(line: channel.Line, plans: Plans, orders: Orders) -> None:
    try:
        line.event()
        if orders and (order := orders.get(frozenset(line.ask(channel.KEYS).decode().split()))):
            line.ask(order)
        module, names = Module(decode(line.ask(channel.OUTLINE))), {name for name, _ in plans}
        own = {n: plans[n, f.hash] for n, f in module.functions.items() if n in names and (n, f.hash) in plans}
        if own:
            workshop = Live(module, line.ask)
            workshop.hold([*own, *padding.with_sharers(module.functions[n] for n, plan in own.items() if plan.pad)])
            workshop.apply(Plan(own))
        line.tell(channel.GO)
    except channel.Closed:
        pass
    finally:
        line.close()


def link(argv: list[str], plugin: str, plans: Plans, orders: Orders, folder: str, timeout: float) -> None:
    """Raises as `processes.check` does."""
    host, argv = channel.Host(), [*argv, *linker_options(plugin, os.urandom(8).hex())]
    options = {"cwd": folder, "env": os.environ | host.environment, "pass_fds": [host.theirs.fileno()]}
    try:
        with ThreadPoolExecutor(_MOST_MODULES) as pool, tempfile.TemporaryFile() as said:
            with processes.started(argv, stdin=subprocess.DEVNULL, stdout=said, stderr=said, **options) as child:
                host.theirs.close()
                talks = [
                    pool.submit(_converse, line, plans, orders) for line in iter(lambda: host.accept(timeout), None)
                ]
            for talk in talks:
                talk.result()
            if child.returncode:
                said.seek(0)
                raise RuntimeError(f"{argv[0]} ended with status {child.returncode}:\n{decode(said.read()[-3000:])}")
    except TimeoutError:
        raise subprocess.TimeoutExpired(argv, timeout) from None
    finally:
        host.close()
