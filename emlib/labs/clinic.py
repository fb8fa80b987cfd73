"""Seven runs of EM, six of them with a bug. Read the symptoms and name it."""

from typing import Any, NamedTuple

import ipywidgets as w
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from emlib import plots
from emlib.labs.controls import Stepper, choice, switch
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.variants import broken
from emlib.variants.invariants import NAMES, examine

ITERATIONS = 20
SOURCE = GaussianMixture([0.75, 0.25], [[0, 0], [2.3, 1.8]], [[[1, 0.3], [0.3, 1]], [[0.8, -0.3], [-0.3, 0.9]]])
USUAL = GaussianMixture([0.5, 0.5], [[-1, -0.5], [2.5, 2]], [np.eye(2)] * 2)
NARROW = USUAL.replace(covariances=USUAL.covariances / 250)
REMOTE = USUAL.replace(means=[[-1, -0.5], [40, 40]])
UNDECIDED = "choose one"


class Patient(NamedTuple):
    kind: type[broken.Healthy]
    start: GaussianMixture
    bug: str
    hint: str
    explanation: str


PATIENTS = {
    "A": Patient(
        broken.UnweightedCovariance,
        USUAL,
        "unweighted covariance",
        "Go to iteration 1. The centres are plausible. Are the sizes of the ellipses?",
        "Every point counts in full towards every covariance, so the ellipses swell and one component dies.",
    ),
    "B": Patient(
        broken.LogsQ,
        GaussianMixture([0.75, 0.25], [[0, 0], [2.9, 2.2]], [np.eye(2) / 3] * 2),
        "Q reported as ℓ",
        "The ellipses end well. Is the score right even at iteration 0?",
        "The fit is right and only the report is wrong. Q is ℓ minus the entropy, and falls as more points are shared.",
    ),
    "C": Patient(
        broken.Underflow,
        NARROW,
        "underflow",
        "Go to iteration 0. What do the crossed points have in common?",
        "Far from the narrow Gaussians, both densities round to 0. The shares are 0/0, and the M-step spreads that.",
    ),
    "D": Patient(
        broken.StaleWeights,
        USUAL,
        "stale weights",
        "The score never falls, but it ends too low. Which numbers never move?",
        "The weights are never updated. The other updates still raise Q, so the score climbs, to the wrong place.",
    ),
    "E": Patient(
        broken.Healthy,
        USUAL.replace(means=[[-0.5, 1.5], [1.7, -0.7]]),
        "no bug",
        "Slow is not the same as wrong. Does any invariant fail?",
        "A poor start puts it on a plateau. Every invariant holds, and correct EM does just the same. Give it time.",
    ),
    "F": Patient(
        broken.WrongAxis,
        USUAL,
        "wrong axis",
        "Look at the counts under the picture. What should they add up to?",
        "Shares are normalised over the points. Each count is then 1, and the weights add up to 2/400.",
    ),
    "G": Patient(
        broken.EmptyComponent,
        REMOTE,
        "empty component",
        "Iteration 0 has a finite score. How many points does each component own there?",
        "Component 1 starts so far away that it owns nothing. Its new mean is 0/0, and the next E-step spreads that.",
    ),
}


