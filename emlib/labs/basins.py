"""The map of basins: every pair of starting means, shaded by the fit that EM ends at."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.data import as_data
from emlib.em import run_em
from emlib.fitting.starts import start_at
from emlib.fitting.survey import LEAST_GAIN, MOST_ITERATIONS, SAME_HEIGHT, survey
from emlib.labs.controls import Handles, Stepper, button, choice
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.basins import LETTERS, SHADES, basin_map, ink_on
from emlib.plots.style import signed
from emlib.trace import Trace
from emlib.variants.rules import small_gain

GRID = np.arange(8, 36.1, 0.5)
VELOCITIES = np.linspace(6, 38, 400)


class Atlas(NamedTuple):
    gallery: list[Trace[GaussianMixture]]  # a run to each of the commonest ends, best first
    ends: Array  # [j, i]: the place in the gallery of the start (GRID[i], GRID[j]), or len(LETTERS)


@cache
def galaxies() -> Array:
    return datasets.galaxies().velocity.to_numpy()


def run_from(means: Any) -> Trace[GaussianMixture]:
    start = start_at(galaxies(), means)
    return run_em(start, galaxies(), max_iter=MOST_ITERATIONS, stop=small_gain(LEAST_GAIN), warn=False)


@cache
def atlas(third: float) -> Atlas:
    first, second = np.triu_indices(len(GRID))  # Swapping two starting means only swaps their labels.
    means = np.column_stack([GRID[first], GRID[second], np.full(len(first), third)])
    data = as_data(galaxies())
    heights = survey([start_at(data, each) for each in means], data).log_likelihoods
    order = np.argsort(-heights)
    levels = np.split(order, np.flatnonzero(np.diff(heights[order]) < -SAME_HEIGHT) + 1)
    commonest = sorted(sorted(levels, key=len)[-len(LETTERS) :], key=lambda level: -heights[level[0]])
    ends = np.full((len(GRID), len(GRID)), len(LETTERS))
    for end, level in enumerate(commonest):
        ends[first[level], second[level]] = ends[second[level], first[level]] = end
    gallery = [run_from(means[level.min()]) for level in commonest]
    return Atlas([run.relabelled(run.model.canonical_order()) for run in gallery], ends)


def flaw(run: Trace[GaussianMixture]) -> str:
    if any("coincide" in warning for warning in run.warnings):
        return "twins"
    return "collapsed" if run.model.collapsed(galaxies()).any() else ""


class BasinMap(Lab):
    """Three components for the galaxies. The ring sets where two of them start, and a list where the third does."""

    size = (10, 5.4)
    alt = "A map of starting means shaded by the optimum they lead to, one run, and a gallery of the optima."

    def __init__(self) -> None:
        super().__init__()
        self.start = self.add(Handles([(11, 17)], "Start", colours=[plots.ALERT]))
        self.third = self.add(choice("Green starts at", [10, 21, 33], 21))
        self.swap = self.add(button("Swap blue and orange", "exchange"), self._swap)
        self.twins = self.add(button("Make them twins", "clone"), self._make_twins)
        self.step = self.add(Stepper("Iteration", interval=150), recompute=False)
        self.compute()
        self.step.value = self.step.last
        self.show([self.third, self.swap, self.twins], [self.step])
        for third in self.third.options:  # Map them all now, so that the list does not have to wait.
            self.render_at({self.third: third})

    def compute(self) -> None:
        self.atlas = atlas(self.third.value)
        cell = np.abs(GRID - self.start.points[0][:, None]).argmin(axis=1)
        self.end = int(self.atlas.ends[cell[1], cell[0]])
        self.run = run_from([*GRID[cell], self.third.value])
        self.step.last = self.run.n_iter

    def scene(self) -> float:
        return self.third.value

    def backdrop(self) -> None:
        self.start.ax = chart = self.figure.add_axes((0.065, 0.11, 0.44, 0.815))
        basin_map(chart, GRID, self.atlas.ends, galaxies())
        chart.set_title("Where each start ends: drag the ring")
        chart.set_xlabel("blue's starting mean (1000 km/s)", color=plots.colour(0))
        chart.set_ylabel("orange's starting mean (1000 km/s)", color=plots.colour(1))
        self.fit = self._panel((0.59, 0.6, 0.395, 0.325))
        self.fit.set(title="This run, from the means marked ▼", xlabel="velocity (1000 km/s)", yticks=[0, 0.1, 0.2])
        self.thumbnails = []
        for end, run in enumerate(self.atlas.gallery):
            ax = self._panel((0.545 + 0.15 * (end % 3), 0.265 - 0.22 * (end // 3), 0.14, 0.145))
            ax.set_axis_off()
            plots.densities(ax, run.model, VELOCITIES)
            for line in ax.lines:
                line.set_linewidth(1.2)
            label = f"{LETTERS[end]}  {signed(run.log_likelihood)}"
            self._tag(ax, label, end)
            ax.text(0.03, 0.82, flaw(run), transform=ax.transAxes, fontsize=10, color=plots.ALERT)
            self.thumbnails.append(ax)
        if (self.atlas.ends == len(LETTERS)).any():
            rest = self.figure.add_axes((0.845, 0.045, 0.14, 0.145))
            rest.set_axis_off()
            self._tag(rest, "rarer ends", len(LETTERS))
            self.thumbnails.append(rest)

    def draw(self) -> str:
        t, run = self.step.value, self.run
        plots.densities(self.fit, run.models[t], VELOCITIES)
        for k, mean in enumerate(run.models[0].means[:, 0]):
            self.fit.plot(mean, 0.275, "v", color=plots.colour(k), markersize=9)
        assert self.start.ax is not None
        self.start.ax.plot(*self.start.points[0], "X", color=plots.ALERT, markersize=10, markeredgecolor="white")
        box = self.thumbnails[self.end]
        frame = np.array([[-0.02, 1.02, 1.02, -0.02, -0.02], [-0.08, -0.08, 1.42, 1.42, -0.08]])
        box.plot(*frame, color=plots.ALERT, linewidth=1.5, transform=box.transAxes, clip_on=False)
        now = signed(run.log_likelihoods[t])
        if t < run.n_iter:
            return f"Iteration {t}.\nThe log-likelihood is {now}."
        name = f"fit {LETTERS[self.end]}" if self.end < len(self.atlas.gallery) else "one of the rarer fits"
        behind = round(self.atlas.gallery[0].log_likelihood, 1) - round(run.log_likelihood, 1)
        verdict = f"{behind:.1f} nats below fit A" if self.end else "the best on the map"
        remark = {
            "twins": " Two components coincide, so this is really a fit with fewer components.",
            "collapsed": " One component has collapsed onto a galaxy or two.",
        }.get(flaw(run), "")
        return f"This start ends at {name}, after {t} iterations.\nThe log-likelihood is {now}, {verdict}.{remark}"

    def _panel(self, place: tuple[float, float, float, float]) -> Axes:
        ax = self.figure.add_axes(place)
        plots.histogram(ax, galaxies(), np.arange(8, 37))
        ax.set(xlim=VELOCITIES[[0, -1]], ylim=(0, 0.29))
        return ax

    def _tag(self, ax: Axes, label: str, end: int) -> None:
        swatch = {"facecolor": SHADES[end], "edgecolor": plots.GREY, "linewidth": 0.5, "pad": 2.5}
        ax.text(0.05, 1.12, label, transform=ax.transAxes, color=ink_on(end), fontsize=11, bbox=swatch)

    def _swap(self) -> None:
        self.start.points = self.start.points[:, ::-1]

    def _make_twins(self) -> None:
        self.start.points = self.start.points[:, [0, 0]]
