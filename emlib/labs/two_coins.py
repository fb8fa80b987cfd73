"""Drag a first guess for two coins across the map of the likelihood, and watch EM fill in its table."""

from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.em import run_em
from emlib.fitting.score_maps import two_coin_scores
from emlib.labs.controls import Handles, Stepper, choice, slider
from emlib.labs.frame import Lab
from emlib.models.count_mixtures import BinomialMixture
from emlib.plots import coins
from emlib.plots.style import signed
from emlib.variants.hard import HardEM

TOSSES = 10
CHANCES = np.linspace(0.005, 0.995, 199)


class TwoCoins(Lab):
    """EM for Do and Batzoglou's two coins, with soft guesses or hard ones."""

    size = (10, 4.5)
    alt = "The path of EM on a map of the log-likelihood of two coins, beside the table of expected counts."

    def __init__(self) -> None:
        super().__init__()
        self.heads = datasets.two_coins().heads.to_numpy()
        self.tails = TOSSES - self.heads
        self.hard = self.add(choice("Guesses", [("soft (EM)", False), ("hard", True)]))
        self.chances = [
            self.add(slider(f"{coin} starts at", value, 0.01, 0.99, 0.01), self._move_ring)
            for coin, value in (("A", 0.6), ("B", 0.5))
        ]
        self.ring = self.add(Handles([], "Starting chances", colours=[plots.INK]), self._move_sliders)
        self.step = self.add(Stepper("Half-step", interval=700), recompute=False)
        self._move_ring()
        self.show([self.hard, *self.chances], [self.step])

    def compute(self) -> None:
        start: Any = BinomialMixture([0.5, 0.5], [chance.value for chance in self.chances], TOSSES)
        start = HardEM(start) if self.hard.value else start
        self.trace = run_em(start, self.heads, fixed=("weights",), warn=False)
        self.models = [model.mixture if self.hard.value else model for model in self.trace.models]
        self.step.last = 2 * self.trace.n_iter

    def backdrop(self) -> None:
        self.ring.ax = self.map = self.figure.add_axes((0.065, 0.12, 0.36, 0.8))
        self.table = self.figure.add_axes((0.47, 0.03, 0.52, 0.89))
        coins.likelihood_map(self.map, CHANCES, two_coin_scores(self.heads, TOSSES, CHANCES))
        coins.table_frame(self.table, self.heads, self.tails)
        self.map.set_title("Log-likelihood (paler is higher)")
        self.table.set_title("Expected counts")

    def draw(self) -> str:
        position = self.step.value
        path = np.array([model.probabilities for model in self.models[: position // 2 + 1]])
        self.map.plot(*path.T, "o-", color=plots.INK, linewidth=1.6, markersize=4)
        self.map.plot(*path[-1], "o", color=plots.INK, markersize=9, markeredgecolor="white", clip_on=False)
        if position:
            posterior = self.trace.models[(position - 1) // 2].e_step(self.heads)
            coins.table_counts(self.table, self.heads, self.tails, posterior.responsibilities)
        coins.table_chances(self.table, len(self.heads), path[-1] if position and position % 2 == 0 else None)
        return self._caption(position)

    def pose(self) -> dict[Any, Any]:
        return {self.step: 2}

    def _caption(self, position: int) -> str:
        model = self.models[position // 2]
        (a, b), posterior = model.probabilities, model.e_step(self.heads)
        guess, score = f"A = {a:.2f} and B = {b:.2f}", signed(posterior.log_likelihood, 2)
        if position == 0:
            return f"The start.\nThe guess is {guess}, with log-likelihood {score}. Drag the ring, or press Next."
        if position % 2:
            how = "goes wholly to the likelier coin" if self.hard.value else "is shared between the coins"
            return f"E-step {position // 2 + 1}.\nTrusting {guess}, each round {how}. The dot on the map stays put."
        if position < self.step.last:
            return (
                f"M-step {position // 2}.\nTrusting the totals, each coin's chance becomes its heads over its tosses: "
                f"{guess}. The log-likelihood is {score}."
            )
        idle = np.flatnonzero(self.trace.model.e_step(self.heads).responsibilities.sum(axis=0) == 0)
        remark = f" Coin {'AB'[idle[0]]} won no round, so it has nothing to learn from." if len(idle) else ""
        remark = " The coins are twins, and no step can part them." if np.isclose(a, b) else remark
        return f"Settled at {guess}.\nThe log-likelihood is {score}.{remark}"

    def _move_ring(self) -> None:
        self.ring.points = [chance.value for chance in self.chances]

    def _move_sliders(self) -> None:
        """The start is rounded to the sliders' step, so that a drag can land exactly on the diagonal."""
        for chance, value in zip(self.chances, self.ring.points[0], strict=True):
            chance.value = round(value, 2)
