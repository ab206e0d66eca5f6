"""The recorded build as it comes out under a profile, made from its saved IR."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ccwrap.core import channel, config, files, profile
from ccwrap.core.config import Settings
from ccwrap.core.profile import Profile
from ccwrap.driver import builds
from ccwrap.program.tools import Tools
from ccwrap.tune.build import Build, Compile
from ccwrap.tune.linking import Link, Linker
from ccwrap.tune.runs import Runner

_Result = TypeVar("_Result")


def of_tree(root: Path, settings: Settings) -> Profile | None:
    path = root / config.PROFILE_NAME
    return profile.read(str(path)) if settings.profile and settings.objective != "size" and path.exists() else None


def for_each(owners: Iterable[Compile], work: Callable[[Compile, Tools], _Result]) -> dict[Compile, _Result]:
    """On all cores, since nothing is timed meanwhile."""
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        started = {each: pool.submit(work, each, Tools(each.toolchain, each.job, builds.TIMEOUT)) for each in owners}
        return {owner: future.result() for owner, future in started.items()}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def guided(build: Build, counts: Profile | None, settings: Settings, linker: Linker) -> Build:
    """Its binaries are still the plain build's until `install`."""
    if not counts:
        return build
    fitting = (each for each in build.compiles.values() if not counts.unfit_for(each.toolchain.version))
    orders = {each: counts.order(each.request(settings).excludes) for each in fitting if counts.share_of(each.keys)}

    def keep(content: bytes) -> Path:
        files.publish(str(path := build.records / files.digest(content)), content)
        return path

    def resume(owner: Compile, tools: Tools) -> Compile:
        asked = [orders[owner], channel.TEXT, channel.BITCODE]
        (_, text, bitcode), content = tools.compile(owner.bitcode.read_bytes(), asked, resumes=True)
        return replace(owner, ir=keep(text), bitcode=keep(bitcode), object=keep(content))

    made = for_each(orders, resume)
    objects = {old.object.name: new.object for old, new in made.items()}
    in_links = {owner.keys: order for owner, order in orders.items() if owner.is_linked}
    links = {name: linker.rebased(link, objects, in_links) for name, link in build.binaries.items()}
    return build.changed([made.get(each, each) for each in build.compiles.values()], links) if made else build


def install(build: Build, binaries: Collection[str], runner: Runner, linker: Linker) -> None:
    """Link these anew, and put them into the tree."""
    made: dict[Link, Path] = {}
    for name in binaries:
        if (link := build.binaries[name]) not in made:
            linker.link(link, {}, None, product := linker.folder / f"product-{os.urandom(6).hex()}")
            link.product = made[link] = product
        runner.install({name: made[link]})
