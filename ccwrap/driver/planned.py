"""The steps that only a planned file pays for, imports included."""

from __future__ import annotations

import json

from ccwrap.job import Job
from ccwrap.predict.decision import Decision, carry_out
from ccwrap.program.module import Module, decode
from ccwrap.toolchain import Toolchain
from ccwrap.transform.tools import Tools


def build(
    toolchain: Toolchain,
    job: Job,
    ir: bytes,
    plans: bytes,
    timeout: float,
    with_plugin: bool = True,
    plain: bytes = b"",
) -> tuple[bytes, dict[str, str]]:
    """The object, and in words the plan that each function really got. Hexagon's need clang's object, `plain`."""
    tools, module = Tools(toolchain, job, timeout, with_plugin), Module(decode(ir))
    hoped = {name: Decision.from_data(data) for name, data in json.loads(plans).items()}
    _, applied = carry_out(tools, module, hoped, plain)
    return applied.object, {name: str(done) for name, done in applied.plan.functions.items()}
