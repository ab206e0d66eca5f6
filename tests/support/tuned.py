"""A small project to tune. Its meter charges a run by whether the binary holds a clone, so results are exact."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from ccwrap.core import installation
from ccwrap.predict import card
from tests.support.project import CCWRAP

MIX = """
__attribute__((noinline)) unsigned mix(unsigned *v, int n, unsigned k) {
    unsigned sum = 0;
    for (int i = 0; i < n; i++) sum += v[i] = v[i] * 31 + k;
    return sum;
}
"""
MAIN = """
#include <stdio.h>
unsigned mix(unsigned *, int, unsigned);
static unsigned v[4096];
int main(int argc, char **argv) {
    unsigned sum = 0;
    for (int round = 0; round < 12000; round++) sum = mix(v, 4000 + argc, sum + 1);
    printf("%u\\n", sum);
}
"""
MAKEFILE = """CFLAGS = -O2
app: main.o libmix.a
\t$(CC) $^ -o $@
libmix.a: lib/mix.o
\tar rcs $@ $^
"""
RUN = 'if sh has-clone; then echo 5; else echo 10; fi >> "$JOULES"; ./app'
METER = "awk '{ sum += $1 } END { print sum + 0 }' \"$JOULES\""


def without_the_model(project):
    """It would clone `mix` by itself, and leave tune nothing to find."""
    folder = project.root / "abstaining"
    folder.mkdir(exist_ok=True)
    for name in card.NAME, card.NAME_OF_WIDE:
        shutil.copy(Path(installation.MODELS, f"{name}.onnx"), folder)
        replace(card.read(installation.MODELS, name), threshold=99).write(str(folder), name)
    return project.write("../config/ccwrap/ccwrap.toml", f'models = "{folder}"')


def set_up(project, **table):
    without_the_model(project)
    project.env |= {"JOULES": str(project.root / "joules"), "CCWRAP_PROFILE": "0"}  # the meter cannot see one
    (project.root / "joules").touch()
    for name in "kernel.c", "plain.c":
        (project.folder / name).unlink()
    project.write("lib/mix.c", MIX)
    project.write("main.c", MAIN)
    project.write("Makefile", MAKEFILE)
    project.write("has-clone", "cat app libmix.so 2> /dev/null | grep -qaF mix.avx2")
    table = {"build": "make", "run": RUN, "objective": "energy", "meter": METER, "budget": 900} | table
    project.write(
        "ccwrap.toml", "[tune]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items() if v is not None)
    )
    return project


def tune(project, *arguments):
    return json.loads(project.ok(CCWRAP, "tune", "--json", *arguments))


def history_lines(project):
    """The finished trials."""
    lines = (
        line for path in project.cache.glob("tune/*/history-*.jsonl") for line in path.read_text().split("\n")[:-1]
    )
    return [line for line in lines if '"trial"' in line]
