"""Expand a program's own macros, and leave the device's to the device.

Where a condition tests one of the device's, the new source asserts what was assumed. So a wrong guess fails its build,
and changes no result. The failure tells the macro's value, so the next guess can be right.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ccwrap.core import files, processes
from ccwrap.core.toolchain import Toolchain
from ccwrap.opencl.rule import Refusal

_TIMEOUT = 60
# Not -cl-mad-enable: PoCL's compiler ignores it, and on other devices a kernel with products is left alone by default.
_LOOSE = ("-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-ffast-math", "-ffp-contract=fast")
_WITH_VALUE = ("-D", "-U", "-I", "-include", "-isystem", "-iquote", "-idirafter")
_NOT_FOLLOWED = ("-Wp,", "-X", "-i", "--i", "--define", "--undefine", "-undef", "@")
_KEPT = (*_WITH_VALUE, "-cl-std=", "-cl-single-precision-constant", "-cl-finite-math-only")
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|elif)(\w*)(.*)", re.M)
_DEFINED = re.compile(r"defined\s*\(?\s*\w+")
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.M)
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|/\*.*?\*/|//[^\n]*', re.S)
_INTEGER = r"\d+[UL]*"
_QUOTING = "#define ccwrap_quoted(text) #text\n#define ccwrap_value(name) ccwrap_quoted(name)\n"
_ASSERTION = """#if {test}
#error "ccwrap assumed other macros: {name}"
#ifdef {name}
#pragma GCC error "ccwrap finds {name} = " ccwrap_value({name}) ";"
#else
#pragma GCC error "ccwrap finds {name} = " "none;"
#endif
#endif
"""


@dataclass(frozen=True)
class Dialect:
    """What is known of the device's compiler."""

    version: int = 120  # its __OPENCL_VERSION__
    extensions: tuple[str, ...] | None = None  # None for all that clang knows
    macros: tuple[tuple[str, str], ...] = ()  # as `found_in` gives them


def found_in(log: str) -> dict[str, str]:
    """The macros that a failed build shows to be other than assumed: each an integer, or `none` if it is undefined."""
    return dict(re.findall(rf"ccwrap finds (\w+) = ({_INTEGER}|none);", log))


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


def run_clang(clang: str, arguments: Sequence[str], source: bytes, folder: str | None = None) -> str:
    try:
        done = processes.run([clang, *arguments, "-w", "-o", "-", "-"], _TIMEOUT, source, folder)
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Refusal(f"clang cannot read it: {error}") from None
    if done.returncode:
        lines = os.fsdecode(done.stderr).splitlines()
        raise Refusal(f"clang cannot read it: {next((line for line in lines if 'error' in line), 'it crashed')}")
    return done.stdout.decode("latin-1")


def _assumption(name: str, value: str | None) -> str:
    if value is None:
        return f"defined({name})"
    return f"!defined({name})" + (f" || {name} != {value.strip()}" if re.fullmatch(f" {_INTEGER}", value) else "")


def _kept(options: str) -> list[str]:
    words = _words(options.replace("-Xclang -finclude-default-header", ""), _KEPT)
    for word in (word for word, is_kept in words if not is_kept and word.startswith(_NOT_FOLLOWED)):
        raise Refusal(f"{word} may change its macros, in a way that is not followed")
    return [word for word, is_kept in words if is_kept]


def _reached(texts: Sequence[str], definitions: Sequence[tuple[str, str]]) -> set[str]:
    """The names in them, and in the macros that those lead to."""
    found = set(_NAME.findall(" ".join(texts)))
    while more := {used for name, body in definitions if name in found for used in _NAME.findall(body)} - found:
        found |= more
    return found


class _Preprocessor:
    def __init__(self, toolchain: Toolchain, options: str, dialect: Dialect, folder: str | None) -> None:
        self._toolchain, self._folder, kept = toolchain, folder, _kept(options)
        self.flags = ["-x", "cl", "--target=spir64", "-cl-std=CL1.2", *(w for w in kept if w.startswith("-cl-"))]
        if dialect.extensions is not None:
            self.flags += ["-Xclang", ",".join(["-cl-ext=-all", *(f"+{name}" for name in dialect.extensions)])]
        self.own = [word for word in kept if not word.startswith("-cl-")]
        self._device = ["-E", *self.flags, "-undef", f"-D__OPENCL_VERSION__={dialect.version}"]
        self._device += [f"-D{name}=1" for name in dialect.extensions or ()]
        self._undefined = {name for name, value in dialect.macros if value == "none"}
        for name, value in dialect.macros:
            self._device += [f"-U{name}", *[f"-D{name}={value}"] * (value != "none")]

    def run(self, source: bytes, *options: str) -> str:
        return run_clang(self._toolchain.clang, [*self._device, *options], source, self._folder)

    def with_headers(self, source: bytes) -> str:
        """Some drivers look for a header in the working folder first, and others do not."""
        whole = source.decode("latin-1")
        if "include" in whole or "-include" in " ".join(self.own):
            orders = [self.own] if self._folder is None else [["-I.", *self.own], [*self.own, "-I."]]
            whole, *others = (self.run(source, "-cl-no-stdinc", *each, "-frewrite-includes") for each in orders)
            if len({_fingerprint(each) for each in (whole, *others)}) > 1:
                raise Refusal("one of its headers is both in the working folder and in one that -I names")
        return whole

    def macros(self) -> tuple[dict[str, str], set[str]]:
        """Those that the compiler has built in, and the names of those in the language's header."""
        built_in, of_header = _macros(self._toolchain.clang, tuple(self._device))
        return built_in, of_header - self._undefined


