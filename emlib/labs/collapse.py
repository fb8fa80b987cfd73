"""Drive a component onto a point, and see what each safeguard does about it in each set of units."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.fitting.starts import start_at
from emlib.labs.controls import Handles, Stepper, choice
from emlib.labs.frame import Lab
from emlib.labs.playground import GEYSER, PRESETS
from emlib.models.collapse import thinness
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.models.transformation import transformed
from emlib.plots.style import signed
from emlib.variants.reseeding import Reseeded
from emlib.variants.safeguards import LedoitWolf, Prior, Ridge, Unguarded, steps_until_singular
from emlib.variants.variant import Variant

ITERATIONS = 30
VISIBLE_FALL = 0.005  # nats: the least that shows in a caption
SAFEGUARDS: dict[str, Callable[[GaussianMixture], Variant]] = {
    "none": Unguarded,
    "add εI": Ridge,
    "floor": Variant,
    "prior": Prior,
    "Ledoit-Wolf": LedoitWolf,
    "re-seed": lambda start: Reseeded(start, least_weight=0.1),
}


class CollapseLab(Lab):
    """Twenty eruptions and three components. EM works in the chosen units, and the result is shown in minutes."""

    size = (10, 4.7)
    alt = "Three ellipses on twenty eruptions, beside the log-likelihood and each ellipse's narrowest width."

    def __init__(self) -> None:
        super().__init__()
        self.X = datasets.old_faithful().to_numpy()[:20]
        self.per_minute = {
            "minutes": np.ones(2),
            "seconds": np.full(2, 60.0),
            "days": np.full(2, 1 / 1440),
            "standard deviations": 1 / self.X.std(axis=0),
        }
        self.safeguard = self.add(choice("Safeguard", SAFEGUARDS))
        self.units = self.add(choice("EM sees the data in", self.per_minute))
        self.means = self.add(Handles(PRESETS["Collapse"].means, "Starting mean"))
        self.step = self.add(Stepper("Iteration"), recompute=False)
        self.show([self.safeguard, self.units], [self.step])

    def compute(self) -> None:
        factors = self.per_minute[self.units.value]
        start = SAFEGUARDS[self.safeguard.value](start_at(self.X * factors, self.means.points * factors))
        steps = steps_until_singular(start, self.X * factors, ITERATIONS)
        self.models = [transformed(step.model.mixture, np.diag(1 / factors)) for step in steps]
        self.heights = np.array([model.e_step(self.X).log_likelihood for model in self.models])
        self.widths = np.array([thinness(model.weights, model.family).max(axis=1) ** -0.5 for model in self.models])
        self.step.last = len(steps) - 1

    def backdrop(self) -> None:
        self.means.ax = self.plane = self.figure.add_axes((0.07, 0.115, 0.455, 0.815))
        self.climb = self.figure.add_axes((0.645, 0.6, 0.34, 0.33))
        self.narrowest = self.figure.add_axes((0.645, 0.115, 0.34, 0.36))
        self.plane.set(xlim=(0.5, 6), ylim=(38, 98), xlabel=GEYSER[0], ylabel=GEYSER[1], title="Drag the rings")
        span = (-1, ITERATIONS + 1)
        self.climb.set(xlim=span, ylim=(-115, -50), xticks=[], ylabel="nats", title="Log-likelihood")
        self.narrowest.set(
            xlim=span, ylim=(3e-7, 5), yscale="log", xlabel="iteration", ylabel="× the average\nellipse's"
        )
        self.narrowest.set(title="Narrowest width of each", yticks=[1e-6, 1e-4, 1e-2, 1])
        self.narrowest.minorticks_off()

    def draw(self) -> str:
        t, model = self.step.value, self.models[self.step.value]
        plots.points(self.plane, self.X, model.predict_proba(self.X))
        plots.ellipses(self.plane, model.means, model.covariances)
        for k, (start, mean) in enumerate(zip(self.means.points, model.means, strict=True)):
            self.plane.plot(*start, "X", color=plots.colour(k), markersize=10, markeredgecolor="white")
            self.plane.plot(*mean, "+", color=plots.INK, markersize=9)
            self.narrowest.plot(self.widths[: t + 1, k], "o-", color=plots.colour(k), markevery=[-1])
        heights = np.clip(self.heights[: t + 1], *self.climb.get_ylim())
        self.climb.plot(heights, "o-", color=plots.INK, markevery=[-1], clip_on=False)
        if len(falls := np.flatnonzero(np.diff(self.heights[: t + 1]) < -VISIBLE_FALL) + 1):
            self.climb.plot(falls, heights[falls], "v", color=plots.ALERT, markersize=7, clip_on=False)
        if t < self.step.last:
            return f"Iteration {t}.\n{self._facts(t)}"
        headline, culprits = self._verdict()
        for mean in model.means[culprits]:
            self.plane.plot(*mean, "o", markersize=24, color=plots.ALERT, markerfacecolor="none", markeredgewidth=1.5)
        if t < ITERATIONS:
            self.narrowest.plot([t, t + 1], [self.widths[t].min(), 3e-7], ":", color=plots.ALERT)
            self.narrowest.text(t + 2 if t < 20 else t - 9, 1e-6, "singular", color=plots.ALERT)
        return f"{headline}\n{self._facts(t)}"

    def pose(self) -> dict[Any, Any]:
        return {self.step: self.step.last}

    def _facts(self, t: int) -> str:
        sizes = ", ".join(f"{size:.1f}" for size in self.models[t].weights * len(self.X))
        fall = (self.heights[:t] - self.heights[1 : t + 1]).max(initial=0)
        dip = f" It fell at each red triangle, by up to {fall:.2f}." if fall > VISIBLE_FALL else ""
        height = signed(self.heights[t])
        return (
            f"The weights of blue, orange and green are worth {sizes} eruptions. The log-likelihood is {height}.{dip}"
        )

    def _verdict(self) -> tuple[str, Any]:
        """The headline, and which components to circle."""
        last = self.models[-1]
        if self.step.last < ITERATIONS:
            return "The next M-step makes the circled component singular, so EM stops.", [self.widths[-1].argmin()]
        if (thin := self.widths[-1] < 0.1).any():
            return "EM survives, but what is circled is left as a spike or a needle.", thin
        if (starved := last.collapsed(self.X)).any():
            return "No spike, but what is circled rests on too few eruptions to be a group.", starved
        return f"No collapse in {ITERATIONS} iterations.", []
