"""Choose K and the covariance type for the penguins, and see what each criterion makes of the choice."""

from functools import cache
from itertools import product
from typing import Any

import ipywidgets as w
import numpy as np
from matplotlib.patches import Rectangle

from emlib import datasets, plots
from emlib.arrays import Array
from emlib.fitting.selection import Selection, select
from emlib.labs.controls import choice, slider
from emlib.labs.frame import Lab
from emlib.models.gaussian_mixture import GaussianMixture

MOST_COMPONENTS = 6
TYPES = ("spherical", "diag", "tied", "full")
CELLS = list(product(TYPES, range(1, MOST_COMPONENTS + 1)))  # of the table, column by column
SCORES = {"fit alone": "−2ℓ", "AIC": "AIC", "BIC": "BIC"}


@cache
def measurements() -> Array:
    birds = datasets.penguins().filter(regex="_mm$|_g$").dropna()
    return ((birds - birds.mean()) / birds.std()).to_numpy()


@cache
def candidates(every: int) -> Selection[GaussianMixture]:
    """All the fits to one bird in `every`."""
    return select(GaussianMixture, measurements()[::every], range(1, MOST_COMPONENTS + 1), screen=False, warn=False)


class ModelChooser(Lab):
    """One fit to the four measurements, beside the scores of all the candidates.

    `selection` is what `select` gave for all the birds, if that has been worked out already.
    """

    size = (10, 4.6)
    alt = "A mixture fitted to the penguins, beside a table of scores for each K and covariance type."

    def __init__(self, selection: Selection[GaussianMixture] | None = None) -> None:
        super().__init__()
        self.selections = {1: selection or candidates(1), 3: candidates(3)}  # Now, so that no control has to wait.
        models = [trace.model for trace in self.selections[1].traces]
        if not {(model.covariance_type, model.n_components) for model in models if model.n_columns == 4} >= set(CELLS):
            raise ValueError(
                f"This lab shows the penguins' four columns with K from 1 to {MOST_COMPONENTS} and every covariance "
                "type. Give it a selection that has them all, or call ModelChooser() with none."
            )
        self.n_components = self.add(slider("K", 2, 1, MOST_COMPONENTS), recompute=False)
        self.kind = self.add(w.ToggleButtons(options=TYPES, value="full"), recompute=False)
        self.kind.style.button_width = "auto"
        self.score = self.add(choice("Score by", SCORES, "BIC"))
        self.every = self.add(choice("Birds", [("all 342", 1), ("one in three", 3)]))
        self.show([self.n_components, self.kind], [self.score, self.every])

    def compute(self) -> None:
        self.X, selection = measurements()[:: self.every.value], self.selections[self.every.value]
        cells = list(zip(selection.table.covariance_type, selection.table.n_components, strict=True))
        rows = [cells.index(cell) for cell in CELLS]
        self.models = [selection.traces[row].model for row in rows]
        self.table = table = selection.table.iloc[rows].reset_index(drop=True)
        scores = {"fit alone": -2 * table.log_likelihood, "AIC": table.aic, "BIC": table.bic}[self.score.value]
        self.scores = scores.mask(table.collapsed)

    def variant(self) -> tuple[str, int]:
        return self.score.value, self.every.value

    def backdrop(self) -> None:
        # The plane has the proportions of its limits, so that a spherical component looks round.
        self.plane = self.figure.add_axes((0.07, 0.12, 0.43, 0.8))
        self.plane.set(xlim=(-3.1, 3.45), ylim=(-2.8, 2.8), title="Two of the four columns")
        self.plane.set(xlabel="bill length (standard deviations)", ylabel="bill depth (standard deviations)")
        self.grid = self.figure.add_axes((0.58, 0.12, 0.41, 0.8))
        self.grid.set(xlim=(0, len(TYPES)), ylim=(MOST_COMPONENTS, 0))
        self.grid.set(xlabel="covariance type", ylabel="number of components, K")
        self.grid.set_xticks(np.arange(len(TYPES)) + 0.5, TYPES)
        self.grid.set_yticks(np.arange(MOST_COMPONENTS) + 0.5, [str(k + 1) for k in range(MOST_COMPONENTS)])
        self.grid.tick_params(length=0)
        self.grid.spines[:].set_visible(False)

    def adjust(self) -> None:
        self.grid.set_title(f"{SCORES[self.score.value]}: lower (darker) is better")
        excess = (self.scores - self.scores.min()).to_numpy().reshape(len(TYPES), -1).T
        self.grid.pcolormesh(-np.log1p(excess / 10), cmap="Greys", vmin=-4, vmax=4.5, edgecolors="white", linewidth=2)
        for row, score in self.scores.items():
            column, line = divmod(row, MOST_COMPONENTS)
            best = row == self.scores.idxmin()
            text = "collapsed" if np.isnan(score) else f"{score:.0f}{' ★' * best}"
            self.grid.text(column + 0.5, line + 0.5, text, ha="center", va="center", weight=700 if best else 400)

    def draw(self) -> str:
        column, line = TYPES.index(self.kind.value), self.n_components.value - 1
        row = column * MOST_COMPONENTS + line
        model = self.models[row]
        plots.points(self.plane, self.X, model.predict_proba(self.X))
        plots.ellipses(self.plane, model.means, model.covariances)
        plots.centres(self.plane, model.means)
        self.grid.add_patch(Rectangle((column, line), 1, 1, fill=False, color=plots.INK, linewidth=3, clip_on=False))
        return self._caption(row)

    def pose(self) -> dict[Any, Any]:
        return {self.n_components: 3}

    def _caption(self, row: int) -> str:
        fit, best = self.table.iloc[row], self.table.iloc[self.scores.idxmin()]
        headline = f"K = {fit.n_components}, {fit.covariance_type}: {fit.n_parameters} free parameters."
        if fit.collapsed:
            return f"{headline}\nA component has collapsed onto a few birds, so this fit's score means nothing."
        misfit, score, name = -2 * fit.log_likelihood, self.scores[row], SCORES[self.score.value]
        if self.score.value == "fit alone":
            account = f"−2ℓ is {misfit:.1f}, and the parameters cost nothing."
        else:
            account = f"−2ℓ is {misfit:.1f} and the parameters cost {score - misfit:.1f}, so {name} is {score:.1f}."
        if (behind := score - self.scores.min()) < 1e-6:
            return f"{headline}\n{account} That is the best in the table."
        winner = f"K = {best.n_components}, {best.covariance_type}"
        return f"{headline}\n{account} That is {behind:.1f} behind the best ({winner})."
