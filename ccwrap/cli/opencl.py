"""Coarsen OpenCL kernels and choose their devices: in a running program that is not changed, or for a source file.

example: ccwrap opencl run -- ./simulation input.dat
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from ccwrap.core import files
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.store import Store
from ccwrap.driver.invocation import Invocation
from ccwrap.measure.quantities import BYTES, milliseconds
from ccwrap.opencl import work
from ccwrap.opencl.rule import Coarsening, Refusal


def _add_coarsening(parser: argparse.ArgumentParser, is_required: bool) -> None:
    default = "" if is_required else "; default: the fastest for each kernel, as it is timed"
    parser.add_argument(
        "--factor", type=int, required=is_required, metavar="N", help=f"work-items to merge: 2, 4, 8, 16 or 32{default}"
    )
    parser.add_argument("--dimension", type=int, default=0, metavar="D", help="along which; default: 0")
    parser.add_argument("--stride", type=int, default=1, metavar="S", help="how far apart they lie; default: 1")


def _add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--options", default="", help="as for clBuildProgram, as in --options='-DRADIUS=3 -I inc'")
    parser.add_argument("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]")
    parser.add_argument("-I", dest="folders", action="append", default=[], metavar="FOLDER")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=summary, description=summary, epilog=f"example: ccwrap opencl {example}")

    start = action("run", "Run a program with its kernels coarsened, on the predicted device.", "run -- ./simulation")
    _add_coarsening(start, False)
    start.add_argument("--eager", action="store_true", help="time every choice at once, whatever the builds cost")
    steering = start.add_mutually_exclusive_group()
    steering.add_argument("--steer", action="store_true", help="also steer where results may differ, as rounding can")
    steering.add_argument("--no-steer", action="store_true", help="leave the program on the device that it chooses")
    start.add_argument("--quiet", action="store_true", help="do not say what became of each kernel")
    start.add_argument("--report", type=Path, metavar="FILE", help="write what became of the launches, as JSON")
    start.add_argument("command", nargs="+", metavar="PROGRAM", help="after --, with its arguments")
    start.set_defaults(action=_run)

    write = action("coarsen", "Add a coarsened kernel to a source.", "coarsen blur.cl --kernel blur --factor 4")
    _add_source(write)
    _add_coarsening(write, True)
    write.add_argument("--kernel", action="append", default=[], metavar="NAME", help="default: all")
    write.add_argument("-o", "--output", type=Path, metavar="FILE", help="the launch rule goes beside it, as JSON")
    write.set_defaults(action=_coarsen)

    example = "predict blur.cl --global 1920x1080 --transfer 16MB --arguments radius=3"
    ask = action("predict", "Predict the device and the coarsening for one launch.", example)
    _add_source(ask)
    ask.add_argument("--kernel", default="", metavar="NAME", help="needed if there are several")
    ask.add_argument("--global", dest="whole", required=True, metavar="SIZE", help="as in 4096 or 64x64")
    ask.add_argument("--local", default="", metavar="SIZE", help="default: the driver's choice")
    ask.add_argument("--transfer", default="0", metavar="BYTES", help="to and from the device, as in 16MB")
    ask.add_argument(
        "--arguments", default="", metavar="NAME=N,...", help="the integer ones, which give loops' lengths"
    )
    ask.add_argument(
        "--profile", action="append", default=[], metavar="FILE", help="in place of this machine's devices"
    )
    ask.add_argument("--best", action="store_true", help="print only the fastest device's name")
    ask.add_argument("--json", action="store_true")
    ask.set_defaults(action=_predict)


def _asked(options: argparse.Namespace) -> Coarsening:
    return Coarsening(options.factor, options.dimension, options.stride)


def _words(options: argparse.Namespace) -> list[str]:
    try:
        given = shlex.split(options.options)
    except ValueError as error:
        raise UserError(f"--options: {error}") from None
    return [*(f"-D{each}" for each in options.macros), *(f"-I{each}" for each in options.folders), *given]


def _coarsen(options: argparse.Namespace, settings: Settings) -> int:
    from ccwrap.opencl.bundle import Bundle

    try:
        toolchain = Invocation("ccwrap", []).find(settings)
        bundle = Bundle(toolchain, options.file, _words(options), _asked(options), options.kernel)
    except Refusal as error:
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


def _predict(options: argparse.Namespace, settings: Settings) -> int:
    from ccwrap.opencl.mapping import predict

    found = predict(
        sys.stdin.buffer.read() if str(options.file) == "-" else options.file.read_bytes(),
        options.kernel,
        work.sizes(options.whole),
        work.sizes(options.local) if options.local else None,
        BYTES.parse(options.transfer, "--transfer"),
        arguments=work.arguments(options.arguments),
        options=shlex.join([f"-I{options.file.parent}", *_words(options)]),
        profiles=options.profile,
    )
    if found[0].lack:
        raise UserError(f"no device can run it. {found[0].device}: {found[0].lack}")
    if options.best or options.json:
        print(found[0].device if options.best else json.dumps({"version": 1, "devices": list(map(asdict, found))}))
        return 0
    for each in found:
        advice = f"{each.coarsening}, {each.note}" if each.coarsening else f"none: {each.note}"
        facts = f"estimated {milliseconds(each.seconds)} (labels: {each.basis})\n  coarsening: {advice}"
        print(f"{each.device}{'  <- fastest' * (each is found[0])}\n  {each.lack or facts}")
    return 0


def _run(options: argparse.Namespace, settings: Settings) -> int:
    from ccwrap.opencl import layer
    from ccwrap.opencl.adviser import Adviser
    from ccwrap.opencl.steering import Steering
    from ccwrap.opencl.tally import Tally

    if options.factor is None and (options.dimension, options.stride) != (0, 1):
        raise UserError("--dimension and --stride need --factor")
    if options.factor is not None and options.eager:
        raise UserError("--factor leaves --eager nothing to time")
    if options.report and (options.report.is_dir() or not options.report.parent.is_dir()):
        raise UserError(f"--report: {options.report} is no file in a folder that exists")
    toolchain, said = Invocation("ccwrap", []).find(settings), set[str]()

    def say(line: str) -> None:
        if not (options.quiet or line in said):
            said.add(line)
            os.write(2, os.fsencode(f"ccwrap: {line}\n"))

    means = toolchain, Store(settings.dir, settings.maxsize), settings.models
    asked = None if options.factor is None else _asked(options)
    steering = None if options.no_steer else Steering(*means, options.command, options.steer, say)
    with files.Scratch() as scratch:
        adviser = Adviser(*means, asked, options.eager, Tally(scratch / "tally"), say)
        status, record = layer.run(toolchain, adviser, steering, options.command)
    outcomes = adviser.outcomes()
    if options.report:
        rows = [
            {"kernel": k, "launches": n, "coarsened": not why, "why": why} for (k, why), n in outcomes.most_common()
        ]
        options.report.write_text(json.dumps({"version": 1, "launches": rows}, indent=2) + "\n")
    if record.launches:
        coarsened = sum(count for (_, why), count in outcomes.items() if not why)
        say(f"{coarsened:,} of {outcomes.total():,} launches ran coarsened")
    else:
        say("no kernel that was built from source was launched through an OpenCL loader that takes layers")
    return status


def run(options: argparse.Namespace) -> int:
    return int(options.action(options, Settings()))
