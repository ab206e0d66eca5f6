"""Carry out a Plan on the IR after inlining, and finish the compile from there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ccwrap import files
from ccwrap.plan import FunctionPlan, Hint, Plan, Tiling
from ccwrap.program.module import Module, decode, encode
from ccwrap.transform import alignment, clone, hints, jam, legality, mask, padding, pipelining, polly, requests
from ccwrap.transform.tools import Tools


@dataclass(frozen=True)
class Applied:
    plan: Plan  # without what Polly and the plugin declined
    declined: dict[str, list[str]]  # by function, what was left out and why
    object: bytes  # empty when nothing is left of the plan, so that clang's own object stands
    schedules: Mapping[str, list[pipelining.Schedule]] = field(default_factory=dict)  # on Hexagon, or with an II
    unrehearsed: Mapping[str, str] = field(default_factory=dict)  # on Hexagon: why results could not be compared
    miscompiled: Mapping[str, str] = field(default_factory=dict)  # with reasons; none, once `apply` is done


class _Work:
    """A module on its way through the transformations, and what is left of its plan."""

    def __init__(self, tools: Tools, module: Module, plan: Plan) -> None:
        self.tools = tools
        self.module = module
        self.functions = dict(sorted(plan.functions.items()))
        self.declined: dict[str, list[str]] = defaultdict(list)
        self.owners: dict[str, str] = {}  # the function of each AVX2 copy that is planned alone

    def having(self, key: str) -> list[str]:
        return [name for name, plan in self.functions.items() if getattr(plan, key)]

    def decline(self, name: str, key: str, reason: str | None) -> None:
        if reason:
            self.functions[name] = legality.without(self.functions[name], key)
            self.declined[name].append(f"{key}: {reason}")

    def clone_first(self) -> None:
        """Hand to the AVX2 copy each plan that is for it alone."""
        names = [name for name, plan in self.functions.items() if plan.clone == clone.ALONE]
        if names:
            self.ask_plugin("clone", among=names)
            self.module = requests.forget(self.module, "clone")
        for name in (name for name in names if self.functions[name].clone):
            self.owners[wide := clone.copies(name)[1]] = name
            self.functions[wide] = replace(self.functions.pop(name), clone="")

    def applied(self) -> tuple[Plan, dict[str, list[str]]]:
        """By the functions' own names: what is left of the plan, and why not the rest."""
        plans = {name: plan for name, plan in self.functions.items() if plan and name not in self.owners}
        plans |= {name: replace(self.functions[wide], clone=clone.ALONE) for wide, name in self.owners.items()}
        declined = {self.owners.get(name, name): reasons for name, reasons in self.declined.items()}
        return Plan(dict(sorted(plans.items()))), declined

    def hint(self) -> None:
        plans = {}
        for name, plan in self.functions.items():
            # These keys can make a loop worth vectorising that plain clang leaves alone.
            widened = plan.clone or name in self.owners or plan.reassociate or plan.passes or plan.pad
            if self.tools.toolchain.major >= 22 and widened:
                wrapping = legality.wrapping_loops(self.module.functions[name])
                scalar = {n: replace(plan.loops.get(n, Hint()), width=1, interleave=1) for n in wrapping}
                plan = replace(plan, loops={**plan.loops, **scalar})
            if plan.loops or plan.jams:
                plans[name] = plan
        if plans:
            self.module = hints.attach(self.module, Plan(plans))

    def ask_plugin(self, *keys: str, among: Collection[str] | None = None) -> None:
        """One run of opt serves all of these keys."""
        asked = [(name, key) for key in keys for name in self.having(key) if among is None or name in among]
        attributes: dict[str, list[str]] = defaultdict(list)
        for name, key in asked:
            attributes[name].append(requests.attribute(key, getattr(self.functions[name], key)))
            if key == "clone" and self.tools.job.lto:
                attributes[name].append(requests.attribute("lto"))
            for other in padding.sharers(self.module.functions[name]) if key == "pad" else ():
                if reason := legality.sharing_refusal(other):
                    attributes[other.name].append(requests.attribute("fixed", reason))
        if asked:
            self.module = requests.run(self.tools, self.module, [k for k in keys if self.having(k)], attributes)
        for name, key in asked:
            self.decline(name, key, requests.refusal(self.module.functions[name], key))

    def tile(self) -> None:
        by_tiling: dict[Tiling, dict[str, FunctionPlan]] = defaultdict(dict)
        for name, plan in self.functions.items():
            if plan.tiling:
                by_tiling[plan.tiling][name] = plan
        for tiling, plans in by_tiling.items():
            self.module, tiled = polly.tile(self.tools, self.module, tiling, plans)
            for name in plans.keys() - tiled:
                self.functions[name] = replace(plans[name], tiling=None, nests=())
                self.declined[name].append(f"{tiling}: Polly cannot model the nest, or sees no gain")

    def jam(self) -> None:
        if names := self.having("jams"):
            self.module, answers = jam.jam(self.tools, self.module, names)
        for name in names:
            asked = self.functions[name].jams
            why = {loop: answers[name].get(loop, "the loop is gone") for loop in asked}
            kept = {n: asked[n] for n in asked if why[n] == jam.DONE}
            self.functions[name] = replace(self.functions[name], jams=kept)
            self.declined[name] += [f"loop {n}: {asked[n]}: {why[n]}" for n in asked if n not in kept]

    def separate(self) -> None:
        if names := self.having("separated"):
            self.module, answers = jam.jam(self.tools, self.module, names, "separate")
        for name in names:
            why = {loop: answers[name].get(loop, "the loop is gone") for loop in self.functions[name].separated}
            refused = [loop for loop in why if why[loop] != jam.DONE]
            self.functions[name] = self.functions[name].with_hints(refused, separate=False)
            self.declined[name] += [f"loop {loop}: separate: {why[loop]}" for loop in refused]


