"""Coarsen OpenCL kernels: in a source file, or in a running program that is not changed.

example: ccwrap opencl run --factor 4 -- ./simulation input.dat
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from ccwrap import files
from ccwrap.cache.store import Store
from ccwrap.config import Settings
from ccwrap.driver.invocation import Invocation
from ccwrap.errors import UserError
from ccwrap.opencl import coarsening, layer
from ccwrap.opencl.preprocessing import Dialect, expand
from ccwrap.opencl.rule import Coarsening, Refusal
from ccwrap.opencl.syntax import Program


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=summary, description=summary, epilog=f"example: ccwrap opencl {example}")
        own.add_argument(
            "--factor", type=int, required=True, metavar="N", help="work-items to merge: 2, 4, 8, 16 or 32"
        )
        own.add_argument("--dimension", type=int, default=0, metavar="D", help="along which; default: 0")
        own.add_argument("--stride", type=int, default=1, metavar="S", help="how far apart they lie; default: 1")
        return own

    write = action("coarsen", "Add a coarsened kernel to a source.", "coarsen blur.cl --kernel blur --factor 4")
    write.add_argument("file", type=Path, metavar="FILE")
    write.add_argument("--kernel", metavar="NAME", help="needed if there are several")
    write.add_argument("--options", default="", help="as for clBuildProgram, as in --options='-DRADIUS=3 -I inc'")
    write.add_argument("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]")
    write.add_argument("-I", dest="folders", action="append", default=[], metavar="FOLDER")
    write.add_argument("-o", "--output", type=Path, metavar="FILE", help="the launch rule goes beside it, as JSON")
    write.set_defaults(action=_coarsen)

    start = action("run", "Run a program with its kernels coarsened.", "run --factor 4 -- ./simulation")
    start.add_argument("--quiet", action="store_true", help="do not say what became of each kernel")
    start.add_argument("command", nargs="+", metavar="PROGRAM", help="after --, with its arguments")
    start.set_defaults(action=_run)


def _coarsen(options: argparse.Namespace, asked: Coarsening, settings: Settings) -> int:
    toolchain, output = Invocation("ccwrap", []).find(settings), options.output
    if output and options.file.resolve() in (output.resolve(), Path(f"{output}.json").resolve()):
        raise UserError(f"--output would replace {options.file}")
    words = [
        *(f"-D{each}" for each in options.macros),
        *(f"-I{each}" for each in [options.file.parent, *options.folders]),
    ]
    try:
        expanded = expand(toolchain, options.file.read_bytes(), f"{shlex.join(words)} {options.options}", Dialect())
        program = Program(toolchain, expanded)
        if not options.kernel and len(program.kernels) > 1:
            raise UserError(
                f"{options.file} has several kernels; give --kernel and one of {', '.join(program.kernels)}"
            )
        coarsened = coarsening.coarsen(program, options.kernel or "".join(program.kernels), asked)
    except Refusal as refusal:
        raise UserError(f"{options.kernel or options.file} cannot be coarsened: {refusal}") from None
    text = f"// {coarsened.rule}\n".encode() + coarsening.source(program, [coarsened])
    if output:
        files.publish(str(output), text)
        files.publish(f"{output}.json", json.dumps({"version": 1, **asdict(coarsened.rule)}, indent=2).encode() + b"\n")
        print(coarsened.rule)
    else:
        sys.stdout.buffer.write(text)
    return 0


def _run(options: argparse.Namespace, asked: Coarsening, settings: Settings) -> int:
    toolchain, said = Invocation("ccwrap", []).find(settings), set[str]()

    def say(line: str) -> None:
        if not (options.quiet or line in said):
            said.add(line)
            os.write(2, os.fsencode(f"ccwrap: {line}\n"))

    status = layer.run(
        toolchain, layer.Adviser(toolchain, Store(settings.dir, settings.maxsize), asked, say), options.command
    )
    if not said:
        say("no kernel that was built from source was launched through an OpenCL loader that takes layers")
    return status


def run(options: argparse.Namespace) -> int:
    return int(options.action(options, Coarsening(options.factor, options.dimension, options.stride), Settings()))
