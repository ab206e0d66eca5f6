"""What ccwrap costs a build, beside plain clang and ccache in the same run."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import re
import shutil
import statistics
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import cpu_time, debian
from ccwrap.train.generator import FAMILIES, generate
from tests.support import printing
from tests.support.sandbox import CCWRAP, Sandbox, sandbox


@dataclass(frozen=True)
class Build:
    command: str  # one job at a time, with $CC
    header: str = ""  # that every source includes
    prepare: str = "true"


GENERAL = {
    "lz4": Build('make -B CC="$CC" CFLAGS=-O3', "lib/lz4.h"),
    "bzip2": Build('make -B bzip2 bzip2recover CC="$CC" CFLAGS=-O2', "bzlib.h"),
    "lua5.4": Build(
        "cd src && for f in *.c; do $CC -O2 -DLUA_USE_LINUX -c $f || exit; done && rm luac.o && $CC *.o -lm -o lua",
        "src/lprefix.h",
        """echo '#define DEB_HOST_MULTIARCH ""' >src/lua5.4-deb-multiarch.h""",
    ),
}


def _server(box: Sandbox) -> list[Path]:
    """The /proc folders of the plan server and its workers."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"{box.cache}/server-".encode() in (folder / "cmdline").read_bytes():
                found.append(folder)
    return found