@cache
def _macros(clang: str, flags: tuple[str, ...]) -> tuple[dict[str, str], set[str]]:
    listings = (run_clang(clang, [*flags, *each, "-dM"], b"") for each in (["-cl-no-stdinc"], []))
    built_in, every = (dict(_DEFINITION.findall(each)) for each in listings)
    return built_in, every.keys() - built_in.keys()


def _fingerprint(whole: str) -> str:
    """It leaves out where the headers were found, and which way each condition went."""
    return files.digest(re.sub(r"(?m)^# \d.*|.*evaluated by -frewrite-includes.*", "", whole))


def _encoded(source: bytes) -> bytes:
    return files.user_text(source).encode(errors="surrogateescape")


def fingerprint(toolchain: Toolchain, source: bytes, options: str, dialect: Dialect, folder: str) -> str:
    """Of a source with all its headers."""
    return _fingerprint(_Preprocessor(toolchain, options, dialect, folder).with_headers(_encoded(source)))


def expand(
    toolchain: Toolchain, source: bytes, options: str, dialect: Dialect, folder: str | None = None, headers: str = ""
) -> Expanded:
    """`folder` is the working one of a program that builds it, and `headers` holds the `fingerprint` that it built."""
    clang, source = _Preprocessor(toolchain, options, dialect, folder), _encoded(source)
    whole, own = clang.with_headers(source), [*clang.own, *["-I."] * (folder is not None)]
    if headers and _fingerprint(whole) not in headers:
        raise Refusal("one of its headers has changed since it was built")
    whole = _COMMENT.sub(lambda found: found[1] or " ", whole.replace("\\\n", ""))
    given = re.findall(r"-D\0?(\w+)([^\0]*)", "\0".join(own))
    definitions, conditions = [*_DEFINITION.findall(whole), *given], _CONDITION.findall(whole)
    values = [_DEFINED.sub("", text) for suffix, text in conditions if not suffix]  # `#ifdef` expands nothing
    tested = _reached(values, definitions)
    if any("##" in body for name, body in definitions if name in tested):
        raise Refusal("a condition pastes a name together, which may be one of the device's macros")
    tested |= set(_NAME.findall(" ".join(text for _, text in conditions)))
    tested -= {"defined", "__has_include", *re.findall(r"-[DU] ?(\w+)", " ".join(own))}
    names = set(_NAME.findall(" ".join([whole, *(body for _, body in given)]))) - dict(given).keys()
    reserved = {name for name in names if re.fullmatch(r"__[A-Z0-9_]+__", name) or name in dict(dialect.macros)}
    assumptions, kept_as_names = "", []
    if tested or reserved:
        built_in, of_header = clang.macros()
        for name in sorted(_reached(values, [(n, _DEFINED.sub("", body)) for n, body in definitions]) & of_header):
            raise Refusal(f"a condition tests the value of {name}, which is the device's to give")
        kept_as_names = [f"-D{name}={name}" for name in sorted(tested & of_header)]
        for name in sorted(tested | (reserved & built_in.keys())):
            test = _assumption(name, "" if name in of_header else built_in.get(name))
            assumptions += _QUOTING * (not assumptions) + _ASSERTION.format(test=test, name=name)
    text = clang.run(source, "-P", "-cl-no-stdinc", *kept_as_names, *own)
    if any("#" in body for _, body in definitions):
        at_once, in_turn = clang.run(source, "-P", *own), clang.run(text.encode("latin-1"), "-P")
        if "".join(at_once.split()) != "".join(in_turn.split()):
            raise Refusal("it pastes or quotes one of the device's macros")
    return Expanded(text, assumptions, tuple(clang.flags), any(word in options.split() for word in _LOOSE))
