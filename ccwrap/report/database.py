"""Find and read a compile_commands.json, and make each of its commands one for ccwrap."""

from __future__ import annotations

import contextlib
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from unicodedata import normalize

from ccwrap.core import files, processes, toolchain
from ccwrap.core.config import Settings
from ccwrap.core.errors import Bypass, UserError
from ccwrap.driver import responses
from ccwrap.driver.command import Command
from ccwrap.driver.invocation import Invocation, may_be_launched, names_compiler

NAME = "compile_commands.json"
HOW_TO_MAKE = "CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, Meson always does, and `bear -- make` does"
_CROSS = re.compile(r"(\w+(?:-[\w.]+){1,3})-(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-[\d.]+)?")
_VARIABLE = re.compile(r"\w+=")
_REFUSED = re.compile(r"error: (?:unknown argument:?|unsupported option) '([^']+)'")
_UNUSED = ("stream", "size-objective")  # reasons for a bypass that depend on the outputs, or that the settings lift


@cache
def _refused(clang: str, folder: Path, flags: tuple[str, ...]) -> frozenset[str]:
    argv = [clang, "-###", *flags, "-c", "-xc", os.devnull]
    return frozenset(_REFUSED.findall(os.fsdecode(processes.run(argv, 60, cwd=folder).stderr)))


@dataclass(frozen=True)
class Listed:
    """One command of a build. Its methods, but `of` and `entered`, must run in its folder."""

    folder: Path
    launchers: tuple[str, ...]  # the compiler, after any such program as ccache
    arguments: tuple[str, ...]
    file: str = ""

    @classmethod
    def of(cls, folder: Path, words: Sequence[str], file: str) -> Listed:
        start = next((n for n, word in enumerate(words) if word != "env" and not _VARIABLE.match(word)), 0)
        end = start + 1
        while end < len(words) and words[end] != file and (names_compiler(words[end]) or may_be_launched(words[end])):
            end += 1
        return cls(folder, tuple(words[start:end]), tuple(words[end:]), file)

    @property
    def is_cxx(self) -> bool:
        return any("++" in os.path.basename(word) for word in self.launchers)

    def entered(self) -> contextlib.AbstractContextManager[None]:
        if not self.folder.is_dir():
            raise UserError(f"a command of {NAME} runs in {self.folder}, which is no folder; configure the build again")
        return contextlib.chdir(self.folder)

    def _clang(self, settings: Settings) -> str:
        """The one that it names, if ccwrap can plan with that and the settings name no other."""
        name, is_launched = self.launchers[-1], any("ccwrap" in os.path.basename(w) for w in self.launchers[:-1])
        if "clang" in os.path.basename(name) and (is_launched or not settings.cc):
            with contextlib.suppress(UserError):
                if (
                    found := toolchain.find(name, self.is_cxx, settings.dir, settings.opt)
                ).major in toolchain.SUPPORTED:
                    return found.clang
        return ""

    def for_ccwrap(self, settings: Settings) -> tuple[list[str], list[str]]:
        """The arguments, after the clang that it names, if any; and the options that only its own compiler knows."""
        clang, name, arguments = self._clang(settings), os.path.basename(self.launchers[-1]), list(self.arguments)
        if clang or name.startswith("ccwrap"):
            return [*filter(None, [clang]), *arguments], []
        with contextlib.suppress(Bypass):
            arguments = responses.expand(arguments)
        if (cross := _CROSS.fullmatch(name)) and not cross[1].startswith(f"{os.uname().machine}-linux"):
            arguments.insert(0, f"--target={cross[1]}")
        ours = Invocation("ccwrap", []).find(settings).clang
        refused = _refused(ours, self.folder, tuple(word for word in arguments if word[:2] in ("-f", "-m", "--")))
        # Clang warns of other things than gcc does, and of gcc's own warning options.
        kept = [word for word in arguments if word not in refused and not word.startswith("-Werror")]
        return kept, [word for word in arguments if word in refused]

    def paths(self) -> list[str]:
        named = [self.file] if self.file else [word for word in self.arguments if word[:1] != "-"]
        return [os.path.realpath(self.folder / each) for each in named]


