"""Fit a bell curve by hand, and try to beat the maximum likelihood estimate."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from emlib import datasets, plots
from emlib.fitting.score_maps import bell_scores
from emlib.labs.controls import Handles, choice, slider, switch
from emlib.labs.frame import Lab
from emlib.plots.one_column import INCH_BINS, bell
from emlib.plots.style import signed

GROUPS = {"Daughters": ("F", plots.colour(0)), "Sons": ("M", plots.colour(1)), "Everyone": ("FM", plots.INK)}
MEANS = np.linspace(58, 76, 73)
DEVIATIONS = np.linspace(1.2, 7, 59)
HEIGHTS = np.linspace(54, 80, 261)
UNIT_PEAK = float(np.exp(bell_scores([0.0], 0.0, 1.0)[0]))  # the height of a bell whose standard deviation is 1
DEPTH = 600  # nats below the record that the score panels show


class BellCurve(Lab):
    """One Gaussian over Galton's heights. Dragging its peak sets both the mean and the standard deviation."""

    size = (10, 4.5)
    alt = "A bell curve over a histogram of heights, beside its log-likelihood as the mean or the spread varies."

    def __init__(self) -> None:
        super().__init__()
        self.galton = datasets.galton()
        self.group = self.add(choice("Heights of", GROUPS))
        self.reveal = self.add(switch("Show the record holder"))
        self.mean = self.add(slider("Mean μ", 67.0, MEANS[0], MEANS[-1], 0.01), self._move_peak)
        self.deviation = self.add(slider("Spread σ", 4.0, DEVIATIONS[0], DEVIATIONS[-1], 0.01), self._move_peak)
        self.peak = self.add(Handles([], "Peak of the bell", colours=[plots.INK]), self._move_sliders)
        self._move_peak()
        self.show([self.group, self.reveal], [self.mean, self.deviation])

    def compute(self) -> None:
        self.x = self.galton.height[self.galton.sex.isin(list(GROUPS[self.group.value][0]))].to_numpy()
        self.best = self.x.mean(), self.x.std()
        self.record = bell_scores(self.x, *self.best)[0]
        self.score = bell_scores(self.x, self.mean.value, self.deviation.value)[0]

    def variant(self) -> str:
        return self.group.value

    def backdrop(self) -> None:
        self.peak.ax = self.heights = self.figure.add_axes((0.075, 0.12, 0.5, 0.8))
        self.by_mean = self.figure.add_axes((0.69, 0.61, 0.295, 0.31))
        self.by_deviation = self.figure.add_axes((0.69, 0.12, 0.295, 0.31))
        self.heights.set(xlim=HEIGHTS[[0, -1]], ylim=(0, 0.35), xlabel="height (inches)")
        self.heights.set_title("Drag the peak")
        self.by_mean.set_title("Log-likelihood")
        for ax, grid, label in ((self.by_mean, MEANS, "μ"), (self.by_deviation, DEVIATIONS, "σ")):
            ax.set(xlim=grid[[0, -1]], xlabel=f"if only {label} changed (inches)", ylabel="nats")
            ax.yaxis.set_major_locator(MaxNLocator(3))
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    def adjust(self) -> None:
        plots.histogram(self.heights, self.x, INCH_BINS)
        self.heights.set_ylabel("density (per inch)")
        for ax in self.by_mean, self.by_deviation:
            ax.set_ylim(self.record - DEPTH, self.record + DEPTH / 5)
            ax.axhline(self.record, color=plots.GREY, linestyle="--", linewidth=1.4)
            ax.text(ax.get_xlim()[1], self.record + 15, "record", ha="right", va="bottom", fontsize=10)

    def draw(self) -> str:
        mean, deviation, colour = self.mean.value, self.deviation.value, GROUPS[self.group.value][1]
        bell(self.heights, mean, deviation, HEIGHTS, color=colour, linewidth=3)
        if self.reveal.value:
            bell(self.heights, *self.best, HEIGHTS, color=plots.INK, linestyle="--", linewidth=1.6)
        self.heights.plot(*self.peak.points[0], "o", color=colour, markersize=9)
        self.by_mean.plot(MEANS, bell_scores(self.x, MEANS, deviation), color=plots.INK)
        self.by_deviation.plot(DEVIATIONS, bell_scores(self.x, mean, DEVIATIONS), color=plots.INK)
        shown = max(self.score, self.record - DEPTH)
        marker = "o" if shown == self.score else "v"
        for ax, value in ((self.by_mean, mean), (self.by_deviation, deviation)):
            ax.plot(value, shown, marker, color=colour, markersize=10, markeredgecolor=plots.INK, clip_on=False)
        scores = f"Your score is {signed(self.score, 2)}. The record is {signed(self.record, 2)}."
        return f"{scores}\n{self._advice()}"

    def pose(self) -> dict[Any, Any]:
        return {self.reveal: True}

    def _advice(self) -> str:
        gap, (mean, deviation) = self.record - self.score, self.best
        if self.reveal.value:
            return f"You are {gap:.2f} nats behind the dashed curve, which has μ = {mean:.2f} and σ = {deviation:.2f}."
        if gap < 0.5:
            return f"Only {gap:.2f} nats behind. Both dots are at the tops of their hills: can you get any higher?"
        if abs(self.mean.value - mean) > abs(self.deviation.value - deviation):
            return f"You are {gap:.1f} nats behind. The bell is off centre, so it puts its area where few people are."
        if self.deviation.value > deviation:
            return f"You are {gap:.1f} nats behind. The bell is too wide, so it spends area on heights that nobody has."
        return f"You are {gap:.1f} nats behind. The bell is too narrow, so the tall and the short cost it dearly."

    def _move_peak(self) -> None:
        self.peak.points = self.mean.value, UNIT_PEAK / self.deviation.value

    def _move_sliders(self) -> None:
        mean, density = self.peak.points[0]
        self.mean.value, self.deviation.value = mean, UNIT_PEAK / max(density, 1e-3)
        self._move_peak()  # The sliders have kept both in range.
