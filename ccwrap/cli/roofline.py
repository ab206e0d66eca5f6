"""Measure this machine's peak compute and bandwidths and a link to a server, save that profile, and draw it.

example: ccwrap roofline --server 192.168.1.20:7100 --plot roofline.svg
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from ccwrap.cli import network_options
from ccwrap.core.errors import UserError
from ccwrap.measure import peaks, roofline
from ccwrap.measure.quantities import RATE
from ccwrap.measure.roofline import Link


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--profile", type=Path, metavar="FILE", help="start from this one, and measure no machine")
    link = parser.add_mutually_exclusive_group()
    link.add_argument("--server", metavar="HOST:PORT", help="measure the link to this `split serve`")
    link.add_argument("--link", metavar="RATE", help="or state one, as in '8 MB/s'")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: where `split` finds this machine's")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=".svg, .png or .pdf; default: beside the profile")
    parser.add_argument("--json", action="store_true")
    network_options.add_threads(parser)
    network_options.add_trust(parser)


def run(options: argparse.Namespace) -> int:
    from ccwrap.report import plots

    if options.plot:
        plots.check(options.plot)
    link = Link(rate := RATE.parse(options.link, "--link"), rate) if options.link else None
    if options.server:
        link = network_options.remote(options).link()
    profile = roofline.read(options.profile) if options.profile else peaks.measure(options.threads)
    profile = replace(profile, link=link or profile.link)
    print(json.dumps(asdict(profile), indent=2) if options.json else profile.to_text())
    if output := options.output or (None if options.profile else roofline.own_path()):
        profile.write(output)
        print(f"saved {output}", file=sys.stderr)
    plot = options.plot or Path(f"{str(output or options.profile).removesuffix('.toml')}.svg")
    try:
        plots.check(plot)
    except UserError as error:
        print(f"ccwrap: {error}", file=sys.stderr)
        return 0
    plots.roofline(profile, plot)
    print(
        f"drew {plot}{'' if profile.link else '; --server or --link adds the link, in three dimensions'}",
        file=sys.stderr,
    )
    return 0
