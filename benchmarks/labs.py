"""CPU time from a change of each control of each lab to the finished JPEG: python -m benchmarks.labs [LAB ...]

The peer is what `interact` does for the same figure: the same computation, then a fresh pyplot figure at the same
resolution, and the inline backend's PNG with its tight bounding box. Name some labs to see all their controls.
"""

import copy
import gc
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import process_time
from typing import Any, NamedTuple
from unittest.mock import patch

import ipywidgets as w
import matplotlib.pyplot as plt
import numpy as np
from IPython.core.pylabtools import print_figure
from threadpoolctl import threadpool_limits

import emlib.labs
from benchmarks.timing import duration
from emlib.labs.controls import Handles, Stepper
from emlib.labs.frame import DPI, Lab
from emlib.labs.lettering import stamp
from emlib.plots.style import STYLE
from emlib.progress import reported_to

MOST_VISITS = 3  # settings of each control


class Timing(NamedTuple):
    """Median seconds on a first visit to a setting, when nothing has been kept for it."""

    control: str
    wait: float  # from the change to the picture
    redraw: float  # the part of the wait that is not computation
    peer_wait: float
    peer_redraw: float

    def cells(self) -> str:
        redraw = f"{duration(self.redraw)} | {self.peer_redraw / self.redraw:.1f}x"
        return f"{self.control} | {redraw} | {duration(self.wait)} | {self.peer_wait / self.wait:.1f}x"


def every_lab() -> list[type[Lab]]:
    modules = [importlib.import_module(f"emlib.labs.{m.name}") for m in pkgutil.iter_modules(emlib.labs.__path__)]
    defined = [v for m in modules for v in vars(m).values() if isinstance(v, type) and v.__module__ == m.__name__]
    return [kind for kind in defined if issubclass(kind, Lab) and hasattr(kind, "alt")]


def settings(control: Any) -> list[Any]:
    """A few values other than the present one, spread over the control's range. A file or a text box has none."""
    now = control.value
    if isinstance(control, Handles):
        assert control.ax is not None
        stride = np.ptp([control.ax.get_xlim(), control.ax.get_ylim()], axis=1) / 25
        moves = np.zeros((MOST_VISITS, *control.points.shape))
        moves[:, 0] = np.outer(range(1, MOST_VISITS + 1), stride * [control.along != "y", control.along != "x"])
        return [tuple(map(tuple, points)) for points in (control.points + moves).tolist()]
    if isinstance(control, Stepper):
        values: list[Any] = list(range(control.last + 1))
    elif isinstance(now, tuple) and hasattr(control, "options"):
        values = [now[:-1], now[1:]]
    elif hasattr(control, "options"):
        values = [option[1] if isinstance(option, tuple) else option for option in control.options]
    elif hasattr(control, "max"):
        values = np.arange(control.min, control.max + control.step / 2, control.step).tolist()
    else:
        values = [not now] if isinstance(now, bool) else []
    others = [value for value in values if value != now]
    places = np.linspace(0, len(others), 2 * min(len(others), MOST_VISITS) + 1)[1::2]
    return [others[int(place)] for place in places]


def cpu_seconds(job: Callable[[], object]) -> float:
    """Without garbage collection, whose pauses would fall on whichever side happened to be running."""
    was_collecting = gc.isenabled()
    gc.disable()
    began = process_time()
    job()
    seconds = process_time() - began
    if was_collecting:
        gc.enable()
    return seconds


def visit(lab: Lab, change: Callable[[], None]) -> tuple[float, float]:
    """The seconds that a change takes in all, and how many of them go on computation."""
    publish, drawing = lab._publish, []
    with patch.object(lab, "_publish", lambda: drawing.append(cpu_seconds(publish))):
        total = cpu_seconds(change)
    if lab.error:
        raise lab.error
    return total, total - sum(drawing)


def draw_as_interact_does(lab: Lab) -> None:
    twin = copy.copy(lab)
    axes = {control: control.ax for control in lab.controls if isinstance(control, Handles)}
    with lab._quietly(), plt.rc_context(STYLE):
        twin.figure = plt.figure(figsize=lab.size, dpi=DPI)
        twin.backdrop()
        if any(ax.get_subplotspec() for ax in twin.figure.axes):
            twin.figure.set_layout_engine("constrained")  # as the lessons' still figures have
        twin.adjust()
        for ax in twin.figure.axes:
            ax.autoscale_view()
            ax.set_autoscale_on(False)
        twin.draw()
        print_figure(twin.figure, "png", bbox_inches="tight")
        plt.close(twin.figure)
    for handles, own in axes.items():
        handles.ax = own


def timings(make: type[Lab]) -> Iterator[Timing]:
    """Each control starts from a new lab, halfway through its steps."""
    for position in range(len(make().controls)):
        stamp.cache_clear()  # Text that an earlier lab drew would flatter a first visit.
        lab = make()
        lab._repr_mimebundle_()  # as its cell does
        for stepper in lab.controls:
            if isinstance(stepper, Stepper):
                stepper.value = stepper.last // 2
        control = lab.controls[position]
        if isinstance(control, w.Button):
            changes = [control.click]
        else:
            changes = [partial(setattr, control, "value", value) for value in settings(control)]
        if not changes:
            continue
        first, peer = [], list[float]()
        for change in changes:
            first.append(visit(lab, change))
            if not peer or hasattr(control, "options"):  # Along a slider, the figure costs the same.
                peer.append(cpu_seconds(partial(draw_as_interact_does, lab)))
        waits, computing = np.transpose(first)
        times = waits, waits - computing, computing + peer, peer
        yield Timing(name_of(lab, control), *map(median, times))


def name_of(lab: Lab, control: Any) -> str:
    if isinstance(control, Stepper | Handles):
        return "step" if isinstance(control, Stepper) else "drag"
    return getattr(control, "description", "") or next(name for name, value in vars(lab).items() if value is control)


def main(names: list[str]) -> None:
    plt.switch_backend("agg")
    print(f"| Lab | {'Control' if names else 'Its worst control'} | Redraw | Ratio | Whole wait | Ratio |")
    print("|---|---|--:|--:|--:|--:|")
    found: list[Timing] = []
    for make in every_lab():
        if make.__name__ in names or not names:
            own = list(timings(make))
            for timing in own if names else [min(own, key=lambda timing: timing.peer_wait / timing.wait)]:
                print(f"| {make.__name__} | {timing.cells()} |", flush=True)
            found += own
    redraws = [timing.peer_redraw / timing.redraw for timing in found]
    print(f"\nOf {len(found)} controls, {sum(ratio >= 4 for ratio in redraws)} redraw at 4x or more.", end=" ")
    print(f"The least is {min(redraws):.1f}x and the median {median(redraws):.1f}x.", end=" ")
    print(f"{sum(timing.peer_wait >= 4 * timing.wait for timing in found)} reach 4x over the whole wait.")


if __name__ == "__main__":
    with threadpool_limits(1), reported_to(lambda _: None):  # No progress bars in the table.
        main(sys.argv[1:])
