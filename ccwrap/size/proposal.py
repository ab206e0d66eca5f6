"""What is to be tried on a file for size."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ccwrap.core import lock
from ccwrap.core.exclusion import EXCLUDED
from ccwrap.core.spelling import unknown
from ccwrap.predict.request import Request
from ccwrap.program.module import Module

if TYPE_CHECKING:
    from ccwrap.predict.sequences import SequenceModel


def answer(request: Request, module: Module, model: Callable[[], SequenceModel]) -> dict[str, Any]:
    """The lock file's plan for the whole file, or else the model's ranking. `origin` says which."""
    locked = lock.read(request.lock) if request.lock else lock.Lock()
    if name := next(filter(request.excludes, module.functions), ""):
        note = f"{EXCLUDED}: {name}, and a plan for size is one for the whole file"
        return {"origin": "", "excluded": True, "notes": [note]}
    entries = []
    for name in module.functions.keys() & {entry.name for entry in locked.entries}:
        digest = module.functions[name].hash
        entry = locked.find(request.source, name, digest, request.compiler, True)
        if entry and not entry.staleness(digest, request.compiler):
            entries.append(entry)
    if entries:
        return {"origin": "functions", "tuned": all(entry.hash and entry.plan for entry in entries)}
    own = [entry for entry in locked.files if entry.file == request.source]
    if whole := own and locked.find_file(request.source, module.hash, request.compiler):
        strangers = (name for name in whole.plan.functions if name not in module.functions)
        notes = [f"line {whole.line} of the lock file: {unknown('function', n, module.functions)}" for n in strangers]
        return {"origin": "lock", "notes": notes, **whole.plan.to_data()}
    stale = ((entry.line, entry.staleness(module.hash, request.compiler)) for entry in own)
    notes = [f"the lock file's entry at line {line} is stale: {why}" for line, why in stale]
    if not (request.measured and module.target.size_family):
        return {"origin": "", "notes": notes}
    ranked = model().rank(module, request.major, request.level, request.measured)
    return {"origin": "model", "notes": notes, **ranked}
