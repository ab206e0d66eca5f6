"""Run opt and clang's code generator as the user's own compile would have."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from functools import cached_property

from ccwrap import files, processes
from ccwrap.errors import Fallback
from ccwrap.job import FRONT_END_ONLY, Job
from ccwrap.plugin import Plugin
from ccwrap.program.module import Module, decode, encode
from ccwrap.toolchain import Toolchain
from ccwrap.transform.pipeline import Pipeline

# A warning here was already given, with its caret, by clang's own compile, or is of our making.
_QUIET = "-w"


class Tools:
    def __init__(self, toolchain: Toolchain, job: Job, timeout: float, with_plugin: bool = True) -> None:
        self.toolchain = toolchain
        self.job = job
        self.timeout = timeout
        self.with_plugin = with_plugin  # false keeps it out of the steps that can do without it

    @cached_property
    def plugin(self) -> Plugin:
        return Plugin(self.toolchain)

    def run(self, reason: str, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        try:
            done = processes.run(argv, self.timeout, stdin)
        except subprocess.TimeoutExpired:
            raise Fallback("timeout", f"{argv[0]} ran for over {self.timeout:g} s") from None
        except OSError as error:
            raise Fallback(reason, str(error)) from None
        if done.returncode:
            message = decode(done.stderr).strip().partition("\n")[0][:300]
            raise Fallback(reason, f"{argv[0]} ended with status {done.returncode}: {message}")
        return done.stdout

    def _printed_pipeline(self, arguments: list[str]) -> str:
        asked = [*arguments, "-mllvm", "-print-pipeline-passes", _QUIET, "-o", "-", "-x", "ir", "-"]
        return decode(self.run("codegen", asked)).partition("\n")[0]

    @cached_property
    def pipeline(self) -> Pipeline:
        """Clang prints the passes for these very flags, so -fno-vectorize and its kin are honoured."""
        arguments = self.job.back_end()
        own = self._printed_pipeline(arguments)
        if not self.job.lto:
            return Pipeline(own, own)
        return Pipeline(own, self._printed_pipeline([a for a in arguments if not a.startswith("-flto")]))

    @cached_property
    def target(self) -> tuple[str, str]:
        """`Function.target` for a function without a target attribute."""
        language = self.job.input[1]
        asked = [*self.job.key_arguments(), *FRONT_END_ONLY, _QUIET, "-o", "-", "-x", language, "-"]
        (function,) = Module(decode(self.run("codegen", asked, b"void f(void) {}\n"))).functions.values()
        return function.target

    def _opt_command(self, passes: str) -> list[str]:
        argv = [self.toolchain.opt, f"-passes=require<profile-summary>,require<globals-aa>,{passes}"]
        words = self.job.back_end()
        for flag, value in zip(words, words[1:], strict=False):
            if flag == "-mllvm":
                argv.append(value)
            elif flag == "-mrelocation-model":
                argv.append(f"-relocation-model={value}")
            elif flag == "-target-abi":
                argv.append(f"-target-abi={value}")
        return argv

    def _opt(self, module: Module, passes: str, options: Sequence[str]) -> bytes:
        if produced := self.run("opt", [*self._opt_command(passes), *options], encode(module.text)):
            return produced
        raise Fallback("opt", f"{self.toolchain.opt} wrote nothing")

    def report(self, module: Module, passes: str, options: Sequence[str] = ()) -> bytes:
        """What the passes print."""
        return self.run("opt", [*self._opt_command(passes), *options, "-disable-output"], encode(module.text))

    def opt(self, module: Module, passes: str, options: Sequence[str] = ()) -> Module:
        return Module(decode(self._opt(module, passes, [*options, "-S"])))

    def opt_to_bitcode(self, module: Module, passes: str, options: Sequence[str] = ()) -> bytes:
        return self._opt(module, passes, options)

    def as_text(self, ir: bytes) -> Module:
        """With the order of each value's uses, on which the code generator's choices depend."""
        return Module(decode(self.run("opt", [self.toolchain.opt, "-S", "-preserve-ll-uselistorder"], ir)))

    def compile(self, ir: bytes, options: Sequence[str], warnings: Sequence[str] = ()) -> bytes:
        argv = [*self.job.back_end(), *options, *(warnings or [_QUIET])]
        with files.Scratch() as scratch:  # not through standard output, to which assembly can print
            self.run("codegen", [*argv, "-o", scratch / "object", "-x", "ir", "-"], ir)
            return files.read(scratch / "object")

    def generate(self, ir: bytes, options: Sequence[str] = ()) -> bytes:
        return self.compile(ir, ["-disable-llvm-passes", *options])

    def disassemble(self, content: bytes) -> str:
        cpu = self.job.options[self.job.options.index("-target-cpu") + 1]  # it rejects packets that older ones would
        with files.Scratch() as scratch:
            files.write(scratch / "object", content)
            options = ["-dr", "--no-show-raw-insn", "--show-all-symbols", f"--mcpu={cpu}"]
            return decode(self.run("codegen", [self.toolchain.tool("llvm-objdump"), *options, scratch / "object"]))