class Clinic(Lab):
    """One patient's run, beside correct EM from the same start."""

    size = (10, 4.0)
    alt = "A run of EM with a hidden bug: its ellipses, its reported score, and the invariants that it breaks."

    def __init__(self) -> None:
        super().__init__()
        self.X = SOURCE.sample(400, seed=0)[0]
        self.patient = self.add(w.ToggleButtons(options=list(PATIENTS)), self._admit)
        self.patient.style.button_width = "38px"
        self.tests = self.add(switch("Check the invariants"), recompute=False)
        bugs = sorted((patient.bug for patient in PATIENTS.values()), key=str.lower)
        self.diagnosis = self.add(choice("Diagnosis", [UNDECIDED, *bugs]), recompute=False)
        self.step = self.add(Stepper("Iteration"), recompute=False)
        self.step.last = self.step.value = ITERATIONS
        self.show([w.Label("Patient"), self.patient, self.tests, self.diagnosis], [self.step])

    def compute(self) -> None:
        self.case = PATIENTS[self.patient.value]
        self.steps = broken.history(self.case.kind.like(self.case.start), self.X, ITERATIONS)
        trusted = broken.history(broken.Healthy.like(self.case.start), self.X, ITERATIONS)
        self.scores, self.trusted = (np.array([step.log_likelihood for step in run]) for run in (self.steps, trusted))

    def variant(self) -> str:
        return self.patient.value

    def backdrop(self) -> None:
        self.plane = self.figure.add_axes((0.06, 0.135, 0.285, 0.775))
        self.curve = self.figure.add_axes((0.445, 0.135, 0.275, 0.775))
        self.chart = self.figure.add_axes((0.745, 0.135, 0.25, 0.775))
        self.plane.set(xlim=(-5, 7), ylim=(-5.5, 7.5), xlabel="first coordinate", ylabel="second coordinate")
        self.curve.set(xlabel="iteration", ylabel="nats", title="Score")
        self.curve.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        keys = [
            Line2D([], [], color=plots.INK, marker="o", markersize=4, label="the patient reports"),
            Line2D([], [], color=plots.GREY, linewidth=6, alpha=0.5, label="correct EM, same start"),
        ]
        self.curve.legend(handles=keys, loc="upper left", borderaxespad=0, labelspacing=0.2)
        self.chart.set(ylim=(len(NAMES) + 0.6, -0.6), title="Invariants")
        self.chart.set_axis_off()
        for line, name in enumerate(NAMES):
            self.chart.text(0.11, line, name, va="center")

    def adjust(self) -> None:
        self.plane.set_title(f"Patient {self.patient.value}")
        # A start can lie so far below the rest that it would flatten the curves.
        shown = np.concatenate([self.scores[1:], self.trusted[1:]])
        low, high = np.min(shown[np.isfinite(shown)]), np.max(shown[np.isfinite(shown)])
        span = np.clip(high - low, 10, 8000)
        self.curve.set(xlim=(-1, ITERATIONS + 1), ylim=(high - 1.2 * span, high + 0.4 * span))

    def draw(self) -> str:
        now = self.step.value
        counts = self._draw_model(self.steps[now].model)
        self.curve.plot(self.trusted, color=plots.GREY, linewidth=6, alpha=0.5)
        self.curve.plot(self.scores[: now + 1], "o-", color=plots.INK, markersize=4, linewidth=1.6)
        lost = np.flatnonzero(~np.isfinite(self.scores[: now + 1]))
        along_the_foot = self.curve.get_xaxis_transform()
        self.curve.plot(lost, np.full(len(lost), 0.04), "x", color=plots.ALERT, transform=along_the_foot)
        if -np.inf < self.scores[now] < self.curve.get_ylim()[0]:
            self.curve.plot(now, 0, "v", color=plots.INK, markersize=9, transform=along_the_foot, clip_on=False)
        for line, holds in enumerate(examine(self.steps[: now + 1], self.X).values()):
            mark = {True: "✓", False: "✗", None: "–"}[holds] if self.tests.value else "?"
            colour = {"✓": plots.INK, "✗": plots.ALERT}.get(mark, plots.GREY)
            self.chart.text(0, line, mark, va="center", color=colour, fontsize=16, weight="bold")
        if self.diagnosis.value != UNDECIDED:
            right = self.diagnosis.value == self.case.bug
            text = f"Yes: {self.diagnosis.value}" if right else "Wrong diagnosis"
            self.chart.text(
                0, len(NAMES) + 0.3, text, weight="bold", size=11, color=plots.INK if right else plots.ALERT
            )
        return self._caption(counts)

    def pose(self) -> dict[Any, Any]:
        return {self.tests: True, self.step: 1}

    def _draw_model(self, model: broken.Healthy) -> Any:
        """Returns the counts, N_k."""
        with np.errstate(all="ignore"):
            shares = model.e_step(self.X).responsibilities
        lost = np.isnan(shares).any(axis=1)
        if len(kept := self.X[~lost]):
            # A patient's own shares need not sum to 1, and then they make no colour.
            plots.points(self.plane, kept, broken.Healthy.e_step(model, kept).responsibilities, size=14)
            plots.ellipses(self.plane, model.means, model.covariances)
            plots.centres(self.plane, model.means)
        for k in np.flatnonzero(np.abs(model.means).max(axis=1) > 8):
            self.plane.text(7, 6.5, f"component {k} is far off ↗", ha="right", color=plots.INK, size=11)
        self.plane.plot(*self.X[lost].T, "x", color=plots.ALERT, markersize=5)
        return shares.sum(axis=0)

    def _caption(self, counts: Any) -> str:
        model, score, _ = self.steps[self.step.value]
        facts = f"Score {_say([score], '.1f')}. Weights {_say(model.weights, '.3g')}. Counts {_say(counts, '.0f')}."
        if self.diagnosis.value == UNDECIDED:
            crossed = not np.isfinite([*counts, *self.scores[: self.step.value + 1]]).all()
            key = " In the two plots, a red cross marks what is not a finite number." if crossed else ""
            return f"Iteration {self.step.value}.\n{facts}{key}"
        if self.diagnosis.value == self.case.bug:
            return f"Right.\n{self.case.explanation} {facts}"
        return f"Not that.\n{self.case.hint} {facts}"

    def _admit(self) -> None:
        self.diagnosis.value = UNDECIDED


def _say(numbers: Any, form: str) -> str:
    return " and ".join(format(number, form) for number in numbers).replace("nan", "NaN").replace("-", "−")