def apply(tools: Tools, module: Module, plan: Plan) -> Applied:
    """Each function's plan must be one that `legality.admitted` lets through."""
    applied = attempt(tools, module, plan)
    asked = applied.plan.functions.items()
    unmet = {name: loops for name, each in asked if (loops := pipelining.unmet(each, applied.schedules.get(name, [])))}
    if not unmet and applied.miscompiled:
        kept = {name: each for name, each in plan.functions.items() if name not in applied.miscompiled}
        reasons = {name: [why] for name, why in applied.miscompiled.items()}
        applied = apply(tools, module, Plan(kept))
        return replace(applied, declined=applied.declined | reasons)
    if not unmet:
        return applied
    rest = {name: each.with_hints(unmet.get(name, []), ii=None) for name, each in plan.functions.items()}
    applied = apply(tools, module, Plan({name: each for name, each in rest.items() if each}))
    for name, loops in unmet.items():
        asked_of = plan.functions[name].loops
        why = "the linker makes the code" if tools.job.lto else "the pipeliner finds no such schedule"
        applied.declined.setdefault(name, []).extend(f"loop {n}: ii {asked_of[n].ii}: {why}" for n in loops)
    return applied


def attempt(tools: Tools, module: Module, plan: Plan, is_trial: bool = False) -> Applied:
    """As `apply`, but a loop whose II cannot be met is left without pipelining. A trial always reads the schedules."""
    work = _Work(tools, module, plan)
    for name in work.having("clone"):
        work.decline(name, "clone", clone.build_refusal(tools, module.functions[name]))
    for name in work.having("conditions") if tools.job.lto else ():
        work.decline(name, "conditions", "the linker's optimiser would undo it")
    work.clone_first()
    work.hint()
    if work.having("tiling") or work.having("jams") or work.having("separated"):
        work.ask_plugin("pad")  # first, since their run-time checks compare addresses
        work.tile()
        work.jam()
        work.separate()
        work.ask_plugin("reassociate", "clone")
    else:
        work.ask_plugin("pad", "reassociate", "clone")
    done, declined = work.applied()
    is_asked = any(map(pipelining.is_asked, done.functions.values()))
    if not (is_trial or is_asked or (done and module.architecture == "hexagon")):
        return Applied(done, declined, finish(tools, work.module, done) if done else b"")
    ir = optimised(tools, work.module, done)
    if pipelining.switch(module.architecture) and not tools.job.lto:
        ir = encode(pipelining.for_no_others(tools.as_text(ir)).text)
    with files.Scratch() as scratch:
        content = tools.generate(ir, pipelining.options(module, scratch / "records"))
        applied = Applied(done, declined, content, pipelining.achieved(decode(files.read(scratch / "records"))))
    if is_trial or module.architecture != "hexagon" or tools.job.lto:
        return applied
    from ccwrap.transform import vetting

    wrong, unknown = vetting.vet(tools, [module.functions[name] for name in done.functions], ir, content)
    return replace(applied, miscompiled=wrong, unrehearsed=unknown)


def _by_code(plan: Plan) -> Mapping[str, FunctionPlan]:
    """The plans by the functions that now hold the code. A dispatcher is only aligned."""
    plans = dict(plan.functions)
    for name, function_plan in plan.functions.items():
        if function_plan.clone:
            plans |= dict.fromkeys(clone.copies(name)[function_plan.clone == clone.ALONE :], function_plan)
            plans[name] = FunctionPlan(align=function_plan.align)
    return plans


def finish(tools: Tools, module: Module, plan: Plan) -> bytes:
    """The object."""
    return tools.generate(optimised(tools, module, plan))


def optimised(tools: Tools, module: Module, plan: Plan) -> bytes:
    """The IR after the rest of clang's pipeline."""
    pipeline = tools.pipeline
    plans = _by_code(plan)
    module = alignment.attach(module, plans)
    # A function that is only aligned goes clang's own way, pragmas and all.
    plan = Plan({name: each for name, each in plans.items() if replace(each, align=0, align_loops=0)})
    others = [name for name in module.functions if name not in plan.functions]
    by_passes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, function_plan in sorted(plan.functions.items()):
        by_passes[function_plan.passes].append(name)
    if not by_passes:
        return tools.opt_to_bitcode(module, pipeline.rest)
    steered = {name: each.conditions for name, each in plans.items() if each.conditions}
    module = requests.attach(module, {name: [requests.attribute("conditions", how)] for name, how in steered.items()})
    last = ",ccwrap-balance" * any(each.reassociate for each in plans.values()) + ",ccwrap-conditions" * bool(steered)
    options = [hints.KEEP_ORDER, *([requests.loading(tools)] if last else [])]
    if not (tools.job.lto or any(by_passes) or any(module.functions[name].has_loop_pragma for name in others)):
        return tools.opt_to_bitcode(module, pipeline.rest + last, options)
    # The user's pragmas, and the linker's optimiser, must run without KEEP_ORDER. So the planned
    # functions are finished first, and the hints that they did not use up are withdrawn.
    for sequence, names in by_passes.items():
        passes = pipeline.sequence(sequence) if sequence else pipeline.late
        module = mask.restore(tools.opt(mask.only(module, names), passes + last, options))
    module = hints.withdraw(module, plan)
    module = mask.restore(tools.opt(mask.only(module, others), pipeline.rest))
    return encode(module.text)
