"""The plugin's own tests, which need only opt and FileCheck. Session/Testing.h says how they spell a plan.

    lit toolchain/plugin/test --param plugin=ccwrap.so --param llvm_bin=/usr/lib/llvm-19/bin --param output=build/lit

A test may use these:

    %ccwrap     opt, with the plugin
    %reasons    reads what was declined, and wants a CHECK for each whole line of it
    %unchanged  fails unless the IR in %t is the test's own; %unchanged-from-plain compares it with %t.plain
    %decide     inlines and folds, so that a caller with constant arguments keeps only the way that a guard chooses
"""

import os
import shlex
import shutil
import subprocess

import lit.formats

config, lit_config = globals()["config"], globals()["lit_config"]  # lit provides them


def given(name):
    if not lit_config.params.get(name):
        lit_config.fatal(f"give --param {name}=PATH")
    return os.path.abspath(lit_config.params[name])


plugin, tools = given("plugin"), given("llvm_bin")
searched = os.pathsep.join([tools, os.path.join(tools, "..", "libexec", "llvm")])  # conda's FileCheck is there
for name in "opt", "FileCheck":
    if not shutil.which(name, path=searched):
        lit_config.fatal(f"there is no {name} in {tools}")

config.name = "ccwrap"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = given("output")
config.environment["PATH"] = searched + os.pathsep + config.environment["PATH"]


def ask(option):
    return subprocess.run([os.path.join(tools, "opt"), option], capture_output=True, text=True, check=True).stdout


if "polly-tile-sizes" in ask("--help-list-hidden"):
    config.available_features.add("polly")
if int(ask("--version").split("LLVM version ")[1].split(".")[0]) >= 20:
    config.available_features.add("vectorises-past-wraps")
if os.path.exists(os.path.join(tools, "clang")):
    config.available_features.add("clang")

# A draft may leave the declaration of an intrinsic behind.
PRINT = "opt -S -passes=strip-dead-prototypes"
config.substitutions += [
    ("%ccwrap", "opt -S -load-pass-plugin %plugin"),
    ("%plugin", shlex.quote(plugin)),
    ("%reasons", "FileCheck %s --match-full-lines --implicit-check-not=declines"),
    ("%unchanged-from-plain", f"{PRINT} < %t.plain > %t.before && {PRINT} < %t | diff -u %t.before -"),
    ("%unchanged", f"opt -S %s | {PRINT} > %t.before && {PRINT} < %t | diff -u %t.before -"),
    ("%decide", "opt -S -inline-threshold=1000000 -passes='cgscc(inline),function(sccp,early-cse,sccp)'"),
]
