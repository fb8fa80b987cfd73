"""Shape two Gaussians, drag a probe between them, and read the sum that the E-step does for it."""

from typing import Any

import numpy as np

from emlib import datasets, plots
from emlib.labs.controls import Handles, button, slider
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots import e_step

NAMES = ("Blue", "Orange")
# The two species' own means, spreads and correlations, to the precision of the sliders, and then the probe.
RINGS = [(38.8, 18.3), (47.5, 15.0), (45.8, 18.9)]
SHAPES = [(2.7, 1.2, 0.4), (3.1, 1.0, 0.65)]
WEIGHT = 0.55


class ProbeLab(Lab):
    size = (10, 4.3)
    alt = "Two ellipses over penguins' bills, a probe point, and a table of the scores that decide its shares."

    def __init__(self) -> None:
        super().__init__()
        birds = datasets.penguins().query("species != 'Chinstrap'")
        self.X = birds[["bill_length_mm", "bill_depth_mm"]].dropna().to_numpy()
        names = [*(f"{name}'s mean" for name in NAMES), "The probe"]
        self.rings = self.add(Handles(RINGS, names, colours=[*plots.COLOURS[:2], plots.INK]))
        self.shapes = [self._shape_sliders(k) for k in range(2)]
        self.weight = self.add(slider("Blue's weight", WEIGHT, 0.05, 0.95, 0.05))
        self.reset = self.add(button("Back to the penguins", "undo"), self._reset)
        self.show(*self.shapes, [self.weight, self.reset])

    def compute(self) -> None:
        shapes = [[control.value for control in row] for row in self.shapes]
        covariances = [[[x * x, tilt * x * y], [tilt * x * y, y * y]] for x, y, tilt in shapes]
        means, self.point = self.rings.points[:2], self.rings.points[2]
        self.model = model = GaussianMixture([self.weight.value, 1 - self.weight.value], means, covariances)
        # A component's score falls from its own mean to the probe by half the squared Mahalanobis distance.
        score, peak = model.log_joint([self.point])[0], model.log_joint(means).diagonal()
        self.distances, log_weights = np.sqrt(2 * np.abs(peak - score)), np.log(model.weights)
        self.terms = np.array([self.distances, score - peak, peak - log_weights, log_weights, score])
        self.shares = model.predict_proba([self.point])[0]

    def backdrop(self) -> None:
        # 5.25 by 3.5 inches for 30 by 20 mm: a millimetre is as long across as it is up.
        self.rings.ax = self.plane = self.figure.add_axes((0.065, 0.115, 0.525, 3.5 / self.size[1]))
        self.sheet = self.figure.add_axes((0.62, 0.06, 0.365, 0.869))
        self.plane.set(xlim=(30, 60), ylim=(7, 27), yticks=range(10, 26, 5), title="Drag the rings")
        self.plane.set(xlabel="bill length (mm)", ylabel="bill depth (mm)")
        e_step.score_sheet(self.sheet)

    def draw(self) -> str:
        e_step.territories(self.plane, self.model)
        plots.points(self.plane, self.X, size=12)
        plots.ellipses(self.plane, self.model.means, self.model.covariances)
        plots.centres(self.plane, self.model.means)
        e_step.probe(self.plane, self.point, self.model.means, self.shares)
        e_step.scores(self.sheet, self.terms, self.shares)
        return self._caption()

    def _caption(self) -> str:
        k = int(self.shares.argmax())
        by_ruler = np.linalg.norm(self.model.means - self.point, axis=1)
        far = " It is far from both, and the shares do not show that." if self.distances.min() > 4 else ""
        return (
            f"{NAMES[k]} gets {self.shares[k]:.1%} of the probe.\nBy ruler it is {by_ruler[0]:.1f} mm from blue and "
            f"{by_ruler[1]:.1f} mm from orange. In their own standard deviations it is {self.distances[0]:.1f} from "
            f"blue and {self.distances[1]:.1f} from orange.{far}"
        )

    def _shape_sliders(self, k: int) -> list[Any]:
        across, up, correlation = SHAPES[k]
        sliders = [
            slider(f"{NAMES[k]}: σ across", across, 0.5, 6.0, 0.1, readout_format=".1f"),
            slider("σ up", up, 0.5, 6.0, 0.1, readout_format=".1f"),
            slider("correlation", correlation, -0.95, 0.95, 0.05),
        ]
        for control, room in zip(sliders, (130, 36, 80), strict=True):  # for its label, so that the tracks match
            control.style.description_width, control.layout.flex = f"{room}px", f"1 1 {170 + room}px"
            control.style.handle_color = plots.colour(k)
        return [self.add(control) for control in sliders]

    def _reset(self) -> None:
        self.rings.points, self.weight.value = RINGS, WEIGHT
        for row, shape in zip(self.shapes, SHAPES, strict=True):
            for control, value in zip(row, shape, strict=True):
                control.value = value