def _server_megabytes(box: Sandbox) -> float:
    """Proportional set size, which counts a page that the workers share once."""
    total = 0
    for folder in _server(box):
        with contextlib.suppress(OSError, IndexError):
            total += int((folder / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total * 1024 / 1e6


@contextlib.contextmanager
def _watching_server(box: Sandbox, samples: list[float]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            samples.append(_server_megabytes(box))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _compilers(box: Sandbox) -> dict[str, str]:
    box.env["CCACHE_DIR"] = str(box.folder / "ccache")
    return {"clang": box.clang, "ccache": f"ccache {box.clang}", "ccwrap": CCWRAP}


def _row(name: str, seconds: dict[str, float]) -> None:
    cells = (f"{value:.2f} s ({value / seconds['clang']:.2f}x)" for value in seconds.values())
    printing.row(name, *cells)


def bypass(clang: str) -> None:
    with sandbox(clang) as box:
        (box.folder / "a.c").write_text("int x;\n")
        (box.folder / "ccwrap.toml").write_text("maxsize = 1G\n")
        samples: dict[str, list[float]] = {name: [] for name in _compilers(box)}
        for _ in range(100):
            for name, compiler in _compilers(box).items():
                start = time.perf_counter()
                box.run(*compiler.split(), "-E", "a.c")
                samples[name].append(1000 * (time.perf_counter() - start))
    added = (statistics.median(a - b for a, b in zip(s, samples["clang"], strict=True)) for s in samples.values())
    printing.row("Added to a bypass, wall time", *(f"{value:.1f} ms" for value in added))


def _measure(clang: str, package: str, build: Build, memory: list[float]) -> list[dict[str, float]]:
    """CPU seconds of a cold build, and of a rebuild after the header's edit. Each has a new server."""
    with sandbox(clang) as box, _watching_server(box, memory):
        source = debian.copy_source(package, box.folder / "source")
        box.run("sh", "-c", build.prepare, cwd=source, CC=box.clang)
        results: list[dict[str, float]] = [{}, {}]
        for name, compiler in _compilers(box).items():
            tree = shutil.copytree(source, box.folder / name, symlinks=True)
            for seconds in results if build.header else results[:1]:
                before = cpu_time.so_far()
                box.run("sh", "-c", build.command, cwd=tree, timeout=3600, CC=compiler)
                seconds[name] = cpu_time.so_far() - before
                if build.header:
                    header = tree / build.header
                    header.write_text("int an_unused_declaration(void);\n" + header.read_text())
        return results


def general(clang: str, repeats: int = 2) -> None:
    memory: list[float] = []
    totals: list[dict[str, float]] = [{}, {}]
    for package, build in GENERAL.items():
        runs = [_measure(clang, package, build, memory) for _ in range(repeats)]
        for step, title in enumerate(["Cold build", "Rebuild"]):
            seconds = {name: statistics.median(run[step][name] for run in runs) for name in runs[0][step]}
            _row(f"{title} of {package}", seconds)
            totals[step] = {name: totals[step].get(name, 0) + value for name, value in seconds.items()}
    _row("Cold build of all three", totals[0])
    _row("Rebuild of all three", totals[1])
    printing.row("Server's peak memory", "", "", f"{max(memory):.0f} MB")


def _loop_file(count: int) -> str:
    """Generated kernels of each family in turn, with the names that each defines made its own."""
    programs = (generate(family, seed) for seed in itertools.count(9000) for family in FAMILIES)
    parts = []
    for number, program in zip(range(count), (each for each in programs if each.language == "c"), strict=False):
        defined = {*re.findall(r"^(?:\w[\w *]*?|} )\b(\w+) ?[(\[{=;]", program.kernel, re.M)}
        text = re.sub(rf"\b(?:{'|'.join(defined)})\b", rf"\g<0>_{number}", program.kernel)
        parts.append(text + "".join(f"#undef {name}\n" for name in re.findall(r"^#define (\w+)", text, re.M)))
    return "".join(parts)


def loops(clang: str, repeats: int = 3) -> None:
    runs = []
    for _ in range(repeats):
        with sandbox(clang) as box:
            (box.folder / "loops.c").write_text(_loop_file(100))
            runs.append(seconds := dict[str, float]())
            for name, compiler in _compilers(box).items():
                before = cpu_time.so_far()
                box.run(*compiler.split(), "-O3", "-c", "loops.c")
                seconds[name] = cpu_time.so_far() - before
            planned = box.stats()["planned_functions"]
    _row(
        f"100 loop functions, {planned} planned",
        {name: statistics.median(run[name] for run in runs) for name in runs[0]},
    )


def _long_file(lines: int) -> str:
    """Ten lines to a function. One in ten has a loop, and one in a hundred a nest that gets a plan."""
    straight = "unsigned f{0}(int n, unsigned *a) {{\n unsigned h = {0};\n if (n)\n  h = h * h + *a++ / {0};\n"
    serial = "unsigned f{0}(int n, unsigned *a) {{\n unsigned h = {0};\n while (n--)\n  h = h * h + *a++ / {0};\n"
    nest = (
        "unsigned f{0}(int n, float *a, float *c) {{ unsigned h = {0};\n for (int i = 0; i < n; i++) {{ float s = 0;\n"
        "  for (int k = 0; k < n; k++) s += a[i + k] * a[k + {0}];\n  c[i] = s; }}\n"
    )
    rest = " h ^= h >> 3;\n h *= 77;\n h += n;\n return h;\n}}\n\n"
    heads = [nest, *([straight] * 9 + [serial]) * 9, *[straight] * 9]
    return "".join((heads[n % 100] + rest).format(n) for n in range(1, lines // 10 + 1))


def scaling(clang: str) -> None:
    for lines in 20_000, 200_000:
        with sandbox(clang) as box:
            (box.folder / "long.c").write_text(_long_file(lines))
            cells = []
            for compiler in _compilers(box).values():
                memory, before = [0.0], cpu_time.so_far()
                timed = ["/usr/bin/time", "-o", "peak", "-f", "%M", *compiler.split(), "-O2", "-c", "long.c"]
                with _watching_server(box, memory):
                    box.run(*timed, timeout=1800)
                peak = int((box.folder / "peak").read_text()) * 1024 / 1e6
                server = f", server {max(memory):.0f} MB" if compiler == CCWRAP else ""
                cells.append(f"{cpu_time.so_far() - before:.1f} s, {peak:.0f} MB{server}")
            planned = box.stats()["planned_functions"]
        printing.row(f"{lines:,} lines, {planned} functions planned", *cells)


def main() -> None:
    parts = {"bypass": bypass, "general": general, "loops": loops, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--clang", default="clang-19")
    options = parser.parse_args()
    printing.head("CPU time", "clang", "ccache", "ccwrap")
    for name in options.parts:
        parts[name](options.clang)


if __name__ == "__main__":
    main()
