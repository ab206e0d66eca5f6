"""The parts of tuning that need no search: output checks, energy counters, the sampler, the space, the lock's text."""

import os
import random
import signal
import threading
import time
from unittest.mock import Mock

import pytest

from ccwrap.core import lock, toolchain
from ccwrap.core.errors import UserError
from ccwrap.core.plan import FunctionPlan, Hint, Jam, Tiling
from ccwrap.driver.unit import Unit
from ccwrap.measure.energy import Rapl
from ccwrap.measure.estimate import Estimate
from ccwrap.measure.execution import execute
from ccwrap.measure.outputs import Check
from ccwrap.measure.sampling import Sample, Sampler
from ccwrap.measure.symbols import Symbols
from ccwrap.tune import locking
from ccwrap.tune.guesses import Guesses
from ccwrap.tune.history import History
from ccwrap.tune.space import SWITCHES, Space
from ccwrap.tune.targets import Target, _are_enough
from ccwrap.tune.twin import Twin
from tests.support.project import processes_with, wait_until


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ("x = 1.0000001 m", "x = 1.0000002 m", True),
        ("1.5ms  -2.5e-3", "1.5000001ms -2.5000001e-3", True),
        ("0x1.000001p+0", "0x1.000002p+0", True),
        ("1", "0.99999999", True),
        ("1.0", "1.001", False),
        ("1.0", "-1.0", False),
        ("1.0", "nan", False),
        ("1e+999", "2e+999", False),
        ("count 100000000", "count 100000001", False),
        ("hash 123456789e1a", "hash 123456788e1a", False),
        ("hash 123456789e1", "hash 123456788e1", False),
        ("10.0000001.1", "10.0000002.1", False),
        ("x 1.0", "y 1.0", False),
        ("1.0\n", "1.0\n1.0\n", False),
        ("1.0 2.0", "1.0", False),
        ("\0 1.0000001", "\0 1.0000002", False),
    ],
)
def test_a_tolerance_applies_to_real_numbers_only(expected, actual, same):
    pair = {"out": expected.encode()}, {"out": actual.encode()}
    assert (not Check(relative=1e-6).difference(*pair)) == same
    assert Check().difference(*pair)


def test_rapl_counts_every_wrap_and_no_overlapping_zone(tmp_path):
    for zone, name in {"0": "package-0", "0:0": "core", "0:1": "dram", "1": "psys"}.items():
        (folder := tmp_path / f"intel-rapl:{zone}").mkdir()
        for file, text in {"name": name, "energy_uj": 900, "max_energy_range_uj": 999}.items():
            (folder / file).write_text(f"{text}\n")
    rapl = Rapl(str(tmp_path), poll_seconds=0.005)

    def run():
        for reading in 500, 100, 700:  # 600 each
            for counter in tmp_path.glob("*/energy_uj"):
                (tmp_path / "new").write_text(str(reading))
                os.replace(tmp_path / "new", counter)
            time.sleep(0.3)

    assert rapl(run)[1] == pytest.approx(2 * 1800e-6)
    assert not Rapl(str(tmp_path / "none")).zones and not rapl.unreadable
    (tmp_path / "intel-rapl:0:1/energy_uj").unlink()
    assert Rapl(str(tmp_path)).unreadable == [tmp_path / "intel-rapl:0:1"]


def test_the_sampler_follows_forks_and_reads_what_counters_there_are(project):
    project.write("a.c", """#include <stdlib.h>
        #include <sys/wait.h>
        #include <time.h>
        #include <unistd.h>
        volatile long sink;
        __attribute__((noinline)) static void busy(void) { while (clock() < 300000) for (int i = 0; i < 999999; i++) sink += i; }
        int main(void) { if (!fork()) busy(), _exit(0); wait(0); execlp("true", "true", (char *)0); }""")  # fmt: skip
    project.ok(project.clang, "-O2", "a.c", "-o", "a")
    sampler = Sampler(project.clang, project.root, events="1:1 999:0")  # the task clock, and none that exists
    assert execute("./a", project.folder, project.env | sampler.environment, 60).status == 0
    symbols = Symbols(toolchain.find(project.clang, False, ""), project.folder / "a")
    samples = list(sampler.samples())
    ours = [symbol for s in samples if s.binary == str(project.folder / "a") for symbol in symbols.at(s.offset)]
    assert len(ours) > 0.8 * len(samples) > 10 and {(each.name, each.file) for each in ours} == {("busy", "a.c")}
    assert not any(sample.counters[1] for sample in samples)
    assert sum(sample.counters[0] for sample in samples) in (0, pytest.approx(3e8, rel=0.9))  # 0 without perf events


@pytest.fixture
def product(project):
    return Unit(toolchain.find(project.clang, False, ""), project.folder / "kernel.c", ["-O2"]).module.functions[
        "product"
    ]


