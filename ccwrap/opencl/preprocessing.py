"""Expand a program's own macros, and leave the device's to the device."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from ccwrap import files, processes
from ccwrap.opencl.rule import Refusal
from ccwrap.toolchain import Toolchain

_TIMEOUT = 60
_LOOSE = ("-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-ffast-math", "-ffp-contract=fast")
_WITH_VALUE = ("-D", "-U", "-I", "-include")
_KEPT = (*_WITH_VALUE, "-cl-std=", "-cl-single-precision-constant", "-cl-finite-math-only")
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|elif)\w*(.*)", re.M)
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.M)
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*', re.S)


@dataclass(frozen=True)
class Dialect:
    """What is known of the device's compiler."""

    version: int = 120  # its __OPENCL_VERSION__
    extensions: tuple[str, ...] | None = None  # None for all that clang knows


@dataclass(frozen=True)
class Expanded:
    text: str  # one character for each byte, so that libclang's offsets index it
    assumptions: str  # directives that fail the build on a device whose macros would have led to other text
    flags: tuple[str, ...]  # with which clang reads the text
    is_loose: bool  # the options let the device's compiler reorder arithmetic


def _words(options: str, starts: tuple[str, ...]) -> list[tuple[str, bool]]:
    """Each word, and whether it belongs to an option that starts like one of these."""
    try:
        words = shlex.split(options)
    except ValueError as error:
        raise Refusal(f"the build options cannot be read: {error}") from None
    pairs = zip(["", *words], words, strict=False)
    return [(word, word.startswith(starts) or before in _WITH_VALUE) for before, word in pairs]


def without_macros(options: str) -> list[str]:
    """The options for a text that is already expanded."""
    return [word for word, is_used_up in _words(options, _WITH_VALUE) if not is_used_up]


def run_clang(toolchain: Toolchain, arguments: Sequence[str], source: bytes, folder: str | None = None) -> str:
    try:
        done = processes.run([toolchain.clang, *arguments, "-w", "-o", "-", "-"], _TIMEOUT, source, folder)
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Refusal(f"clang cannot read it: {error}") from None
    if done.returncode:
        lines = os.fsdecode(done.stderr).splitlines()
        raise Refusal(f"clang cannot read it: {next((line for line in lines if 'error' in line), 'it crashed')}")
    return done.stdout.decode("latin-1")


def _assumption(name: str, value: str | None) -> str:
    if value is None:
        return f"defined({name})"
    return f"!defined({name})" + (f" || {name} != {value.strip()}" if re.fullmatch(r" \d+[UL]*", value) else "")


def expand(toolchain: Toolchain, source: bytes, options: str, dialect: Dialect, folder: str | None = None) -> Expanded:
    """`folder` is where the options' relative paths start."""
    kept = [word for word, is_kept in _words(options, _KEPT) if is_kept]
    source = files.user_text(source).encode(errors="surrogateescape")
    flags = ["-x", "cl", "--target=spir64", "-cl-std=CL1.2", *(word for word in kept if word.startswith("-cl-"))]
    if dialect.extensions is not None:
        flags += ["-Xclang", ",".join(["-cl-ext=-all", *(f"+{name}" for name in dialect.extensions)])]
    own = [word for word in kept if not word.startswith("-cl-")]
    device = ["-E", *flags, "-undef", f"-D__OPENCL_VERSION__={dialect.version}"]
    device += [f"-D{name}=1" for name in dialect.extensions or ()]
    whole = source.decode("latin-1")
    if "include" in whole or "-include" in own:
        whole = run_clang(toolchain, [*device, "-cl-no-stdinc", *own, "-frewrite-includes"], source, folder)
    whole = _COMMENT.sub(lambda found: found[1] or " ", whole.replace("\\\n", ""))
    defined = [*_DEFINITION.findall(whole), *re.findall(r"-D ?(\w+)(\S*)", " ".join(own))]
    tested = set(_NAME.findall(" ".join(_CONDITION.findall(whole))))
    while more := {used for name, body in defined if name in tested for used in _NAME.findall(body)} - tested:
        tested |= more
    tested -= {"defined", "__has_include", *re.findall(r"-[DU] ?(\w+)", " ".join(own))}
    reserved = {name for name in _NAME.findall(whole) if re.fullmatch(r"__[A-Z0-9_]+__", name)}
    tests, kept_as_names = [], []
    if tested or reserved:
        built_in = dict(_DEFINITION.findall(run_clang(toolchain, [*device, "-cl-no-stdinc", "-dM"], b"")))
        of_header = dict(_DEFINITION.findall(run_clang(toolchain, [*device, "-dM"], b""))).keys() - built_in.keys()
        kept_as_names = [f"-D{name}={name}" for name in sorted(tested & of_header)]
        for name in sorted(tested | (reserved & built_in.keys())):
            if name in of_header and re.search(rf"(?<!defined)[ (!]+{name}\b", "\n".join(_values_tested(whole))):
                raise Refusal(f"a condition tests the value of {name}, which is the device's to give")
            tests.append(_assumption(name, "" if name in of_header else built_in.get(name)))
    text = run_clang(toolchain, [*device, "-P", "-cl-no-stdinc", *kept_as_names, *own], source, folder)
    assumptions = "".join(f'#if {test}\n#error "ccwrap assumed other macros"\n#endif\n' for test in tests)
    return Expanded(text, assumptions, tuple(flags), any(word in options.split() for word in _LOOSE))


def _values_tested(text: str) -> list[str]:
    conditions = re.findall(r"^[ \t]*#[ \t]*(?:if|elif)\b(.*)", text, re.M)
    return [re.sub(r"defined\s*\(?\s*\w+", "", each) for each in conditions]
