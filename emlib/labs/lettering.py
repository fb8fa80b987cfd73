"""Plain text set by Pillow in matplotlib's fonts. That is about ten times quicker than matplotlib's own way."""

import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont


def typeface(font: FontProperties, dpi: float) -> ImageFont.FreeTypeFont:
    return _loaded(findfont(font), font.get_size_in_points() * dpi / 72)


@lru_cache(maxsize=64)
def _loaded(path: str, pixels: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, pixels)


def runs_left_to_right(text: str) -> bool:
    """Pillow sets other text properly only where the system has an optional library."""
    return text.isascii() or {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, text))


@lru_cache(maxsize=1024)
def stamp(text: str, face: ImageFont.FreeTypeFont, colour: tuple[float, ...]) -> tuple[np.ndarray, int, int]:
    """The text on a clear ground, bottom row first, and how far right of and below its baseline's start it begins."""
    left, top, right, bottom = map(int, face.getbbox(text, anchor="ls"))
    ink = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(ink).text((-left, -top), text, round(255 * colour[3]), face, anchor="ls")
    pixels = np.empty((ink.height, ink.width, 4), np.uint8)
    pixels[..., :3], pixels[..., 3] = np.round(255 * np.array(colour[:3])), np.asarray(ink)[::-1]
    return pixels, left, bottom


class Renderer(RendererAgg):
    """Leaves mathematics and slanted text to matplotlib."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        if ismath or not runs_left_to_right(s):
            return super().get_text_width_height_descent(s, prop, ismath)
        left, top, right, bottom = typeface(prop, self.dpi).getbbox(s, anchor="ls")
        return right - left, bottom - top, bottom

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any = False, mtext: Any = None
    ) -> None:
        if ismath or angle not in (0, 90) or not runs_left_to_right(s):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        pixels, along, below = stamp(s, typeface(prop, self.dpi), gc.get_rgb())
        x, y = round(x), round(self.height - y)
        if angle:
            self.draw_image(gc, x + below - len(pixels), y + along, np.rot90(pixels, -1))
        else:
            self.draw_image(gc, x + along, y - below, pixels)
