"""The Plan: small, validated data that the models and the lock file produce, and the plugin carries out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ccwrap.core import passes, steps
from ccwrap.core.spelling import unknown

VERSION = 1
MAX_TILE_DIMENSIONS = 6
_POWERS = (1, 2, 4, 8, 16, 32, 64)
ALIGNMENTS = (16, 32, 64, 128)
CLONES = ("avx2", "avx2-alone")  # with the second, the plan's other keys apply to the AVX2 copy alone
CONDITIONS = ("branch", "select")
COUNTS = ("records", "all")
MAX_PADDING = 64
MAX_II = 27  # LLVM pipelines no longer kernel
_FACTORS: dict[str, range | tuple[int, ...]] = {
    "unroll": range(1, 33),
    "interleave": _POWERS[:5],
    "width": _POWERS,
    "ii": range(MAX_II + 1),
    "least": range(2, 1025),
}
_LOOP_NUMBERS = range(100_000)


class PlanError(ValueError):
    """A plan's data is out of range or of the wrong shape."""


def _check(name: str, value: object, allowed: range | tuple[int, ...]) -> None:
    if type(value) is not int or value not in allowed:
        if isinstance(allowed, range):
            raise PlanError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r}")
        raise PlanError(f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}")


def _numbers(data: Any) -> tuple[int, ...]:
    return tuple(data) if isinstance(data, list) else (data,)


def _table(name: str, data: object, keys: tuple[str, ...]) -> Mapping[str, Any]:
    if not isinstance(data, Mapping):
        raise PlanError(f"{name} must be a table, not {data!r}")
    for key in data:
        if key not in keys:
            raise PlanError(unknown("key", key, keys))
    return data


@dataclass(frozen=True)
class Tiling:
    """Polly reschedules the function's loop nests, tiles them and strip-mines a parallel loop."""

    sizes: tuple[int, ...]  # outermost first; the last serves all deeper loops
    strip: int = 1  # 1 strip-mines nothing

    def __post_init__(self) -> None:
        if not 1 <= len(self.sizes) <= MAX_TILE_DIMENSIONS:
            raise PlanError(f"tile must have 1 to {MAX_TILE_DIMENSIONS} sizes, not {len(self.sizes)}")
        for size in self.sizes:
            _check("tile", size, range(1, 4097))
        _check("strip", self.strip, _POWERS)

    def __str__(self) -> str:
        text = "tile " + "x".join(map(str, self.sizes))
        return text if self.strip == 1 else f"{text}, strip {self.strip}"


@dataclass(frozen=True)
class Hint:
    """Factors for one innermost loop. None leaves a factor to LLVM, and 1 turns it off."""

    unroll: int | None = None
    interleave: int | None = None
    width: int | None = None
    ii: int | None = None  # cycles between the starts of unrolled iterations; 0 turns software pipelining off
    separate: bool = False  # the factors are for a copy, which runs when a check finds that its arrays do not overlap
    least: int | None = None  # with fewer trips, a plain copy of the loop runs

    def __post_init__(self) -> None:
        if type(self.separate) is not bool:
            raise PlanError(f"separate must be true or false, not {self.separate!r}")
        for name, allowed in _FACTORS.items():
            if getattr(self, name) is not None:
                _check(name, getattr(self, name), allowed)

    def to_data(self) -> dict[str, int]:
        return {name: value for name, value in asdict(self).items() if value is not None and value is not False}

    def __str__(self) -> str:
        return ", ".join(name if value is True else f"{name} {value}" for name, value in self.to_data().items())


@dataclass(frozen=True)
class Jam:
    """Run `factor` iterations of an outer loop together through its inner loops, each in its own order."""

    factor: int
    vector: bool = False  # as the lanes of vector instructions, and not as scalar copies

    def __post_init__(self) -> None:
        _check("factor", self.factor, _POWERS[1:6])
        if type(self.vector) is not bool:
            raise PlanError(f"vector must be true or false, not {self.vector!r}")

    def __str__(self) -> str:
        return f"jam {self.factor}{' in vectors' if self.vector else ''}"


