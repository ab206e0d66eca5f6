"""The steps that only a planned file pays for, imports included."""

from __future__ import annotations

import json

from ccwrap import files
from ccwrap.errors import Fallback
from ccwrap.job import Job
from ccwrap.plan import FunctionPlan, Plan
from ccwrap.program.module import Module, decode
from ccwrap.toolchain import Toolchain
from ccwrap.transform.apply import apply
from ccwrap.transform.tools import Tools


def build(toolchain: Toolchain, job: Job, ir: bytes, plans: bytes, timeout: float) -> tuple[bytes, dict[str, str]]:
    """The object, and in words the plan that each function really got."""
    plan = Plan({name: FunctionPlan.from_data(data) for name, data in json.loads(plans).items()})
    applied = apply(Tools(toolchain, job, timeout), Module(decode(ir)), plan)
    return applied.object, {name: str(done) for name, done in applied.plan.functions.items()}


def link(
    toolchain: Toolchain,
    jobs: list[Job],
    objects: dict[Job, bytes],
    argv: list[str],
    scratch: files.Scratch,
    timeout: float,
) -> None:
    """Repeat the link with the planned objects. The driver has deleted its own, so the rest are made again."""
    paths = {}
    for index, job in enumerate(jobs):
        tools = Tools(toolchain, job, timeout)
        if job.output not in argv:
            raise Fallback("link", "the linker's command does not name its objects")
        content = objects.get(job) or tools.compile(job.without_dumps(), job.argv[-3:])
        paths[job.output] = scratch / f"{index}.o"
        files.write(paths[job.output], content)
    tools.run("link", [paths.get(word, word) for word in argv])
