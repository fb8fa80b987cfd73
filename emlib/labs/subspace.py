"""Probabilistic PCA in the plane: a line turns into place, pulled by springs."""

from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.em import run_em
from emlib.fitting.fit import fit
from emlib.labs.controls import Handles, Stepper, choice, slider
from emlib.labs.frame import Lab
from emlib.models.factors import FactorAnalysis
from emlib.plots import factors
from emlib.plots.style import signed

ITERATIONS = 15
REACH = 3.0  # of the picture, in standard deviations
GOAL: dict[str, Any] = {"color": plots.GREY, "linestyle": "--", "linewidth": 1.4}
PAIRS = {
    "long and thin": ("flipper_length_mm", "body_mass_g"),
    "plump": ("bill_length_mm", "flipper_length_mm"),
    "nearly round": ("bill_length_mm", "bill_depth_mm"),
}


class SubspaceLab(Lab):
    size = (10, 4.9)
    alt = "Points tied by springs to a line that turns toward their longest axis, beside its angle and log-likelihood."

    def __init__(self) -> None:
        super().__init__()
        self.birds = datasets.penguins().dropna()[::5]
        self.pair = self.add(choice("Cloud", PAIRS, "plump"), self._load)
        self.noise = self.add(slider("Starting noise σ²", 0.3, 0.02, 3.0, 0.02))
        self.tip = self.add(Handles([], "Tip of the starting arrow", colours=[plots.INK]))
        self.step = self.add(Stepper("Half-step", interval=500), recompute=False)
        self.step.last = 2 * ITERATIONS
        self._load()
        self.show([self.pair, self.noise], [self.step])

    def _load(self) -> None:
        table = self.birds[list(PAIRS[self.pair.value])].to_numpy()
        self.X = (table - table.mean(axis=0)) / table.std(axis=0)
        self.best = fit(FactorAnalysis, self.X, 1, isotropic=True, n_starts=1, tol=1e-8)
        self.tip.points = [-1.3 * np.sign(self.best.model.loadings.prod()), 1.5]  # nearly across the cloud

    def compute(self) -> None:
        tip = self.tip.points[0]
        # An arrow of length 0 has no line to draw.
        start = FactorAnalysis([0, 0], tip if np.hypot(*tip) > 0.02 else [0.02, 0], self.noise.value, isotropic=True)
        self.trace = run_em(start, self.X, max_iter=ITERATIONS, tol=0, warn=False)
        goal = complex(*self.best.model.loadings[:, 0])
        turns = np.abs(np.angle([complex(*model.loadings[:, 0]) / goal for model in self.trace.models], deg=True))
        self.angles = np.minimum(turns, 180 - turns)

    def variant(self) -> str:
        return str(self.pair.value)

    def backdrop(self) -> None:
        self.tip.ax = self.plane = self.figure.add_axes((0.06, 0.11, 0.5, 0.82), aspect="equal")
        self.turn = self.figure.add_axes((0.67, 0.6, 0.315, 0.33))
        self.climb = self.figure.add_axes((0.67, 0.11, 0.315, 0.33))
        self.plane.set(xlim=(-1.25 * REACH, 1.25 * REACH), ylim=(-REACH, REACH))
        self.plane.set_title("Drag the ring to aim the starting arrow")
        self.turn.set(ylim=(-5, 95), yticks=[0, 45, 90], ylabel="degrees", title="Angle to the longest axis")
        self.climb.set(xlabel="iteration", ylabel="nats", title="Log-likelihood")
        for ax in self.turn, self.climb:
            ax.set(xlim=(-0.6, ITERATIONS + 0.6), xticks=range(0, ITERATIONS + 1, 5))
        self.turn.axhline(0, **GOAL)

    def adjust(self) -> None:
        names = [f"{name.rsplit('_', 1)[0].replace('_', ' ')} (standard deviations)" for name in PAIRS[self.pair.value]]
        self.plane.set(xlabel=names[0], ylabel=names[1])
        self.plane.axline((0, 0), tuple(self.best.model.loadings[:, 0]), **GOAL)
        top = self.best.log_likelihood
        self.climb.set_ylim(top - 55, top + 5)
        self.climb.axhline(top, **GOAL)

    def draw(self) -> str:
        position = self.step.value
        t, model = position // 2, self.trace.models[position // 2]
        self.plane.scatter(self.X[:, 0], self.X[:, 1], s=26, color="#5B6470", linewidths=0, zorder=3)
        plots.ellipses(self.plane, model.mean[None], model.covariance[None])
        factors.line(self.plane, model)
        self.plane.plot(*self.tip.points[0], "X", color=plots.INK, markersize=8, markeredgecolor="white", zorder=5)
        if position:
            factors.springs(self.plane, self.X, model, self.trace.models[(position - 1) // 2].transform(self.X))
        for ax, values in ((self.turn, self.angles), (self.climb, self.trace.log_likelihoods)):
            ax.plot(values[: t + 1], "o-", color=plots.INK, markevery=[-1])
        if self.trace.log_likelihoods[t] < (bottom := self.climb.get_ylim()[0]):
            self.climb.plot(t, bottom, "v", color=plots.INK, markersize=9, clip_on=False)
        return self._caption(position, model)

    def pose(self) -> dict[Any, Any]:
        return {self.step: 5}

    def _caption(self, position: int, model: FactorAnalysis) -> str:
        t = position // 2
        state = (
            f"The line is {self.angles[t]:.0f}° from the longest axis (dashed), σ² is {model.noise_variances[0]:.2f}, "
            f"and the log-likelihood is {signed(self.trace.log_likelihoods[t])}."
        )
        if position == 0:
            return f"The start.\n{state} Press Next."
        if position % 2:
            doubt = np.sqrt(model.e_step(self.X).covariances[0, 0])
            return (
                f"E-step {t + 1}.\nThe line stays put. Each penguin is tied to a white knot at its expected place, "
                f"which is known to within {doubt:.2f} of an arrow's length."
            )
        if position == self.step.last and (short := self.best.log_likelihood - self.trace.log_likelihood) > 0.5:
            return f"Not there yet after {t} iterations.\n{state} That is {short:.1f} nats below the top."
        return f"M-step {t}.\nThe knots keep their z, and the springs turn and stretch the line. {state}"
