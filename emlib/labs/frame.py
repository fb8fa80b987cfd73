"""The frame that every lab is built on."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import ipywidgets as w
import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from emlib.labs.canvas import Canvas
from emlib.labs.controls import Handles, Stepper
from emlib.labs.export import sweep, write_gif
from emlib.labs.picture import Picture
from emlib.labs.rulers import fit_margins
from emlib.plots.style import STYLE, colour
from emlib.progress import reported_to

C = TypeVar("C")
DPI = 140  # about 1.5 times the size on screen, to stay sharp
MOST_SCENES = 8  # that a lab keeps, at about 4 MB each
# No lab has ticks along the top for a title to avoid, and looking for them is slow. The canvas is white already.
_STYLE: dict[Any, Any] = STYLE | {"axes.titley": 1.0, "axes.facecolor": "none", "figure.facecolor": "none"}


@dataclass
class _Backdrop:
    """One scene's figure, and its picture as last adjusted."""

    attributes: dict[str, Any]  # what `backdrop` set on the lab
    handles_ax: Any
    pixels: np.ndarray
    variant: Hashable = field(default_factory=object)
    adjustments: list[Artist] = field(default_factory=list)


class Lab:
    """A live figure. A subclass makes its controls, calls `show`, and fills in these methods.

    - `compute` does the mathematics, by calling emlib. It runs when a control changes, unless the control was
      added with `recompute=False`, as a step slider is.
    - `backdrop` makes the axes on a new `self.figure` and draws what stays still: labels, limits, legends.
      Subplots are given margins that fit their labels. It is the slow part, so it runs once for each
      value of `scene`, and the latest few results are kept.
    - `adjust`, if a lab has it, changes limits, labels and titles or adds still artists, whenever `variant` returns
      something new. That is several times quicker than a new scene. The frame removes what it added last time.
    - `draw` adds what moves, with ordinary matplotlib calls, and returns the caption. The frame paints those
      artists over the kept backdrop and removes them again. Limits and titles cannot change here.
    - `pose` names the telling moment that readers without a kernel see.
    """

    size: ClassVar[tuple[float, float]] = (10, 4.4)  # inches
    alt: ClassVar[str]  # what the picture shows, for screen readers

    def __init__(self) -> None:
        self.figure = Figure(self.size, dpi=DPI)
        self.picture = Picture(alt=self.alt, aspect=self.size[0] / self.size[1])
        self.controls: list[Any] = []
        self.error: Exception | None = None
        self._canvas = Canvas(self.figure)
        self._reactions: dict[Any, Callable[[], None] | None] = {}
        self._handles: Handles | None = None
        self._backdrops: dict[Hashable, _Backdrop] = {}  # the one in use comes last
        self._set_by_backdrop = {"figure"}
        self._quiet = True

    def compute(self) -> None:
        """Work out whatever `backdrop` and `draw` need."""

    def scene(self) -> Hashable:
        """Everything that the backdrop depends on."""
        return None

    def backdrop(self) -> None:
        raise NotImplementedError

    def variant(self) -> Hashable:
        """Everything that `adjust` depends on, besides the scene."""
        return None

    def adjust(self) -> None:
        """Fit the backdrop to the variant."""

    def draw(self) -> str:
        """Returns the caption, as plain text. Its first line is shown in bold."""
        raise NotImplementedError

    def pose(self) -> dict[Any, Any]:
        """The values that controls take for the still picture."""
        return {}

    def add(self, control: C, then: Callable[[], None] | None = None, *, recompute: bool = True) -> C:
        """Make a control drive the lab. `then` runs first, and may set other controls without a redraw for each."""
        added: Any = control
        if isinstance(added, w.Button):
            added.on_click(lambda _: self._respond(then, recompute))
        else:
            added.observe(lambda _: self._respond(then, recompute, quick=isinstance(added, Stepper)), "value")
        if isinstance(added, Handles):
            self._handles = added
            self.picture.observe(self._dragged, "positions")
        self.controls.append(control)
        self._reactions[control] = then
        return control

    def show(self, *rows: Sequence[Any]) -> None:
        """Lay out rows of controls above the picture, and draw for the first time."""
        boxes = [w.HBox(list(row)).add_class("em-row") for row in rows]
        self.widget = w.VBox([*boxes, self.picture]).add_class("em-lab")
        self.compute()
        self._publish()
        self._quiet = False

    def render(self) -> tuple[Image.Image, str]:
        """The picture and the caption, as the controls now stand."""
        caption = self._paint()
        return self._canvas.image().convert("RGB"), caption

    def render_at(self, values: dict[Any, Any]) -> tuple[Image.Image, str]:
        """The picture and caption with some controls at other values. The live lab is left as it was."""
        before = {control: control.value for control in self.controls if hasattr(control, "value")}
        with self._quietly():
            try:
                self._set(values, react=True)
                return self.render()
            finally:
                self._set({control: before[control] for control in values}, react=True)
                self._set({control: value for control, value in before.items() if control.value != value}, react=False)

    def save(self, path: str | Path, *, over: Any = None) -> None:
        """Export for slides: the run as a .gif, or the picture as it stands as a .png, .pdf or .svg.

        A GIF runs through the lab's steps, or through the values of the slider or list given as `over`.
        """
        if Path(path).suffix.lower() == ".gif":
            write_gif([self.render_at(values) for values in sweep(self.controls, over)], path)
            return
        with mpl.rc_context(_STYLE):
            self._restore_backdrop()
            with self._passing_artists():
                self.draw()
                FigureCanvasAgg(self.figure)  # An export is drawn by matplotlib alone.
                try:
                    self.figure.savefig(path, dpi=200, facecolor="white")
                finally:
                    self.figure.set_canvas(self._canvas)

    def _set(self, values: dict[Any, Any], *, react: bool) -> None:
        steppers = [control for control in values if isinstance(control, Stepper)]
        if others := [control for control in values if control not in steppers]:
            for control in others:
                control.value, changed = values[control], control.value != values[control]
                if react and changed and (then := self._reactions.get(control)):
                    then()
            self.compute()
        for stepper in steppers:  # Only now is it known how far they go.
            stepper.value = values[stepper]

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The live widget, and a still for where there is no kernel."""
        still = BytesIO()
        self.render_at(self.pose())[0].save(still, "PNG", compress_level=1)
        with self._quietly():
            self._publish()
        bundle = self.widget._repr_mimebundle_(**options)
        bundle |= {"image/png": still.getvalue(), "text/plain": f"Lab: {self.alt} Run this cell to use it."}
        return bundle, {"image/png": {"width": round(self.size[0] * 90)}}

    def _respond(self, then: Callable[[], None] | None, recompute: bool, *, quick: bool = False) -> None:
        if self._quiet:
            return
        with self._quietly(), reported_to(self._report):
            try:
                self.picture.busy = recompute or not quick  # For a step, the sign would cost more than the work.
                if then:
                    then()
                if recompute or self.error:
                    self.compute()
                self._publish()
            except Exception as error:  # The browser would show nothing of an error in a callback.
                self.error = error
                with self.picture.hold_sync():
                    self.picture.caption = f"The lab could not do that.\n{type(error).__name__}: {error}"
                    self.picture.failed = True
            finally:
                self.picture.busy, self.picture.progress = False, ""

    def _report(self, progress: str) -> None:
        self.picture.progress = progress

    def _publish(self) -> None:
        caption, jpeg = self._paint(), BytesIO()
        self._canvas.image().save(jpeg, "JPEG", quality=85, subsampling=0)
        with self.picture.hold_sync():
            self.picture.image, self.picture.caption = jpeg.getvalue(), caption
            self.picture.failed = self.picture.busy = False
            self._place_handles()
        self.error = None

    def _paint(self) -> str:
        with mpl.rc_context(_STYLE):
            self._restore_backdrop()
            with self._passing_artists():
                return self.draw()

    def _restore_backdrop(self) -> None:
        """Put the scene's axes on the lab, and their picture on the canvas. One that fails is not kept."""
        scene = self.scene()
        kept = self._backdrops.pop(scene, None) or self._new_backdrop()
        vars(self).update(kept.attributes)
        self._canvas.figure = self.figure
        if self._handles:
            self._handles.ax = kept.handles_ax
        if (variant := self.variant()) == kept.variant:
            np.copyto(self._canvas.pixels, kept.pixels)
        else:
            for artist in kept.adjustments:
                artist.remove()
            still = set(self._artists())
            self.adjust()
            kept.adjustments = [artist for artist in self._artists() if artist not in still]
            fit_margins(self.figure)
            self._canvas.draw()
            for ax in self.figure.axes:
                ax.set_autoscale_on(False)
            np.copyto(kept.pixels, self._canvas.pixels)
            kept.variant = variant
        self._backdrops[scene] = kept
        if len(self._backdrops) > MOST_SCENES:
            del self._backdrops[next(iter(self._backdrops))]

    def _new_backdrop(self) -> _Backdrop:
        before = dict(vars(self))
        self.figure = self._canvas.figure = Figure(self.size, dpi=DPI)
        self.figure.set_canvas(self._canvas)
        self.backdrop()
        self._set_by_backdrop |= {name for name, value in vars(self).items() if value is not before.get(name)}
        attributes = {name: getattr(self, name) for name in self._set_by_backdrop}
        return _Backdrop(attributes, self._handles and self._handles.ax, np.empty_like(self._canvas.pixels))

    def _artists(self) -> list[Artist]:
        return [artist for ax in self.figure.axes for artist in ax.get_children()]

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        was_quiet, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was_quiet

    @contextmanager
    def _passing_artists(self) -> Iterator[None]:
        """Paint the artists that are added inside, and take them away again."""
        still = set(self._artists())
        try:
            yield
        finally:
            added = [artist for artist in self._artists() if artist not in still]
            try:
                for artist in sorted(added, key=lambda artist: artist.get_zorder()):
                    self.figure.draw_artist(artist)
            finally:
                for artist in added:
                    artist.remove()
                for ax in self.figure.axes:
                    ax.containers.clear()

    def _place_handles(self) -> None:
        if (handles := self._handles) is None or handles.ax is None:
            return
        corners = self.figure.transFigure.inverted().transform(handles.ax.bbox.get_points())
        (left, bottom), (right, top) = _flipped(corners).tolist()
        positions = _flipped((handles.ax.transData - self.figure.transFigure).transform(handles.points))
        positions = np.clip(positions, [left, top], [right, bottom])
        picture, count = self.picture, len(positions)
        picture.bounds, picture.along = [left, top, right, bottom], handles.along
        picture.colours = list(handles.colours) or [colour(k) for k in range(count)]
        picture.names = handles.names
        # Echoing a drag back would pull the handle to where the pointer was a moment ago.
        if len(picture.positions) != count or not np.allclose(picture.positions, positions, atol=1e-4):
            picture.positions = positions.tolist()

    def _dragged(self, change: dict[str, Any]) -> None:
        if not self._quiet and self._handles and self._handles.ax:
            to_data = (self._handles.ax.transData - self.figure.transFigure).inverted()
            self._handles.points = to_data.transform(_flipped(np.array(change["new"])))


def _flipped(points: np.ndarray) -> np.ndarray:
    """The browser measures down from the top, and matplotlib up from the bottom."""
    return points * [1, -1] + [0, 1]
