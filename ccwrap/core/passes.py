"""The passes that a plan's sequence may name. A name is only ever looked up here, never handed to LLVM.

Each keeps a function's meaning and is part of a pipeline that LLVM itself ships. Those with known
miscompiles (newgvn, gvn-sink, gvn-hoist, loop-interchange, loop-flatten) are left out.
"""

MAX_LENGTH = 64
SPELLINGS = {
    **{
        name: name
        for name in """adce aggressive-instcombine alignment-from-assumptions bdce constraint-elimination
        correlated-propagation div-rem-pairs dse float2int gvn infer-alignment instsimplify jump-threading
        loop-distribute loop-load-elim loop-sink loop-unroll loop-vectorize memcpyopt mldst-motion reassociate sccp
        sink slp-vectorizer slsr sroa tailcallelim vector-combine""".split()
    },
    **{name: f"loop({name})" for name in "indvars loop-deletion loop-idiom loop-rotate loop-unroll-full".split()},
    "early-cse": "early-cse<memssa>",
    "instcombine": "instcombine<no-verify-fixpoint>",
    "licm": "loop-mssa(licm<allowspeculation>)",
    "loop-unroll-short": "loop-unroll<O3;no-partial;no-runtime;no-peeling;upperbound>",
    "unswitch": "loop-mssa(simple-loop-unswitch<nontrivial>)",
    "simplifycfg": "simplifycfg<switch-range-to-icmp;speculate-unpredictables>",
    "simplifycfg-merge": "simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;"
    "hoist-common-insts;sink-common-insts>",
    "simplifycfg-select": "simplifycfg<bonus-inst-threshold=8;switch-range-to-icmp;speculate-unpredictables>",
}
PREPARING = ("lower-constant-intrinsics", "inject-tli-mappings")  # these run before every sequence
NAMES = tuple(sorted(SPELLINGS))
# What clang runs on a function after inlining, and so what a sequence replaces.
DEFAULT = tuple(
    """float2int loop-rotate loop-deletion loop-distribute loop-vectorize infer-alignment loop-load-elim instcombine
    simplifycfg-merge slp-vectorizer vector-combine instcombine loop-unroll sroa infer-alignment instcombine licm
    alignment-from-assumptions loop-sink instsimplify div-rem-pairs tailcallelim simplifycfg""".split()
)