def _by_loop(data: Mapping[str, Any], name: str, keys: tuple[str, ...]) -> dict[int, dict[str, Any]]:
    entries = data.get(name, [])
    if not isinstance(entries, list):
        raise PlanError(f"{name} must be a list, such as [{{ loop = 0, {keys[0]} = 4 }}]")
    found: dict[int, dict[str, Any]] = {}
    for entry in entries:
        factors = dict(_table(f"an entry of {name}", entry, ("loop", *keys)))
        number = factors.pop("loop", None)
        _check("loop", number, _LOOP_NUMBERS)
        if number in found:
            raise PlanError(f"{name} has loop {number} twice")
        if not factors:
            raise PlanError(f"loop {number} needs one of {', '.join(keys)}")
        found[number] = factors
    return found


def _passes(data: object) -> tuple[str, ...]:
    if not isinstance(data, list) or not 1 <= len(data) <= passes.MAX_LENGTH:
        raise PlanError(f"passes must be a list of 1 to {passes.MAX_LENGTH} names, such as ['licm', 'gvn']")
    return tuple(data)


REWRITES = ("counts", "convert", "search", "extremes", "pack")  # each finds its own places in a function
WHOLE_FUNCTION = ("pad", *REWRITES, "fixed_point", "reassociate", "clone", "align", "align_loops", "conditions")
FUNCTION_KEYS = ("tile", "strip", "nests", "jams", "loops", "passes", *WHOLE_FUNCTION)


@dataclass(frozen=True)
class FunctionPlan:
    """What to do to one function. Loops are numbered from 0 in the order of their headers."""

    tiling: Tiling | None = None
    loops: Mapping[int, Hint] = field(default_factory=dict)
    nests: tuple[int, ...] = ()  # the loops that are tiled, each with all inside it; empty for every nest
    jams: Mapping[int, Jam] = field(default_factory=dict)
    passes: tuple[str, ...] = ()  # in place of those that clang runs after inlining; empty for clang's own
    pad: int = 0  # elements added to each row of the arrays that it declares or uses
    reassociate: bool = False  # floating-point sums may be reordered, which changes results
    clone: str = ""  # an instruction set for a second copy, which is chosen at run time
    align: int = 0  # bytes, of the function's entry
    align_loops: int = 0
    conditions: str = ""  # whether small choices are made by branches or by selects
    counts: str = ""  # which nests get versions for a few trips of their inner loop
    convert: bool = False  # lrint and lround are done in place
    search: bool = False  # loops that leave early skip ahead in vectors
    extremes: bool = False  # a maximum, a minimum, its index or a last match is found in vectors
    pack: bool = False  # neighbouring stores become vectors, behind checks for overlap
    fixed_point: bool = False  # on Hexagon, what saturates or rounds is done by the instructions for that

    def __post_init__(self) -> None:
        for name in self.passes:
            if not isinstance(name, str) or name not in passes.SPELLINGS:
                raise PlanError(unknown("pass", str(name), passes.NAMES))
        _check("pad", self.pad, range(MAX_PADDING + 1))
        for key in "reassociate", "convert", "search", "extremes", "pack", "fixed_point":
            if type(getattr(self, key)) is not bool:
                raise PlanError(f"{key} must be true or false, not {getattr(self, key)!r}")
        for key, allowed in ("clone", CLONES), ("conditions", CONDITIONS), ("counts", COUNTS):
            if getattr(self, key) not in ("", *allowed):
                raise PlanError(f"{key} must be {' or '.join(map(repr, allowed))}, not {getattr(self, key)!r}")
        _check("align", self.align, (0, *ALIGNMENTS))
        _check("align_loops", self.align_loops, (0, *ALIGNMENTS))

    def __bool__(self) -> bool:
        return bool(self.tiling or self.loops or self.jams or self.passes or self.whole_function())

    def whole_function(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in WHOLE_FUNCTION if getattr(self, key)}

    def __str__(self) -> str:
        where = f" at loop {', '.join(map(str, self.nests))}" if self.nests else ""
        parts = [f"{self.tiling}{where}"] if self.tiling else []
        for choices in self.jams, self.loops:
            parts += [f"loop {number}: {choices[number]}" for number in sorted(choices)]
        parts += [key if value is True else f"{key} {value}" for key, value in self.whole_function().items()]
        parts += [f"passes {' '.join(self.passes)}"] if self.passes else []
        return "; ".join(parts) or "no plan"

    @property
    def separated(self) -> list[int]:
        return [number for number, hint in self.loops.items() if hint.separate]

    def with_hints(self, numbers: Collection[int], **factors: Any) -> FunctionPlan:
        """With these factors changed in these loops' hints."""
        hints = {n: replace(hint, **factors) if n in numbers else hint for n, hint in self.loops.items()}
        return replace(self, loops={number: hint for number, hint in hints.items() if hint != Hint()})

    def to_data(self) -> dict[str, Any]:
        data = {
            "tile": self.tiling and list(self.tiling.sizes),
            "strip": self.tiling and self.tiling.strip,
            "nests": list(self.nests),
            "jams": [{"loop": n, **asdict(jam)} for n, jam in sorted(self.jams.items())],
            "loops": [{"loop": n, **hint.to_data()} for n, hint in sorted(self.loops.items())],
            **self.whole_function(),
            "passes": list(self.passes),
        }
        return {key: value for key, value in data.items() if value}

    @classmethod
    def from_data(cls, raw: object) -> FunctionPlan:
        data = _table("a plan", raw, FUNCTION_KEYS)
        tiling = None
        if "tile" in data:
            tiling = Tiling(_numbers(data["tile"]), data.get("strip", 1))
        elif "strip" in data or "nests" in data:
            raise PlanError("strip and nests need tile")
        nests = _numbers(data.get("nests", []))
        for nest in nests:
            _check("nests", nest, _LOOP_NUMBERS)
        hints = _by_loop(data, "loops", (*_FACTORS, "separate"))
        jams = _by_loop(data, "jams", ("factor", "vector"))
        return cls(
            tiling,
            {number: Hint(**factors) for number, factors in hints.items()},
            tuple(sorted(set(nests))),
            {number: Jam(jam.get("factor", 0), jam.get("vector", False)) for number, jam in jams.items()},
            _passes(data["passes"]) if "passes" in data else (),
            **{key: data[key] for key in WHOLE_FUNCTION if key in data},
        )


