"""Split an ONNX model between a small device and servers: plan the cut, serve the model, or run it.

example: ccwrap split run model.onnx --server 192.168.1.20:7100 --input x.npy --output y.npy
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path

from ccwrap.cli import network_options, split_plan
from ccwrap.cli.network_options import count
from ccwrap.core.errors import UserError
from ccwrap.core.progress import counted
from ccwrap.measure import peaks, roofline
from ccwrap.measure.quantities import SIZE, TIME, milliseconds


def _add_placement(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--input", action="append", metavar="[NAME=]FILE", help=".npy or .npz; one, or a stack")
    parser.add_argument("--device", type=Path, metavar="PROFILE", help="default: this machine's")
    parser.add_argument("--policy", choices=("latency", "idle-budget"), default="latency")
    parser.add_argument("--budget", metavar="TIME", help="the device's idle time for each input; default: 1/30 s")
    parser.add_argument("--cut", metavar="TENSOR", help="cut just after this tensor is made; or `local` or `remote`")
    network_options.add_threads(parser)
    network_options.add_trust(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def action(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=summary, description=summary, epilog=f"example: ccwrap split {example}")

    plan = action("plan", "Cost each layer, and choose a cut.", "plan model.onnx --device board.toml --link 8MB/s")
    _add_placement(plan)
    split_plan.add_arguments(plan)
    plan.set_defaults(action=split_plan.run)

    serve = action("serve", "Finish these models for devices.", "serve model.onnx --port 7100")
    serve.add_argument("models", type=Path, nargs="+", metavar="MODEL.onnx")
    serve.add_argument("--port", type=int, default=7100, help="default: 7100; 0 takes any that is free")
    serve.add_argument("--host", default="127.0.0.1", help="any but a loopback address needs a token")
    network_options.add_token(serve)
    serve.add_argument("--certificate", type=Path, metavar="FILE", help="serve TLS with this PEM file")
    serve.add_argument("--key", type=Path, metavar="FILE", help="its private key, unless that is in the same file")
    serve.add_argument("--profile", type=Path, metavar="FILE", help="the roofline to report; default: this machine's")
    serve.add_argument("--workers", type=count, default=1, metavar="N", help="tasks at once; default: 1")
    serve.add_argument("--max-request", default="256 MiB", metavar="SIZE", help="default: 256 MiB")
    network_options.add_threads(serve)
    serve.set_defaults(action=_serve)

    example = "run model.onnx --server localhost:7100 --input x.npy --output y.npy"
    answer = action("run", "Answer inputs, with the help of servers.", example)
    _add_placement(answer)
    answer.add_argument("--server", action="append", default=[], metavar="HOST:PORT", help="may be repeated")
    answer.add_argument("--output", type=Path, required=True, metavar="FILE", help=".npy, or .npz for several outputs")
    answer.add_argument("--timeout", default="5 s", metavar="TIME", help="for a server that is silent; default: 5 s")
    answer.set_defaults(action=_run)


def _serve(options: argparse.Namespace) -> int:
    import asyncio

    from ccwrap.split import protocol, server
    from ccwrap.split.network import Network

    if not 0 <= options.port < 1 << 16:
        raise UserError(f"--port must be from 0 to 65535, not {options.port}")
    if options.key and not options.certificate:
        raise UserError("--key needs --certificate")
    token, most = protocol.token(path=options.token_file), SIZE.parse(options.max_request, "--max-request")
    address, is_loopback = server.resolved(options.host, options.port, bool(token))
    context = server.tls(options.certificate, options.key) if options.certificate else None
    networks = [Network(path, options.threads) for path in options.models]
    profile = roofline.read(options.profile) if options.profile else peaks.this_machine(options.threads)

    def ready(port: int) -> None:
        for network in networks:
            print(f"{network.graph.path}: {network.graph.hash[:16]}")
        if not (is_loopback or context):
            print("ccwrap: without --certificate, the token and the tensors travel in the clear", file=sys.stderr)
        host = f"[{address}]" if ":" in address else address
        print(f"listening on {'https' if context else 'http'}://{host}:{port}", flush=True)

    network_options.prepare()
    asyncio.run(
        server.Server(networks, profile, token, options.workers, most).serve(address, options.port, context, ready)
    )
    return 0


def _run(options: argparse.Namespace) -> int:
    import statistics

    from ccwrap.split import Result, Splitter, arrays, protocol
    from ccwrap.split.network import Network

    if not options.input:
        raise UserError("split run needs --input")
    network, policy = Network(options.model, options.threads), split_plan.policy(options)
    inputs, is_stack = arrays.read(network, options.input)
    arrays.check_output(network, options.output)
    network_options.prepare()
    results: list[Result] = []
    with Splitter(
        network,
        options.server,
        policy=policy.name,
        budget=policy.budget,
        cut=options.cut,
        device=options.device,
        token=protocol.token(path=options.token_file),
        ca_file=options.ca_file,
        timeout=TIME.parse(options.timeout, "--timeout"),
    ) as splitter:
        try:
            for result in counted(splitter.map(inputs), "running", "input", len(inputs)):
                results.append(result)
        except (UserError, KeyboardInterrupt) as error:
            if not results:
                raise
            partial = options.output.with_stem(f"{options.output.stem}.partial")
            kept = arrays.write(partial, [each.outputs for each in results], is_stack)
            raise UserError(f"input {len(results)}: {str(error) or 'stopped'}\nThose before it are in {kept}") from None
    written = arrays.write(options.output, [each.outputs for each in results], is_stack)
    for (cut, where), number in Counter((each.cut, each.server) for each in results).items():
        seconds = statistics.median(each.seconds for each in results if (each.cut, each.server) == (cut, where))
        print(f"{number} cut at {cut}, finished {f'by {where}' if where else 'here'}, in {milliseconds(seconds)} each")
    print(f"wrote {written}")
    return 0


def run(options: argparse.Namespace) -> int:
    return int(options.action(options))
