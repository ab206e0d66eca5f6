"""Classify a command line. Its arguments are never reordered or rewritten, only added to."""

from __future__ import annotations

import os

from ccwrap.core.errors import Bypass
from ccwrap.driver import options, responses

MAX_SOURCE_BYTES = 16 << 20
SOURCE_SUFFIXES = frozenset(".c .i .cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX .C++ .ii".split())
LINKER_SUFFIXES = frozenset(".o .obj .a .so .lo .ld .lds .lib .rlib".split())
LANGUAGES = ("c", "c++", "cpp-output", "c++-cpp-output")
PLANNED_LEVELS = ("2", "3", "4", "fast", "s", "z")
# In the path of a source that a build system compiles only to learn about the compiler.
PROBES = ("/conftest.", "/CMakeScratch/", "/CMakeTmp/", "/meson-private/")
# What CMake and Meson send through -Xclang for colours and precompiled headers, with each one's value count.
_FRONT_END_WORDS = {"-fcolor-diagnostics": 0, "-include-pch": 1, "-include": 1, "-fno-pch-timestamp": 0}
_FRONT_END_WORDS["-default-function-attr"] = 1  # which shows in the IR

# In an option for LLVM that could reorder arithmetic by the plan, that the plugin sets itself, or that prints IR.
_OUR_BUSINESS = (
    "vector interleave slp polly fp- math reassoc pipelin swp print pass opt- debug stop- start- load".split()
)


def _is_plain_file(path: str) -> bool:
    """Whether clang would write here by renaming a new file into place."""
    if not os.access(os.path.dirname(path) or ".", os.W_OK):
        return False
    if not os.path.lexists(path):
        return path not in ("", "-")
    return os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.W_OK)


def _object_name(source: str) -> str:
    return os.path.splitext(os.path.basename(source))[0] + ".o"


def _dependency_name(output: str) -> str:
    folder, slash, name = output.rpartition("/")
    return f"{folder}{slash}{name.rpartition('.')[0] if '.' in name else name}.d"


