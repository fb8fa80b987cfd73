"""Filled areas, quick enough for every frame of a lab. `fill_between` and `imshow` are slower."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.image import PcolorImage
from matplotlib.patches import StepPatch

from emlib.arrays import Array
from emlib.plots.style import blend


def between(ax: Axes, x: Array, lows: Any, highs: Any, colours: Any, **style: Any) -> None:
    """Fill from each row of `lows` to the same row of `highs`. Either may be one curve, or a number."""
    xs, lows, highs = np.broadcast_arrays(x, np.atleast_2d(lows), highs)
    outlines: Any = np.stack([np.hstack([xs, xs[:, ::-1]]), np.hstack([highs, lows[:, ::-1]])], axis=-1)
    ax.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0, **style))


def bars(ax: Axes, heights: Array, edges: Array, **style: Any) -> None:
    """A filled histogram that stands on the axis. `stairs` spends longer finding its extent than drawing it."""
    outline = StepPatch(heights, edges, linewidth=0, **style)
    outline.sticky_edges.y.append(0)
    ax.add_artist(outline)
    ax.update_datalim([(edges[0], 0), (edges[-1], heights.max())])
    ax.autoscale_view()


def tint(ax: Axes, responsibilities: Array, strength: float) -> None:
    """Wash the whole axes in the blended colours of a grid of responsibilities, (up, across, K)."""
    up, across, n_components = responsibilities.shape
    colours = 1 - strength * (1 - blend(responsibilities.reshape(-1, n_components)))
    edges = np.linspace(*ax.get_xlim(), across + 1), np.linspace(*ax.get_ylim(), up + 1)
    pixels = (255 * colours).astype(np.uint8).reshape(up, across, 3)
    ax.add_image(PcolorImage(ax, *edges, pixels, extent=(*ax.get_xlim(), *ax.get_ylim())))
