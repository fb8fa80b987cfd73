"""Pictures for inspecting a fit to someone's own table. Each fills a whole figure."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, PercentFormatter

from emlib.analysis.result import SURE, Analysis
from emlib.models.gaussian_mixture import GaussianMixture
from emlib.plots.areas import bars
from emlib.plots.mixtures import densities, ellipses, histogram, points
from emlib.plots.selection import criteria
from emlib.plots.style import GREY, INK, colour, plain, subplots

MOST_HISTOGRAMS = 12
MOST_COLUMNS = 4
MOST_POINTS = 3000
MOST_ROWS = 15


def figure(width: float, height: float) -> Figure:
    """An empty figure in the course's style, for a notebook cell. The size is in inches."""
    empty = subplots(size=(width, height)).figure
    empty.clear()
    return empty


def label(table: pd.DataFrame, name: Any) -> str:
    """A column's name as it can be drawn, or its number if the font lacks the script."""
    if name in table and not _drawable(name):
        return f"column {list(table.columns).index(name) + 1}"
    return plain(textwrap.fill(str(name), 20, max_lines=2, placeholder="…"))


def _drawable(text: Any) -> bool:
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(letter)) for letter in str(text))


def histograms(figure: Figure, table: pd.DataFrame, X: pd.DataFrame) -> None:
    """The first few columns of X, one histogram each."""
    names = X.columns[:MOST_HISTOGRAMS]
    across = math.ceil(math.sqrt(len(names)))
    for position, name in enumerate(names, 1):
        ax = figure.add_subplot(math.ceil(len(names) / across), across, position)
        bars(ax, *np.histogram(X[name].dropna(), 30), color=GREY)
        ax.set(xlabel=label(table, name), ylabel="rows")
        ax.locator_params(nbins=4)


def models(figure: Figure, analysis: Analysis) -> None:
    """The criterion of every candidate, and how many starts agreed on each of the fitted type."""
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    table, kind = analysis.choice.table, analysis.model.covariance_type
    criteria(left, table.assign(chosen=table.index == analysis.candidate.name), analysis.criterion)
    left.set_title("Which model?")
    for position, K in table.n_components[(table.covariance_type == kind) & (table.n_components > 1)].items():
        if restarts := analysis.choice.traces[position].restarts:
            shade = INK if position == analysis.candidate.name else GREY
            bar = right.bar(K, restarts.agreed / restarts.tried, color=shade)
            right.bar_label(bar, [f"{restarts.agreed}/{restarts.tried}"], fontsize=10)
    right.set(title="Do the starts agree?", xlabel=f"K, with {kind} covariance", ylim=(0, 1.06))
    right.set_ylabel("starts that reached the best fit")
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    right.yaxis.set_major_formatter(PercentFormatter(1))


def pair_axes(figure: Figure, n_columns: int) -> None:
    """The empty triangle of panels for `pairs`, row by row."""
    grid, axes = figure.add_gridspec(n_columns, n_columns), dict[tuple[int, int], Any]()
    for row, column in _triangle(n_columns):
        shared = {"sharex": axes.get((column, column)), "sharey": axes.get((row, 0)) if column < row else None}
        ax = axes[row, column] = figure.add_subplot(grid[row, column], **shared)
        ax.tick_params(labelbottom=row == n_columns - 1, labelleft=column == 0)
        ax.xaxis.offsetText.set_visible(row == n_columns - 1)
        ax.locator_params(nbins=3)
        ax.set_autoscale_on(False)
        if column == row:
            ax.set_yticks([])


def _triangle(n_columns: int) -> list[tuple[int, int]]:
    return [(row, column) for row in range(n_columns) for column in range(row + 1)]


