"""One look for every figure."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array

from emlib.arrays import Array

# Okabe and Ito's colour-blind-safe palette. Component k has COLOURS[k] in every lesson.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8C7B00", "#555555")
INK = "#1F2430"  # text, the log-likelihood, and a whole mixture's density
GREY = "#9AA1AC"  # data that no component has claimed
BOUND = "#A24BCF"  # the ELBO
ALERT = "#C62828"  # something has gone wrong

STYLE: dict[Any, Any] = {
    "font.size": 12,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": "#6B7280",
    "axes.titlesize": 13,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=COLOURS),
    "xtick.color": "#4B5563",
    "ytick.color": "#4B5563",
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "lines.linewidth": 2.2,
    "legend.frameon": False,
    "legend.fontsize": 11,
    "figure.facecolor": "white",
}


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def blend(responsibilities: Array) -> Array:
    """A colour for each row, (N, 3): a mix of the components' colours that is the greyer the more they share it.

    A plain average of blue, orange and green would look like green.
    """
    palette = to_rgba_array([colour(k) for k in range(responsibilities.shape[1])])[:, :3]
    grey = to_rgba_array(GREY)[0, :3]
    return np.clip(grey + responsibilities**2 @ (palette - grey), 0, 1)


def plain(label: Any) -> str:
    """Text from a user's table as a label. Matplotlib would read what lies between dollar signs as mathematics."""
    return str(label).replace("$", r"\$")


def signed(value: float, digits: int = 1) -> str:
    """A number with a proper minus sign, and none on a zero."""
    return f"{value:z.{digits}f}".replace("-", "−")


def subplots(ncols: int = 1, nrows: int = 1, *, size: tuple[float, float] | None = None, **options: Any) -> Any:
    """The axes of a new figure in the course's style, for a notebook cell. This sets pyplot's defaults."""
    import matplotlib.pyplot as plt
    from matplotlib_inline.backend_inline import set_matplotlib_formats

    figure = plt.figure(figsize=size or (min(3.0 + 3.7 * ncols, 10.5), 0.6 + 3.3 * nrows), dpi=84, layout="constrained")
    set_matplotlib_formats("retina")
    mpl.rcParams.update(STYLE)
    return figure.subplots(nrows, ncols, **options)
