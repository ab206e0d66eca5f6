"""Draw rooflines, the latency of each cut of a network, and a search's progress."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ccwrap.core import extras
from ccwrap.core.errors import UserError
from ccwrap.measure.quantities import shown
from ccwrap.measure.roofline import Profile

if TYPE_CHECKING:
    from ccwrap.split.costs import Costs
    from ccwrap.split.placement import Option

_FORMATS = (".svg", ".png", ".pdf")
_COLOURS = ("#0072b2", "#e69f00", "#009e73")
_PER_BYTE = "Operations per byte of memory traffic"


def check(path: Path) -> None:
    extras.require("a plot", "split", "matplotlib")
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"{path}: the name of a plot ends in one of {', '.join(_FORMATS)}")


def _figure(size: tuple[float, float] = (13, 5.5)) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=size, layout="constrained")


def _literal(text: str) -> str:
    return text.replace("$", r"\$")


def _roof(axes: Any, profile: Profile, bandwidth: float, label: str, **style: object) -> None:
    ridge = profile.compute / bandwidth
    intensities = np.array([min(0.03, ridge / 2), ridge, max(1000, 2 * ridge)])
    axes.loglog(intensities, np.minimum(profile.compute, bandwidth * intensities) / 1e9, label=label, **style)
    axes.set(xlabel=_PER_BYTE, ylabel="GFLOPS")
    axes.grid(alpha=0.3)


def _surface(axes: Any, profile: Profile, rate: float) -> None:
    """Each of its three faces has the colour of the limit that holds there."""
    from matplotlib.patches import Patch

    steps = np.linspace(-3, 1.5, 46)
    memory, sent = np.meshgrid(*(np.log10(profile.compute / each) + steps for each in (profile.memory, rate)))
    peak = np.full_like(memory, np.log10(profile.compute))
    limits = np.stack([peak, memory + np.log10(profile.memory), sent + np.log10(rate)]) - 9
    faces = np.array(_COLOURS)[limits.round(6).argmin(0)]
    axes.plot_surface(memory, sent, limits.min(0), facecolors=faces, shade=False, rstride=1, cstride=1, linewidth=0)
    for axis in axes.xaxis, axes.yaxis, axes.zaxis:
        axis.get_major_locator().set_params(integer=True)
        axis.set_major_formatter(lambda value, _: f"$10^{{{value:.0f}}}$")
    axes.set(xlabel=_PER_BYTE, ylabel="Operations per byte sent", zlabel="GFLOPS")
    axes.view_init(24, -130)
    names = "Bound by compute", "Bound by memory", f"Bound by the link, {shown(rate, 'B/s')}"
    axes.legend(
        handles=[Patch(color=c, label=name) for c, name in zip(_COLOURS, names, strict=True)],
        loc="upper left",
        bbox_to_anchor=(-0.25, 1),
    )


def roofline(profile: Profile, path: Path) -> None:
    figure = _figure()
    figure.suptitle(_literal(str(profile)))
    axes = figure.add_subplot(1, 1 + bool(profile.link), 1)
    for size, rate in profile.caches:
        _roof(axes, profile, rate, f"Cache of {size / 1024:,.0f} KiB, {shown(rate, 'B/s')}", linestyle="--")
    _roof(axes, profile, profile.memory, f"Memory, {shown(profile.memory, 'B/s')}", color="black")
    axes.legend()
    if profile.link:
        _surface(figure.add_subplot(1, 2, 2, projection="3d"), profile, profile.link.up)
    figure.savefig(path)


def cuts(
    costs: Costs, offered: Sequence[Option], chosen: Mapping[str, Option], machines: Mapping[str, Profile], path: Path
) -> None:
    figure = _figure()
    bars, roofs = figure.subplots(1, 2, width_ratios=(3, 2))
    places, below = [each.cut for each in offered], np.zeros(len(offered))
    for part, colour in zip(("device", "link", "server"), _COLOURS, strict=True):
        heights = 1000 * np.array([getattr(each, part) for each in offered])
        bars.bar(places, heights, bottom=below, color=colour, label=part.capitalize())
        below = below + heights
    for (name, option), marker in zip(chosen.items(), "v^", strict=False):
        bars.plot(option.cut, 1000 * option.latency, marker, color="black", markersize=9, label=f"Policy {name}")
    top = min(below.max(), 2500 * max(each.latency for each in (offered[0], offered[-1], *chosen.values())))
    bars.set(xlabel="Layers on the device", ylabel="Predicted latency, ms", ylim=(0, 1.1 * top or 1))
    bars.xaxis.get_major_locator().set_params(integer=True)
    bars.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    intensities = [each.operations / each.memory_bytes for each in costs.layers if each.operations * each.memory_bytes]
    for (name, profile), colour in zip(machines.items(), _COLOURS[::2], strict=True):
        _roof(roofs, profile, profile.memory, f"{name.capitalize()}, with a dot for each layer", color=colour)
        roofs.plot(intensities, [profile.attainable(each) / 1e9 for each in intensities], "o", color=colour, alpha=0.5)
    roofs.legend()
    figure.savefig(path)


def _embedded(figure: Any) -> str:
    """The source of an image in a page."""
    import matplotlib

    with matplotlib.rc_context({"svg.hashsalt": "0"}):  # the same data give the same bytes
        figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"


def loops(profile: Profile, intensities: Sequence[float]) -> str:
    """Each is numbered from 1, and drawn from the memory's roof to the fastest cache's."""
    axes = (figure := _figure((9, 4))).subplots()
    fastest = max(profile.memory, *(rate for _, rate in profile.caches), 0)
    _roof(axes, profile, fastest, f"Fastest cache, {shown(fastest, 'B/s')}", linestyle="--", color=_COLOURS[0])
    _roof(axes, profile, profile.memory, f"Memory, {shown(profile.memory, 'B/s')}", color="black")
    for intensity in set(intensities):
        ends = [min(profile.compute, rate * intensity) / 1e9 for rate in (profile.memory, fastest)]
        axes.plot([intensity] * 2, ends, "o-", color=_COLOURS[1])
        numbers = "\n".join(str(number) for number, each in enumerate(intensities, 1) if each == intensity)
        axes.annotate(numbers, (intensity, ends[0]), (0, -6), textcoords="offset points", ha="center", va="top")
    axes.set_ylim(bottom=axes.get_ylim()[0] / 4)
    axes.legend(loc="lower right")
    return _embedded(figure)


def convergence(values: Sequence[float], what: str, step: str) -> str:
    """Each value, and the best so far. One of 0 stands for a trial that was rejected."""
    axes = (figure := _figure((9, 3.2))).subplots()
    steps, own = np.arange(1, len(values) + 1), np.array(values, float)
    axes.plot(steps[own > 0], own[own > 0], ".", color=_COLOURS[0], alpha=0.5, label=step)
    axes.step(steps, np.maximum.accumulate(np.maximum(own, 1)), where="post", color=_COLOURS[1], label="Best so far")
    axes.set(xlabel=step, ylabel=what)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.grid(alpha=0.3)
    axes.legend()
    return _embedded(figure)
