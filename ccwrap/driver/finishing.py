"""The trials for size inside one compile or link: whether a module gets them, and what is told of them."""

from __future__ import annotations

from ccwrap.core import channel, memo, quick_json
from ccwrap.driver import client
from ccwrap.size.bench import Bench
from ccwrap.size.finishing import Finishing, finish
from ccwrap.size.objects import Object, Size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ccwrap.driver.context import Context
    from ccwrap.driver.conversation import Conversation
    from ccwrap.predict.request import Request


def asked_otherwise(context: Context, request: Request, ir: bytes, timeout: float) -> dict[str, Any]:
    """What the lock file and the exclusions say of this module, as `size.proposal.answer` gives it."""
    request.measured = {}
    answer = quick_json.loads(client.ask(context.settings, context.installation, request, ir, timeout))
    request.measured = None
    return dict(answer)


def run(
    context: Context, line: channel.Line, ask: Callable[[bytes], bytes], is_link: bool, is_alone: bool
) -> Finishing | None:
    """At the plugin's last point. `is_alone` says that no other module shares the process."""
    (architecture,), _ = line.event()
    settings = context.settings

    def look_up() -> str:
        from ccwrap.core import targets  # which is slow to import

        return targets.of(architecture).size_family

    if not (family := memo.recall(settings.dir, f"size family of {architecture}", context.installation, look_up)):
        return None
    bench = Bench(ask, architecture, family, is_link)
    if is_link and bench.own.spoke:  # the linker would say it of our code instead
        return None
    # A link is a small part of its build, and has dropped what is never used.
    return finish(bench, settings.models, context.toolchain.major, settings.candidates * (1 + is_link), is_alone)


def account(done: Finishing, made: Object) -> list[dict[str, Any]]:
    """As `driver.account` gives it for speed. `made` is the object that stands."""
    bench, rows = done.bench, []
    for name, before in bench.own.functions.items():
        own = bench.traits.get(name)
        if name in bench.own.lowered and not name.startswith("OUTLINED_FUNCTION_"):
            steps = done.steps.get(name) if made is not bench.own else None
            why = own and (own.frozen or (own.pinned and f"only its code generation is steered: {own.pinned}"))
            rows.append(
                {"name": name, "plan": {"steps": steps} if steps else {}, "origin": "model", "predicted_speedup": None}
                | {"reasons": [why] if why else [], "bytes": [before, made.functions.get(name, 0)]}
            )
    return rows


def settle(talk: Conversation, content: bytes) -> str:
    """Gives a compile its account. Returns what its object has gained, in words, or nothing if clang's must stand."""
    done, made = talk.finishing, Object(content)
    assert done is not None
    own, is_better = done.bench.own, done.is_better(made)
    talk.account = quick_json.dumps(account(done, made if is_better else own))
    gained = f"{own.size.fixed} to {made.size.fixed} bytes, {done}"
    return gained if is_better else ""


def settle_link(talks: list[Conversation]) -> bool:
    """Gives each module of a link its account. Returns whether the link may stand."""
    tried = [(talk, done, done.made) for talk in talks if (done := talk.finishing) is not None and done.made]
    before = sum((done.bench.own.size for _, done, _ in tried), Size())
    after = sum((made.size for *_, made in tried), Size())
    stands = after.beats(before) and all(done.is_fit(made) and not made.spoke for _, done, made in tried)
    for talk, done, made in tried:
        talk.account = quick_json.dumps(account(done, made if stands else done.bench.own))
        own = {name: " ".join(steps) for name, steps in done.steps.items() if name in done.bench.own.lowered}
        talk.planned = talk.planned | own if stands else {}
    return stands
