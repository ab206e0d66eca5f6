"""A machine's roofline and its link, and the file that holds them."""

from __future__ import annotations

import json
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ccwrap.core import config, files
from ccwrap.core.errors import UserError
from ccwrap.core.spelling import unknown
from ccwrap.measure.quantities import COMPUTE, RATE, SIZE, TIME, milliseconds, shown

VERSION = 1
_KEYS = ("version", "name", "compute", "memory", "caches", "link", "downlink", "latency")


@dataclass(frozen=True)
class Link:
    up: float  # bytes a second, from the device
    down: float
    latency: float = 0  # of a round trip

    def transfer(self, sent: float, received: float) -> float:
        return sent / self.up + received / self.down

    def __str__(self) -> str:
        back = f" up, {shown(self.down, 'B/s')} down" if self.down != self.up else ""
        return f"{shown(self.up, 'B/s')}{back}, {milliseconds(self.latency)} a round trip"


@dataclass(frozen=True)
class Profile:
    name: str
    compute: float  # operations a second, of which a multiply-add is two
    memory: float  # bytes a second
    caches: tuple[tuple[float, float], ...] = ()  # size and bandwidth, the smallest first
    link: Link | None = None

    def bandwidth(self, footprint: float) -> float:
        return next((rate for size, rate in self.caches if footprint <= size), self.memory)

    def seconds(self, operations: float, traffic: float, footprint: float = math.inf) -> float:
        return max(operations / self.compute, traffic / self.bandwidth(footprint))

    def attainable(self, per_byte: float, per_byte_sent: float = math.inf) -> float:
        """Operations a second, given the operations for each byte of memory traffic and for each byte sent."""
        return min(self.compute, self.memory * per_byte, self.link.up * per_byte_sent if self.link else math.inf)

    def to_data(self) -> dict[str, Any]:
        data = {"version": VERSION, "name": self.name, "compute": shown(self.compute, "FLOPS")}
        data["memory"] = shown(self.memory, "B/s")
        if link := self.link:
            data |= {"link": shown(link.up, "B/s"), "downlink": shown(link.down, "B/s")}
            data["latency"] = f"{1000 * link.latency:.3f} ms"
        return data | {"caches": {f"{size / 1024:.10g} KiB": shown(rate, "B/s") for size, rate in self.caches}}

    @classmethod
    def from_data(cls, given: Mapping[str, Any], origin: str) -> Profile:
        data = {key.lower(): value for key, value in given.items()}
        if (version := data.get("version", VERSION)) not in (VERSION, str(VERSION)):
            raise UserError(f"{origin}: this ccwrap reads version {VERSION}, not {version!r}; upgrade ccwrap")
        for key in sorted(data.keys() - set(_KEYS)):
            raise UserError(f"{origin}: {unknown('key', key, _KEYS)}")
        if not isinstance(caches := data.get("caches", {}), dict):
            raise UserError(f'{origin}: caches is a table, with lines such as "512 KiB" = "4 GB/s"')
        for key in sorted(caches.keys() & set(_KEYS)):
            raise UserError(f"{origin}: move {key} above [caches]")
        for key in "compute", "memory", *["link"] * ("latency" in data or "downlink" in data):
            if key not in data:
                example = (COMPUTE if key == "compute" else RATE).example
                raise UserError(f"{origin}: {key} is missing; give a figure such as {example}")

        def rate(key: str) -> float:
            return RATE.parse(data[key], f"{origin}: {key}")

        latency, where = TIME.parse(data.get("latency", 0), f"{origin}: latency"), f"{origin}: caches"
        return cls(
            str(data.get("name", Path(origin).stem)),
            COMPUTE.parse(data["compute"], f"{origin}: compute"),
            rate("memory"),
            tuple(sorted((SIZE.parse(size, where), RATE.parse(each, where)) for size, each in caches.items())),
            Link(rate("link"), rate("downlink" if "downlink" in data else "link"), latency) if "link" in data else None,
        )

    def to_text(self) -> str:
        data = self.to_data()
        caches = [f'"{size}" = "{rate}"\n' for size, rate in data.pop("caches").items()]
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in data.items()]
        return "".join([*lines, *(["\n[caches]\n", *caches] if caches else [])])

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.publish(str(path), self.to_text().encode())

    def __str__(self) -> str:
        return f"{self.name}: {shown(self.compute, 'FLOPS')}, memory {shown(self.memory, 'B/s')}"


def own_path() -> Path:
    return Path(config.data_folder(), "roofline.toml")


def read(path: str | os.PathLike[str]) -> Profile:
    try:
        return Profile.from_data(tomllib.loads(files.user_text(Path(path).read_bytes())), str(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path}: {error}; a line of a profile reads like compute = "24 GFLOPS"') from None
