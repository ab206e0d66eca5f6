"""The manual's commands work, and its examples and names are the product's."""

import argparse
import importlib
import itertools
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ccwrap.core import config, config_file, lock, plan
from ccwrap.main import SUBCOMMANDS
from ccwrap.measure import roofline
from tests.support.project import CCWRAP, KERNEL, MAIN, PLAIN
from tests.unit.test_docs import PAGES, ROOT

# These pages' commands suit the small project below. The others need a board, a device or a clone.
RUN = ("start", "speed", "tuning", "size", "builds", "troubleshooting")
# These install something, or take from many seconds to hours. They are only parsed.
SLOW = re.compile(
    r"^(sudo|pipx?|conda|dask) |ccwrap (doctor --fix|compare|calibrate|bisect|tune(?! --(check|budget 0)))"
)
FILES = {
    "src/filter.c": KERNEL,
    "main.c": MAIN,
    "parser.c": PLAIN,
    "Makefile": "CFLAGS = -O2\napp: main.o src/filter.o\n\t$(CC) $(LDFLAGS) $^ -o $@\n",
    "configure": '#!/bin/sh\nexport "$@"\necho "int main(void) {}" > conftest.c && $CC -O2 conftest.c -o conftest\n',
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(app C)\nadd_executable(app main.c src/filter.c)\n",
    "meson.build": "project('app', 'c')\nexecutable('app', 'main.c', 'src/filter.c')\n",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def calls(line):
    """The arguments of each subcommand in a line of shell."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, group in itertools.groupby(lexer, lambda word: word == "&&"):
        program, *arguments = group
        if os.path.basename(program) == "ccwrap" and not arguments[0].startswith("clang"):
            yield arguments
    yield from (inner.split() for inner in re.findall(r"\$\(ccwrap (.*?)\)", line))


def parser_of(subcommand):
    assert subcommand in SUBCOMMANDS
    parser = argparse.ArgumentParser(f"ccwrap {subcommand}", allow_abbrev=False)
    importlib.import_module(f"ccwrap.cli.{subcommand}").add_arguments(parser)
    return parser


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        for inner in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from options_of(inner)


@pytest.mark.parametrize("name", RUN)
def test_the_commands_run(project, name):
    page = ROOT / "docs" / f"{name}.md"
    entry = {"directory": str(project.folder), "file": "src/filter.c", "command": "ccwrap -O2 -c src/filter.c"}
    workload = "[tune]\nbuild = 'make -B'\nrun = './app input.dat'\n"
    path = f"{Path(CCWRAP).parent}:{os.environ['PATH']}"
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if not SLOW.search(line)]
    assert lines
    (measured := project.root / "data/ccwrap/roofline.toml").parent.mkdir(parents=True)
    measured.write_text('compute = "24 GFLOPS"\nmemory = "1 GB/s"\n')  # or `report` would measure this machine
    for line in lines:
        shutil.rmtree(project.folder)
        for file, text in (FILES | {"compile_commands.json": json.dumps([entry]), "ccwrap.toml": workload}).items():
            project.write(file, text).chmod(0o755)
        project.ok("sh", "-ec", line, PATH=path, XDG_DATA_HOME=project.root / "data")
    assert project.stats()["planned_functions"] or name in ("tuning", "size")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_commands_parse(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        for subcommand, *arguments in calls(line):
            parser_of(subcommand).parse_args(arguments)
    for subcommand, rest in re.findall(r"`ccwrap ([a-z]+) ([^`]*)`", page.read_text()):
        if options := set(re.findall(r"--[a-z-]+", rest)):
            assert options <= set(options_of(parser_of(subcommand)))


def test_the_example_files_are_read(tmp_path):
    for text in (block for page in PAGES for block in blocks(page, "toml")):
        (path := tmp_path / "example.toml").write_text(text)
        if "[[" in text:
            lock.read(str(path))
        elif "compute" in text:
            roofline.read(path)
        else:
            list(config_file.settings(str(path), config.DEFAULTS, trusted=False))


def test_each_command_setting_and_key_is_in_the_reference():
    for name, words in ("reference", (*SUBCOMMANDS, *config.DEFAULTS)), ("lock-file", plan.FUNCTION_KEYS):
        text = (ROOT / "docs" / f"{name}.md").read_text()
        assert not [word for word in words if not re.search(rf"`{word}[` ]", text)]
