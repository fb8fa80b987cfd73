"""Baum-Welch on a century of earthquakes: watch a model with no memory acquire one."""

from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.em import run_em
from emlib.labs.controls import Handles, Stepper, choice
from emlib.labs.frame import Lab
from emlib.models.hmms import PoissonHMM
from emlib.plots import sequences
from emlib.plots.style import signed

MOST_ITERATIONS = 30  # that are shown one by one. A longer run has one more frame, for its end.
END = 39  # where that frame stands on the axis of iterations
STARTING_RATES = {2: [10, 30], 3: [10, 20, 30], 4: [10, 17, 24, 31]}
STAYING = {"no memory": None, "sticky": 0.9, "restless": 0.05, "staying forbidden": 0.0}
TWINS = (1908, 1999)  # two years with the same count and very different neighbours
MARGIN = 1894  # where the rings stand, to the left of the data


class EarthquakeStates(Lab):
    """A Poisson hidden Markov model, one iteration at a time."""

    size = (10, 5.0)
    alt = "Yearly earthquake counts coloured by hidden state, with the transition table, at each iteration of EM."

    def __init__(self) -> None:
        super().__init__()
        self.years, self.in_order = datasets.earthquakes().to_numpy().T
        self.n_states = self.add(choice("States", STARTING_RATES, 3), self._place_rings)
        self.chain = self.add(choice("Starting transitions", STAYING))
        self.order = self.add(choice("Years", ["in order", "shuffled"]))
        self.rates = self.add(Handles([], "Starting rate", along="y"))
        self.step = self.add(Stepper("Iteration", interval=500), recompute=False)
        self._place_rings()
        self.show([self.n_states, self.chain, self.order], [self.step])

    def compute(self) -> None:
        n_states, staying = self.n_states.value, STAYING[self.chain.value]
        staying = 1 / n_states if staying is None else staying
        transitions = np.where(np.eye(n_states), staying, (1 - staying) / (n_states - 1))
        start = PoissonHMM(np.full(n_states, 1 / n_states), transitions, np.maximum(self.rates.points[:, 1], 0.5))
        self.shuffled = self.order.value == "shuffled"
        self.counts = np.random.default_rng(0).permutation(self.in_order) if self.shuffled else self.in_order
        self.data = start.prepare(self.counts)
        self.trace = run_em(start, self.data, max_iter=MOST_ITERATIONS, tol=1e-3, warn=False)
        self.models, self.heights = list(self.trace.models), self.trace.log_likelihoods
        self.ending = self.trace
        if self.trace.status == "max_iter":
            self.ending = run_em(self.trace.model, self.data, max_iter=300, tol=0.01, accelerate=True, warn=False)
            self.models.append(self.ending.model)
            self.heights = np.append(self.heights, self.ending.log_likelihood)
        self.step.last = len(self.models) - 1

    def variant(self) -> tuple[int, bool]:
        return self.n_states.value, self.shuffled

    def backdrop(self) -> None:
        self.rates.ax = self.top = self.figure.add_axes((0.07, 0.42, 0.61, 0.51))
        self.bottom = self.figure.add_axes((0.07, 0.11, 0.61, 0.21))
        self.table = self.figure.add_axes((0.785, 0.56, 0.2, 0.37))
        self.climb = self.figure.add_axes((0.785, 0.11, 0.2, 0.25))
        span = (MARGIN - 4, self.years[-1] + 2)
        self.top.set(xlim=span, ylim=(0, 45), ylabel="earthquakes a year", xticks=[])
        self.top.set_title("The counts, and each state's rate")
        self.bottom.set(xlim=span, ylim=(0, 1), yticks=[0, 0.5, 1], ylabel="probability")
        self.bottom.set_title("Which state was it?")
        self.table.set_title("Transitions")
        self.climb.set(xlim=(-2, END + 2), ylim=(-400, -320), xlabel="iteration", ylabel="nats")
        self.climb.set_title("Log-likelihood")
        self.climb.set_xticks([0, 10, 20, 30, END], ["0", "10", "20", "30", "end"])
        self.climb.set_yticks([-400, -360, -320])

    def adjust(self) -> None:
        n_states, shuffled = self.variant()
        self.bottom.set(xlabel="years, in shuffled order" if shuffled else "year")
        self.bottom.tick_params(labelbottom=not shuffled)
        sequences.transition_axes(self.table, n_states)
        for year in () if shuffled else TWINS:
            arrow = {"arrowstyle": "-", "color": plots.INK, "shrinkB": 4}
            spot = (year, self.counts[year - self.years[0]])
            self.top.annotate(str(year), spot, (year, 1.5), ha="center", arrowprops=arrow, fontsize=11)

    def draw(self) -> str:
        iteration = self.step.value
        model = self.models[iteration]
        responsibilities = model.predict_proba(self.data)
        colours = [plots.colour(k) for k in range(model.n_components)]
        self.top.hlines(model.rates, self.years[0] - 0.5, self.years[-1] + 0.5, colors=colours, linewidths=2, zorder=2)
        self.top.scatter(
            self.rates.points[:, 0], self.rates.points[:, 1], marker="X", s=90, color=colours, linewidths=0
        )
        sequences.series(self.top, self.years, self.counts, responsibilities)
        sequences.bands(self.bottom, self.years, responsibilities)
        sequences.transition_table(self.table, model.transitions)
        heights = np.maximum(self.heights[: iteration + 1], floor := self.climb.get_ylim()[0])
        marker = "o-" if heights[-1] > floor else "v-"
        times = [*range(MOST_ITERATIONS + 1), END][: iteration + 1]
        self.climb.plot(times, heights, marker, color=plots.INK, markevery=[-1], linewidth=1.8, clip_on=False)
        return f"{self._headline(iteration)}\n{self._remark(iteration, responsibilities)}"

    def pose(self) -> dict[Any, Any]:
        return {self.step: self.step.last}

    def _headline(self, iteration: int) -> str:
        where = f"Iteration {iteration}" if iteration else "The start"
        if iteration == self.step.last:
            where = "Settled" if self.ending.status == "converged" else "Still climbing"
            where += f" after {iteration} iterations" if iteration <= MOST_ITERATIONS else " after further iterations"
        return f"{where}: log-likelihood {signed(self.heights[iteration])}."

    def _remark(self, iteration: int, responsibilities: Array) -> str:
        staying = ", ".join(f"{chance:.0%}" for chance in self.models[iteration].transitions.diagonal())
        if iteration > MOST_ITERATIONS:
            said = f"This frame skips the slow rest of the climb. The chances of staying are {staying}."
        elif iteration:
            said = f"The M-step has refitted the rates and transitions: the chances of staying are {staying}."
        else:
            said = "Drag the rings to change the starting rates, or press Next."
        if self.shuffled:
            return said
        first, second = (
            f"{year} is {shares.max():.0%} state {shares.argmax()}"
            for year, shares in zip(TWINS, responsibilities[np.isin(self.years, TWINS)], strict=True)
        )
        return f"{said} Of the two marked years with 18 earthquakes, {first} and {second}."

    def _place_rings(self) -> None:
        self.rates.points = [(MARGIN, rate) for rate in STARTING_RATES[self.n_states.value]]