class Command:
    """`bypass` says why the command goes straight to clang, if it does."""

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.sources: dict[str, str] = {}  # each with the language that -x gave it, or "none"
        self.kernels: list[str] = []  # sources in OpenCL C
        self.flags: list[str] = []  # all but the inputs, the outputs and -c
        self.links = True
        self.lto = ""  # or full or thin
        self.bypass: Bypass | None = None
        self.uncached = ""  # an option with which every compile must really run
        self.has_side_files = False
        self.named_output: str | None = None
        self._level = "0"
        self._dependencies: dict[str, str] = {}
        self._owed_to_front_end = 0
        try:
            self._parse(responses.expand(arguments))
            self._check()
        except Bypass as bypass:
            self._refuse(bypass.reason, bypass.detail)

    @property
    def source(self) -> str:
        return next(iter(self.sources), "")

    @property
    def for_size(self) -> bool:
        return self._level in ("s", "z")

    @property
    def output(self) -> str:
        """Where the link, or a compile of the first source, writes."""
        if self.named_output is not None:
            return self.named_output
        return "a.out" if self.links else _object_name(self.source)

    @property
    def makes_kernels(self) -> bool:
        """Whether it compiles its OpenCL sources into files, beside which others can stand."""
        is_query = any(word in ("-E", "-M", "-MM", "-fsyntax-only", "-###") for word in self.arguments)
        has_own = self.named_output is None or (len(self.kernels) == 1 and _is_plain_file(self.named_output))
        return has_own and not is_query

    @property
    def dependency_files(self) -> list[str]:
        """Of a command that links, only one that it names: make's own rule hands every dependency to the linker."""
        if not (self.sources and self._dependencies.keys() & {"-MD", "-MMD"}):
            return []
        if "-MF" in self._dependencies:
            return [self._dependencies["-MF"]]
        outputs = [self.output] if len(self.sources) == 1 else list(map(_object_name, self.sources))
        return [] if self.links else list(map(_dependency_name, outputs))

    def _refuse(self, reason: str, detail: str = "") -> None:
        self.bypass = self.bypass or Bypass(reason, detail)

    def _parse(self, arguments: list[str]) -> None:
        language = "none"
        words = iter(arguments)
        for word in words:
            if not word.startswith("-") or word == "-":
                self._input(word, language)
                continue
            role, name, separate = options.describe(word)
            value = next(words, None) if separate else word[len(name) :]
            if value is None:
                raise Bypass("unknown-option", f"{word} lacks its value")
            if role == options.COMPILE:
                self.links = False
            elif role == options.OUTPUT:
                self.named_output = value
            elif role == options.LANGUAGE:
                language = value
            elif role == options.DEPENDENCIES:
                self._dependencies[name] = value
            elif role == options.PREPROCESSOR and not all(w[:2] in ("-D", "-U") for w in value.split(",")):
                self._preprocessor(value.split(","))
            else:
                self.flags += [word, value] if separate else [word]
                self._flag(role, word, value)

    def _flag(self, role: str, word: str, value: str) -> None:
        if role == options.LEVEL:
            self._level = value
        elif role == options.INSPECTED and word.startswith("--config"):
            from ccwrap.core import configuration

            if heeded := options.first_to_heed(configuration.read(value, [])) if "/" in value else value:
                self._refuse("environment", f"{word}: {heeded}")
        elif role == options.INSPECTED and word.startswith("-mllvm"):
            if any(part in value for part in _OUR_BUSINESS):
                self._refuse("compiler-internals", f"-mllvm {value}")
            self.uncached = word  # it may name a file
        elif role in (options.UNCACHED, options.SIDE_FILES):
            self.uncached, self.has_side_files = word, self.has_side_files or role == options.SIDE_FILES
        elif role == options.INSPECTED:
            owed = self._owed_to_front_end
            self._owed_to_front_end = 0 if owed else _FRONT_END_WORDS.get(value, 0)
            if not owed and value not in _FRONT_END_WORDS:
                self._refuse("compiler-internals", f"{word} {value}")
        elif role not in (options.PLAIN, options.PREPROCESSOR):
            self._refuse(role, word)
        elif word in ("-flto", "-fno-lto") or word.startswith("-flto="):
            self.lto = {"-fno-lto": "", "-flto=thin": "thin"}.get(word, "full")

    def _preprocessor(self, values: list[str]) -> None:
        # The driver rewrites exactly this form, and drops or passes on the parts of any other.
        if len(values) == 2 and values[0] in ("-MD", "-MMD"):
            self._dependencies |= {values[0]: "", "-MF": values[1]}
        else:
            self.uncached = "-Wp," + ",".join(values)

    def _input(self, path: str, language: str) -> None:
        suffix = os.path.splitext(path)[1]
        if language in LANGUAGES or (language == "none" and suffix in SOURCE_SUFFIXES):
            if path in self.sources or not os.path.isfile(path):
                self._refuse("stream", path)
            elif os.path.getsize(path) > MAX_SOURCE_BYTES:
                self._refuse("too-large", path)
            self.sources[path] = language
        elif language != "none" or not (suffix in LINKER_SUFFIXES or ".so." in path):
            self._refuse("language", path)
            if (language == "cl" or (language == "none" and suffix == ".cl")) and os.path.isfile(path):
                self.kernels.append(path)

    def _check(self) -> None:
        if not (self.sources or (self.lto and self.links)):
            raise Bypass("no-source")
        if any(mark in f"/{self.source}" for mark in PROBES):
            raise Bypass("probe")
        if self.lto and not self.links:
            raise Bypass("lto")
        if not self.sources and not any(flag.startswith("-O") for flag in self.flags):
            self._level = "2"  # the linker's own
        if self._level not in PLANNED_LEVELS:
            raise Bypass("opt-level", f"-O{self._level}")
        outputs = [self.output]
        if len(self.sources) > 1 and not self.links:
            outputs += map(_object_name, self.sources)
            if len(set(outputs)) < len(self.sources):
                raise Bypass("stream", "two sources share an object's name")
        if self._dependencies.get("-MF", os.devnull) != os.devnull:
            outputs.append(self._dependencies["-MF"])
        for path in outputs:
            if not _is_plain_file(path):
                raise Bypass("stream", path)
        if self.for_size:  # last, so that it is the reason only when there is no other
            raise Bypass("size-objective", f"-O{self._level}")

    def redirected(self, path: str) -> list[str]:
        """The arguments of a one-source compile that writes to `path`, and still leaves the same dependency file."""
        added = ["-o", path]
        given = self._dependencies.keys()
        if given & {"-MD", "-MMD"}:
            if "-MF" not in given:
                added += ["-MF", _dependency_name(self.output)]
            if not given & {"-MT", "-MQ"}:
                added += ["-MQ", self.output]
        return [*self.arguments, *added]
