"""Every control of every lab is swept to its ends. nbval never moves one, and a browser hides a callback's error."""

import ipywidgets as w
import numpy as np
import pytest
from PIL import Image

import emlib.progress
from benchmarks.labs import every_lab
from emlib.labs.controls import Handles, Stepper
from emlib.labs.frame import MOST_SCENES
from emlib.labs.playground import PRESETS, Playground
from emlib.labs.probe import ProbeLab

LABS = every_lab()


def settings_of(control):
    if isinstance(control, Stepper):
        return [0, 1, control.last]
    if isinstance(control, Handles):
        (left, right), (bottom, top) = control.ax.get_xlim(), control.ax.get_ylim()
        free = np.array([control.along != "y", control.along != "x"])
        corners = [(left, bottom), (right, top), (left, top), (right, bottom)]
        one_moved = [np.vstack([np.where(free, corner, control.points[0]), control.points[1:]]) for corner in corners]
        all_together = np.where(free, control.points[0], control.points)
        return [tuple(map(tuple, points.tolist())) for points in [*one_moved, all_together]]
    if isinstance(control, w.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if hasattr(control, "options"):
        values = [option[1] if isinstance(option, tuple) else option for option in control.options]
        return [tuple(values[:1]), tuple(values)] if isinstance(control.value, tuple) else values
    if hasattr(control, "max"):
        return [control.min, control.max]
    return [not control.value, control.value] if isinstance(control.value, bool) else []


def to_the_end(lab):
    for control in lab.controls:
        if isinstance(control, Stepper):
            control.value = control.last


@pytest.mark.parametrize("make", LABS)
def test_every_control_changes_the_picture_and_none_breaks_it(make):
    for position in range(len(make().controls)):
        lab = make()
        control, pictures = lab.controls[position], {lab.picture.image}
        if not isinstance(control, Stepper):
            to_the_end(lab)
            pictures = {lab.picture.image}
        if isinstance(control, w.Button):
            control.click()
            assert lab.error is None
            continue
        values, backdrops = settings_of(control), set()
        for value in values:
            control.value = value
            assert lab.error is None, f"{control!r} at {value!r}: {lab.error!r}"
            pictures.add(lab.picture.image)
            backdrops.add((lab.scene(), lab.variant()))
            to_the_end(lab)
            assert lab.error is None, f"{control!r} at {value!r}, last step: {lab.error!r}"
            assert lab.picture.caption
            assert " nan" not in lab.picture.caption
        assert len(pictures) > 1 or not values, f"{control!r} does nothing"
        if len(backdrops) > 1:
            control.value = values[0]
            kept = lab.render()
            lab._backdrops.clear()
            assert lab.render() == kept, f"{control!r} shows something left over from another setting"


@pytest.mark.parametrize("make", LABS)
def test_a_lab_displays_a_still_and_stays_as_it_was(make):
    lab = make()
    before = lab.picture.image, lab.picture.caption
    bundle, _ = lab._repr_mimebundle_()
    assert bundle["image/png"].startswith(b"\x89PNG")
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert (lab.picture.image, lab.picture.caption) == before


def test_two_labs_each_own_their_state():
    one, other = Playground(), Playground()
    picture = other.picture.image
    one.preset.value, one.step.value = "Collapse", 3
    assert other.picture.image == picture
    assert other.data.value == "Old Faithful"


def test_an_error_is_shown_in_the_lab_and_the_lab_recovers(monkeypatch):
    lab = Playground()
    with monkeypatch.context() as patch:
        patch.setattr(lab, "compute", lambda: 1 / 0)
        lab.seed.value = 3
    assert lab.picture.failed
    assert "ZeroDivisionError" in lab.picture.caption
    lab.step.value = 1
    assert not lab.picture.failed
    assert lab.picture.caption.startswith("E-step 1")


def test_a_recent_scene_is_not_drawn_again_and_an_old_one_is_let_go():
    class Scenic(Playground):
        def scene(self):
            return self.seed.value

    lab, figures = Scenic(), []
    for seed in [0, 1, 0, *range(2, MOST_SCENES + 1), 1]:
        lab.seed.value = seed
        figures.append(lab.figure)
        assert lab.means.ax is lab.plane
        assert lab.plane.figure is lab.figure
    assert figures[2] is figures[0]
    assert figures[-1] is not figures[1]


def test_half_steps_agree_with_the_models_own_e_step_and_bound():
    for preset in PRESETS:
        lab = Playground(preset)
        for position in range(1, lab.steps.last + 1):
            q = lab.steps.model_at(position - 1).predict_proba(lab.X)
            np.testing.assert_allclose(lab.steps.responsibilities_at(position), q, atol=1e-12)
            assert lab.steps.elbos[position] == pytest.approx(lab.steps.model_at(position).elbo(lab.X, q), rel=1e-10)


def test_a_control_that_computes_nothing_still_shows_that_the_lab_is_working():
    lab, seen = Playground(), []
    lab.picture.observe(lambda change: seen.append(change["new"]), "busy")
    lab.step.value = 1
    assert seen == []  # A step is quicker than the message that would announce it.
    lab.add(w.Checkbox(), recompute=False).value = True
    assert seen == [True, False]


def test_a_long_fit_reports_in_the_lab_and_has_no_bar(monkeypatch):
    lab, seen = Playground(), []
    monkeypatch.setattr("tqdm.tqdm", lambda **_: 1 / 0)
    monkeypatch.setattr(emlib.progress, "SECONDS_BEFORE_SHOWING", -1)
    monkeypatch.setattr(emlib.progress, "SECONDS_BETWEEN_REPORTS", -1)
    lab.picture.observe(lambda change: seen.append(change["new"]), "progress")
    lab.seed.value = 3
    assert lab.error is None
    assert seen[0].startswith("EM iterations")
    assert seen[-1] == ""


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_saving_leaves_the_lab_as_it_was(suffix, tmp_path):
    lab = ProbeLab()
    before = lab.render()
    lab.save(path := tmp_path / f"lab.{suffix}")
    assert path.stat().st_size > 10_000
    assert lab.render() == before


def test_an_export_is_white_and_has_every_tick_once(tmp_path):
    lab = Playground()
    lab.save(tmp_path / "lab.png")
    assert Image.open(tmp_path / "lab.png").convert("RGBA").getpixel((0, 0)) == (255, 255, 255, 255)
    lab.save(tmp_path / "lab.svg")
    drawing = (tmp_path / "lab.svg").read_text()
    assert all(drawing.count(f"<!-- {wait} -->") == 1 for wait in range(40, 100, 10))
    assert all(len(tick.tick1line.get_xydata()) == 1 for tick in lab.plane.yaxis.majorTicks)


def test_handles_are_numbered_unless_each_has_a_name():
    assert Playground().picture.names == ["Starting mean 0", "Starting mean 1"]
    assert ProbeLab().picture.names == ["Blue's mean", "Orange's mean", "The probe"]


def test_the_buttons_step_and_stop_at_the_ends():
    step = Playground().step
    seen = []
    for button in (step.back, step.next, step.next, step.back, step.reset):
        button.click()
        seen.append(step.value)
    assert seen == [0, 1, 2, 1, 0]


def test_a_drag_arrives_in_data_coordinates():
    lab = Playground()
    left, top, _, _ = lab.picture.bounds
    lab.picture.positions = [[left, top], lab.picture.positions[1]]
    np.testing.assert_allclose(lab.means.points[0], [lab.plane.get_xlim()[0], lab.plane.get_ylim()[1]])
    np.testing.assert_allclose(lab.steps.trace.models[0].means, lab.means.points)


def test_play_runs_to_the_end_stops_there_and_starts_again():
    step = Playground().step
    step.value, step.play.playing = step.last - 2, True
    for _ in range(3):
        step.play.value += 1
    assert (step.value, step.play.playing) == (step.last, False)
    step.play.playing = True
    assert step.value == 0
