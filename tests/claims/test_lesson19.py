"""What lesson 19 says in words."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine

import emlib
from emlib.analysis import screen
from emlib.exercises import lesson19
from emlib.labs import own_data
from emlib.labs.own_data import OwnData

TABLE = emlib.read_table(emlib.datasets.MESSY_WINE)
CODED = TABLE["Proline"] == -999


@pytest.fixture
def lab():
    return OwnData()


def fitted(lab):
    lab.view.value = own_data.MODELS
    return lab.analysis()


def test_the_measurements_are_real():
    X = screen(TABLE).measurements().to_numpy()
    real = load_wine(as_frame=True).data[["alcohol", "flavanoids", "color_intensity", "proline"]].round(2).to_numpy()
    assert_array_equal(X, np.where(np.isnan(X), np.nan, real))
    assert (np.isnan(X).sum(), CODED.sum()) == (18, 7)


def test_the_careless_fit_finds_the_codes_and_the_order_of_the_file():
    everything = TABLE.select_dtypes("number")
    for seed in range(3):
        model = emlib.fit(emlib.GaussianMixture, everything, 3, covariance_type="tied", seed=seed, warn=False).model
        assert_array_equal(model.predict(everything) == 1, CODED)
        assert np.sum((model.predict(everything) == 0) != (TABLE["Sample"] < 2060)) <= 5
    assert TABLE[TABLE["Sample"] < 2060].Cultivar.nunique() == 1 < TABLE[TABLE["Sample"] <= 2060].Cultivar.nunique()


def test_the_fit_and_its_description(lab):
    analysis = fitted(lab)
    assert (analysis.model.n_components, len(analysis.unsure)) == (3, 6)
    assert 0.4 <= analysis.trace.restarts.agreed / analysis.trace.restarts.tried <= 0.6
    alcohol, flavanoids, colour, proline = analysis.model.means.T
    assert [alcohol.argmin(), colour.argmin(), colour.argmax(), flavanoids.argmin(), proline.argmax()] == [
        0,
        0,
        1,
        1,
        2,
    ]
    weights = analysis.groups.query("parameter == 'weights'")
    assert weights.low.max() < weights.high.min()
    assert len(TABLE) - analysis.memberships.groupby("Cultivar").group.agg(lambda g: g.value_counts().max()).sum() == 6


@pytest.mark.parametrize("kind", own_data.KINDS)
def test_units_do_not_change_the_groups(kind):
    X = screen(TABLE).measurements()
    raw, scaled = (
        emlib.fit(emlib.GaussianMixture, data, 3, covariance_type=kind).model.predict(data) for data in (X, X / X.std())
    )
    assert_array_equal(raw, scaled)


def test_a_useless_column_changes_the_choice(lab):
    lab.columns.value = ("Shelf", *lab.columns.value)
    model = fitted(lab).model
    assert (model.n_components, model.covariance_type) == (4, "diag")


def test_codes_get_a_group_of_their_own(lab):
    lab.codes.value = False
    groups = fitted(lab).memberships.group
    (coded,) = set(groups[CODED])
    assert ((groups == coded).sum(), groups.nunique()) == (CODED.sum() + 1, 5)


def test_a_wrong_analysis_is_told_briefly_what_was_expected():
    detail = lesson19.analyse(lambda file: (1, 1)).detail
    assert "2 (number of groups)" in detail
    assert len(detail) < 400


def test_six_groups_leave_several_times_as_many_unsure(lab):
    lab.n_components.value = 6
    assert len(fitted(lab).unsure) >= 3 * 6


def test_a_skewed_cloud_takes_several_gaussians_and_its_logarithm_one():
    spending = np.random.default_rng(0).lognormal(5, 0.8, 1000)
    raw, logged = (
        emlib.select(emlib.GaussianMixture, x, range(1, 5), warn=False) for x in (spending, np.log(spending))
    )
    assert raw.best.model.n_components >= 3
    assert raw.table.bic[0] - raw.table.bic.min() > 200
    assert logged.best.model.n_components == 1


def test_the_largest_group_often_changes_in_the_refits(lab):
    analysis = fitted(lab)
    assert analysis.model.weights.argmax() == 0
    assert np.mean([model.weights.argmax() != 0 for model in analysis.intervals.models]) > 1 / 3


def test_the_wines_are_not_one_skewed_cloud(lab):
    assert not fitted(lab).warnings
