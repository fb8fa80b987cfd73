"""Shrink σ, and watch EM turn into k-means."""

from itertools import product
from typing import Any, NamedTuple

import ipywidgets as w
import numpy as np
from matplotlib.lines import Line2D

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.data import Data
from emlib.em import run_em
from emlib.labs.controls import switch
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.areas import tint
from emlib.plots.k_means import borders
from emlib.variants.hard import MEANS_ONLY, HardEM, round_mixture

START = [(36, 17), (45, 14), (52, 20)]
SIGMAS = (8, 7, 6, 5, 4.5, 4, 3.5, 3, 2.5, 2, 1.5, 1.2, 1, 0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1)
LEFT, RIGHT, BOTTOM, TOP = 31, 61, 8.5, 26.5
GRID = np.stack(np.meshgrid(np.linspace(LEFT, RIGHT, 240), np.linspace(BOTTOM, TOP, 144)), axis=-1)


class Ending(NamedTuple):
    """Where one run ended."""

    mixture: GaussianMixture
    distance: float  # the furthest that a mean lies from its k-means centre


class SoftToHard(Lab):
    """Three round Gaussians of one width on the penguins' bills, beside k-means from the same start."""

    size = (10, 4.4)
    alt = "Penguins' bills shared among three round Gaussians, and the distance from k-means as σ shrinks."

    def __init__(self) -> None:
        super().__init__()
        self.X = datasets.penguins()[["bill_length_mm", "bill_depth_mm"]].dropna().to_numpy()
        self.k_means = run_em(HardEM(round_mixture(START)), self.X, fixed=MEANS_ONLY).model.mixture
        widths = w.SelectionSlider(
            options=[(f"{sigma:g} mm", sigma) for sigma in SIGMAS],
            value=3,
            description="Width σ",
            style={"description_width": "initial"},
            layout={"flex": "1 1 320px", "width": "auto"},
        )
        self.sigma = self.add(widths, recompute=False)
        self.hard = self.add(switch("Hard E-step"))
        self.learn_weights = self.add(switch("Learn the weights"))
        # All four now, so that no control has to wait.
        self._sweeps = {mode: self._sweep(*mode) for mode in product((False, True), repeat=2)}
        self.show([self.sigma, self.hard, self.learn_weights])

    def compute(self) -> None:
        self.endings = self._sweeps[self.hard.value, self.learn_weights.value]

    def backdrop(self) -> None:
        # The plane has the proportions of its limits, so that a circle looks round.
        self.plane = self.figure.add_axes((0.065, 0.125, 0.575, 0.784))
        self.sweep = self.figure.add_axes((0.72, 0.125, 0.265, 0.784))
        self.plane.set(xlim=(LEFT, RIGHT), ylim=(BOTTOM, TOP), xlabel="bill length (mm)", ylabel="bill depth (mm)")
        self.plane.set(title="Where EM ends", yticks=[10, 15, 20, 25])
        key = Line2D([], [], color=plots.INK, linestyle="--", linewidth=1.4, marker="x", markersize=9, mew=2)
        self.plane.legend([key], ["k-means: centres and borders"], loc=(0.49, 1.0), handlelength=3)
        self.sweep.set(xscale="log", xlim=(10, 0.08), ylim=(-0.3, 9), title="Distance from k-means")
        self.sweep.set(xlabel="σ (mm), shrinking", ylabel="furthest mean from its cross (mm)")
        self.sweep.set_xticks([8, 3, 1, 0.3, 0.1], ["8", "3", "1", "0.3", "0.1"])
        self.sweep.minorticks_off()

    def draw(self) -> str:
        mixture, distance = self.endings[self.sigma.value]
        tint(self.plane, self._shares(mixture, GRID.reshape(-1, 2)).reshape(*GRID.shape[:2], -1), 0.25)
        plots.points(self.plane, self.X, shares := self._shares(mixture, self.X))
        means = np.where(mixture.weights[:, None] > 0, mixture.means, np.nan)  # NaN is not drawn.
        plots.ellipses(self.plane, means, mixture.covariances)
        plots.centres(self.plane, means)
        for k in np.flatnonzero(mixture.weights == 0).tolist():
            self.plane.plot(*mixture.means[k], "o", color=plots.colour(k), markersize=11, markerfacecolor="white")
        borders(self.plane, self.k_means.means)
        self.plane.plot(*self.k_means.means.T, "x", color=plots.INK, markersize=14, markeredgewidth=2, zorder=6)
        self.sweep.plot(SIGMAS, [ending.distance for ending in self.endings.values()], color=plots.INK)
        self.sweep.plot(self.sigma.value, distance, "o", color=plots.INK, markersize=11)
        return self._caption(mixture, distance, shares)

    def pose(self) -> dict[Any, Any]:
        return {self.sigma: 2.5}

    def _sweep(self, hard: bool, learn_weights: bool) -> dict[float, Ending]:
        data = round_mixture(START).prepare(self.X, fixed=("covariances",) if learn_weights else MEANS_ONLY)
        return {sigma: self._run(sigma, hard, data) for sigma in SIGMAS}

    def _run(self, sigma: float, hard: bool, data: Data) -> Ending:
        start: Any = round_mixture(START, sigma)
        end = run_em(HardEM(start) if hard else start, data, tol=1e-3, warn=False).model
        mixture = end.mixture if isinstance(end, HardEM) else end
        return Ending(mixture, np.linalg.norm(mixture.means - self.k_means.means, axis=1).max())

    def _shares(self, mixture: GaussianMixture, X: Array) -> Array:
        return (HardEM(mixture) if self.hard.value else mixture).e_step(X).responsibilities

    def _caption(self, mixture: GaussianMixture, distance: float, shares: Array) -> str:
        headline = "These are the centres of k-means." if distance < 0.005 else f"{distance:.2f} mm from k-means."
        if self.hard.value:
            moved = np.sum(mixture.predict(self.X) != self.k_means.predict(self.X))
            birds = f"No bird is shared. Of the {len(self.X)}, k-means puts {moved or 'none'} in a different group."
        else:
            birds = f"Birds with no share above 0.9: {np.sum(shares.max(axis=1) < 0.9)} of {len(self.X)}."
        weights = ", ".join(f"{weight:.2f}" for weight in mixture.weights)
        empty = "" if mixture.weights.all() else " A hollow dot is a component with no birds."
        return f"{headline}\n{birds} The weights {'end' if self.learn_weights.value else 'stay'} at {weights}.{empty}"