def test_the_space_holds_the_register_and_cache_constraints(product):
    (inner,) = (loop for loop in product.flow.loops if loop.height == 1 and len(loop.nest) == 3)
    outer, nest = inner.parent.number, inner.nest[-1].number
    space = Space(product, [outer], [inner.number], [nest], SWITCHES)

    def violation(**parts):
        return space.grid.violation(space.point(FunctionPlan(**parts)))

    assert violation(jams={outer: Jam(8)}) == violation(jams={outer: Jam(32, True)}) == 0
    assert 0 < violation(jams={outer: Jam(32)}) < violation(loops={inner.number: Hint(16, 8, 32)}) < 1
    assert violation(tiling=Tiling((32, 32))) == 0
    draw = random.Random(0)
    for _ in range(200):
        plan = space.plan(space.grid.sample(draw))
        assert space.plan(space.point(plan)) == plan == FunctionPlan.from_data(plan.to_data())


def test_a_tile_must_fit_the_cache(product, monkeypatch):
    monkeypatch.setattr("ccwrap.tune.space.cache_bytes", lambda: 256 << 10)
    space = Space(product, [], [], [product.flow.nests()[0].number], ())
    assert [space.grid.allows(space.point(FunctionPlan(Tiling(sizes)))) for sizes in ((64, 64), (256, 1024))] == [
        True,
        False,
    ]


def test_cache_misses_put_tiling_first(product):
    def first(counters):
        return Guesses(Target("", "product", "", False, [], 1, counters), product).probes(False)[0]

    assert first([1000, 50, 0]).tiling and not first([1000, 0, 0]).tiling and not first([0, 0, 0]).tiling


def test_a_lock_is_sorted_and_reads_back_whole(tmp_path):
    plan = FunctionPlan(
        Tiling((8, 16), 4),
        {n: Hint(2, 2, 4) for n in range(2, 9)},
        (0,),
        {1: Jam(4, True)},
        ("gvn",) * 40,
        3,
        True,
        "avx2",
        64,
        32,
    )
    entries = [
        lock.Entry(name, file, digest, plan, 0, "19.1.7", "time")
        for file in ('z "q".c', "é.c", "")
        for name in "ba"
        for digest in "21"
    ]
    path = tmp_path / "ccwrap.lock"
    locking.update(path, entries[5:], [])
    locking.update(path, entries[:7], [])
    assert path.read_text() == locking.text_of(entries)
    assert [(e.key, e.plan) for e in lock.read(str(path)).entries] == sorted((e.key, plan) for e in entries)


def test_a_history_of_version_1_opens_and_a_later_one_is_refused(tmp_path):
    path = tmp_path / "history.jsonl"
    path.write_text(
        '{"version":1,"targets":[{"source":"a.c","name":"f","hash":"1","shared":false,"binaries":["a"],"share":0.5,"counters":[0,0,0],"loops":[1.0]}]}\n'
        '{"version":1,"noise":0.01}\n'
        '{"version":1,"key":"k","trial":{"verdict":"passed","binary":"b","applied":{"0":{"align":64}},"ratios":[2.0],"size":9,"identical":false,"seconds":1.5,"detail":"","evidence":{}}}\n'
    )
    history = History(path)
    assert (history.targets[0].name, history.noise, history.trials["k"].gain) == ("f", 0.01, 2)
    assert history.trials["k"].plans == {0: FunctionPlan(align=64)}
    path.write_text(path.read_text() + '{"version":2}\n')
    with pytest.raises(UserError, match=r"history.jsonl:4: .*version 1"):
        History(path)


def test_identical_code_is_seldom_taken_for_a_gain():
    draw = random.Random(0)
    false_gains = sum(Estimate.of_few([draw.lognormvariate(0, 0.05) for _ in range(6)]).low > 1 for _ in range(4000))
    assert 0.015 < false_gains / 4000 < 0.035


def test_an_interrupt_ends_both_runs_that_share_a_core(tmp_path):
    runner = Mock(run=lambda patience: execute(f"touch {tmp_path}/$$; sleep 100; true", tmp_path, os.environ, 200))
    runner.moved.return_value = runner

    def interrupt():
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before, start = signal.signal(signal.SIGUSR1, signal.default_int_handler), time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Thread(target=interrupt).start()
            Twin(runner, None, {}).run({}, {})
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert not processes_with(f"touch {tmp_path}/") and time.monotonic() - start < 90


def test_only_the_builds_own_code_asks_for_more_samples():
    hot, spread = [Sample("/app", 0, ())] * 30, [Sample("/sh", 1024 * place, ()) for place in range(10)] * 3
    assert _are_enough(hot + spread, {"/app"}) and not _are_enough(hot + spread, {"/app", "/sh"})
    assert not _are_enough(spread, {"/app"}) and _are_enough(spread * 40, {"/app"})
