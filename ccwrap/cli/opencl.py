"""Coarsen OpenCL kernels: in a source file, or in a running program that is not changed.

example: ccwrap opencl run --factor 4 -- ./simulation input.dat
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from ccwrap.cache.store import Store
from ccwrap.config import Settings
from ccwrap.driver.invocation import Invocation
from ccwrap.errors import UserError
from ccwrap.opencl import layer
from ccwrap.opencl.bundle import Bundle
from ccwrap.opencl.rule import Coarsening, Refusal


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
    write.add_argument("--kernel", action="append", default=[], metavar="NAME", help="default: all")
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
    words = [*(f"-D{each}" for each in options.macros), *(f"-I{each}" for each in options.folders)]
    try:
        words += shlex.split(options.options)
        bundle = Bundle(Invocation("ccwrap", []).find(settings), options.file, words, asked, options.kernel)
    except (Refusal, ValueError) as error:
        raise UserError(f"{options.file} cannot be coarsened: {error}") from None
    for name, why in bundle.refused.items():
        print(f"ccwrap: {name} cannot be coarsened: {why}", file=sys.stderr)
    if not bundle.coarsened:
        raise UserError(f"{options.file} has no kernel to coarsen")
    if options.output:
        bundle.write(options.output)
        print(*(each.rule for each in bundle.coarsened.values()), sep="\n")
    else:
        sys.stdout.buffer.write(bundle.text)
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
