"""Run passes and the code generator in this process, through libLLVM's C API.

Starting opt and clang for each trial would cost ten times as much as the work itself.
"""

from __future__ import annotations

import ctypes
import signal
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

from ccwrap.size.objects import Object

TIMEOUT = 30
_AGGRESSIVE, _PIC, _DEFAULT_MODEL, _OBJECT_FILE = 3, 2, 0, 1
_TRIPLE = b"x86_64-pc-linux-gnu"


def code_size(content: bytes) -> int:
    """Of an object's functions, with their jump tables."""
    return sum(code for code, _ in Object(content).parts.values())


class Compiler:
    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library))
        for part in "TargetInfo", "Target", "TargetMC", "AsmPrinter":
            self._call(f"InitializeX86{part}")
        target = c_void_p()
        self._must("GetTargetFromTriple", _TRIPLE, byref(target), byref(c_char_p()))
        settings = _AGGRESSIVE, _PIC, _DEFAULT_MODEL
        self._machine = self._call("CreateTargetMachine", target, _TRIPLE, b"x86-64", b"", *settings)
        self._options = self._call("CreatePassBuilderOptions")
        self._sizes: dict[int, int] = {}  # by the hash of optimised IR, which many sequences share

    def _call(self, name: str, *arguments: object) -> c_void_p:
        function = getattr(self._library, f"LLVM{name}")
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def _must(self, name: str, *arguments: object) -> None:
        """For the functions that return an LLVMBool, which is true on failure."""
        if getattr(self._library, f"LLVM{name}")(*arguments):
            raise RuntimeError(f"LLVM{name} failed")

    def _take(self, buffer: c_void_p) -> bytes:
        content = ctypes.string_at(self._call("GetBufferStart", buffer), self._call("GetBufferSize", buffer).value or 0)
        self._call("DisposeMemoryBuffer", buffer)
        return content

    def size(self, ir: bytes, passes: str) -> int:
        """Bytes of machine code. A pass that hangs ends this process, as nothing less can stop it."""
        context, module, output = self._call("ContextCreate"), c_void_p(), c_void_p()
        signal.alarm(TIMEOUT)
        try:
            self._call("ContextSetDiscardValueNames", context, 1)
            source = self._call("CreateMemoryBufferWithMemoryRangeCopy", ir, c_size_t(len(ir)), b"")
            self._must("ParseIRInContext", context, source, byref(module), byref(c_char_p()))
            if self._call("RunPasses", module, passes.encode(), self._machine, self._options):
                raise RuntimeError(f"LLVM does not accept the pipeline {passes}")
            key = hash(self._take(self._call("WriteBitcodeToMemoryBuffer", module)))
            if key not in self._sizes:
                arguments = self._machine, module, _OBJECT_FILE, byref(c_char_p()), byref(output)
                self._must("TargetMachineEmitToMemoryBuffer", *arguments)
                self._sizes[key] = code_size(self._take(output))
            return self._sizes[key]
        finally:
            signal.alarm(0)
            self._call("ContextDispose", context)
