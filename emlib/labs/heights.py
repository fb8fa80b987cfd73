"""EM for two bell curves over one column, a half-step at a time."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.em import run_em
from emlib.fitting.fit import fit
from emlib.fitting.score_maps import bell_scores
from emlib.fitting.starts import start_at
from emlib.labs.controls import Handles, Stepper, choice, slider, switch
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots import one_column
from emlib.plots.style import signed

MOST_ITERATIONS = 300
HEIGHTS, WAITS = "Galton's heights", "Old Faithful's waits"


@dataclass(frozen=True, eq=False)
class Column:
    x: Array
    label: str
    unit: str
    bins: Array
    start: tuple[float, float]
    labels: Array | None = None

    @property
    def tallest_bar(self) -> float:
        return np.histogram(self.x, self.bins, density=True)[0].max()


@cache
def _column(name: str) -> Column:
    if name == WAITS:
        waits = datasets.old_faithful().waiting.to_numpy(float)
        return Column(waits, "wait for the next eruption (minutes)", "minute", np.arange(36.5, 103, 3), (70, 95))
    galton = datasets.galton()
    labels = (galton.sex == "M").to_numpy(int)
    return Column(galton.height.to_numpy(), "height (inches)", "inch", one_column.INCH_BINS, (60, 74), labels)


@cache
def _landmarks(name: str) -> tuple[float, float]:
    """The log-likelihoods of the best single bell, and of the best pair that `fit` finds."""
    x = _column(name).x
    return bell_scores(x, x.mean(), x.std())[0], fit(GaussianMixture, x, 2).log_likelihood


class Heights(Lab):
    """Two Gaussians over a histogram, with the responsibility curves and the log-likelihood."""

    size = (10, 5.0)
    alt = "Two bell curves over a histogram, their responsibility curves, and the log-likelihood, step by step."

    def __init__(self) -> None:
        super().__init__()
        self.data = self.add(choice("Data", [HEIGHTS, WAITS]), self._new_data)
        self.reveal = self.add(switch("Reveal the sexes"), recompute=False)
        self.means = [
            self.add(slider(f"{name} starts at", 0.0, 0, 1, 0.5, readout_format=".1f"), self._move_rings)
            for name in ("Blue", "Orange")
        ]
        self.rings = self.add(Handles([], "Starting mean", along="x"), self._move_sliders)
        self.step = self.add(Stepper("Half-step", interval=500), recompute=False)
        self.landmarks = {name: _landmarks(name) for name in self.data.options}  # Now, so that no control has to wait.
        self._new_data()
        self.show([self.data, self.reveal], self.means, [self.step])

    def compute(self) -> None:
        start = start_at(self.column.x, [mean.value for mean in self.means])
        self.trace = run_em(start, self.column.x, max_iter=MOST_ITERATIONS, tol=0.01, warn=False)
        self.step.last = 2 * self.trace.n_iter

    def variant(self) -> str:
        return self.data.value

    def backdrop(self) -> None:
        self.rings.ax = self.bells = self.figure.add_axes((0.085, 0.42, 0.55, 0.51))
        self.shares = self.figure.add_axes((0.085, 0.11, 0.55, 0.25))
        self.climb = self.figure.add_axes((0.745, 0.11, 0.235, 0.82))
        self.bells.set_title("Drag the rings")
        self.bells.tick_params(labelbottom=False)
        self.bells.yaxis.set_major_locator(MaxNLocator(4))
        self.shares.set(ylim=(-0.06, 1.06), ylabel="responsibility")
        self.climb.set_xscale("symlog", linthresh=1, linscale=0.4)
        self.climb.set_xticks([0, 1, 10, 100], ["0", "1", "10", "100"])
        self.climb.set(xlim=(-0.3, MOST_ITERATIONS), xlabel="iteration", ylabel="nats", title="Log-likelihood")
        self.climb.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))

    def adjust(self) -> None:
        column, (one_bell, best) = self.column, self.landmarks[self.data.value]
        self.bells.set(xlim=column.bins[[0, -1]], ylim=(0, 1.3 * column.tallest_bar))
        self.bells.set_ylabel(f"density (per {column.unit})")
        self.shares.set(xlim=column.bins[[0, -1]], xlabel=column.label)
        self.climb.set_ylim(1.6 * one_bell - 0.6 * best, 1.12 * best - 0.12 * one_bell)
        for level, name in ((one_bell, "best single bell"), (best, "best pair known")):
            self.climb.axhline(level, color=plots.GREY, linestyle="--", linewidth=1.4)
            self.climb.annotate(name, (MOST_ITERATIONS, level), (0, 9), textcoords="offset points", ha="right", size=10)

    def draw(self) -> str:
        position, column = self.step.value, self.column
        grid = np.linspace(column.bins[0], column.bins[-1], 200)
        if position:
            sharer = self.trace.models[(position - 1) // 2]  # An M-step leaves the last E-step's shares in place.
            one_column.shared_histogram(self.bells, column.x, sharer.predict_proba(column.x), column.bins)
            one_column.responsibility_curves(self.shares, sharer, grid)
        else:
            plots.histogram(self.bells, column.x, column.bins)
            self.shares.text(grid.mean(), 0.5, "not shared out yet", ha="center", va="center", color="#6B7280")
        plots.densities(self.bells, self.trace.models[position // 2], grid)
        for k, point in enumerate(self.rings.points):
            self.bells.plot(*point, "X", color=plots.colour(k), markersize=10, markeredgecolor="white")
        if self.reveal.value and column.labels is not None:
            one_column.true_shares(self.shares, column.x, column.labels, column.bins)
            self.shares.text(grid[-1], 1.1, "● the true fraction of sons", ha="right", size=11)
        scores, bottom = self.trace.log_likelihoods[: position // 2 + 1], self.climb.get_ylim()[0]
        self.climb.plot(scores, "o-", color=plots.INK, markevery=[-1], markersize=8)
        if scores[-1] < bottom:
            self.climb.plot(len(scores) - 1, bottom, "v", color=plots.INK, markersize=9, clip_on=False)
            below = f"down at {signed(scores[-1], 0)}"
            self.climb.annotate(below, (len(scores) - 1, bottom), (7, 7), textcoords="offset points")
        return self._caption(position)

    def pose(self) -> dict[Any, Any]:
        return {self.step: min(2, self.step.last)}

    def _caption(self, position: int) -> str:
        model, score = self.trace.models[position // 2], self.trace.log_likelihoods[position // 2]
        now = signed(score)
        if position == 0:
            return f"The start.\nThe bells are a guess, with log-likelihood {now}. Drag the rings, or press Next."
        if position % 2:
            blue, orange = model.predict_proba(self.column.x).sum(axis=0)
            return (
                f"E-step {position // 2 + 1}.\nEach bar is split in proportion to the heights of the two bells there. "
                f"In all, blue gets {blue:.1f} of the {len(self.column.x)} rows and orange gets {orange:.1f}."
            )
        blue, orange = (
            f"weight {weight:.2f}, mean {mean:.1f}, σ {np.sqrt(variance):.1f}"
            for weight, mean, variance in zip(model.weights, model.means.flat, model.variances.flat, strict=True)
        )
        bells = f"Blue: {blue}. Orange: {orange}. The log-likelihood is {now}"
        if position < self.step.last:
            return f"M-step {position // 2}.\nEach bell is refitted to the bars of its colour. {bells}."
        shortfall = self.landmarks[self.data.value][1] - score
        verdict = f"which is {shortfall:.1f} below the best known" if shortfall > 0.1 else "level with the best known"
        headline = "Stopped" if self.trace.status == "converged" else "Still climbing"
        return f"{headline} after {self.trace.n_iter} iterations.\n{bells}, {verdict}."

    def _new_data(self) -> None:
        self.column = _column(self.data.value)
        self.reveal.disabled = self.column.labels is None
        for mean, value in zip(self.means, self.column.start, strict=True):
            with mean.hold_trait_notifications():
                mean.min, mean.max, mean.value = self.column.x.min(), self.column.x.max(), value
        self.step.value = 0
        self._move_rings()

    def _move_rings(self) -> None:
        self.rings.points = [(mean.value, 1.18 * self.column.tallest_bar) for mean in self.means]

    def _move_sliders(self) -> None:
        """The start is rounded to the sliders' step, so that a drag can put one bell exactly on the other."""
        for mean, value in zip(self.means, self.rings.points[:, 0], strict=True):
            mean.value = round(2 * value) / 2
