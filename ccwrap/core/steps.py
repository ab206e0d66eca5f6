"""The steps that a plan for size may name. A name is only ever looked up here, never handed to clang.

Some that would save bytes are left out. Omitting the frame pointer loses the frame chain, which is unwind
information. Without tail calls, a deep recursion overflows. The IR outliner, interprocedural register allocation
and Arm's constant promotion are off in LLVM for their known faults.
"""

from __future__ import annotations

from ccwrap.core.passes import SPELLINGS

MAX_LENGTH = 32
Recipe = tuple[str, ...]


class Step:
    def __init__(self, orders: tuple[str, ...], rewrites: bool, gentle: bool, family: str = "") -> None:
        self.orders = orders  # for the plugin; see toolchain/plugin/Size/Steps.h
        self.rewrites = rewrites  # it changes the IR's operations, and not only how they are lowered
        self.gentle = gentle  # it takes no work into a loop
        self.family = family  # the only kind of processor that it is for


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
# For a function that clang's passes have finished. Each trial's code is checked, so more is allowed here.
TRIAL_STEPS = {
    "share-blocks": Step(("blocks=",), True, True),
    "sort-slots": Step(("slots=",), False, True),
    "after-reassociate": Step(_run("after", "reassociate early-cse"), True, True),
    **{f"after-{name}": STEPS[f"after-{name}"] for name in "sink simplifycfg instcombine gvn new-phis".split()},
    **{name: step for name, step in STEPS.items() if not step.rewrites},
    "no-minsize": STEPS["no-minsize"],
    "no-constant-hoisting": Step(_skip("Constant Hoisting", "consthoist"), False, False),
    "no-type-promotion": Step(_skip("Type Promotion", "type-promotion"), False, True, "arm"),
    "no-load-moving": Step(
        _skip("ARM pre- register allocation load / store optimization pass", "arm-prera-ldst-opt"), False, True, "arm"
    ),
    "schedule-top-down": Step(_set("misched-topdown=true", "misched-prera-direction=topdown"), False, True),
    "local-reassignment": Step(_set("enable-local-reassign=true"), False, True),
    "no-hint-splitting": Step(_set("split-threshold-for-reg-with-hint=0"), False, True),
    "no-rescheduling": Step(_set("twoaddr-reschedule=false"), False, True),
    "no-address-phis": Step(_set("disable-complex-addr-modes=true"), False, True),
}
AFTER_INLINING = _run(
    "after", "instcombine simplifycfg early-cse correlated-propagation dse adce instcombine simplifycfg-merge"
)
# These keep LLVM from flattening a short branch, or let it thread one through a select.
BRANCHING = frozenset(
    """no-speculation no-branch-folding no-common-hoisting no-common-sinking before-jump-threading
    after-jump-threading""".split()
)
# Other code may let x86's code generator fold a load into a conditional move, which it then splits.
KEEP_MOVES = _skip("X86 cmov Conversion", "x86-cmov-conversion")

# Steps for a whole file, as options of LLVM. Of two that set one option, the first counts.
FILE_STEPS = {
    **{f"inline-{n}": f"-inline-threshold={n}" for n in (0, 10, 15, 20, 25, 30, 40, 50, 75)},
    **{f"inline-calls-{n}": f"-inline-call-penalty={n}" for n in (5, 15, 40)},
    "inline-loads": "-inline-memaccess-cost=3",
    **{f"outline-{n}": f"-outliner-benefit-threshold={n}" for n in (5, 9, 14)},
    "merge": "",
}
TRIALS = "trials"  # one more for a file: then go on as a build without an entry does


def names(kind: str, among: dict[str, Step] = STEPS) -> Recipe:
    return tuple(name for name, step in among.items() if step.family in ("", kind))
