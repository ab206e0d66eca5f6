"""Run `ccwrap tune` on each loop program. `loop_programs --columns tuned` then times what it found."""

from __future__ import annotations

import argparse
import math
import shutil
from pathlib import Path

from benchmarks.loop_programs import FLAGS, PROGRAMS, TUNED
from ccwrap.measure.timer import Timer
from tests.support.sandbox import CCWRAP, sandbox

RUN_SECONDS = 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all that have not been tuned")
    parser.add_argument("--budget", type=int, default=30, help="seconds per program")
    options = parser.parse_args()
    with sandbox() as box:
        timer, driver = Timer(box.clang, box.folder), box.folder / "main.o"
        box.run(box.clang, *FLAGS, "-c", Path(__file__).with_name("loop_main.c"), "-o", driver)
        for source in PROGRAMS:
            project = TUNED / source.stem
            if source.stem not in options.names if options.names else (project / "tune.log").exists():
                continue
            project.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, project)
            box.run(CCWRAP, *FLAGS, "-c", source.name, "-o", box.folder / "present.o", cwd=project)
            present = timer.link([box.folder / "present.o"])
            rounds = math.ceil(RUN_SECONDS / timer.time(present, present, pairs=1).nanoseconds * 1e9)
            build = f"$CC {' '.join(FLAGS)} {source.name} {driver} -lm -o app"
            asked = ["--build", build, "--run", f"./app {rounds}", "--budget", str(options.budget)]
            report = box.run(CCWRAP, "tune", *asked, cwd=project, timeout=3 * options.budget + 300)
            (project / "tune.log").write_text(report)
            print(f"{source.stem}\n{report}", flush=True)


if __name__ == "__main__":
    main()
