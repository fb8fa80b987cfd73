"""The picture of a choice between models."""

from typing import Any

from matplotlib.axes import Axes

from emlib.plots.style import ALERT, GREY, INK

# Colours belong to components, so covariance types are told apart by line and marker.
LOOKS = {
    "full": (INK, "-", "o"),
    "tied": (INK, "--", "s"),
    "diag": (GREY, "-", "D"),
    "spherical": (GREY, ":", "^"),
}


def criteria(ax: Axes, table: Any, criterion: str = "bic") -> None:
    """A `Selection`'s table: the criterion against K, with one line for each covariance type."""
    groups = table.groupby("covariance_type", sort=False) if "covariance_type" in table else [(None, table)]
    for kind, rows in groups:
        colour, line, marker = LOOKS[kind or "full"]
        sound = rows[criterion].where(~(rows.collapsed | rows.lucky))
        ax.plot(rows.n_components, sound, color=colour, linestyle=line, marker=marker, linewidth=1.6, label=kind)
    for flaw, marker in ("collapsed", "x"), ("lucky", "+"):
        if len(flawed := table[table[flaw]]):
            ax.plot(flawed.n_components, flawed[criterion], marker, color=ALERT, markeredgewidth=2, label=flaw)
    chosen = table[table.chosen]
    ring = {"markersize": 17, "markerfacecolor": "none", "markeredgewidth": 2}
    ax.plot(chosen.n_components, chosen[criterion], "o", color=INK, label="chosen", **ring)  # type: ignore[arg-type]
    ax.set(xlabel="number of components, K", ylabel=f"{criterion.upper()} (lower is better)")
    ax.set_xticks(table.n_components.unique())
    ax.ticklabel_format(axis="y", style="plain")  # A "1e6" in the corner would run into the title.
    ax.margins(0.07)
    ax.legend(markerscale=0.8)
