"""Ticks and their labels drawn directly, and margins to fit them. Matplotlib makes five artists for every tick."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from emlib.labs.lettering import runs_left_to_right, stamp, typeface

GAP = 0.1  # inches between one panel's labels and whatever is next to them
TITLE = 0.25  # inches


class Numeral(NamedTuple):
    """A tick's label, and the pixel of its bottom left corner."""

    pixels: np.ndarray
    left: int
    bottom: int


class Ruler:
    """An axis as it now stands. Unless it is `plain`, only matplotlib can draw it."""

    def __init__(self, axis: Any) -> None:
        self.axis, self.upright, self.dpi = axis, axis.axis_name == "y", axis.figure.dpi
        places = np.asarray(axis.get_majorticklocs(), float)
        ax, tick, formatter = axis.axes, axis.majorTicks[0], axis.get_major_formatter()
        texts = formatter.format_ticks(places) if tick.label1.get_visible() else []
        to_pixels = ax.get_yaxis_transform() if self.upright else ax.get_xaxis_transform()
        marks = np.outer(places, [not self.upright, self.upright])
        spots = to_pixels.transform(marks)[:, int(self.upright)]
        (low, high), self.edge = (ax.bbox.intervaly, ax.bbox.x0) if self.upright else (ax.bbox.intervalx, ax.bbox.y0)
        seen = np.flatnonzero((spots > low - 0.01) & (spots < high + 0.01))
        self.places, self.marks = places[seen], marks[seen]
        self.plain = (
            not (tick.tick2line.get_visible() or tick.label2.get_visible() or tick.label1.get_rotation())
            and axis.get_label_position() in ("left", "bottom")
            and isinstance(axis.get_minor_locator(), NullLocator)
            and not (texts and formatter.get_offset())
            and all("$" not in text and "\n" not in text and runs_left_to_right(text) for text in texts)
        )
        self.depth = tick.get_tick_padding() * self.dpi / 72 if len(seen) else 0  # pixels, outward from the edge
        self.numerals = []
        if self.plain and texts:
            inset = self.depth + tick.get_pad() * self.dpi / 72
            self.numerals = [self._numeral(i, texts[i], spots[i], inset) for i in seen.tolist() if texts[i]]

    def _numeral(self, index: int, text: str, spot: float, inset: float) -> Numeral:
        label = self.axis.majorTicks[index if index < len(self.axis.majorTicks) else 0].label1
        face = typeface(label.get_fontproperties(), self.dpi)
        pixels, _, below = stamp(text, face, to_rgba(label.get_color()))
        width, ascent = pixels.shape[1], 0.76 * face.size  # as in DejaVu Sans
        self.depth = max(self.depth, inset + (width if self.upright else face.size))
        if self.upright:
            return Numeral(pixels, round(self.edge - inset - width), round(spot - ascent / 2) - below)
        return Numeral(pixels, round(spot - width / 2), round(self.edge - inset - ascent) - below)

    def draw(self, renderer: Any) -> None:
        axis, tick = self.axis, self.axis.majorTicks[0]
        for place in self.places if tick.gridline.get_visible() else ():
            tick.update_position(place)
            tick.gridline.draw(renderer)
        tick.tick1line.set_data(self.marks.T)
        tick.tick1line.draw(renderer)
        tick.tick1line.set_data([0], [0])
        gc = renderer.new_gc()
        for pixels, left, bottom in self.numerals:
            renderer.draw_image(gc, left, bottom, pixels)
        (axis.label.set_x if self.upright else axis.label.set_y)(self.edge - self.depth - axis.labelpad * self.dpi / 72)
        axis.label.draw(renderer)


def fit_margins(figure: Figure) -> None:
    """Make room for the labels of a figure that is one grid of subplots. It stands in for constrained layout."""
    if not any(ax.get_subplotspec() for ax in figure.axes):
        return
    figure.subplots_adjust(0.1, 0.1, 0.9, 0.9, 0.2, 0.2)  # The ticks depend on the room, so begin from the same.
    needs = np.array([_room(ax) for ax in figure.axes])
    places: list[Any] = [ax.get_subplotspec() for ax in figure.axes]
    outermost = np.array([[p.is_first_col(), p.is_last_row(), p.is_last_col(), p.is_first_row()] for p in places])
    size, gap, counts = figure.bbox.size, GAP * figure.dpi, np.array(places[0].get_geometry()[1::-1])
    before, beyond = (needs * outermost).max(axis=0).reshape(2, 2) + gap
    between = (needs * ~outermost).max(axis=0).reshape(2, 2).sum(axis=0) + gap
    panel = (size - before - beyond - (counts - 1) * between) / counts
    figure.subplots_adjust(*(before / size), *(1 - beyond / size), *(between / panel))


def _room(ax: Any) -> np.ndarray:
    """How many pixels the labels take up to the left of the axes, below, to the right and above."""
    left, bottom, right, top = ax.bbox.extents
    corners = [(left, bottom), (right, top + TITLE * ax.figure.dpi * bool(ax.get_title("left")))]
    if (legend := ax.get_legend()) and legend.get_in_layout():
        corners += list(legend.get_window_extent().get_points())
    for axis in ax.xaxis, ax.yaxis:
        if not axis.get_visible() or not (axis.majorTicks[0].label1.get_visible() or axis.get_label_text()):
            continue
        if not (ruler := Ruler(axis)).plain:
            corners += list(axis.get_tightbbox(for_layout_only=True).get_points())
            continue
        for pixels, x, y in ruler.numerals:
            corners += [(x, y), (x + pixels.shape[1], y + pixels.shape[0])]
        lines = len(axis.get_label_text().splitlines())
        depth = ruler.depth + (bool(lines) * axis.labelpad + 1.2 * lines * axis.label.get_size()) * ruler.dpi / 72
        corners.append((left - depth, top) if ruler.upright else (left, bottom - depth))
    return np.append(ax.bbox.min - np.min(corners, axis=0), np.max(corners, axis=0) - ax.bbox.max)
