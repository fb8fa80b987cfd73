"""Matplotlib's canvas, with quicker ways to draw its two slowest things: text and ticks."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from emlib.labs.lettering import Renderer
from emlib.labs.rulers import Ruler


class Canvas(FigureCanvasAgg):
    """One for each lab. It draws whichever figure it is given, at the size of the first."""

    def __init__(self, figure: Any) -> None:
        super().__init__(figure)
        self.renderer = Renderer(*self.get_width_height(), figure.dpi)

    def get_renderer(self) -> Any:
        return self.renderer

    def draw(self) -> None:
        for ax in self.figure.axes:
            for axis in ax.xaxis, ax.yaxis:
                vars(axis).setdefault("draw", partial(_draw_axis, axis))
        self.pixels.fill(255)
        self.figure.draw(self.renderer)

    @property
    def pixels(self) -> np.ndarray:
        """(height, width, 4). The next drawing changes them."""
        return np.asarray(self.buffer_rgba())

    def image(self) -> Image.Image:
        return Image.frombuffer("RGBX", self.get_width_height(), self.buffer_rgba(), "raw", "RGBX", 0, 1)


def _draw_axis(axis: Axis, renderer: Any) -> None:
    if isinstance(renderer, Renderer) and axis.get_visible() and (ruler := Ruler(axis)).plain:
        ruler.draw(renderer)
    else:
        type(axis).draw(axis, renderer)
