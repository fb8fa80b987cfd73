"""The bound: watch EM climb a real log-likelihood by way of the real ELBO beneath it."""

from typing import Any

import numpy as np

from emlib import plots
from emlib.em import run_em
from emlib.labs.controls import Handles, Stepper, percent
from emlib.labs.frame import Lab
from emlib.plots import bound
from emlib.plots.style import signed
from emlib.variants.mirror import BlurredMirror, Mirror, log_likelihood, mirror_data

MOST_ITERATIONS = 12
VISIBLE = 0.01  # the shortest move of θ that shows in the picture


class BoundLab(Lab):
    """EM on the mirror model. For another kind of E-step, override `e_step_controls` and `model`."""

    size = (10, 5.2)
    alt = "A log-likelihood with two peaks, the lower bound that touches it, and the staircase by which EM climbs."

    def __init__(self, theta: float = 0.1) -> None:
        super().__init__()
        self.x = mirror_data()
        self.peak = run_em(Mirror(1.0), self.x).model.theta
        self.start = self.add(Handles([theta, 0], "Starting θ", colours=[plots.INK], along="x"))
        self.step = self.add(Stepper("Half-step", interval=900), recompute=False)
        self.show([self.step], self.e_step_controls())

    def e_step_controls(self) -> list[Any]:
        self.blur = self.add(percent("Spoil q on purpose", 0, 0, 30, 2))
        return [self.blur]

    def model(self, theta: float) -> Mirror:
        return BlurredMirror(theta, self.blur.value / 100)

    def compute(self) -> None:
        start = self.model(self.start.points[0, 0])
        thetas = [model.theta for model in run_em(start, self.x, max_iter=MOST_ITERATIONS, tol=0).models]
        last_move = np.flatnonzero(np.abs(np.diff(thetas)) > VISIBLE).max(initial=0) + 1
        self.steps = start.half_steps(self.x, int(np.clip(last_move + 1, 3, MOST_ITERATIONS)))
        self.step.last = self.steps.last

    def backdrop(self) -> None:
        self.start.ax = self.hills = self.figure.add_axes((0.08, 0.11, 0.565, 0.77))
        self.bells = self.figure.add_axes((0.73, 0.585, 0.26, 0.34))
        self.shares = self.figure.add_axes((0.73, 0.11, 0.26, 0.36))
        bound.landscape(self.hills, self.x)
        bound.ledger_headings(self.hills)
        bound.data_axes(self.bells)
        bound.share_axes(self.shares)
        bottom, top = self.hills.get_ylim()
        self.rail = bottom + 0.05 * (top - bottom)
        self.hills.axhline(self.rail, color="#E1E4E8", linewidth=5, zorder=0)

    def draw(self) -> str:
        position, steps = self.step.value, self.steps
        model = steps.model_at(position)
        self._draw_start()
        bound.climb(self.hills, self.x, steps, position)
        bound.ledger(self.hills, steps.log_likelihoods[position], steps.elbos[position])
        bound.bells(self.bells, self.x, model, steps.responsibilities_at(position))
        bound.shares(self.shares, model, steps.model_at(position - 1) if position else None)
        return self.caption(position)

    def pose(self) -> dict[Any, Any]:
        return {self.step: 4}

    def caption(self, position: int) -> str:
        heights, bounds = self.steps.log_likelihoods, self.steps.elbos
        theta, gap = self.steps.model_at(position).theta, bound.shown_gap(heights[position], bounds[position])
        if position == 0:
            return "The start.\nEM cannot see the black curve, only the spot where it stands. Press Next."
        if position == self.steps.last:
            return self._verdict(theta, heights[-1], gap)
        if position % 2:
            outcome = (
                "q becomes the posterior, so the gap closes: the bound touches the log-likelihood."
                if heights[position] - bounds[position] < 1e-9
                else f"q is not the posterior, so the bound misses the log-likelihood by {gap:.2f}."
            )
            return f"E-step {position // 2 + 1}.\nθ stays put. {outcome}"
        promised, gained = bounds[position] - bounds[position - 1], heights[position] - heights[position - 1]
        change = f"rises by {gained:z.2f}" if gained > -1e-9 else f"falls by {-gained:.2f}"
        reason = "" if gained > -1e-9 else " A bound that did not touch promises nothing."
        return (
            f"M-step {position // 2}.\nq stays put, and θ walks to the top of the bound, at {signed(theta, 2)}. "
            f"The bound rises by {promised:z.2f}, and the log-likelihood {change}.{reason}"
        )

    def _verdict(self, theta: float, height: float, gap: float) -> str:
        where = f"θ is {signed(theta, 2)}"
        if abs(theta - self.steps.trace.models[-2].theta) > VISIBLE:
            return f"Still moving.\n{where}. Where the ground is level, steps are short."
        if gap > 0.01:
            return (
                f"Stopped off the peak.\n{where}, and the highest peak is at {self.peak:.2f}. "
                f"EM stands on top of a bound that lies {gap:.2f} below the log-likelihood."
            )
        if (shortfall := float(log_likelihood(self.x, self.peak)) - height) > 0.1:
            return f"Stuck below the highest peak.\n{where}, {shortfall:.1f} nats short, and the bound leads no higher."
        return f"On the highest peak.\n{where}. The bound touches at its own top, so EM has nowhere left to go."

    def _draw_start(self) -> None:
        theta = self.start.points[0, 0]
        self.start.points = [theta, self.rail]
        self.hills.plot([theta] * 2, [self.rail, self.steps.log_likelihoods[0]], ":", color=plots.GREY, linewidth=1.6)
        self.hills.plot(theta, self.rail, "o", color=plots.INK, markersize=7)
        if self.step.value == 0:
            side = -1 if theta > 0 else 1
            place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
            self.hills.annotate("drag to choose the start", (theta, self.rail), (18 * side, 6), **place)
