"""Profile your own workload and search for better plans on it, and keep them in ccwrap.profile and ccwrap.lock.

example: ccwrap tune --budget 10m --build 'make -B' --run './app input.dat'
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ccwrap.cli import workload_options
from ccwrap.core import config, installation
from ccwrap.core.config import Settings
from ccwrap.core.errors import UserError
from ccwrap.core.exclusion import demangled

if TYPE_CHECKING:
    from ccwrap.measure.estimate import Estimate
    from ccwrap.tune.build import Build
    from ccwrap.tune.tuning import Outcome
    from ccwrap.tune.workload import Workload

_TALLIES = ("measured", "resumed", "identical")
_LEAST_MATCHING = 0.9  # of a profile's counts
_WORTH_A_LINE = 0.05  # of a run's time
_MOST_LISTED = 10  # of its stale functions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    table = workload_options.add(parser)
    table.add_argument("--confirm", metavar="COMMAND", help="a run on a second input, which must not get worse")
    table.add_argument("--objective", help="time, size or energy")
    table.add_argument("--meter", metavar="COMMAND", help="prints the joules used so far")
    table.add_argument("--budget", metavar="SECONDS", help="600 by default, or as 90s or 10m; 0 only takes the profile")
    parser.add_argument("--estimate-energy", action="store_true", help="tune for energy as estimated from times")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the trials over this Dask cluster")
    parser.add_argument("--trials", type=int, default=math.inf, metavar="N", help="end the search after N new trials")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fresh", action="store_true", help="do not resume from the history")
    parser.add_argument("--check", action="store_true", help="only build, and fail if an entry or the profile is stale")
    parser.add_argument("--prune", action="store_true", help="only build, and remove the stale entries")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _in_words(estimate: Estimate, objective: str) -> str:
    if objective == "size":
        return f"{abs(1 - 1 / estimate.speedup):.2%} {'smaller' if estimate.speedup >= 1 else 'larger'}"
    kind = "as fast" if objective == "time" else f"less {objective}"
    return f"{estimate.speedup:.3f}x {kind} (95% interval {estimate.low:.3f} to {estimate.high:.3f})"


def _print_profile(outcome: Outcome, path: Path) -> None:
    found = outcome.profile
    for name, label in ("gain", "profile"), ("second input", "profile, on the second input"):
        if name in found.estimates:
            print(f"{label}: {_in_words(found.estimates[name], outcome.objective)}")
    if found.is_for_code:
        print("profile: it costs no time, and it makes less code")
    if found.is_written:
        print(f"wrote {path}; commit it")
    elif found.refusal and outcome.objective != "size":
        print(f"no new profile: {found.refusal}")


def _print_next_steps(outcome: Outcome) -> None:
    from ccwrap.tune import thin

    if outcome.unsearched:
        whole, waiting = outcome.unsearched
        if waiting:
            print(f"not searched yet: hot functions that take {waiting:.0%} of the run's time")
        if whole - waiting >= _WORTH_A_LINE:
            print(f"out of reach: {whole - waiting:.0%} of the run's time, such as cold functions and other libraries")
        print("to search further, run the same command again")
    if gain := outcome.profile.estimates.get("thin"):
        print(f"ThinLTO makes clang's build {_in_words(gain, outcome.objective)}; add {thin.FLAGS}, and tune again")


def _print(outcome: Outcome, lock: Path) -> None:
    verdict, counts = outcome.verdict, outcome.counts
    _print_profile(outcome, lock.with_name(config.PROFILE_NAME))
    print(
        f"trials: {counts['measured']} new ({counts['identical']} not run, as identical), {counts['resumed']} resumed"
    )
    if rejected := ", ".join(f"{count} {kind}" for kind, count in counts.items() if kind not in _TALLIES):
        print(f"rejected: {rejected}; reproducers are in {outcome.reproducers[0].parent}")
    for entry in outcome.entries:
        print(f"{entry.name}: {entry.plan}")
    for whole in outcome.files:
        print(f"{whole.file}: {whole.plan}")
    if any(entry.plan.reassociate for entry in outcome.entries):
        print("reassociate changes results; they were within the tolerance on the inputs that were run")
    for name, estimate in verdict.estimates.items():
        name = "best found" if verdict.refusal and name == "gain" else name
        print(f"{name}: {_in_words(estimate, outcome.objective)}")
    if verdict.refusal:
        state = "unchanged" if lock.exists() else "not written"
        print(f"no {'further ' * outcome.profile.is_written}gain: {verdict.refusal}; {lock.name} is {state}")
    else:
        how = (
            f"{verdict.size} bytes now" if outcome.objective == "size" else f"confirmed over {verdict.layouts} layouts"
        )
        print(f"wrote {lock} ({how}); commit it")
    _print_next_steps(outcome)


def _as_data(outcome: Outcome) -> dict[str, object]:
    found = {name.replace(" ", "_"): asdict(each) for name, each in outcome.profile.estimates.items()}
    return {
        "objective": outcome.objective,
        "no_gain": outcome.verdict.refusal or None,
        "estimates": {name.replace(" ", "_"): asdict(each) for name, each in outcome.verdict.estimates.items()},
        "functions": [{"name": e.name, "file": e.file, "plan": e.plan.to_data()} for e in outcome.entries],
        "files": [{"file": entry.file, "plan": entry.plan.to_data()} for entry in outcome.files],
        "trials": {**dict.fromkeys(_TALLIES, 0), **outcome.counts},
        "reproducers": list(map(str, outcome.reproducers)),
        "thin_lto": found.pop("thin", None),
        "profile": {
            "written": outcome.profile.is_written,
            "refusal": outcome.profile.refusal or None,
            "estimates": found,
        },
        "unsearched": outcome.unsearched and outcome.unsearched[0],
    }


def _check(options: argparse.Namespace, workload: Workload, settings: Settings) -> int:
    from ccwrap.tune import guidance, locking, workspace
    from ccwrap.tune.linking import Linker

    locked, counts = locking.read(workload.lock), guidance.of_tree(workload.root, settings)
    stale, unused, matching, unfit, changed = {}, {}, 1.0, "", []
    if (count := len(locked.entries) + len(locked.files)) or counts:
        with workspace.built(workload, settings, Path(options.prefix, "bin")) as space:
            build = space.build
            if counts:
                unfit = counts.unfit_for(build.toolchain.version)
                keys = {key for each in build.compiles.values() for key in each.keys}
                matching, changed = (0, []) if unfit else (counts.share_of(keys), counts.missing_from(keys))
            if count:
                build = guidance.guided(build, counts, settings, Linker(build.toolchain, space.scratch))
                stale, unused = locking.stale(locked, build), locking.unused(locked, build)
    if options.prune and stale:
        locking.update(workload.lock, [], stale)
    if options.json:
        rows = [{"line": e.line, "name": e.name, "file": e.file, "reason": why} for e, why in stale.items()]
        print(json.dumps({"entries": count, "stale": rows} | ({"profile": matching} if counts else {}), indent=2))
    else:
        for entry, why in stale.items():
            print(f"{workload.lock}:{entry.line}: {entry.name} is stale: {why}")
        for entry, why in unused.items():
            print(f"{workload.lock}:{entry.line}: {entry.name} is not checked: {why}")
        advice = "; removed" if options.prune else "; run `ccwrap tune` again, or `ccwrap tune --prune`"
        summary = f"entries: {count}, stale: {len(stale)}{advice if stale else ''}"
        if workload.lock.exists():
            print(summary)
        elif not counts:
            print(f"there is no {workload.lock} and no profile, so nothing is stale")
        if counts:
            path = workload.root / config.PROFILE_NAME
            for each in changed[:_MOST_LISTED]:
                share = each.total / counts.total
                print(f"{path}: {demangled(each.name)} has changed or is gone, with {share:.1%} of the counts")
            state = f"matches the code with {math.floor(100 * matching)}% of its counts"
            advice = "; run `ccwrap tune` again" * (matching < _LEAST_MATCHING)
            print(f"{path} {f'is ignored: {unfit}' if unfit else state}{advice}")
    return int(bool(stale or matching < _LEAST_MATCHING) and not options.prune)


def _tune(options: argparse.Namespace, workload: Workload, settings: Settings) -> Outcome:
    from ccwrap.core.progress import Countdown
    from ccwrap.measure import cluster
    from ccwrap.tune import guidance, locking, runs, sizing, worker, workspace
    from ccwrap.tune.tuning import Tuning

    locked = locking.read(workload.lock)
    guidance.of_tree(workload.root, settings)  # to stop before the build if it is damaged
    for own in workload.lock, workload.root / config.PROFILE_NAME:
        if (present := config.find_upward(own.name)) and Path(present) != own:
            raise UserError(f"builds here use {present}, and tune would write {own}; put ccwrap.toml beside it")
    runs.gauge_for(workload, workload.root)  # to stop before the build if there is none
    with contextlib.ExitStack() as stack:
        progress = stack.enter_context(Countdown(workload.budget))
        workers = stack.enter_context(cluster.connect(options.scheduler)) if options.scheduler else None
        if workers:
            stack.callback(workers.everywhere, worker.tidy)
        progress.show("building")
        space = stack.enter_context(workspace.built(workload, settings, Path(options.prefix, "bin")))

        def list_stale(build: Build) -> None:
            for entry, why in locking.stale(locked, build).items():
                progress.say(f"{workload.lock}:{entry.line}: {entry.name} is stale, and ignored: {why}")

        try:
            if owners := sizing.compiles(workload, settings, space.build):
                list_stale(space.build)
                search = sizing.Sizing(workload, settings, space, progress, owners)
                return search.run(workers, options.seed, options.trials, options.fresh)
            tuning = Tuning(workload, settings, space, progress, options.fresh)
            list_stale(tuning.space.build)
            return tuning.run(workers, options.seed, options.trials)
        except KeyboardInterrupt:
            progress.say("interrupted; finished trials are kept, and the same command resumes")
            raise
        except RuntimeError as error:  # a tool of ours, outside any trial
            raise UserError(str(error)) from None


def run(options: argparse.Namespace) -> int:
    installation.limit_threads()
    from ccwrap.tune import workload

    workload_options.handle_signals()
    settings, checks = Settings(), options.check or options.prune
    asked = workload.read(
        workload_options.given(options), settings.objective, options.estimate_energy, "tune", needs_run=not checks
    )
    if checks:
        return _check(options, asked, settings)
    outcome = _tune(options, asked, settings)
    if options.json:
        print(json.dumps(_as_data(outcome), indent=2))
    else:
        _print(outcome, asked.lock)
    return 0
