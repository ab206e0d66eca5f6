"""Run clang on IR as the user's own compile would have, and LLVM's other tools."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from functools import cached_property

from ccwrap.core import channel, files, processes
from ccwrap.core.errors import Fallback
from ccwrap.core.job import Job
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import Toolchain
from ccwrap.program.module import Module, decode, encode

# A warning here was already given, with its caret, by clang's own compile, or is of our making.
_QUIET = "-w"


class Tools:
    def __init__(self, toolchain: Toolchain, job: Job, timeout: float) -> None:
        self.toolchain = toolchain
        self.job = job
        self.timeout = timeout

    @cached_property
    def plugin(self) -> Plugin:
        return Plugin(self.toolchain)

    def run(self, reason: str, argv: Sequence[str], stdin: bytes = b"") -> bytes:
        program = next(word for word in argv if word != "env" and "=" not in word.partition("/")[0])
        try:
            done = processes.run(argv, self.timeout, stdin)
        except subprocess.TimeoutExpired:
            raise Fallback("timeout", f"{program} ran for over {self.timeout:g} s") from None
        except OSError as error:
            raise Fallback(reason, str(error)) from None
        if done.returncode:
            message = decode(done.stderr).strip().partition("\n")[0][:300]
            raise Fallback(reason, f"{program} ended with status {done.returncode}: {message}")
        return done.stdout

    def compile(
        self,
        ir: bytes,
        orders: Sequence[bytes],
        options: Sequence[str] = (),
        resumes: bool = False,
        makes_code: bool = True,
    ) -> tuple[list[bytes], bytes]:
        """With the plugin, which gets these orders after inlining. Returns its answers, and the object.

        With `resumes`, the IR is from that point already.
        """
        variables = channel.STREAMS | ({channel.RESUME_VARIABLE: "1"} if resumes else {})
        own = [word if makes_code or word != "-emit-obj" else "-emit-llvm-only" for word in self.job.for_ir()]
        quiet = [] if any(word.startswith("-W") for word in options) else [_QUIET]
        before = [] if resumes else [channel.GO]
        with files.Scratch() as scratch:
            files.write(scratch / "ir", ir)
            argv = ["env", *(f"{name}={value}" for name, value in variables.items()), *own, *options, *quiet]
            argv += [f"-fpass-plugin={self.plugin.path()}", "-o", scratch / "object", "-x", "ir", scratch / "ir"]
            written = self.run("codegen", argv, b"\n".join([*before, *orders, channel.GO, b""]))
            answers = channel.messages(written, len(before) + 1 + len(orders))[len(before) + 1 :]
            return answers, files.read(scratch / "object") if makes_code else b""

    def generate(self, ir: bytes) -> bytes:
        """The object of IR that no pass may touch."""
        argv = [*self.job.for_ir(), "-disable-llvm-passes", _QUIET]
        with files.Scratch() as scratch:  # not through standard output, to which assembly can print
            self.run("codegen", [*argv, "-o", scratch / "object", "-x", "ir", "-"], ir)
            return files.read(scratch / "object")

    def opt(self, module: Module, passes: str, options: Sequence[str] = ()) -> Module:
        """For training, which cuts and instruments its subjects."""
        argv = [self.toolchain.opt, f"-passes={passes}", *options, "-S"]
        return Module(decode(self.run("codegen", argv, encode(module.text))))

    def disassemble(self, content: bytes) -> str:
        cpu = self.job.options[self.job.options.index("-target-cpu") + 1]  # it rejects packets that older ones would
        with files.Scratch() as scratch:
            files.write(scratch / "object", content)
            options = ["-dr", "--no-show-raw-insn", "--show-all-symbols", f"--mcpu={cpu}"]
            return decode(self.run("codegen", [self.toolchain.tool("llvm-objdump"), *options, scratch / "object"]))
