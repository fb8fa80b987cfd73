"""Pictures of data with gaps. What was seen is grey, and what was guessed is orange."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from emlib.arrays import Array
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.style import GREY, INK, colour

GUESS = colour(1)


def with_rug(ax: Axes, x: Any, y: Any) -> None:
    """A scatter plot, with a tick along the bottom for each row that has no y."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    ax.plot(x, y, "o", color=GREY, markersize=6, markeredgewidth=0, label="measured")
    lone = _fanned(x[np.isnan(y)])
    along_the_axis = ax.get_xaxis_transform()
    ax.plot(lone, np.full(len(lone), 0.03), "|", color=GUESS, ms=13, mew=1.6, transform=along_the_axis, label="missing")
    ax.set_ymargin(0.12)
    ax.legend(loc="upper left")


def imputed(ax: Axes, x: Any, y: Any, spread: Any) -> None:
    """A scatter plot in which each guessed y has a bar of one standard deviation each way."""
    x, y, spread = (np.asarray(column, float) for column in (x, y, spread))
    guessed = spread > 0
    ax.plot(x[~guessed], y[~guessed], "o", color=GREY, markersize=6, markeredgewidth=0, label="measured")
    label = "imputed, ± 1 standard deviation"
    ax.errorbar(_fanned(x[guessed]), y[guessed], spread[guessed], fmt="o", c=GUESS, ms=5, elinewidth=1, label=label)
    ax.legend(loc="upper left")


def guesses(ax: Axes, table: Array, missing: Array, spread: float = 0.0) -> None:
    """Two columns as small dots. The `missing` rows are guesses, with a bar of `spread` each way."""
    ax.plot(*table[~missing].T, "o", color=GREY, markersize=3.5, markeredgewidth=0)
    x, y = table[missing].T
    if spread:
        ends = y[:, None] + [-spread, spread, np.nan]
        ax.plot(x.repeat(3), ends.ravel(), color=GUESS, linewidth=0.7, alpha=0.45)
    ax.plot(x, y, "o", color=GUESS, markersize=3.5, markeredgewidth=0)


def correlation_map(ax: Axes, X: Any, runs: list[Any]) -> None:
    """The log-likelihood of a centred Gaussian by its correlation and common variance, with the path of each run."""
    correlations, variances = np.linspace(-0.8, 0.8, 41), np.linspace(1.5, 4, 26)
    models = [[GaussianMixture([1], [[0, 0]], [[[v, r * v], [r * v, v]]]) for r in correlations] for v in variances]
    data = models[0][0].prepare(X)
    heights = np.array([[model.e_step(data).log_likelihood for model in row] for row in models])
    levels = np.round(heights.max() - np.array([1.6, 0.8, 0.4, 0.2, 0.1, 0.05, 0.02, -0.005]), 2)
    shades = [str(shade) for shade in np.linspace(0.6, 0.98, len(levels))]
    filled = ax.contourf(correlations, variances, heights, levels, colors=shades, extend="min")
    ax.figure.colorbar(filled, label="log-likelihood (nats)")
    for k, run in enumerate(runs):
        covariances = np.array([model.covariances[0] for model in run.models])
        path = covariances[:, 0, 1] / covariances[:, 0, 0], covariances[:, 0, 0]
        ax.plot(*path, ".-", color=colour(k), linewidth=1.5)
        ax.plot(path[0][-1], path[1][-1], "*", color=colour(k), markersize=17, markeredgecolor=INK)
    ax.set(xlabel="correlation", ylabel="variance of each column")


def _fanned(x: Array) -> Array:
    """Equal values moved a little apart, so that each can be seen."""
    earlier = np.tril(x[:, None] == x, -1).sum(axis=1)
    return x + earlier * np.ptp(x) / 160
