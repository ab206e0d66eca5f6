"""The `-cc1` command that clang's driver ran for one source, and how to make clang reveal it."""

from __future__ import annotations

import os

from ccwrap.core import files

PROFILE_OPTION = "-fprofile-instrument-use-path="
# Arguments that only steer the preprocessor or name the checkout. The IR holds all of their effect.
_FRONT_END_PAIRS = frozenset(
    """-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot -internal-isystem
    -internal-externc-isystem -c-isystem -cxx-isystem -objc-isystem -objcxx-isystem -iprefix -iwithprefix
    -iwithprefixbefore -include-pch -dependency-file -MT -o -x -dumpdir -source-date-epoch""".split()
)
_FRONT_END_FLAGS = ("-I", "-D", "-U", "-MP", "-MG", "-MV", "-sys-header-deps", "-module-file-deps")
# What reports on a compile. A trial on its IR must not write those files again.
_REPORT_PAIRS = frozenset(
    """-split-dwarf-file -split-dwarf-output -stack-usage-file -opt-record-file -opt-record-format -opt-record-passes
    -serialize-diagnostic-file -header-include-file -module-dependency-dir""".split()
)
_REPORT_FLAGS = ("-ftime-trace", "-ftime-report", "-R", "-H")
_PLACES = (
    "-fdebug-compilation-dir=", "-fcoverage-compilation-dir=", "-fdebug-prefix-map=", "-fmacro-prefix-map=",
    "-fcoverage-prefix-map=",
)  # fmt: skip
_LOOKS = ("-fcolor-diagnostics", "-fmessage-length=")
_OURS = "-fpass-plugin="  # a command with a plugin of the user's is bypassed


def log_environment(path: str) -> dict[str, str]:
    """Make the driver append each command that it runs to `path`, which saves asking with -###."""
    return {"CC_PRINT_OPTIONS": "1", "CC_PRINT_OPTIONS_FILE": path}


def split(line: str) -> list[str]:
    """A command as the driver prints it: in quotes, with backslash, quote and dollar escaped."""
    line = line.replace("\\\\", "\0b").replace('\\"', "\0q").replace("\\$", "$")  # no argument holds a NUL
    return [word.replace("\0b", "\\").replace("\0q", '"') for word in line.split('"')[1::2]]


def records(listing: bytes) -> list[bytes]:
    """The lines that -### prints, where a command goes on past a line break in one of its arguments."""
    found, is_open = list[bytes](), False
    for line in listing.splitlines(keepends=True):
        found.append(found.pop() + line if is_open else line)
        if found[-1].startswith(b' "'):
            is_open = found[-1].replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') % 2 == 1
    return found


def read_log(path: str) -> list[list[str]]:
    logged = map(split, os.fsdecode(files.read(path)).split("[Logging clang options]\n")[1:])
    # A long command is logged as the name of a response file, and then that file's words.
    return [argv[:1] + argv[2:] if argv[1:2] and argv[1].startswith("@") else argv for argv in logged]


class Job:
    def __init__(self, argv: list[str]) -> None:
        # The driver ends every -cc1 line with: -o OUTPUT -x LANGUAGE SOURCE
        self.output, self.input, self.source = argv[-4], argv[-3:], argv[-1]
        # The command that plain clang would have run, up to its output.
        self.options = [word for word in argv[:-5] if not word.startswith(_OURS)]

    @property
    def level(self) -> str:
        """What follows -O."""
        return next((word[2:] for word in reversed(self.back_end()) if word.startswith("-O")), "0")

    def back_end(self) -> list[str]:
        """The command without its input, its output and whatever cannot matter once there is IR."""
        kept = []
        words = iter(self.options)
        for word in words:
            if word in _FRONT_END_PAIRS or word in _REPORT_PAIRS:
                next(words)
            elif word in ("-main-file-name", "-mllvm"):
                kept += [word, next(words)]
            elif not word.startswith((*_FRONT_END_FLAGS, *_REPORT_FLAGS, *_LOOKS)):
                kept.append(word)
        return kept

    def for_ir(self) -> list[str]:
        """The command that compiles its IR. The assembler looks for `.incbin` files where headers are."""
        pairs = zip(self.options, self.options[1:], strict=False)
        folders = [word for pair in pairs if pair[0] in ("-I", "-iquote", "-isystem") for word in pair]
        return self.back_end() + folders

    def key_arguments(self) -> list[str]:
        """What decides the object besides the IR."""
        return [word for word in self.back_end() if not word.startswith(_PLACES)]
