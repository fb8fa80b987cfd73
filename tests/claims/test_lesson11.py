"""What lesson 11's prose says of results that no cell prints."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, SpectralClustering
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import emlib
from emlib import GaussianMixture, Posterior
from emlib.exercises import lesson11
from emlib.labs import choosing
from emlib.labs.choosing import ModelChooser, candidates

PENGUINS = emlib.datasets.penguins().dropna(subset="bill_length_mm")
MEASURED = PENGUINS.filter(regex="_mm$|_g$")
X = ((MEASURED - MEASURED.mean()) / MEASURED.std()).to_numpy()


def table(every=1):
    return candidates(every).table.set_index(["covariance_type", "n_components"])


def test_held_out_likelihood_peaks_at_three_while_the_fitted_one_rises():
    folds = np.random.default_rng(0).permutation(len(X)) % 5
    scores = np.zeros((8, 2))
    for K, fold in np.ndindex(8, 5):
        model = emlib.fit(GaussianMixture, X[folds != fold], K + 1, n_starts=12, warn=False).model
        scores[K] += [model.score_samples(X[rows]).mean() for rows in (folds != fold, folds == fold)]
    assert (np.diff(scores[:, 0]) > 0).all()
    assert scores[:, 1].argmax() + 1 == 3
    flattery = len(X) * (scores[-1, 0] - scores[-1, 1]) / 5
    assert flattery > 1.5 * model.n_parameters


def test_the_counts_of_parameters():
    count = lesson11.count_parameters.reference
    assert count(2, 2, "full") == 11
    assert [count(3, 4, kind) for kind in ("full", "diag", "tied", "spherical")] == [44, 26, 24, 17]
    assert [count(3, 50, kind) for kind in ("full", "diag")] == [3977, 302]


def test_the_derived_updates_are_emlibs():
    shares = np.random.default_rng(0).dirichlet([1, 0.5, 0.2], len(X))
    fitted = {
        kind: GaussianMixture([1 / 3] * 3, X[:3], [np.eye(4)] * 3, kind).m_step(X, Posterior(shares, 0))
        for kind in ("tied", "diag", "spherical")
    }
    variances = lesson11.diagonal_variances.reference(X, shares)
    np.testing.assert_allclose(fitted["tied"].covariances[0], lesson11.tied_covariance.reference(X, shares))
    np.testing.assert_allclose(fitted["diag"].variances, variances)
    np.testing.assert_allclose(fitted["spherical"].variances[:, 0], variances.mean(axis=1))


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
def test_only_spherical_groups_depend_on_the_units(kind):
    labels = [emlib.fit(GaussianMixture, Y, 3, covariance_type=kind).model.predict(Y) for Y in (X, MEASURED)]
    assert (adjusted_rand_score(*labels) > 0.99) == (kind != "spherical")


def test_what_the_third_component_costs_and_earns():
    two, three = table().loc["full", 2], table().loc["full", 3]
    assert round(np.log(len(X)) / 2, 1) == 2.9
    assert round((three.n_parameters - two.n_parameters) * np.log(len(X)) / 2) == 44
    assert round(three.log_likelihood - two.log_likelihood) == 60


def test_the_things_to_try():
    scores = table()
    assert (scores.bic["diag"].idxmin(), scores.bic["full"].idxmin()) == (6, 3)
    assert round(scores.bic["full", 3] - scores.bic["tied", 3]) == 38
    assert scores.query("not collapsed").log_likelihood.idxmax() in [("full", 5), ("full", 6)]
    assert scores.aic.idxmin()[1] > 3
    assert scores.bic.idxmin() == ("tied", 4)
    assert np.ptp(scores.bic["tied"].loc[3:]) < 30
    assert round(np.diff(scores.bic.nsmallest(2)).item()) == 10
    assert table(3).query("chosen").n_parameters.item() < scores.n_parameters["tied", 4]


def test_the_adelies_are_split_by_bill_depth_and_not_by_island_or_sex():
    model, adelie = candidates(1).best.model, (PENGUINS.species == "Adelie").to_numpy()
    shares, birds = model.predict_proba(X[adelie]), PENGUINS[adelie]
    assert np.mean(shares.max(axis=1) < 0.9) > 0.25
    assert adjusted_rand_score(birds.island, shares.argmax(axis=1)) < 0.05
    assert adjusted_rand_score(birds.sex.fillna("unknown"), shares.argmax(axis=1)) < 0.15
    assert np.abs(model.means[0] - model.means[1]).argmax() == 1
    depths = PENGUINS.groupby("species").bill_depth_mm.var()
    assert depths.idxmax() == "Adelie"
    assert X[adelie, 1].var() > emlib.fit(GaussianMixture, X, 3, covariance_type="tied").model.variances[0, 1]


def test_a_skewed_population_takes_more_components_the_more_there_is_of_it():
    skewed = np.random.default_rng(0).lognormal(0, 0.6, 3000)
    few, many, logs = (
        emlib.select(GaussianMixture, x, range(1, 6), covariance_type="full", n_starts=8).best.model.n_components
        for x in (skewed[:100], skewed, np.log(skewed))
    )
    assert many > few > logs == 1


def test_each_method_has_its_shapes():
    def scores(Y, truth):
        mixture = emlib.fit(GaussianMixture, Y, 2, warn=False).model.predict(Y)
        rivals = DBSCAN(eps=0.25), SpectralClustering(2, gamma=30, random_state=0)
        return [adjusted_rand_score(truth, labels) for labels in (mixture, *(each.fit_predict(Y) for each in rivals))]

    for shape in make_moons(400, noise=0.06, random_state=0), make_circles(400, noise=0.05, factor=0.4, random_state=0):
        mixture, dbscan, spectral = scores(*shape)
        assert mixture < 0.6
        assert dbscan == spectral == 1
    blobs, truth = emlib.datasets.two_blobs()
    mixture, dbscan, _ = scores(blobs / 2.5, truth)
    assert dbscan < 0.1 < 0.9 < mixture
    finer = DBSCAN(eps=0.12).fit_predict(blobs / 2.5)
    assert adjusted_rand_score(truth, finer) > 0.5
    assert np.mean(finer < 0) > 0.1


def test_kilograms_take_the_same_amount_off_every_bic():
    grams = MEASURED.to_numpy()
    for K in (1, 2, 3):
        before, after = (emlib.fit(GaussianMixture, Y, K).model.bic(Y) for Y in (grams, grams / [1, 1, 1, 1000]))
        assert round(before - after) == 4725


def test_the_lab_shows_the_selection_that_it_is_given():
    choice = emlib.select(GaussianMixture, X, range(1, 8), n_starts=2, warn=False)
    lab = ModelChooser(choice)
    lab.kind.value, lab.n_components.value = "diag", 5
    bic = choice.table.set_index(["covariance_type", "n_components"]).bic["diag", 5]
    assert f"BIC is {bic:.1f}" in lab.picture.caption
    with pytest.raises(ValueError, match="K from 1 to 6"):
        ModelChooser(emlib.select(GaussianMixture, X, [1, 2]))


def test_a_lucky_fit_is_passed_over_and_is_not_called_collapsed():
    table = choosing.candidates(1).table
    star = table.loc[table.aic.mask(table.collapsed).idxmin()]
    choice = emlib.select(emlib.GaussianMixture, choosing.measurements(), range(1, 7), criterion="aic", screen=False)
    assert (choice.best.model.n_components, star.covariance_type) == (star.n_components - 1, "full")
    assert choice.table.lucky[star.name]
    assert star.name not in choice.sound.index
    assert choice.table.collapsed.equals(table.collapsed)
