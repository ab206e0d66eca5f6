"""`ccwrap split plan`: each layer's costs, and the cut that each policy chooses."""

from __future__ import annotations

import argparse
import functools
import json
import math
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ccwrap.cli import network_options
from ccwrap.core import extras, files
from ccwrap.core.errors import UserError
from ccwrap.measure import peaks, roofline
from ccwrap.measure.quantities import RATE, TIME, milliseconds, shown
from ccwrap.measure.roofline import Link, Profile

if TYPE_CHECKING:
    from ccwrap.split.costs import Costs
    from ccwrap.split.network import Network
    from ccwrap.split.placement import Option, Policy

_ASSUMED = Link(25e6, 25e6, 1e-3)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dim", action="append", default=[], metavar="NAME=N", help="a dimension that is left open")
    parser.add_argument("--server", metavar="HOST:PORT", help="ask it for its profile, and measure the link")
    parser.add_argument("--server-profile", type=Path, metavar="PROFILE", help="default: this machine's")
    parser.add_argument("--link", metavar="RATE", help="as in '8 MB/s'; default: that of the device's profile")
    parser.add_argument("--latency", metavar="TIME", help="of a round trip, as in '2 ms'")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=".svg, .png or .pdf")
    parser.add_argument("--halves", type=Path, metavar="FOLDER", help="write head.onnx and tail.onnx there")
    parser.add_argument("--json", action="store_true")


def policy(options: argparse.Namespace) -> Policy:
    from ccwrap.split import placement

    return placement.Policy(
        options.policy, TIME.parse(options.budget, "--budget") if options.budget else placement.BUDGET
    )


def _dimensions(texts: Sequence[str]) -> dict[str, int]:
    found = {name.strip(): size.strip() for name, _, size in (text.rpartition("=") for text in texts)}
    for name, size in found.items():
        if not (name and size.isdecimal() and int(size)):
            raise UserError(f"--dim {name}{'=' * bool(name)}{size}: give a name and a number above 0, as in batch=1")
    return {name: int(size) for name, size in found.items()}


def _machines(options: argparse.Namespace, here: Callable[[], Profile]) -> tuple[dict[str, Profile], Link, str, float]:
    """The device and the server, the link, how that is known, and the most bytes that the server takes."""
    device = roofline.read(options.device) if options.device else here()
    server = roofline.read(options.server_profile) if options.server_profile else None
    link, origin = (device.link, "from the device's profile") if device.link else (_ASSUMED, "assumed; give --link")
    most = math.inf
    if options.server:
        status = (remote := network_options.remote(options)).status()
        server, link, origin, most = server or status.profile, remote.link(), "measured", status.most_bytes
    if options.link:
        rate = RATE.parse(options.link, "--link")
        link, origin = replace(link, up=rate, down=rate), "given"
    if options.latency:
        link = replace(link, latency=TIME.parse(options.latency, "--latency"))
    return {"device": replace(device, link=None), "server": replace(server or here(), link=None)}, link, origin, most


def _described(network: Network, option: Option) -> dict[str, Any]:
    seconds = {f"{part}_seconds": getattr(option, part) for part in ("device", "link", "server", "latency")}
    crossing = {"crossing": network.graph.crossing(option.cut), "sent_bytes": option.sent}
    return {"cut": network.name_of(option.cut), "layers_on_device": option.cut, **crossing, **seconds}