@dataclass(frozen=True)
class Plan:
    """What to do to one module: a plan for each function that gets one, by linkage name."""

    functions: Mapping[str, FunctionPlan] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return any(self.functions.values())


def _recipe(key: str, data: object, known: Mapping[str, object]) -> steps.Recipe:
    names = data.split() if isinstance(data, str) else data
    if not isinstance(names, list | tuple) or len(names) > steps.MAX_LENGTH:
        raise PlanError(f"{key} must be a list of at most {steps.MAX_LENGTH} names, not {data!r}")
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise PlanError(unknown("step", str(name), tuple(known)))
    return tuple(names)


@dataclass(frozen=True)
class SizePlan:
    """How to steer one file's whole compile: the steps of each function, and those of the file."""

    functions: Mapping[str, steps.Recipe] = field(default_factory=dict)
    file: steps.Recipe = ()

    def __str__(self) -> str:
        return f"{' '.join(self.file) or 'no steps'} for the file, and steps for {len(self.functions)} functions"

    def to_data(self) -> dict[str, Any]:
        return {"steps": list(self.file), "functions": {name: " ".join(each) for name, each in self.functions.items()}}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> SizePlan:
        functions = data.get("functions", {})
        if not isinstance(functions, Mapping):
            raise PlanError(f'functions must be a table, such as {{ main = "no-licm" }}, not {functions!r}')
        return cls(
            {name: _recipe(f"the steps of {name}", each, steps.STEPS) for name, each in functions.items()},
            _recipe("steps", data.get("steps", []), {**steps.FILE_STEPS, steps.TRIALS: ""}),
        )
