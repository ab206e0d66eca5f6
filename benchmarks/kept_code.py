"""In a planned file, the share of the other functions that keep plain clang's machine code.

Every source of lz4, bzip2 and Lua goes through the second back end, as if one function in it had a plan.
"""

from __future__ import annotations

from benchmarks import debian
from benchmarks.build_cost import GENERAL
from benchmarks.sandbox import Sandbox, sandbox
from ccwrap.driver.unit import Unit
from ccwrap.plan import Plan
from ccwrap.transform.apply import finish

SOURCES = {"lz4": "lib/*.c", "bzip2": "*.c", "lua5.4": "src/*.c"}


def _functions(box: Sandbox, content: bytes) -> dict[str, str]:
    (box.folder / "read.o").write_bytes(content)
    listing = box.run(f"llvm-objdump-{box.toolchain.major}", "-d", "--no-leading-addr", "read.o")
    return {block.partition("\n")[0]: block.strip() for block in listing.split("\n\n") if block.startswith("<")}


def main() -> None:
    for clang in "clang-19", "clang-22":
        same = []
        with sandbox(clang) as box:
            for package, pattern in SOURCES.items():
                tree = debian.copy_source(package, box.folder / package)
                box.run("sh", "-c", GENERAL[package].prepare, cwd=tree)
                for source in sorted(tree.glob(pattern)):
                    unit = Unit(box.toolchain, source, ["-O3", "-w", "-ffunction-sections"])
                    ours = _functions(box, finish(unit.tools, unit.module, Plan()))
                    same += [ours.get(name) == code for name, code in _functions(box, unit.plain).items()]
        print(f"{clang}: {sum(same)} of {len(same)} functions ({sum(same) / len(same):.1%})", flush=True)


if __name__ == "__main__":
    main()
