"""The `-cc1` command that clang's driver ran for one source, and how to make clang reveal it and its IR."""

from __future__ import annotations

import os

from ccwrap import files

FRONT_END_DUMP = "Annotation2MetadataPass-before.ll"
# Arguments that only steer the preprocessor or name the checkout. The IR holds all of their effect.
_FRONT_END_PAIRS = frozenset(
    """-D -U -I -include -imacros -isystem -iquote -idirafter -isysroot -internal-isystem
    -internal-externc-isystem -c-isystem -cxx-isystem -objc-isystem -objcxx-isystem -iprefix -iwithprefix
    -iwithprefixbefore -include-pch -dependency-file -MT -o -x -dumpdir""".split()
)
_FRONT_END_FLAGS = ("-I", "-D", "-U", "-MP", "-MG", "-MV", "-sys-header-deps", "-module-file-deps")
_PLACES = (
    "-fdebug-compilation-dir=", "-fcoverage-compilation-dir=", "-fdebug-prefix-map=", "-fmacro-prefix-map=",
    "-fcoverage-prefix-map=",
)  # fmt: skip
_LOOKS = ("-fcolor-diagnostics", "-fmessage-length=")
_DUMPS = ("-print-before=", "-print-after=", "-ir-dump-directory=")


def dump_arguments(folder: str, thin_lto: bool = False) -> list[str]:
    """Make a compile write its front end's IR and its IR after inlining. The object is unchanged."""
    after = "canonicalize-aliases" if thin_lto else "recompute-globalsaa"
    options = ["-print-before=annotation2metadata", f"-print-after={after}", f"-ir-dump-directory={folder}"]
    # Through -Xclang, because the driver would hand a plain -mllvm to an LTO link as well.
    return [word for option in options for word in ("-Xclang", "-mllvm", "-Xclang", option)]


def log_environment(path: str) -> dict[str, str]:
    """Make the driver append each command that it runs to `path`, which saves asking with -###."""
    return {"CC_PRINT_OPTIONS": "1", "CC_PRINT_OPTIONS_FILE": path}


def read_log(path: str) -> list[list[str]]:
    commands = []
    for record in os.fsdecode(files.read(path)).split("[Logging clang options]\n")[1:]:
        # Inside quotes the driver escapes backslash, quote and dollar. No argument holds a NUL.
        record = record.replace("\\\\", "\0b").replace('\\"', "\0q").replace("\\$", "$")
        commands.append([word.replace("\0b", "\\").replace("\0q", '"') for word in record.split('"')[1::2]])
    return commands


def read_dumps(folder: str, front_end: bool) -> dict[str, str]:
    """The paths of one kind of dump, by the name that each module's source was given."""
    found = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith(FRONT_END_DUMP) == front_end:
            with open(os.path.join(folder, name), "rb") as file:
                _, _, rest = file.read(16384).partition(b"; ModuleID = '")
            found[os.fsdecode(rest.partition(b"'\nsource_filename")[0])] = os.path.join(folder, name)
    return found


class Job:
    def __init__(self, argv: list[str]) -> None:
        self.argv = argv
        self.source = argv[-1]
        self.output = argv[-4]  # the driver ends every -cc1 line with: -o OUTPUT -x LANGUAGE SOURCE
        self.lto = next((word.partition("=")[2] for word in argv if word.startswith("-flto=")), "")

    def without_dumps(self) -> list[str]:
        """The command that plain clang would have run, up to its output."""
        kept: list[str] = []
        for word in self.argv[:-5]:
            if word.startswith(_DUMPS) and kept[-1] == "-mllvm":
                kept.pop()
            else:
                kept.append(word)
        return kept

    def back_end(self) -> list[str]:
        """The command without its input, its output and whatever cannot matter once there is IR."""
        kept = []
        words = iter(self.without_dumps())
        for word in words:
            if word in _FRONT_END_PAIRS:
                next(words)
            elif word == "-main-file-name":
                kept += [word, next(words)]
            elif not word.startswith((*_FRONT_END_FLAGS, *_LOOKS)):
                kept.append(word)
        return kept

    def key_arguments(self) -> list[str]:
        """What decides the object besides the IR; alike for a full compile and a front-end run."""
        actions = ("-emit-obj", "-emit-llvm", "-emit-llvm-bc", "-disable-llvm-passes")
        return [word for word in self.back_end() if word not in actions and not word.startswith(_PLACES)]
