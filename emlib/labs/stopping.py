"""Two overlapping bell curves: where each stopping rule ends the climb, and how EM fares against its rivals."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from emlib import plots
from emlib.arrays import Array
from emlib.datasets.overlap import two_bells
from emlib.em import run_em
from emlib.fitting.starts import start_at
from emlib.labs.controls import choice, slider
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots import convergence
from emlib.stopping import StoppingRule, little_left_to_gain
from emlib.trace import Trace
from emlib.variants import rules
from emlib.variants.contest import Progress, contest

SEPARATIONS = np.arange(2, 6.1, 0.5)
MOST_PASSES = 2000
RULES: dict[str, tuple[str, Callable[[Array], StoppingRule]]] = {
    "scikit-learn's": ("v", lambda x: rules.small_gain(len(x) / 1000)),
    "relative gain": ("s", lambda x: rules.small_relative_gain(1e-6)),
    "parameters": ("D", lambda x: rules.small_move(1e-3)),
    "responsibilities": ("^", lambda x: rules.steady_responsibilities(x, 1e-3)),
    "emlib's": ("o", lambda x: little_left_to_gain(1e-4)),
}


class Climb(NamedTuple):
    x: Array
    run: Trace[GaussianMixture]  # far past where any of the rules stops
    stops: dict[str, int]


@cache
def climb_at(separation: float) -> Climb:
    x = two_bells(separation)
    run = run_em(start_at(x, np.quantile(x, [0.25, 0.75])), x, tol=1e-9)
    stops = {
        name: rules.first_stop(rule(x), run.models, run.log_likelihoods.tolist()) for name, (_, rule) in RULES.items()
    }
    return Climb(x, run, {name: stop or run.n_iter for name, stop in stops.items()})


@cache
def contest_at(separation: float) -> dict[str, Progress]:
    x, run, _ = climb_at(separation)
    return contest(run.models[0], x, run.log_likelihood, MOST_PASSES)


class _OverlapLab(Lab):
    """The data and a fit on the left, and the gap to the top on the right."""

    def __init__(self, prepare: Callable[[float], object]) -> None:
        super().__init__()
        self.separation = self.add(slider("Distance between the groups", 3.0, 2, 6, 0.5, readout_format=".1f"))
        for separation in SEPARATIONS:  # Now, so that the slider never has to wait.
            prepare(float(separation))

    def compute(self) -> None:
        self.climb = climb_at(self.separation.value)

    def axes(self, title: str, keys: list[Line2D]) -> None:
        self.fit = self.figure.add_axes((0.065, 0.13, 0.33, 0.79))
        self.gap = self.figure.add_axes((0.52, 0.13, 0.46, 0.79))
        self.fit.set(xlim=(-4, 10), ylim=(0, 0.37), xlabel="x (standard deviations)", ylabel="density", title=title)
        self.fit.set_yticks([0, 0.1, 0.2, 0.3])
        convergence.gap_axes(self.gap)
        self.gap.set_title("The climb still to come")
        self.gap.legend(handles=keys, loc="upper right", borderaxespad=0, labelspacing=0.3)

    def draw_fit(self, model: GaussianMixture) -> None:
        plots.histogram(self.fit, self.climb.x, np.arange(-4, 10.1, 0.4))
        plots.densities(self.fit, model, np.linspace(-4, 10, 250))


class StoppingLab(_OverlapLab):
    """One run of plain EM, marked where each rule would have stopped it."""

    alt = "A fit of two overlapping groups, beside EM's distance from the top and the places where five rules stop."

    def __init__(self) -> None:
        super().__init__(climb_at)
        self.rule = self.add(choice("Rule", RULES))
        self.show([self.separation, self.rule])

    def variant(self) -> int:
        return next(width for width in (80, 250, 600, 2200) if width > 1.3 * max(self.climb.stops.values()))

    def backdrop(self) -> None:
        keys = [
            Line2D([], [], marker=marker, linestyle="", color=plots.INK, markerfacecolor="white", label=name)
            for name, (marker, _) in RULES.items()
        ]
        self.axes("The fit where the rule stops", keys)
        self.gap.set_xlabel("iteration")

    def adjust(self) -> None:
        self.gap.set_xlim(-0.03 * self.variant(), self.variant())

    def draw(self) -> str:
        _, run, stops = self.climb
        progress, stop = Progress.of(run, run.log_likelihood), stops[self.rule.value]
        self.draw_fit(run.models[stop])
        convergence.gap_curve(self.gap, "EM", *progress)
        names = sorted(stops, key=lambda name: name != self.rule.value)  # The first is never moved aside.
        spots = np.array([(stops[name], max(progress.gaps[stops[name]], convergence.LOWEST_GAP)) for name in names])
        for name, place in zip(names, convergence.set_apart(self.gap, spots), strict=True):
            chosen = name == self.rule.value
            (mark,) = self.gap.plot(*place, RULES[name][0], color=plots.INK, markersize=10, clip_on=False)
            mark.set(markerfacecolor=plots.ALERT if chosen else "white", zorder=3 + chosen)
        short = f"{progress.gaps[stop]:#.2g}".rstrip(".") if progress.gaps[stop] > 1e-4 else "under 0.0001"
        return (
            f"This rule stops after {stop} iterations, {short} nats below the top.\nOrange then has weight "
            f"{run.models[stop].weights[1]:.2f}. At the top it has {run.model.weights[1]:.2f}."
        )


class RaceLab(_OverlapLab):
    """Four methods from one start."""

    alt = "Two overlapping groups, beside the distance from the top of EM, SQUAREM, gradient ascent and L-BFGS."

    def __init__(self) -> None:
        super().__init__(contest_at)
        self.show([self.separation])

    def backdrop(self) -> None:
        self.axes("The fit at the top", [convergence.key(method) for method in convergence.LOOKS])
        self.gap.set(xscale="log", xlim=(1, MOST_PASSES), xlabel="passes over the data (log scale)")
        self.gap.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1000"])

    def draw(self) -> str:
        self.draw_fit(self.climb.run.model)
        needs = {}
        for method, progress in contest_at(self.separation.value).items():
            convergence.gap_curve(self.gap, method, progress.passes[1:], progress.gaps[1:])
            needs[method] = progress.passes_to(1e-3) or np.inf
        order = sorted(needs, key=lambda method: needs[method])
        counts = ", ".join(f"{m} {needs[m] if needs[m] < np.inf else f'over {MOST_PASSES}'}" for m in order)
        return f"Passes needed to come within 0.001 nats of the top:\n{counts}."
