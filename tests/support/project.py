"""A folder in which tests run ccwrap and plain clang, each strict and with an object cache of its own."""

import contextlib
import json
import os
import shutil
import sys
import time
from pathlib import Path

from ccwrap.core import processes

CCWRAP = str(Path(sys.prefix, "bin", "ccwrap"))

PRODUCT = """
void NAME(int n, int m, int p, const float *a, const float *b, float *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) {
            float sum = 0;
            for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * m + j];
            c[i * m + j] = sum;
        }
}
"""
KERNEL = PRODUCT.replace("NAME", "product")  # which the shipped model plans
PLAIN = "int twice(int x) { return 2 * x; }\n"  # which has nothing to plan
MAIN = """
#include <stdio.h>
void product(int, int, int, const float *, const float *, float *);
static float a[4000], b[4000], c[4000];
int main(int argc, char **argv) {
    (void)argv;
    for (int i = 0, k = 1; i < 4000; i++, k = k * 3 % 17) a[i] = 1.0f / (float)(i + argc), b[i] = (float)k / 7;
    product(36 + argc, 44 + argc, 50 + argc, a, b, c);
    for (int i = 0; i < 37 * 45; i += 50) printf("%a\\n", c[i]);
}
"""


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def processes_with(text):
    """Live processes whose command line holds the text, as a map from each to its parent."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.fsencode(text) in (folder / "cmdline").read_bytes():
                found[int(folder.name)] = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
        except OSError:
            pass
    return found


def sockets_of(pid):
    count = 0
    for path in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            count += os.readlink(path).startswith("socket:")
    return count


class Project:
    def __init__(self, root, major):
        self.root = root
        self.major = major
        self.folder, self.cache, self.tmp = root / "work", root / "cache", root / "tmp"
        self.folder.mkdir()
        self.tmp.mkdir()
        self.clang = shutil.which(f"clang-{major}")
        assert self.clang, f"clang-{major} is missing; `make test` installs it"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("CCWRAP_", "CCACHE_", "MAKE"))}
        self.env.update(
            CCWRAP_CC=self.clang,
            CCWRAP_DIR=str(self.cache),
            CCWRAP_STRICT="1",
            CCWRAP_SERVER_IDLE="20",
            XDG_CONFIG_HOME=str(root / "config"),
            CCACHE_DIR=str(root / "ccache"),
            TMPDIR=str(self.tmp),
        )

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_bytes()

    def script(self, name, body):
        path = self.root / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    def lock(self, **plans):
        entries = (f'[[function]]\nname = "{name}"\n{plan}\n' for name, plan in plans.items())
        self.write("ccwrap.lock", "version = 1\n" + "".join(entries))

    def environment(self, **changes):
        return {name: str(value) for name, value in (self.env | changes).items() if value is not None}

    def run(self, *argv, cwd=".", stdin=b"", **env):
        return processes.run([str(word) for word in argv], 300, stdin, self.folder / cwd, self.environment(**env))

    def ok(self, *argv, **options):
        done = self.run(*argv, **options)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout.decode(errors="replace")

    def compile(self, *arguments, compiler=CCWRAP, **options):
        """The object of a compile that must succeed in silence."""
        done = self.run(compiler, *arguments, "-c", "-o", self.root / "object.o", **options)
        assert (done.returncode, done.stdout, done.stderr.decode()) == (0, b"", "")
        return (self.root / "object.o").read_bytes()

    def plain(self, *arguments, **options):
        return self.compile(*arguments, compiler=self.clang, **options)

    def stats(self):
        """The counters since the last call."""
        return json.loads(self.ok(CCWRAP, "stats", "--json", "--zero"))

    def explain(self, *arguments, **options):
        report = json.loads(self.ok(CCWRAP, "explain", "--json", "--", *arguments, **options))
        return {function["name"]: function for function in report["functions"]}

    def output_of(self, compiler, *sources, flags=("-O3",)):
        """What the program prints. Each source is compiled apart."""
        for source in sources:
            self.ok(compiler, *flags, "-c", source, "-o", source + ".o")
        linker = [compiler, "-fuse-ld=lld"] if any(flag.startswith("-flto") for flag in flags) else [self.clang]
        self.ok(*linker, *flags, *(source + ".o" for source in sources), "-lstdc++", "-lm", "-o", "program")
        return self.ok("./program")

    def assert_same_results(self, *sources, flags=("-O3",), planned=1):
        self.stats()
        expected = self.output_of(self.clang, *sources, flags=flags)
        assert expected
        assert self.output_of(CCWRAP, *sources, flags=flags) == expected
        assert self.stats()["planned_functions"] == planned

    def code(self, content):
        """Each function's instructions, from an object that was made with -ffunction-sections."""
        (self.root / "read.o").write_bytes(content)
        listing = self.ok(f"llvm-objdump-{self.major}", "-d", "--no-leading-addr", self.root / "read.o")
        blocks = (block.strip().partition(">:\n") for block in listing.split("\n\n") if block.startswith("<"))
        return {name[1:]: body for name, _, body in blocks}

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}

    def assert_like_clang(self, command, planned=(), runs=2, **env):
        """Run a shell command with $CC as clang, then as ccwrap, cold and warm, each from the same files.

        Status, both streams and all files must match. The files in `planned` must differ.
        """
        before = self.files()

        def outcome(compiler):
            for name in self.files().keys() - before.keys():
                (self.folder / name).unlink()
            for name, content in before.items():
                if not (self.folder / name).exists() or self.read(name) != content:
                    self.write(name, content)
            done = self.run("sh", "-c", command, CC=compiler, **env)
            return (done.returncode, done.stdout, done.stderr), self.files()

        streams, files = outcome(self.clang)
        for _ in range(runs):
            our_streams, our_files = outcome(CCWRAP)
            assert our_streams == streams
            assert our_files.keys() == files.keys()
            assert {name for name in files if our_files[name] != files[name]} == set(planned)
            assert not list(self.tmp.iterdir())
        return self.stats()

    def servers(self):
        """The supervisors of this cache's plan servers."""
        found = processes_with(f"{self.cache}/server-")
        return [pid for pid, parent in found.items() if parent not in found]