def pairs(figure: Figure, analysis: Analysis) -> None:
    """The most telling columns, alone on the diagonal and in pairs below it. Unsure rows are ringed.

    The figure may have its `pair_axes` already.
    """
    names, model = analysis.telling_columns(MOST_COLUMNS), analysis.model
    if not figure.axes:
        pair_axes(figure, len(names))
    positions = analysis.X.columns.get_indexer(names)
    X, shares = analysis.fitted[names].to_numpy(float), analysis.responsibilities
    shown = np.random.default_rng(0).permutation(len(X))[:MOST_POINTS]
    unsure = shown[shares[shown].max(axis=1) < SURE]
    means, reach = model.means[:, positions], 2 * np.sqrt(model.variances[:, positions])
    everything = np.vstack([X, means - reach, means + reach])
    low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
    limits = np.column_stack([low - (high - low) / 20, high + (high - low) / 20])
    for (row, column), ax in zip(_triangle(len(names)), figure.axes, strict=True):
        pair = positions[[column, row]]
        if column == row:
            ax.relim()
            histogram(ax, X[:, row], 30)
            alone = GaussianMixture(model.weights, model.means[:, pair[0]], model.variances[:, pair[0]])
            densities(ax, alone, np.linspace(np.nanmin(X[:, row]), np.nanmax(X[:, row]), 200))
            ax.set_xlim(limits[row])
            ax.set_ylim(0, 1.05 * ax.dataLim.y1)
            ax.set_ylabel("density" if row == 0 else "")
        else:
            points(ax, X[shown][:, [column, row]], shares[shown], size=10 if len(shown) < 1000 else 3)
            ellipses(ax, model.means[:, pair], model.covariances[:, pair[:, None], pair])
            ax.plot(*X[unsure[:100]][:, [column, row]].T, "o", color=INK, markerfacecolor="none", zorder=3)
            if column == 0:
                ax.set_ylim(limits[row])
                ax.set_ylabel(label(analysis.table, names[row]), fontsize=10)
        if row == len(names) - 1:
            ax.set_xlabel(label(analysis.table, names[column]), fontsize=10)
    keys = [_key(f"group {k}: {weight:.0%}", color=colour(k)) for k, weight in enumerate(model.weights)]
    if len(names) > 1 and len(unsure):
        keys.append(_key("unsure", color=INK, markerfacecolor="none"))
    corner = figure.axes[0].legend(
        handles=keys, loc="upper right", bbox_to_anchor=(1, 1), bbox_transform=figure.transFigure
    )
    corner.set_in_layout(False)


def _key(text: str, **look: Any) -> Line2D:
    return Line2D([], [], linestyle="", marker="o", label=text, **look)


def doubts(figure: Figure, analysis: Analysis, names: pd.Series) -> None:
    """How sure the fit is of each row, and the responsibilities of the least sure. `names` labels the rows."""
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    confidence = analysis.confidence
    bars(left, *np.histogram(confidence.clip(upper=1), 20, (0, 1)), color=GREY)
    left.axvline(SURE, color=INK, linestyle=":")
    left.set(title="All rows", xlabel="largest responsibility", ylabel="rows")
    rows = confidence.index[:MOST_ROWS]
    shares = analysis.responsibilities[analysis.fitted.index.get_indexer(rows)]
    ends, colours = shares.cumsum(axis=1), [colour(k) for k in range(shares.shape[1])]
    starts, heights = ends - shares, np.indices(shares.shape)[0]
    corners = [(starts, heights - 0.4), (ends, heights - 0.4), (ends, heights + 0.4), (starts, heights + 0.4)]
    outlines: Any = np.transpose(corners, (2, 3, 0, 1)).reshape(-1, 4, 2)
    right.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
    ticks = [plain(str(names[row])[:24]) if _drawable(names[row]) else f"row {row}" for row in rows]
    _name_rows(right, ticks)
    right.set(title="The least sure", xlabel="responsibility", xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))
    right.set_ylabel(label(analysis.table, names.name))
    keys = [Patch(color=shade, label=f"group {k}") for k, shade in enumerate(colours)]
    right.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))


def _name_rows(ax: Axes, names: list[str]) -> None:
    """Like `set_yticks`, which is slow because it makes every tick at once."""
    ax.yaxis.set_major_locator(FixedLocator(range(len(names))))
    ax.yaxis.set_major_formatter(FixedFormatter(names))


def intervals(figure: Figure, analysis: Analysis) -> None:
    """Each group's weight and its means in the most telling columns, with their 95% intervals."""
    groups, K = analysis.groups, analysis.model.n_components
    panels = [("share of the rows", groups[groups.parameter == "weights"])] if K > 1 else []
    for name in analysis.telling_columns(MOST_COLUMNS):
        panels.append((f"mean of\n{label(analysis.table, name)}", groups[groups.column == name]))
    axes = figure.subplots(1, len(panels), squeeze=False)[0]
    _name_rows(axes[0], [f"group {k}" for k in range(K)])
    for ax, (title, rows) in zip(axes, panels, strict=True):
        ax.set_ylim(K - 0.5, -0.5)
        ax.yaxis.set_visible(ax is axes[0])
        for k, *interval in zip(rows.group, rows.low, rows.estimate, rows.high, strict=True):
            dot: Any = {"marker": "o", "markevery": [1], "markersize": 9, "markeredgecolor": INK}
            ax.plot(interval, [k] * 3, color=colour(k), linewidth=4, **dot)
        ax.set_xlabel(title)
        ax.locator_params("x", nbins=3)
        ax.grid(axis="x", alpha=0.3)
