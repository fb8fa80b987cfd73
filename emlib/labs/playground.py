"""The playground: drag a start, and watch EM climb from it one half-step at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as w
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.em import run_em
from emlib.fitting.half_steps import HalfSteps
from emlib.fitting.starts import METHODS, start_at, starting_means
from emlib.labs.controls import Handles, Stepper, choice, slider
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.style import signed
from emlib.trace import Trace

MOST_ITERATIONS = 150
PALE = "#E1E4E8"
GEYSER = ("eruption length (minutes)", "wait for the next (minutes)")
PLANE = ("first coordinate", "second coordinate")
DATA: dict[str, tuple[Callable[[], Any], tuple[str, str]]] = {
    "Old Faithful": (datasets.old_faithful, GEYSER),
    "Only 20 eruptions": (lambda: datasets.old_faithful()[:20], GEYSER),
    "Penguins": (
        lambda: datasets.penguins()[["bill_length_mm", "flipper_length_mm"]].dropna(),
        ("bill length (mm)", "flipper length (mm)"),
    ),
    "Two blobs": (lambda: datasets.two_blobs()[0], PLANE),
    "Three blobs": (lambda: datasets.three_blobs()[0], PLANE),
}


class Preset(NamedTuple):
    data: str
    means: list[tuple[float, float]]


PRESETS = {
    "Good start": Preset("Old Faithful", [(2.4, 80), (4.9, 70)]),
    "Slow start": Preset("Old Faithful", [(2.0, 82), (4.3, 56)]),
    "Local optimum": Preset("Three blobs", [(0, 4), (7, 4), (5, 7)]),
    "Collapse": Preset("Only 20 eruptions", [(2.0, 55), (4.0, 80), (4.7, 60)]),
}


class Playground(Lab):
    """EM for a Gaussian mixture in the plane. `preset` is one of PRESETS."""

    size = (10, 4.7)
    alt = "Points and ellipses of a Gaussian mixture, beside the log-likelihood and its lower bound, step by step."

    def __init__(self, preset: str = "Good start") -> None:
        super().__init__()
        self.data = self.add(choice("Data", DATA), self._new_data)
        self.n_components = self.add(choice("Groups", range(1, 7)), self._new_start)
        self.method = self.add(choice("Start", [*METHODS, "by hand"]), self._new_start)
        self.seed = self.add(slider("Seed", 0, 0, 30), self._new_seed)
        self.means = self.add(Handles([], "Starting mean"), self._moved_by_hand)
        self.preset = self.add(w.ToggleButtons(options=list(PRESETS), value=None), self._use_preset)
        self.preset.style.button_width = "auto"
        self.pin = self.add(w.ToggleButton(description="Pin this run", icon="thumb-tack"), self._pin)
        self.step = self.add(Stepper("Half-step"), recompute=False)
        self.pinned: HalfSteps | None = None
        self._loaded = ""
        self.preset.value = preset
        self._use_preset()
        self.show([self.preset, self.pin], [self.data, self.n_components, self.method, self.seed], [self.step])

    def run(self, start: GaussianMixture, X: Array) -> Trace[GaussianMixture]:
        return run_em(start, X, max_iter=MOST_ITERATIONS, tol=0.01, warn=False)

    def compute(self) -> None:
        self.steps = HalfSteps.of(self.run(start_at(self.X, self.means.points), self.X), self.X)
        self.step.last = self.steps.last

    def variant(self) -> tuple[str, int, float, float, bool, bool]:
        """The limits move in coarse steps, so that dragging a mean seldom changes them."""
        runs = [self.steps, *([self.pinned] if self.pinned else [])]
        longest = max(run.last for run in runs) / 2
        top = max(run.log_likelihoods.max() for run in runs)
        # A poor start lies far below all that follows, and would flatten the rest of the curve.
        depth = top - min(run.elbos[min(2, run.last)] for run in runs)
        depth = 1.5 ** np.ceil(np.emath.logn(1.5, max(depth, 5)))
        top = np.ceil(top / (depth / 16) + 0.5) * depth / 16
        width = next(width for width in (5, 10, 20, 40, 60, 100, MOST_ITERATIONS) if width >= longest)
        return self.data.value, width, top - 1.3 * depth, top, self.pinned is not None, self._shows_the_future()

    def backdrop(self) -> None:
        self.means.ax = self.plane = self.figure.add_axes((0.07, 0.115, 0.455, 0.815))
        self.climb = self.figure.add_axes((0.645, 0.4, 0.34, 0.53))
        self.gap = self.figure.add_axes((0.645, 0.115, 0.34, 0.19))
        self.plane.set_title("Drag the rings")
        self.climb.set(ylabel="nats", title="How well it fits", xticks=[])
        self.climb.yaxis.set_major_locator(MaxNLocator(4))
        self.gap.set_yscale("symlog", linthresh=0.1, linscale=0.5)
        self.gap.set(ylim=(-0.02, 500), xlabel="iteration", ylabel="nats")
        self.gap.set_yticks([0, 1, 10, 100], ["0", "1", "10", "100"], fontsize=10)
        self.gap.minorticks_off()
        self.gap.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        self.gap.set_title("The gap between them", fontsize=11, fontweight="normal", pad=3)

    def adjust(self) -> None:
        data, width, bottom, top, pinned, future = self.variant()
        low, high = self.X.min(axis=0), self.X.max(axis=0)
        limits = np.array([low - (high - low) / 8, high + (high - low) / 8]).T
        xlabel, ylabel = DATA[data][1]
        self.plane.set(xlim=limits[0], ylim=limits[1], xlabel=xlabel, ylabel=ylabel)
        span = (-0.03 * width, 1.03 * width)
        self.climb.set(xlim=span, ylim=(bottom, top))
        self.gap.set_xlim(span)
        keys = [
            Line2D([], [], color=plots.INK, label="log-likelihood"),
            Line2D([], [], color=plots.BOUND, label="ELBO"),
        ]
        keys += [Line2D([], [], color=plots.GREY, linestyle="--", label="pinned run")] * pinned
        keys += [Line2D([], [], color=PALE, label="still to come")] * future
        self.climb.legend(handles=keys, loc="lower right", handlelength=1.4, borderaxespad=0.1, labelspacing=0.2)

    def draw(self) -> str:
        position, steps = self.step.value, self.steps
        model = steps.model_at(position)
        plots.points(self.plane, self.X, steps.responsibilities_at(position))
        plots.ellipses(self.plane, model.means, model.covariances)
        trails = np.stack([earlier.means for earlier in steps.trace.models[: position // 2 + 1]], axis=1)
        for k, trail in enumerate(trails):
            self.plane.plot(*trail.T, ".-", color=plots.INK, linewidth=1.2, markersize=5, zorder=4)
            self.plane.plot(*trail[0], "X", color=plots.colour(k), markersize=10, markeredgecolor="white", zorder=4)
        plots.centres(self.plane, model.means)
        for mean in model.means[model.collapsed(self.X)] if position == steps.last else []:
            self.plane.annotate("collapsed", mean, (0, -24), textcoords="offset points", ha="center", color=plots.ALERT)
        if self.pinned:
            rival = self.pinned.model_at(
                self.pinned.last if position == steps.last else min(position, self.pinned.last)
            )
            plots.ellipses(self.plane, rival.means, rival.covariances, ghost=True)
            self.climb.plot(np.arange(self.pinned.last + 1) / 2, self.pinned.log_likelihoods, "--", color=plots.GREY)

        times = np.arange(position + 1) / 2
        height, bound = steps.log_likelihoods[: position + 1], steps.elbos[: position + 1]
        if self._shows_the_future():
            self.climb.plot(np.arange(steps.last + 1) / 2, steps.log_likelihoods, color=PALE, zorder=1)
        self.climb.plot(times, bound, "o-", color=plots.BOUND, markevery=[-1], markersize=10)
        self.climb.plot(times, height, "o-", color=plots.INK, markevery=[-1], markersize=6, linewidth=1.8)
        self.gap.plot(times, height - bound, "o-", color=plots.BOUND, markevery=[-1], linewidth=1.4)
        if height[-1] < (bottom := self.climb.get_ylim()[0]):
            self.climb.plot(times[-1], bottom, "v", color=plots.INK, markersize=9, clip_on=False)
            self.climb.annotate(signed(height[-1], 0), (times[-1], bottom), (7, 6), textcoords="offset points")
        return self._caption(position)

    def pose(self) -> dict[Any, Any]:
        return {self.step: min(8, self.step.last)}

    def _shows_the_future(self) -> bool:
        """Not where the climb to come would give away a preset's story, or lesson 05's about a single group."""
        return not self.preset.value and self.n_components.value > 1

    def _caption(self, position: int) -> str:
        steps = self.steps
        height, bound = steps.log_likelihoods[position], steps.elbos[position]
        now = signed(height)
        if position == 0:
            return f"The start.\nThe ellipses are a guess, with log-likelihood {now}. Drag the rings, or press Next."
        if position == steps.last:
            return self._verdict(now)
        if position % 2:
            return (
                f"E-step {position // 2 + 1}.\nEach point takes the colours of the ellipses that explain it best. "
                f"The ellipses stay put, so the log-likelihood is still {now}, and the ELBO now touches it."
            )
        gain = height - steps.log_likelihoods[position - 1]
        return (
            f"M-step {position // 2}.\nEach ellipse moves to fit the points of its colour. The log-likelihood rises "
            f"by {gain:.2f} to {now}, which leaves the ELBO {height - bound:.2f} behind."
        )

    def _verdict(self, now: str) -> str:
        trace = self.steps.trace
        rival = f" The pinned run ends at {signed(self.pinned.trace.log_likelihood)}." if self.pinned else ""
        if trace.model.collapsed(self.X).any():
            headline, remark = (
                "Collapsed",
                " One ellipse has shrunk onto a point or two: a high score, and no real group.",
            )
        elif trace.status == "converged":
            headline, remark = "Settled", " Further steps change almost nothing. Would another start end higher?"
        else:
            headline, remark = "Still climbing" if trace.status == "max_iter" else "Fell", ""
        return f"{headline} after {trace.n_iter} iterations.\nThe log-likelihood is {now}.{rival}{remark}"

    def _load(self) -> None:
        if self._loaded != self.data.value:
            self.X, self._loaded = np.asarray(DATA[self.data.value][0](), float), self.data.value
            self.pinned, self.pin.value = None, False  # Likelihoods of different data cannot be compared.

    def _use_preset(self) -> None:
        if self.preset.value:
            preset = PRESETS[self.preset.value]
            self.data.value, self.n_components.value = preset.data, len(preset.means)
            self.means.points, self.method.value, self.step.value = preset.means, "by hand", 0
            self._load()

    def _new_data(self) -> None:
        self._load()
        self._new_seed()

    def _new_seed(self) -> None:
        if self.method.value == "by hand":
            self.method.value = METHODS[0]
        self._new_start()

    def _new_start(self) -> None:
        if self.method.value == "by hand" and len(self.means.points) != self.n_components.value:
            self.method.value = METHODS[0]
        if self.method.value != "by hand":
            self.means.points = starting_means(self.X, self.n_components.value, self.method.value, self.seed.value)
        self.preset.value = None

    def _moved_by_hand(self) -> None:
        self.method.value, self.preset.value = "by hand", None

    def _pin(self) -> None:
        self.pinned = self.steps if self.pin.value else None
