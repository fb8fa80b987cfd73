"""Pictures of data and of Gaussian mixtures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from emlib.arrays import Array
from emlib.data import as_data
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.areas import bars, between
from emlib.plots.style import GREY, INK, blend, colour, plain

_ANGLES = np.linspace(0, 2 * np.pi, 72)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def points(ax: Axes, X: Any, responsibilities: Array | None = None, *, size: float | None = None) -> None:
    """The first two columns as dots, grey or in the blended colours of their responsibilities."""
    data = as_data(X)
    colours: Any = GREY if responsibilities is None else blend(responsibilities)
    size = size or float(np.clip(500 / np.sqrt(data.n_rows), 6, 60))
    ax.scatter(data.x[0], data.x[1], s=size, color=colours, linewidths=0, alpha=0.85)
    if data.columns:
        ax.set(xlabel=plain(data.columns[0]), ylabel=plain(data.columns[1]))


def ellipses(ax: Axes, means: Array, covariances: Array, *, ghost: bool = False) -> None:
    """Each Gaussian's contours at 1 and 2 standard deviations. A `ghost` is the outer one alone, dashed and grey."""
    variances, directions = np.linalg.eigh(np.asarray(covariances)[:, :2, :2])
    rings = _CIRCLE * np.sqrt(np.maximum(variances, 0))[:, None, :] @ directions.mT
    centres = np.asarray(means)[:, None, :2]
    if ghost:
        ax.add_collection(PolyCollection(list(centres + 2 * rings), facecolors="none", edgecolors=INK, linestyles="--"))
        return
    edges = [colour(k) for k in range(len(rings))] * 2
    outlines = [*(centres + 2 * rings), *(centres + rings)]
    widths = np.repeat([2.4, 1.2], len(rings))
    fills = [to_rgba(edge, 0.08) for edge in edges]
    ax.add_collection(PolyCollection(outlines, facecolors=fills, edgecolors=edges, linewidths=widths, zorder=2))


def centres(ax: Axes, means: Array) -> None:
    """A bold dot at each mean."""
    for k, mean in enumerate(means):
        ax.plot(*mean[:2], "o", color=colour(k), markersize=11, markeredgecolor=INK, markeredgewidth=1.5, zorder=5)


def densities(ax: Axes, model: GaussianMixture, grid: Array) -> None:
    """A one-column mixture: each component's weighted bell curve, and their sum, dashed."""
    curves = np.exp(model.log_joint(grid))
    between(ax, grid, 0, curves.T, [colour(k) for k in range(model.n_components)], alpha=0.15)
    for k, curve in enumerate(curves.T):
        ax.plot(grid, curve, color=colour(k))
    ax.plot(grid, curves.sum(axis=1), color=INK, linestyle="--", linewidth=1.6)


def histogram(ax: Axes, x: Any, bins: Any = "auto") -> None:
    """One column as a density, in grey."""
    data = as_data(x)
    bars(ax, *np.histogram(data.x[0][~np.isnan(data.x[0])], bins, density=True), color=GREY, alpha=0.45)
    ax.set_ylabel("density")
    if data.columns:
        ax.set_xlabel(plain(data.columns[0]))


def mixture(ax: Axes, X: Any, model: GaussianMixture, *, bins: Any = "auto") -> None:
    """A fit over its data: a histogram and curves for one column, or points and ellipses in the first two."""
    data = as_data(X, model.columns)
    if data.n_columns == 1:
        low, high = np.nanmin(data.x), np.nanmax(data.x)
        histogram(ax, data, bins)
        grid = np.linspace(low - (high - low) / 12, high + (high - low) / 12, 500)
        densities(ax, model, np.union1d(grid, model.means.clip(*grid[[0, -1]])))  # A spike is drawn to its full height.
        return
    points(ax, data, model.predict_proba(data))
    ellipses(ax, model.means, model.covariances)
    centres(ax, model.means)
    ax.autoscale_view()
