"""Digit prototypes emerging from noise."""

from itertools import tee
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from emlib import datasets, plots
from emlib.checks import listing
from emlib.em import climb, em_steps
from emlib.labs.controls import Stepper, choice, slider, switch
from emlib.labs.frame import Lab
from emlib.models.count_mixtures import BinomialMixture
from emlib.plots.digits import gallery_frame, gallery_images
from emlib.plots.style import signed
from emlib.trace import Trace

MOST_ITERATIONS = 60
STARTS = {"loud noise": 0.25, "faint noise": 0.0001, "plain grey": 0.0}  # how far a pixel may lie from one half


class DigitLab(Lab):
    """A Bernoulli mixture fitted to the handwritten digits, one iteration at a time."""

    alt = "Ten squares of noise turn into blurred digits as the log-likelihood climbs."

    def __init__(self) -> None:
        super().__init__()
        pixels, self.labels = datasets.digits()
        self.data = BinomialMixture([1], np.full((1, 64), 0.5)).prepare(pixels >= 8)
        self.n_components = self.add(choice("Prototypes", (1, 2, 5, 10, 15), 10))
        self.start = self.add(choice("Start", STARTS))
        self.seed = self.add(slider("Seed", 0, 0, 20))
        self.reveal = self.add(switch("Reveal the true digits"), recompute=False)
        self.step = self.add(Stepper("Iteration"), recompute=False)
        self.step.last = MOST_ITERATIONS
        self.show([self.n_components, self.start, self.seed, self.reveal], [self.step])

    def compute(self) -> None:
        K = self.n_components.value
        noise = np.random.default_rng(self.seed.value).uniform(-1, 1, (K, 64))
        start = BinomialMixture(np.full(K, 1 / K), 0.5 + STARTS[self.start.value] * noise)
        self._steps = em_steps(start, self.data)
        self.run_to(self.step.value)

    def run_to(self, t: int) -> Trace[BinomialMixture]:
        """The first t iterations. Each is computed when it is first asked for, and then kept."""
        self._steps, steps = tee(self._steps)
        return climb(steps, t, stop=None)

    def variant(self) -> tuple[int, bool]:
        return self.n_components.value, self.reveal.value

    def backdrop(self) -> None:
        self.sheet = self.figure.add_axes((0.005, 0.12, 0.575, 0.81))
        self.climb = self.figure.add_axes((0.69, 0.12, 0.302, 0.81))
        self.climb.set(xlim=(-2, MOST_ITERATIONS + 2), ylim=(-46_500, -32_000), xlabel="iteration")
        self.climb.set(ylabel="log-likelihood (nats)", title="How well it fits")
        self.climb.yaxis.set_major_locator(MaxNLocator(4))
        self.climb.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))

    def adjust(self) -> None:
        K, reveal = self.variant()
        gallery_frame(self.sheet, K, min(K, 5))
        what = "commonest true digit" if reveal else "weight"
        self.sheet.set_title(f"Each prototype and its {what}")

    def draw(self) -> str:
        run = self.run_to(t := self.step.value)
        model, heights = run.model, run.log_likelihoods
        names = [f"{weight:.0%}" for weight in model.weights]
        if self.reveal.value:
            names = [f"{row.argmax()} ({row.max() / row.sum():.0%})" if row.any() else "none" for row in self.tally(t)]
        gallery_images(self.sheet, model.probabilities, min(model.n_components, 5), names)
        self.climb.plot(np.arange(1, t + 1), heights[1:], "o-", color=plots.INK, markevery=[-1] if t else [])
        if t == 0:
            self.climb.plot(0, self.climb.get_ylim()[0], "v", color=plots.INK, markersize=9, clip_on=False)
        return self._caption(run)

    def pose(self) -> dict[Any, Any]:
        return {self.step: 20}

    def tally(self, t: int) -> Any:
        """How many images of each true digit each prototype explains best, (K, 10)."""
        model = self.run_to(t).model
        return np.bincount(10 * model.predict(self.data) + self.labels, minlength=10 * model.n_components).reshape(
            -1, 10
        )

    def _caption(self, run: Trace[BinomialMixture]) -> str:
        t, heights, model = run.n_iter, run.log_likelihoods, run.model
        now = signed(heights[t], 0)
        if t == 0:
            return (
                f"The start.\nA darker pixel is likelier to be inked. The log-likelihood is {now}, far off the chart."
            )
        story = f"The log-likelihood rises by {max(heights[t] - heights[t - 1], 0):.1f} to {now}."
        if np.ptp(model.probabilities, axis=0).max() < 0.02:
            story += " Each prototype is the average of all the images, or very nearly."
        elif not self.reveal.value:
            story += " Each prototype is now the average of the images that it was given."
        elif len(unfound := np.setdiff1d(range(10), self.tally(t).argmax(axis=1))):
            story += f" No prototype stands for the digit{'s' * (len(unfound) > 1)} {listing(unfound, most=10)}."
        else:
            story += " Every digit has a prototype of its own."
        return f"Iteration {t}.\n{story}"
