"""The labs' quick text, ticks and margins, against what matplotlib itself draws."""

from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.ndimage import binary_dilation

from emlib.labs.canvas import Canvas
from emlib.labs.rulers import Ruler, fit_margins
from emlib.plots.style import STYLE


def ink(kind, fill):
    with mpl.rc_context(STYLE):
        fill(figure := Figure((5, 4), dpi=140))
        (canvas := kind(figure)).draw()
    return 255.0 - np.asarray(canvas.buffer_rgba())[..., :3]


def assert_looks_like_matplotlibs(fill):
    """As much ink of each colour, and none further than three pixels from the other's."""
    ours, theirs = ink(Canvas, fill), ink(FigureCanvasAgg, fill)
    np.testing.assert_allclose(ours.sum(axis=(0, 1)), theirs.sum(axis=(0, 1)), rtol=0.03)
    for one, other in (ours, theirs), (theirs, ours):
        assert not ((one.max(axis=2) > 100) & ~binary_dilation(other.max(axis=2) > 20, np.ones((7, 7)))).any()


@pytest.mark.parametrize("angle", [0, 90, 30])
@pytest.mark.parametrize("text", ["WWWWWWWWWW", "jÅg −0.5", "ℓ(θ) ★", "two\nlines", "$x^2$", "שלום"])
def test_text_has_the_ink_and_place_of_matplotlibs_own(text, angle):
    look = {"size": 15, "weight": "bold", "color": "navy", "alpha": 0.8, "ha": "center", "rotation": angle}
    assert_looks_like_matplotlibs(lambda figure: figure.text(0.5, 0.4, text, **look))


def coloured(ax):
    ax.set_xticks([0.2, 0.8], ["left", "right"])
    ax.get_xticklabels()[1].set(color="red", fontweight="bold")


AXES = {
    "ordinary": (True, lambda ax: ax.set(xlim=(-5, 900), ylim=(-1240, -1130))),
    "reversed": (True, lambda ax: ax.set(xlim=(3.3, -0.2), ylim=(6, 0))),
    "named ticks on a log scale": (
        True,
        lambda ax: (ax.set(xscale="log", xlim=(10, 0.08)), ax.set_xticks([8, 1, 0.1], "abc"), ax.minorticks_off()),
    ),
    "a grid": (True, lambda ax: ax.grid(axis="x")),
    "no numerals": (True, lambda ax: ax.tick_params(labelbottom=False)),
    "no ticks": (True, lambda ax: ax.set_xticks([])),
    "one label coloured": (True, coloured),
    "millions": (False, lambda ax: ax.set(xlim=(0, 5e7))),
    "powers of ten": (False, lambda ax: ax.set(xscale="log", xlim=(1, 1000))),
    "along the top": (False, lambda ax: ax.xaxis.tick_top()),
    "slanted": (False, lambda ax: ax.tick_params("x", rotation=45)),
}


@pytest.mark.parametrize("name", AXES)
def test_an_axis_looks_like_matplotlibs_own(name):
    plain, arrange = AXES[name]

    def fill(figure):
        arrange(ax := figure.add_axes((0.25, 0.25, 0.6, 0.6), xlabel="across", ylabel="up"))
        assert Ruler(ax.xaxis).plain == plain

    assert_looks_like_matplotlibs(fill)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 4)])
@pytest.mark.parametrize("scale", [1e-4, 1, 98765, 3e9])
def test_fitted_margins_hold_every_label_and_waste_little(shape, scale):
    with mpl.rc_context(STYLE | {"axes.titley": 1.0}):  # as in every lab
        canvas = Canvas(figure := Figure((10, 5.4), dpi=140))
        for ax in figure.subplots(*shape, squeeze=False).flat:
            ax.plot([-scale, scale], [-scale, scale], label="a key")
            ax.set(xlabel="two\nlines", ylabel="up")
            ax.locator_params(nbins=2)
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
        figure.axes[0].set_title("A title")
        fit_margins(figure)
        FigureCanvasAgg(figure).draw()
        boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    whole = type(boxes[0]).union(boxes)
    spare = np.array([*whole.min, *(canvas.get_width_height() - whole.max)])
    assert spare.min() >= 0
    assert spare.max() < 50
