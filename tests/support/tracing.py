"""What a Hexagon function really executes, from qemu's log of every packet."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ccwrap.core import processes
from ccwrap.hexagon.code import latencies, packets
from ccwrap.hexagon.code.walk import Code, Cost


class Trace(NamedTuple):
    code: Code
    cost: Cost  # the packets that ran, and the stalls that the latencies give for them in that order
    arguments: list[int]  # of the first call


def trace(program: Path, function: str) -> Trace:
    listing = processes.check(["llvm-objdump-22", "-d", "--no-show-raw-insn", "--mcpu=hexagonv73", str(program)], 60)
    own = packets.read(packets.functions(listing.decode())[function])
    by_address, log = {packet.address: packet.instructions for packet in own}, program.with_name("trace")

    def logged(items: str, last: int) -> str:
        where = f"{own[0].address:#x}..{last + 1:#x}"
        processes.check(
            ["qemu-hexagon", "-singlestep", "-d", items, "-dfilter", where, "-D", str(log), str(program)], 120
        )
        return log.read_text()

    ran = [by_address[int(at, 16)] for at in re.findall(r"\[\w+/(\w+)/", logged("exec,nochain", own[-1].address))]
    registers = re.findall(r"\br[0-5] = (\w+)", logged("cpu,nochain", own[0].address))[:6]
    cost = Cost(len(ran), sum(map(latencies.stalls, ran, ran[1:])))
    return Trace(Code(own), cost, [int(value, 16) for value in registers])
