"""Run a recorded job again: in clang for IR with source locations, and in libclang for its AST.

The IR of a build has no locations. Line tables lead each of its loops to its statement, through inlining. Where they
change a function's code, the default model plans it.
"""

from __future__ import annotations

import os
import subprocess

from ccwrap.core.capture import Capture
from ccwrap.core.errors import Fallback
from ccwrap.core.job import PROFILE_OPTION, Job
from ccwrap.core.plugin import Plugin
from ccwrap.core.toolchain import Toolchain
from ccwrap.program.module import Module, decode

# What a job writes, and how it describes its source in debug information.
_DROPPED_PAIRS = frozenset(
    """-dependency-file -dependency-dot -MT -module-dependency-dir -header-include-file -serialize-diagnostic-file
    -diagnostic-log-file -split-dwarf-file -split-dwarf-output -stack-usage-file -opt-record-file -opt-record-format
    -opt-record-passes -dwarf-debug-flags""".split()
)
_DROPPED_FLAGS = frozenset(
    """-emit-obj -emit-llvm -emit-llvm-bc -S -disable-llvm-passes -MP -MG -MV -H -sys-header-deps -module-file-deps
    -gno-column-info -gno-inline-line-tables -gkey-instructions -gembed-source -gcodeview -debug-info-macro""".split()
)
_DROPPED_PREFIXES = (
    "-stats-file=", "-ftime-trace", "-coverage-notes-file=", "-fthin-link-bitcode=", "-debug-info-kind=",
    "-dwarf-version=", "-fdebug-prefix-map=", "-fdebug-compilation-dir=",
)  # fmt: skip
# These passes run after that point, and are most of the work that is left then.
_LATE_PASSES = ("-vectorize-loops", "-vectorize-slp")
# Libclang takes a driver's command. These stop the driver from adding defaults that the job may lack.
_NO_DEFAULTS = """--no-default-config -nostdinc -fno-exceptions -fno-math-errno -fno-pic -fgnuc-version=0
    -Wno-deprecated -fno-spell-checking -w""".split()


def _without_outputs(job: Job) -> list[str]:
    kept = []
    words = iter(job.options)
    for word in words:
        if word in _DROPPED_PAIRS:
            next(words)
        elif word not in _DROPPED_FLAGS and not word.startswith(_DROPPED_PREFIXES):
            kept.append(word)
    return kept


def located(
    toolchain: Toolchain, job: Job, timeout: float, cwd: str | os.PathLike[str] | None = None, profile: bytes = b""
) -> Module:
    """The job's IR after inlining, with lines, columns and true paths whatever its own -g flags.

    `cwd` is the folder that the job ran in. The module records it, which is how `Source` learns it.
    Its loop numbers are those of the job's own IR wherever `Function.hash` agrees. It can differ for a
    function that OpenMP outlined and, rarely, where line tables sway one of clang's passes.
    """
    try:
        argv = [word for word in _without_outputs(job) if word not in _LATE_PASSES]
        argv += ["-emit-llvm-only", "-w", "-debug-info-kind=line-tables-only", "-dwarf-version=4"]
        argv += [f"-fdebug-compilation-dir={os.path.abspath(cwd or '.')}", *job.input]
        _, inlined, bitcode = Capture.of(argv, Plugin(toolchain).path(), timeout, cwd, profile=profile)
        return Module(decode(inlined), bitcode)
    except subprocess.TimeoutExpired:
        raise Fallback("ast", f"{job.options[0]} ran for over {timeout:g} s") from None
    except (OSError, RuntimeError) as error:
        raise Fallback("ast", str(error)) from None


def parser_arguments(job: Job, folder: str) -> list[str]:
    """The driver's arguments that make libclang read the source as the job did in `folder`."""
    arguments = list(_NO_DEFAULTS)
    # The driver's own -working-directory would move the whole process.
    words = iter([*_without_outputs(job)[2:], "-working-directory", folder])
    for word in words:
        if word == "-mllvm":
            next(words)
        elif word == "-triple":
            arguments.append(f"--target={next(words)}")
        elif word == "-I":  # ahead of any that the driver takes from this process's CPATH
            arguments += [word, next(words)]
        elif not word.startswith(PROFILE_OPTION):
            arguments += ["-Xclang", word]
    return [*arguments, *job.input[:2], os.path.join(folder, job.source)]
