"""Where a workload spends its time, by toolchain/sampler.c."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ccwrap.core import installation, processes

HARDWARE_EVENTS = "0:1 0:3 0:5"  # instructions, cache misses and branch misses, in perf's numbers
_RECORD = struct.Struct("4Q")
_MAPPING = re.compile(r"^([\da-f]+)-([\da-f]+) ..x. ([\da-f]+) \S+ \d+ +(/.*)$", re.M)


@dataclass(frozen=True)
class Sample:
    binary: str  # empty for code that is in no file
    offset: int
    counters: tuple[int, ...]  # all 0 where there are none


class Sampler:
    def __init__(self, clang: str, folder: Path, events: str = HARDWARE_EVENTS) -> None:
        self.folder, self.events = folder / "samples", events
        self.folder.mkdir()
        self.object, self._library = folder / "sampler.o", folder / "sampler.so"
        source = os.path.join(installation.TOOLCHAIN, "sampler.c")
        processes.check([clang, "-O1", "-fPIC", "-c", "-xc", source, "-o", str(self.object)], 120)
        processes.check([clang, "-shared", str(self.object), "-o", str(self._library), "-lrt", "-pthread"], 120)

    @property
    def environment(self) -> dict[str, str]:
        """What a run needs in order to be sampled. A static program also needs `object` linked in."""
        added = {"CCWRAP_SAMPLES": str(self.folder), "CCWRAP_SAMPLE_EVENTS": self.events}
        library = str(self._library)
        if " " in library:  # which would separate two names in LD_PRELOAD
            search = [str(self._library.parent), os.environ.get("LD_LIBRARY_PATH", "")]
            library, added["LD_LIBRARY_PATH"] = self._library.name, ":".join(filter(None, search))
        return added | {"LD_PRELOAD": f"{library} {os.environ.get('LD_PRELOAD', '')}".strip()}

    def samples(self) -> Iterator[Sample]:
        for maps in self.folder.glob("*.maps"):
            rows = set(_MAPPING.findall(os.fsdecode(maps.read_bytes())))
            mappings = [(int(start, 16), int(end, 16), int(offset, 16), path) for start, end, offset, path in rows]
            data = maps.with_suffix(".samples").read_bytes()
            for address, *counters in _RECORD.iter_unpack(data[: len(data) - len(data) % _RECORD.size]):
                inside = ((path, address - start + at) for start, end, at, path in mappings if start <= address < end)
                binary, offset = next(inside, ("", 0))
                yield Sample(binary, offset, tuple(counters))