def _print(
    network: Network, costs: Costs, offered: Sequence[Option], choices: Mapping[str, Option], is_timed: bool
) -> None:
    from tabulate import tabulate

    def after(cut: int) -> list[str]:
        if not (option := next((each for each in offered if each.cut == cut), None)):
            return ["no cut", "", ""]
        several = f" in {number}" if (number := len(network.graph.crossing(cut))) > 1 else ""
        marks = ", ".join(name for name, each in choices.items() if each.cut == cut and not name.startswith("all-"))
        return [shown(option.sent, "B") + several, milliseconds(option.latency), f"<- {marks}" if marks else ""]

    rows = [["0", ", ".join(network.inputs), "", "", "", "", *after(0)]]
    for cut, layer in enumerate(costs.layers, 1):
        done = shown(layer.operations, "") + " *" * (layer.measured_seconds is not None)
        sizes = shown(layer.memory_bytes, "B"), shown(layer.output_bytes, "B")
        rows.append([str(cut), layer.tensor, layer.operator, done, *sizes, *after(cut)])
    titles = "", "Tensor", "Operator", "Operations", "Memory", "Output", "Sent after it", "Latency", ""
    print(tabulate(rows, titles, disable_numparse=True, colalign=("right", "left", "left", *["right"] * 5, "left")))
    total = sum(layer.operations for layer in costs.layers)
    print(f"\n{total:,} operations, and {shown(costs.weight_bytes, 'B')} of weights")
    if measured := Counter(layer.operator for layer in costs.layers if layer.measured_seconds is not None):
        print(f"* no cost rule, so measured on this machine: {', '.join(f'{n} ({c})' for n, c in measured.items())}")
    print(f"\nEstimated from the rooflines{' and a timed run on this machine' * is_timed}:")
    for name, each in choices.items():
        parts = ", ".join(f"{part} {milliseconds(getattr(each, part))}" for part in ("device", "link", "server"))
        print(f"  {name}: cut at {network.name_of(each.cut)}, {milliseconds(each.latency)} ({parts})")


def _write_halves(network: Network, cut: int, folder: Path) -> None:
    """A half that would do nothing is not written, and an older one is not left to pass for it."""
    from ccwrap.split import weights

    halves = {"head.onnx": cut and network.head(cut), "tail.onnx": cut < network.last and network.tail(cut)}
    if network.graph.path.resolve() in ((folder / name).resolve() for name in halves):
        raise UserError(f"--halves {folder} would replace the model itself")
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in halves.items():
        if model:
            files.publish(str(folder / name), weights.standalone(model, network.graph.weights))
            print(f"wrote {folder / name}", file=sys.stderr)
        else:
            (folder / name).unlink(missing_ok=True)
            print(f"a cut at {network.name_of(cut)} has no {name}; --cut names another", file=sys.stderr)


def run(options: argparse.Namespace) -> int:
    from ccwrap.report import plots
    from ccwrap.split import arrays, costs, placement
    from ccwrap.split.network import Network

    extras.require("split plan", "split", "tabulate")
    if options.plot:
        plots.check(options.plot)
    if options.input and options.dim:
        raise UserError("--input gives every dimension, so leave out --dim")
    network, asked = Network(options.model, options.threads), policy(options)
    feeds = (
        arrays.read(network, options.input)[0][0] if options.input else costs.sample(network, _dimensions(options.dim))
    )
    fixed = None if options.cut is None else network.cut_at(options.cut)
    here = functools.cache(lambda: peaks.this_machine(options.threads))
    machines, link, origin, most = _machines(options, here)
    own = costs.of(network, feeds, here)
    if not options.input and (name := network.graph.sized_by_values()):
        print(
            f"ccwrap: the size of {name!r} depends on the inputs' values; give real ones with --input", file=sys.stderr
        )
    whole = None if options.device else costs.timed(network, feeds)
    on_device = own.cumulative(machines["device"], whole)
    on_server = own.cumulative(machines["server"], None if options.server or options.server_profile else whole)
    possible = placement.options(own, on_device, on_server, link)
    offered = [each for each in possible if each.sent < most or each.cut == fixed]
    policies = {name: replace(asked, name=name).choose(possible.under(most)) for name in placement.POLICIES}
    named = {"all-local": network.last, "all-remote": 0, "given": fixed}
    choices = policies | {name: each for name, cut in named.items() for each in offered if each.cut == cut}
    chosen = choices.get("given", policies[asked.name])
    if options.json:
        report = {
            **{name: asdict(profile) for name, profile in machines.items()},
            "link": asdict(link) | {"origin": origin},
            "hash": network.graph.hash,
            "layers": list(map(asdict, own.layers)),
            "cuts": [_described(network, each) for each in offered],
            "choices": {name: _described(network, each) for name, each in choices.items()},
            "chosen": _described(network, chosen),
        }
        print(json.dumps(report, indent=2))
    else:
        print(*(f"{name:6}  {profile}" for name, profile in machines.items()), f"link    {link} ({origin})\n", sep="\n")
        _print(network, own, offered, choices, whole is not None)
    if options.plot:
        plots.cuts(own, offered, policies, machines, options.plot)
    if options.halves:
        _write_halves(network, chosen.cut, options.halves)
    return 0