def compiles_of(arguments: list[str]) -> Iterator[list[str]]:
    """A compile for each source, which names no output. Raises Bypass where the command is never planned."""
    compiler = arguments[:1] if arguments and names_compiler(arguments[0]) else []
    command = Command(arguments[len(compiler) :])
    if command.bypass and command.bypass.reason not in _UNUSED:
        raise command.bypass
    start = [*compiler, *command.flags, "-c"]
    return ([*start, *["-x", kind] * (kind != "none"), source] for source, kind in command.sources.items())


def find(start: Path) -> Path | None:
    """The nearest in this folder or above, as clang's tools look; or in a folder `build` there, as clangd does."""
    places = (Path(os.path.abspath(start)), start.resolve())
    paths = (
        folder / each for place in places for folder in (place, *place.parents) for each in (NAME, f"build/{NAME}")
    )
    return next((path for path in paths if path.is_file()), None)


def named(given: Path) -> Path:
    """The user gives the file, or its folder."""
    if not given.exists():
        raise UserError(f"{given}: no such file or folder")
    if not (found := given if given.is_file() else find(given)):
        raise UserError(f"there is no {NAME} in {given} or above it; {HOW_TO_MAKE}")
    return found


def _listed(base: Path, number: int, entry: object) -> Listed:
    match entry:
        case {"directory": str(folder), "arguments": [_, *_] as given} if all(isinstance(w, str) for w in given):
            words = list(map(str, given))
        case {"directory": str(folder), "command": str(command)} if command.strip():
            try:
                words = shlex.split(command)
            except ValueError as error:
                raise ValueError(f"the `command` of entry {number}: {str(error).lower()}") from None
        case _:
            shown = json.dumps(entry)[:120]
            raise ValueError(
                f"entry {number} needs `directory`, and `command` as text or `arguments` as a list: {shown}"
            )
    assert isinstance(entry, dict)
    if not isinstance(file := entry.get("file", ""), str) or "\0" in "".join([folder, file, *words]):
        raise ValueError(f"entry {number} has a `file` that is no text, or a NUL character")
    return Listed.of(base / folder, words, file)


def read(path: Path) -> list[Listed]:
    try:
        text = files.user_text(path.read_bytes())
        if not (isinstance(entries := text.strip() and json.loads(text), list) and entries):
            raise ValueError("it does not start with [" if entries else "it is empty")
        return [_listed(path.resolve().parent, number, entry) for number, entry in enumerate(entries, 1)]
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1]
        start = max(error.colno - 20, 0)
        found = f"{error.msg.lower()} at line {error.lineno}, in {line[start : start + 60].strip()!r}"
        advice = "it must be plain JSON, with no comment and no comma after a last item"
        raise UserError(f"{path} is no list of commands: {found}; {advice}") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is no list of commands: {error}") from None


def commands_for(file: Path, given: Path | None) -> tuple[Path, list[Listed]]:
    """The database, which is `given` or the nearest to the file, and those of its commands that compile the file."""
    if not file.is_file():
        raise UserError(f"{file}: {'a folder, not a source' if file.is_dir() else 'no such file'}")
    if not (path := named(given) if given else find(file.parent) or find(Path())):
        advice = (
            f"name its folder with -p, or give the flags, as in `ccwrap explain -- -O2 -c {shlex.quote(str(file))}`"
        )
        raise UserError(f"there is no {NAME} above {file}; {advice}\n{HOW_TO_MAKE}")
    listed, real = read(path), os.path.realpath(file)
    if found := [each for each in listed if real in each.paths()]:
        return path, found
    known = [own for each in listed for own in each.paths()]
    if file.suffix.lower() in (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"):
        advice = "a header is not compiled by itself, so name a source that includes it"
    elif normalize("NFC", real) in (normalize("NFC", own) for own in known):
        advice = "it spells that name with other Unicode accents; configure the build again on this machine"
    elif same := next((own for own in known if os.path.basename(own) == file.name), None):
        advice = f"it has {same}" + "; if the project has moved, configure the build again" * (not os.path.exists(same))
    else:
        near = get_close_matches(real, known, n=1, cutoff=0.95)
        advice = (
            f"did you mean {near[0]}?" if near else "name another build's folder with -p, or give the flags after --"
        )
    raise UserError(f"{path} has no command for {file}; {advice}")
