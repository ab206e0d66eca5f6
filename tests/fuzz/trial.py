"""One file of kernels: what plain clang's build prints, and where a planned build differs."""

from __future__ import annotations

import random
import re
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ccwrap.core import processes
from ccwrap.core.errors import Fallback
from ccwrap.core.plan import FunctionPlan
from ccwrap.driver.unit import Unit
from ccwrap.measure.machine import has_avx2
from tests.fuzz import forcing, kernels, size_differential
from tests.fuzz.kernels import Case
from tests.support import cross
from tests.support.planned import ANY_WORK
from tests.support.sandbox import CCWRAP, Sandbox

_DRIVER = Path(__file__).with_name("driver.c")
_MODES = ("by default", "with traps on", "rounding down", "rounding up")
_WHOLE_FILE = "the file"
# None is the model's, and a number is the seed of recipes for size.
Plans = Mapping[str, FunctionPlan] | int | None
Printed = dict[str, list[str]]  # by kernel, a line for each mode


@dataclass(frozen=True)
class Setting:
    flags: tuple[str, ...]
    machine: str = ""  # for size
    is_emulated: bool = False  # it also runs on a processor without AVX2

    @classmethod
    def drawn(cls, seed: int) -> Setting:
        draw = random.Random(f"setting {seed}")
        if seed % 12 == 11:
            machine = list(cross.FLAGS)[seed // 12 % len(cross.FLAGS)]
            return cls((draw.choice(["-Oz", "-Os"]), *cross.FLAGS[machine]), machine)
        extras = [(), ("-g",), ("-fPIC",), ("-xc++",), ("-fno-math-errno",), ("-flto=thin",), ("-flto",), ()]
        extras += [("-march=x86-64-v3",) * has_avx2(), ("-ffast-math",), ("-fno-math-errno", "-xc++")]
        flags = (draw.choice(["-O2", "-O3"]), *extras[seed % 12])
        is_emulated = "-march=x86-64-v3" not in flags and draw.random() < 0.3
        return cls(flags + ANY_WORK * (draw.random() < 0.5), "", is_emulated)

    def on_aarch64(self) -> Setting:
        dropped = ("-march=", "-ffast-math", "-flto")
        own = [flag for flag in self.flags if not (self.machine or flag.startswith(dropped))] or ["-O2"]
        return Setting((*own, cross.AARCH64, *["-mcpu=neoverse-n1"] * self.is_emulated))

    @property
    def is_foreign(self) -> bool:
        return cross.AARCH64 in self.flags

    @property
    def is_loose(self) -> bool:
        return "-ffast-math" in self.flags

    @property
    def is_gated(self) -> bool:
        """Whether a planned function tests the floating-point mode as it starts."""
        return not (self.machine or self.is_loose)

    @property
    def is_lto(self) -> bool:
        return any(flag.startswith("-flto") for flag in self.flags)


@dataclass
class Outcome:
    planned: dict[str, str] = field(default_factory=dict)  # each kernel's plan, in words
    wrong: dict[str, str] = field(default_factory=dict)  # by kernel, or for the whole file
    clang_wrong: int = 0  # kernels in which ours agrees with -O0, and clang does not


class Trial:
    def __init__(self, box: Sandbox, setting: Setting, cases: Sequence[Case]) -> None:
        self.box, self.setting = box, setting
        box.env |= {"CCWRAP_LOGFILE": str(box.folder / "log"), "CCWRAP_TIMEOUT": "280"}
        made = {case: kernels.kernels_of(case, bool(setting.machine), setting.is_gated) for case in cases}
        self.case_of = {kernel.name: case for case, own in made.items() for kernel in own}
        self.text = kernels.source([kernel for own in made.values() for kernel in own])
        self._source, self._object = box.folder / "case.c", box.folder / "case.o"

    @cached_property
    def unit(self) -> Unit:
        self._source.write_text(self.text)
        flags = [flag for flag in self.setting.flags if not flag.startswith("-flto")]
        return Unit(self.box.toolchain, self._source, [*flags, "-w"], 300)

    @cached_property
    def _driver(self) -> Path:
        machine = self.setting.machine or "x86-64"
        if not (built := self.box.folder / f"driver-{machine}.o").exists():
            flags = [cross.AARCH64] if self.setting.is_foreign else cross.FLAGS[machine]
            self.box.run(self.box.clang, "-O2", "-fno-strict-aliasing", *flags, "-c", _DRIVER, "-o", built)
        return built

    def _compile(self, compiler: str, *flags: str) -> None:
        self._source.write_text(self.text)
        self.box.run(compiler, *self.setting.flags, *flags, "-w", "-c", self._source, "-o", self._object)

    def _by_kernel(self, printed: bytes) -> Printed:
        lines = printed.decode().splitlines()
        if not lines or len(lines) % len(self.case_of):
            raise RuntimeError("the program ended early")
        step = len(lines) // len(self.case_of)
        return {name: lines[n * step : (n + 1) * step] for n, name in enumerate(self.case_of)}

    def _run(self, program: str, *arguments: str) -> Printed:
        runner = ["qemu-aarch64"] * self.setting.is_foreign
        return self._by_kernel(processes.check([*runner, str(self.box.folder / program), *arguments], 300))

    def _printed(self, linker: str, program: str) -> Printed:
        """Of the object that was made last."""
        if self.setting.machine not in ("", "x86-64"):
            return self._by_kernel(cross.run(self.box.clang, self.setting.machine, self._object, self._driver)[1])
        flags = self.setting.flags if self.setting.is_lto else ()
        link = [linker if flags else self.box.clang, *flags, "-fuse-ld=lld", self._object, self._driver, "-lm"]
        self.box.run(*map(str, link), *[cross.AARCH64, "-static"] * self.setting.is_foreign, "-o", program)
        return self._run(program)

    def _needs(self) -> set[str]:
        listed = "" if self.setting.is_lto else self.box.run(self.box.toolchain.tool("llvm-nm"), "-uj", self._object)
        return set(listed.split())

    def _emulated(self, program: str = "ours") -> Printed:
        """On a processor without AVX2."""
        argv = ["qemu-x86_64", "-cpu", "Nehalem", str(self.box.folder / program), "default"]
        return self._by_kernel(processes.check(argv, 300))

    @cached_property
    def _plain(self) -> tuple[Printed, set[str]]:
        """Under fast math, without the kernels in which clang's own code depends on the processor."""
        self._compile(self.box.clang) if self.setting.is_lto else self._object.write_bytes(self.unit.plain)
        printed = self._printed(self.box.clang, "plain")
        if self.setting.is_loose:
            printed = {name: lines for name, lines in self._emulated("plain").items() if lines[0] == printed[name][0]}
        return printed, self._needs()

    @cached_property
    def _unoptimised(self) -> Printed:
        self._compile(self.box.clang, "-O0")
        return self._printed(self.box.clang, "unoptimised")

    def _build(self, plans: Plans) -> dict[str, str]:
        """Returns the kernels that were planned for size. The log names the others."""
        (self.box.folder / "log").write_text("")
        if isinstance(plans, int):
            recompiler = self.unit.recompiler()
            made = size_differential.forced(recompiler, random.Random(plans), Counter(), ("merge",))
            self._object.write_bytes(made.content if recompiler.can_stand_in(made) else self.unit.plain)
        else:
            forcing.write_lock(self.box.folder, plans or {})
            self._compile(CCWRAP)
        is_smaller = self.setting.machine and self._object.read_bytes() != self.unit.plain
        return dict.fromkeys(self.case_of, "for size") if is_smaller else {}

    def _is_clangs_fault(self, name: str, mode: int, own: str, is_native: bool) -> bool:
        """Calls with little work run clang's code. So where that is wrong, each call may agree with it or with -O0."""
        right = self._unoptimised[name][mode]
        if right in (own, "signal", self._plain[0][name][mode]) or not is_native:
            return own == right != "signal"
        calls = [self._run(program, "apart")[name][mode].split() for program in ("ours", "plain", "unoptimised")]
        return len(set(map(len, calls))) == 1 and all(ours in others for ours, *others in zip(*calls, strict=True))

    def _compare(self, ours: Printed, expected: Printed, where: str, outcome: Outcome) -> None:
        for name, lines in expected.items():
            for mode, (own, theirs) in enumerate(zip(ours[name], lines, strict=False)):
                if own == theirs or (theirs == "signal" and mode == 1):
                    continue
                if self._is_clangs_fault(name, mode, own, not (where or self.setting.machine)):
                    outcome.clang_wrong += 1
                else:
                    outcome.wrong[name] = f"{own} for {theirs} {_MODES[mode]}{where}"
                break

    def _compare_processors(self, ours: Printed, plain: Printed, outcome: Outcome) -> None:
        """Fast math leaves integers alone. So where only a wide copy of such a kernel agrees with -O0, clang is wrong."""
        emulated = self._emulated()
        for name in (name for name in plain if emulated[name][0] != ours[name][0]):
            is_clangs = ours[name][1] == "-" and emulated[name][0] == plain[name][0]
            if is_clangs and self._is_clangs_fault(name, 0, ours[name][0], True):
                outcome.clang_wrong += 1
            else:
                outcome.wrong[name] = f"{emulated[name][0]} for {ours[name][0]} by default without AVX2"

    def under(self, plans: Plans) -> Outcome:
        """A fallback, a crash and a hang are all wrong."""
        expected, needed = self._plain
        outcome = Outcome()
        try:
            outcome.planned = self._build(plans)
            added = self._needs() - needed
            ours = self._printed(CCWRAP, "ours")
            outcome.planned |= dict(re.findall(r": planned (\w+): (.*)", (self.box.folder / "log").read_text()))
            if added and not self.setting.machine:
                outcome.wrong[_WHOLE_FILE] = f"it needs {', '.join(sorted(added))}"
            if self.setting.is_loose:  # one binary must still give one result
                self._compare_processors(ours, expected, outcome)
                return outcome
            if self.setting.is_emulated:
                self._compare(self._emulated(), expected, " without AVX2", outcome)
            self._compare(ours, expected, "", outcome)
        except (Fallback, RuntimeError, subprocess.TimeoutExpired) as error:
            outcome.wrong[_WHOLE_FILE] = str(error)[-400:]
        return outcome
