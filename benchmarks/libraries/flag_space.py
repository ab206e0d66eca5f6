"""The clang flags that OpenTuner may choose. None changes a result, needs a newer CPU, or brings in PGO or LTO."""

from __future__ import annotations

from collections.abc import Mapping

DEFAULT = ""
LEVELS = ("-O3", "-O2", "-Os", "-O1")


def _both(name: str) -> tuple[str, ...]:
    return f"-f{name}", f"-fno-{name}"


def _valued(prefix: str, *values: object) -> tuple[str, ...]:
    return tuple(f"{prefix}={value}" for value in values)


def _llvm(name: str, *values: object) -> tuple[str, ...]:
    return _valued(f"-mllvm -{name}", *values)


# Each row is one choice, beside leaving it to clang. A forced vector width is absent: it permits reordering sums.
_CHOICES = (
    _both("unroll-loops"),
    _both("vectorize"),
    _both("slp-vectorize"),
    ("-fno-inline-functions", "-finline-hint-functions"),
    _both("omit-frame-pointer"),
    ("-fno-jump-tables",),
    ("-fno-strict-aliasing",),
    ("-fno-plt",),
    ("-fno-math-errno",),
    ("-fno-optimize-sibling-calls",),
    ("-fno-pie -no-pie",),
    _valued("-falign-functions", 32, 64),
    _valued("-falign-loops", 1, 32, 64),
    _valued("-mtune", "native", "znver3", "skylake", "icelake-server", "x86-64"),
    _llvm("inline-threshold", 75, 500, 1000, 2000),
    _llvm("unroll-threshold", 50, 150, 600, 1200),
    _llvm("unroll-partial-threshold", 50, 150, 300),
    _llvm("unroll-max-count", 2, 4, 8),
    _llvm("unroll-runtime", "true", "false"),
    _llvm("unroll-allow-partial", "true", "false"),
    _llvm("unroll-runtime-multi-exit", "true"),
    ("-mllvm -enable-unroll-and-jam -mllvm -allow-unroll-and-jam",),
    _llvm("force-target-max-vector-interleave", 1, 4, 8),
    _llvm("force-target-max-scalar-interleave", 1, 4),
    _llvm("small-loop-cost", 10, 40, 80),
    _llvm("vectorizer-maximize-bandwidth", "true"),
    _llvm("enable-epilogue-vectorization", "false"),
    _llvm("extra-vectorizer-passes", "true"),
    _llvm("slp-threshold", -5, -2, 2, 10),
    _llvm("x86-cmov-converter", "false"),
    _llvm("x86-cmov-converter-force-all", "true"),
    _llvm("two-entry-phi-node-folding-threshold", 1, 8, 16),
    _llvm("jump-threading-threshold", 2, 12, 24),
    _llvm("enable-dfa-jump-thread", "true"),
    _llvm("unswitch-threshold", 0, 150, 400),
    _llvm("enable-gvn-hoist", "true"),
    _llvm("enable-loop-flatten", "true"),
    _llvm("enable-loop-distribute", "true"),
    _llvm("enable-loopinterchange", "true"),
    _llvm("tail-dup-placement-threshold", 0, 4, 8),
    _llvm("enable-ext-tsp-block-placement", "true"),
    _llvm("enable-misched", "false"),
    _llvm("enable-post-misched", "true"),
)

# The first value of each is plain -O3.
SPACE = {"level": LEVELS} | {row[0]: (DEFAULT, *row) for row in _CHOICES}


def flags(configuration: Mapping[str, str]) -> str:
    return " ".join(configuration[name] for name in SPACE if configuration[name] != DEFAULT)
