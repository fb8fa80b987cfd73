"""Screening, the analysis, its export, and the lab that ties them to controls."""

import zipfile
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import lognorm

import emlib
from emlib.analysis import Analysis, method, screen, workbook
from emlib.analysis.skew import one_skewed_group
from emlib.labs import own_data
from emlib.labs.files import File
from emlib.labs.own_data import OwnData
from emlib.plots import analysis as pictures

NOISE = np.random.default_rng(0).normal(50, 5, 60).round(1)
OTHER = np.random.default_rng(1).normal(50, 5, 60).round(1)


def with_values(values, *replacements):
    return np.concatenate([replacements, values[len(replacements) :]])


@pytest.mark.parametrize(
    ("name", "values", "kind", "codes"),
    [
        ("n", np.random.default_rng(0).permutation(60) + 100, "identifier", ()),
        ("Patient ID", np.arange(60) // 2 * 17, "identifier", ()),
        ("Body mass index", OTHER.round(), "measurement", ()),
        ("Lipid", OTHER.round(), "measurement", ()),
        ("x", np.full(60, 3.5), "constant", ()),
        ("x", with_values(np.full(60, 3.5), -999), "constant", (-999,)),
        ("x", np.arange(60) % 3 + 2007, "category", ()),
        ("x", (NOISE * 1.8 + 32).round(1), "duplicate", ()),
        ("x", with_values(-NOISE, -999, np.nan), "duplicate", (-999,)),
        ("x", NOISE + OTHER / 5, "measurement", ()),
        ("x", with_values(OTHER, -999, 9999), "measurement", (-999, 9999)),
        ("x", with_values(OTHER + 49, 99, 99, 99), "measurement", ()),
        ("x", with_values(np.abs(OTHER - 50), -1, -1, -1), "measurement", (-1,)),
        ("x", with_values(OTHER - 50, -1, -1, -1), "measurement", ()),
        ("x", np.full(60, np.nan), "empty", ()),
        ("x", ["a", "b"] * 30, "text", ()),
    ],
)
def test_screening_names_what_a_column_looks_like(name, values, kind, codes):
    findings = screen(pd.DataFrame({"first": NOISE, name: values})).findings
    assert (findings[name].kind, findings[name].codes) == (kind, codes)
    assert findings["first"].kind == "measurement"


def test_far_apart_groups_do_not_make_duplicates():
    shift = 1000 * (np.arange(60) < 30)
    assert screen(pd.DataFrame({"x": NOISE + shift, "y": OTHER + shift})).suggested == ["x", "y"]


def test_measurements_blank_codes_in_their_own_column_and_leave_the_table_alone():
    table = pd.DataFrame({"x": with_values(NOISE, 999), "y": with_values(OTHER * 20, 999), "name": "a"})
    before, screening = table.copy(), screen(table)
    assert screening.measurements().isna().sum().tolist() == [1, 0]
    assert not screening.measurements(keep_codes=True).isna().any(axis=None)
    assert_frame_equal(table, before)
    with pytest.raises(ValueError, match="no numbers under 'name'"):
        screening.measurements(["x", "name"])


def analysed(table, X, **options):
    return Analysis(table, X, emlib.select(emlib.GaussianMixture, X, [1, 2, 3], covariance_type="tied"), **options)


@pytest.fixture(scope="module")
def table():
    """Odd rows are one group and even rows another. Row 4 has no measurement, and row 5 only a code."""
    x = NOISE + 100 * (np.arange(60) % 2)
    x[4:6] = np.nan, -999
    names = ["=1+1", "{=A1}", "https://example.org", *(f"r{row}" for row in range(3, 60))]
    return pd.DataFrame({"=name": names, "group": "old", "x": x})


def test_memberships_keep_the_order_and_leave_unused_rows_blank(table):
    X = screen(table).measurements().drop(index=7)[::-1]
    memberships = analysed(table, X).memberships
    assert_frame_equal(memberships[table.columns], table)
    expected = np.where(np.isin(np.arange(60), [4, 5, 7]), np.nan, np.arange(60) % 2)
    assert_allclose(memberships["new group"].astype(float), expected)
    assert_allclose(memberships["new probability 1"], expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_the_workbook_holds_the_memberships_and_no_formula(table):
    analysis = analysed(table, screen(table).measurements())
    content = workbook(analysis)
    sheets = pd.read_excel(BytesIO(content), sheet_name=None, engine="calamine")
    assert_frame_equal(sheets["memberships"], analysis.memberships.astype({"new group": float}), check_dtype=False)
    assert sheets["method"].columns[0] == method(analysis)
    assert_allclose(sheets["groups"].low, analysis.groups.low)
    sheet = zipfile.ZipFile(BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_a_model_chosen_by_hand_gets_the_full_search():
    X = emlib.datasets.penguins().iloc[:, 2:6].dropna()
    choice = emlib.select(emlib.GaussianMixture, X, range(2, 7), covariance_type=["tied", "diag"])
    assert choice.table.screened.iloc[-1]
    analysis = Analysis(X, X, choice, n_components=6, covariance_type="diag")
    thorough = emlib.fit(emlib.GaussianMixture, X, 6, covariance_type="diag", patience=4)
    assert analysis.trace.log_likelihood >= thorough.log_likelihood - 1e-3
    assert analysis.trace.restarts.tried > choice.traces[-1].restarts.tried
    assert analysis.candidate.log_likelihood == analysis.trace.log_likelihood


def test_the_method_tells_what_was_done(table):
    words = method(analysed(table, screen(table).measurements() / 10, n_components=1))
    for part in ("58 of 60 rows", "-999 (1 in all)", "'x' were changed", "K = 1 was chosen by hand", "prefers K = 2"):
        assert part in words


def test_one_cloud_is_no_evidence_of_groups():
    cloud = pd.DataFrame({"x": NOISE, "y": OTHER})
    assert analysed(cloud, cloud).verdict.startswith("No evidence of groups")
    assert "no evidence of groups" in analysed(cloud, cloud, n_components=2).verdict


def test_a_choice_must_belong_to_the_data(table):
    X = screen(table).measurements()
    with pytest.raises(ValueError, match="other data"):
        Analysis(table, X + 1, analysed(table, X).choice)
    with pytest.raises(ValueError, match="n_components=5"):
        analysed(table, X, n_components=5)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("names", [["$a_{$", r"$\nope$ 2"], ["长度"]])
def test_the_lab_draws_any_name_in_every_view(names, table, monkeypatch):
    monkeypatch.setattr(own_data, "COUNTS", [1, 2])
    columns = dict(zip(names, [table.x, OTHER], strict=False)) | {"$^$": [f"${row}^$" for row in range(60)]}
    lab = OwnData()
    lab.file.value = File("mine.csv", pd.DataFrame(columns).to_csv(index=False).encode())
    assert lab.columns.value == tuple(names)
    for view in own_data.VIEWS:
        lab.view.value = view
        assert (lab.error, lab.problem) == (None, "")


def test_a_file_that_was_not_read_leaves_nothing_of_the_last_one():
    lab = OwnData()
    lab.file.value = File("mine.csv", b"a;x\np;1,234\nq;2,345\n")
    assert "decimal=" in lab.picture.caption
    assert lab.results.disabled
    assert not lab.columns.rows
    lab.options.value = "print(1)"
    assert "Write the options like" in lab.picture.caption
    lab.options.value = "decimal=','"
    assert lab.X["x"].tolist() == [1.234, 2.345]
    lab.columns.value = ()
    assert "No column is chosen" in lab.picture.caption


def in_full(values):
    X = pd.DataFrame(values).add_prefix("x")
    return Analysis(X, X, emlib.select(emlib.GaussianMixture, X, range(1, 4), covariance_type="full", warn=False))


@pytest.mark.parametrize("seed", range(3))
def test_one_skewed_cloud_is_not_reported_as_groups_without_a_warning(seed):
    rng = np.random.default_rng(seed)
    logs = 0.6 * rng.multivariate_normal(np.zeros(3), 0.5 * np.eye(3) + 0.5, 200)
    analysis = in_full(np.where(rng.random(logs.shape) < 0.03, np.nan, np.exp(logs)))
    assert analysis.model.n_components > 1
    assert "may describe skew" in repr(analysis)
    assert "may describe skew" in method(analysis)
    two_gaussians = in_full(4 + logs + 2.5 * (rng.random((200, 1)) < 0.3))
    assert one_skewed_group(two_gaussians.X)[0]  # The smaller group looks like a tail.
    assert (two_gaussians.model.n_components, two_gaussians.warnings) == (2, ())


def test_the_skewed_rival_is_scored_as_a_density_of_the_values_themselves():
    x = np.random.default_rng(0).lognormal(5, 0.8, 300)
    skewed, scores = one_skewed_group(pd.DataFrame({"x": x}))
    assert skewed == ["x"]
    assert scores["aic"] == pytest.approx(4 - 2 * lognorm.logpdf(x, *lognorm.fit(x, floc=0)).sum())
    assert one_skewed_group(pd.DataFrame({"negative": -x, "left tail": 5000 - x})) == ([], {})


def test_the_pair_plots_legend_lies_in_its_empty_corner():
    X, figure = emlib.datasets.old_faithful(), pictures.figure(9.5, 6.5)
    pictures.pairs(figure, Analysis(X, X, emlib.select(emlib.GaussianMixture, X, [1, 2], covariance_type="full")))
    figure.draw_without_rendering()
    box = figure.axes[0].get_legend().get_window_extent()
    assert figure.bbox.count_contains(box.corners()) == 4
    assert not any(box.overlaps(ax.bbox) for ax in figure.axes)
