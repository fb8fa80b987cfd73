"""Four ways to deal with gaps, as more values go missing and for different reasons."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from emlib import plots
from emlib.labs.controls import choice, percent, slider
from emlib.labs.frame import Lab
from emlib.models.imputation import impute
from emlib.plots.missing import GUESS, guesses
from emlib.plots.style import signed
from emlib.variants.filling import MECHANISMS, METHODS, four_fits, summary, with_gaps

N_ROWS, N_SHOWN = 10_000, 250
ESTIMATES = {"mean of y": 0.08, "variance of y": 0.08, "correlation": 0.05}  # and the error that counts as a miss
LINES = (-0.32, -0.44, -0.56)  # where they are written, below each panel
STORIES = {
    "by pure chance": "The complete rows are a fair sample, so dropping the rest only wastes them.",
    "where x is high": "The complete rows are no longer a fair sample, but x says what the others were like.",
    "where y is high": "The gaps depend on the very values that are gone, which no method here allows for.",
}


class MissingLab(Lab):
    """One Gaussian fitted by four methods to pairs (x, y) that have lost some of their y."""

    size = (10, 4.5)
    alt = "Four scatter plots compare dropping rows, two ways of filling in, and EM with the true ellipse."

    def __init__(self) -> None:
        super().__init__()
        self.lost = self.add(percent("Missing", 10, 0, 70, 5))
        self.mechanism = self.add(choice("y is lost", MECHANISMS))
        self.correlation = self.add(slider("Correlation", 0.6, 0.0, 0.95, 0.05))
        self.show([self.lost, self.mechanism, self.correlation])

    def compute(self) -> None:
        _, self.X = with_gaps(N_ROWS, self.correlation.value, self.lost.value / 100, self.mechanism.value)
        self.fits = four_fits(self.X)

    def backdrop(self) -> None:
        self.panels = [self.figure.add_axes((0.05 + 0.238 * i, 0.33, 0.225, 0.5)) for i in range(len(METHODS))]
        for ax, method in zip(self.panels, METHODS, strict=True):
            ax.set(xlim=(-3.3, 3.3), ylim=(-3.3, 3.3), xticks=[-2, 0, 2], yticks=[-2, 0, 2], title=method)
            ax.set_xlabel("x", labelpad=0)
            ax.tick_params(labelleft=ax is self.panels[0])
            for name, height in zip(ESTIMATES, LINES, strict=True):
                ax.text(0.06, height, name, transform=ax.transAxes)
        self.panels[0].set_ylabel("y", labelpad=0)
        keys = [
            Line2D([], [], color=plots.INK, linestyle="--", linewidth=1.2, label="the truth"),
            Line2D([], [], color=plots.colour(0), label="the fit"),
            Line2D([], [], color=plots.GREY, marker="o", linestyle="", label="seen"),
            Line2D([], [], color=GUESS, marker="o", linestyle="", label="guessed"),
        ]
        self.figure.legend(handles=keys, loc="upper center", ncols=4, fontsize=12)

    def draw(self) -> str:
        correlation, missing = self.correlation.value, np.isnan(self.X[:N_SHOWN, 1])
        spread = impute(self.fits["EM"][0], [[0, np.nan]]).standard_deviations[0, 1]
        right = []
        for ax, (method, (model, table)) in zip(self.panels, self.fits.items(), strict=True):
            guesses(ax, table[:N_SHOWN], missing, spread if method == "EM" else 0)
            plots.ellipses(ax, model.means, model.covariances)
            plots.ellipses(ax, np.zeros((1, 2)), np.array([[[1, correlation], [correlation, 1]]]), ghost=True)
            misses = np.abs(np.subtract(summary(model), [0, 1, correlation])) > list(ESTIMATES.values())
            for value, missed, height in zip(summary(model), misses, LINES, strict=True):
                style: Any = {"color": plots.ALERT, "weight": "bold"} if missed else {}
                ax.text(0.9, height, signed(value, 2), transform=ax.transAxes, ha="right", **style)
            right += [] if misses.any() else [method]
        story = STORIES[self.mechanism.value] if self.lost.value else "Nothing is missing, so all four agree."
        return (
            f"Close to the truth: {', '.join(right) or 'none of them'}.\nThe truth is mean 0, variance 1 and "
            f"correlation {correlation:.2f}; misses are red. {story}"
        )

    def pose(self) -> dict[Any, Any]:
        return {self.lost: 50}
