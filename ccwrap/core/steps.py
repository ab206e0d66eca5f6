"""The steps that a plan for size may name. A name is only ever looked up here, never handed to clang.

Some that would save bytes are left out. Omitting the frame pointer loses the frame chain, which is unwind
information. Without tail calls, a deep recursion overflows. The IR outliner, interprocedural register allocation
and Arm's constant promotion are off in LLVM for their known faults.
"""

from __future__ import annotations

from typing import NamedTuple

from ccwrap.core.passes import SPELLINGS

MAX_LENGTH = 32
Recipe = tuple[str, ...]


class Step(NamedTuple):
    orders: tuple[str, ...]  # for the plugin; see toolchain/plugin/Size/Steps.h
    rewrites: bool  # it changes the IR's operations, and not only how they are lowered
    gentle: bool  # it takes no work into a loop
    family: str = ""  # the only kind of processor that it is for


def _skip(*names: str) -> tuple[str, ...]:
    """LLVM 19 and 22 know a machine pass by different names."""
    return tuple(f"skip={name}" for name in names)


def _set(*options: str) -> tuple[str, ...]:
    return tuple(f"set={option}" for option in options)


def _run(when: str, names: str) -> tuple[str, ...]:
    return (f"{when}={','.join(SPELLINGS.get(name, name) for name in names.split())}",)


_GENTLE_REWRITES = {
    "before-simplifycfg": _run("before", "simplifycfg-merge"),
    "before-sroa-simplifycfg": _run("before", "sroa simplifycfg-merge"),
    "before-instcombine": _run("before", "sroa instcombine"),
    "before-gvn": _run("before", "sroa early-cse gvn"),
    "before-jump-threading": _run("before", "sroa early-cse simplifycfg-merge jump-threading"),
    "before-reassociate": _run("before", "sroa reassociate"),
    "within-sink": _run("within", "sink"),
    "within-simplifycfg": _run("within", "simplifycfg-merge"),
    "after-sink": _run("after", "sink"),
    "after-simplifycfg": _run("after", "simplifycfg-merge"),
    "after-instcombine": _run("after", "instcombine"),
    "after-gvn": _run("after", "gvn"),
    "after-jump-threading": _run("after", "jump-threading correlated-propagation dse adce"),
    "after-new-phis": _run("after", "reg2mem simplifycfg-merge sroa instsimplify simplifycfg"),
    "no-jump-threading": _skip("JumpThreadingPass"),
    "no-threading-copies": _set("jump-threading-threshold=0"),
    "no-reassociate": _skip("ReassociatePass"),
    "no-early-cse": _skip("EarlyCSEPass"),
    "no-memcpyopt": _skip("MemCpyOptPass"),
    "no-instcombine-sinking": _set("instcombine-code-sinking=false"),
    "no-common-sinking": _set("simplifycfg-sink-common=false"),
    "no-common-hoisting": _set("simplifycfg-hoist-common=false"),
    "no-branch-folding": _set("simplifycfg-branch-fold-threshold=0"),
    # Not -enable-pre: with it off GVN leaves edges unsplit, and splits them while it works on the next function.
    "no-pre": _set("enable-load-pre=false"),
}
_REWRITES = {
    "no-gvn": _skip("GVNPass"),
    "no-load-elimination": _set("enable-gvn-memdep=false"),
    "no-licm": _skip("LICMPass"),
    "no-indvars": _skip("IndVarSimplifyPass"),
    "no-widening": _set("indvars-widen-indvars=false"),
    "no-exit-rewriting": _set("disable-lftr=true"),
    "no-speculation": _set("max-speculation-depth=0"),
    "no-slp": _skip("SLPVectorizerPass"),
    "after-lower-switch": _run("after", "lower-switch simplifycfg<no-speculate-blocks>"),
}
_GENTLE_LOWERINGS = {
    "no-machine-sink": _skip("Machine code sinking", "machine-sink"),
    "no-sink-splitting": _set("machine-sink-split=false"),
    "no-scheduler": _skip("Machine Instruction Scheduler", "machine-scheduler"),
    "no-shrink-wrap": _skip("Shrink Wrapping analysis", "shrink-wrap"),
    "no-phi-splitting": _set("disable-phi-elim-edge-splitting=true"),
    "join-split-edges": _set("join-splitedges=true"),
    "reverse-allocation": _set("greedy-reverse-local-assignment=true"),
    "costly-saves": _set("regalloc-csr-first-time-cost=16000"),
    "more-machine-cse": _set("aggressive-machine-cse=true"),
    "tsp-placement": _set("enable-ext-tsp-block-placement=true"),
}
_LOWERINGS = {
    "no-strength-reduction": _skip("Loop Strength Reduction"),
    "lsr-by-registers": _set("lsr-insns-cost=false"),
    "lsr-only-if-cheaper": _set("lsr-drop-solution=true"),
    "no-machine-licm": _skip("Early Machine Loop Invariant Code Motion", "early-machinelicm"),
    "no-machine-cse": _skip("Machine Common Subexpression Elimination", "machine-cse"),
    "no-placement": _skip("Branch Probability Basic Block Placement", "block-placement"),
    "no-region-splitting": _set("grow-region-complexity-budget=0"),
    "plain-spills": _set("split-spill-mode=default"),
    "even-odds": ("odds=1",),
    "short-loops": ("odds=8",),
}
STEPS = {
    **{name: Step(orders, True, True) for name, orders in _GENTLE_REWRITES.items()},
    **{name: Step(orders, True, False) for name, orders in _REWRITES.items()},
    **{name: Step(orders, False, True) for name, orders in _GENTLE_LOWERINGS.items()},
    **{name: Step(orders, False, False) for name, orders in _LOWERINGS.items()},
    # These two shorten .eh_frame, which describes every push and pop unless there is a frame pointer.
    "frame-pointer": Step(("add=frame-pointer=all",), False, False, "x86"),
    "no-minsize": Step(("remove=minsize",), True, True, "x86"),  # which decides how fmin is lowered
    "no-argument-pushes": Step(_skip("X86 Optimize Call Frame", "x86-cf-opt"), False, True, "x86"),
    "no-lea-sharing": Step(_skip("X86 LEA Optimize", "x86-optimize-LEAs", "x86-optimize-leas"), False, True, "x86"),
    "schedule-by-registers": Step(_set("pre-RA-sched=list-burr"), False, False, "x86"),
    "schedule-hybrid": Step(_set("pre-RA-sched=list-hybrid"), False, True, "x86"),
    "post-increment": Step(_set("lsr-preferred-addressing-mode=postindexed"), False, True, "arm"),
}

# Steps for a whole file, as options of LLVM. Of two that set one option, the first counts.
FILE_STEPS = {
    **{f"inline-{n}": f"-inline-threshold={n}" for n in (0, 10, 15, 20, 25, 30, 40, 50, 75)},
    **{f"inline-calls-{n}": f"-inline-call-penalty={n}" for n in (5, 15, 40)},
    "inline-loads": "-inline-memaccess-cost=3",
    **{f"outline-{n}": f"-outliner-benefit-threshold={n}" for n in (5, 9, 14)},
    "merge": "",
}


def names(kind: str) -> Recipe:
    return tuple(name for name, step in STEPS.items() if step.family in ("", kind))
