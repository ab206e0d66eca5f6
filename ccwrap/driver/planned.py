"""The steps that only a planned file pays for, imports included."""

from __future__ import annotations

import json

from ccwrap.job import Job
from ccwrap.plan import Plan
from ccwrap.predict.decision import Decision, settle
from ccwrap.program.module import Module, decode
from ccwrap.toolchain import Toolchain
from ccwrap.transform.apply import apply
from ccwrap.transform.tools import Tools


def build(
    toolchain: Toolchain, job: Job, ir: bytes, plans: bytes, timeout: float, with_plugin: bool = True
) -> tuple[bytes, dict[str, str]]:
    """The object, and in words the plan that each function really got."""
    tools, module = Tools(toolchain, job, timeout, with_plugin), Module(decode(ir))
    decisions = settle(tools, module, {name: Decision.from_data(data) for name, data in json.loads(plans).items()})
    applied = apply(tools, module, Plan({name: each.plan for name, each in decisions.items() if each.plan}))
    return applied.object, {name: str(done) for name, done in applied.plan.functions.items()}
