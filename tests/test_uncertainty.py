"""Bands cover the truth, and concurvity is found and named."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from tables import FAMILIES, draw, fit, means, shop

from puregam import ConcurvityWarning


def known_components(rng, n_rows=3000, rho=0.6):
    """Equally correlated normals, and terms that are pure on the population."""
    x = (1 - rho) ** 0.5 * rng.normal(size=(4, n_rows)) + rho**0.5 * rng.normal(size=n_rows)
    squares = rho / (1 + rho**2) * (x[:2] ** 2 - 1)
    pair = x[0] * x[1] - squares.sum(axis=0) - rho
    terms = {"x0": np.sin(2 * x[0]) / 2, "x1": -x[1] / 3, "x2": np.tanh(x[2]), "x3": 0 * x[3], "x0 & x1": 0.4 * pair}
    return x.T, pd.DataFrame(terms)


@pytest.mark.parametrize("family", FAMILIES[:-1])
def test_bands_cover_the_components_and_the_mean(family):
    of_terms, of_means = [], []
    for rng in np.random.default_rng(1).spawn(8):
        X, truth = known_components(rng)
        score = truth.sum(axis=1).to_numpy()
        model = fit(X, draw(family, score, rng), family=family)
        gaps, errors = (model.contributions(X) - truth)[list(truth)], model.contribution_errors(X)
        of_terms.append((gaps.abs() <= 1.96 * errors.reindex(columns=list(truth))).mean())
        low, high = model.predict_interval(X).T
        mean = model.model_.outcome.family.mean(score)
        of_means.append(np.mean((low <= mean) & (mean <= high)))
    assert 0.9 <= np.mean(of_terms) <= 0.99 and np.mean(of_terms, axis=0).min() > 0.85
    assert 0.9 <= np.mean(of_means) <= 0.995


def test_bands_cover_each_of_three_classes():
    of_terms, of_chances = [], []
    for rng in np.random.default_rng(2).spawn(4):
        X, truth = known_components(rng)
        score = truth.sum(axis=1).to_numpy()
        model = fit(X, draw("multiclass", score, rng), family="multiclass", interactions=[("x0", "x1")])
        of_terms.append((model.contributions(X)["top"] - truth).abs() <= 1.96 * model.contribution_errors(X)["top"])
        chances, bounds = softmax([-score, 0.5 + 0 * score, score], axis=0).T, model.predict_interval(X)
        of_chances.append((bounds[..., 0] <= chances) & (chances <= bounds[..., 1]))
    assert 0.9 <= np.mean(of_terms) <= 0.995 and 0.9 <= np.mean(of_chances) <= 0.995


def test_new_observations_fall_in_their_interval():
    model, (X, y) = fit(*shop()), shop(5000, seed=1)
    low, high = model.predict_interval(X, 0.8, kind="observation").T
    assert_allclose(np.mean((low < y) & (y < high)), 0.8, atol=0.025)


@pytest.mark.parametrize("n_rows", [2000, 40_000])
def test_correlation_widens_the_terms_but_not_the_prediction(n_rows):
    rng, widths = np.random.default_rng(0), []
    for apart in (10, 0.2):
        X = (apart * rng.normal(size=(n_rows, 2)) + rng.normal(size=(n_rows, 1))) / np.hypot(apart, 1)
        model = fit(X, X.sum(axis=1) + rng.normal(0, 3, n_rows), order=1)
        widths.append([model.contribution_errors(X)["x0"].mean(), np.diff(model.predict_interval(X)).mean()])
    of_term, of_prediction = np.divide(widths[1], widths[0])
    assert of_term > 2 and of_prediction < 1.2


@pytest.mark.parametrize("family", ["gaussian", "multiclass"])
def test_an_effect_table_agrees_with_the_rows_at_its_cells(family):
    X, score = shop()
    X = X.assign(price=X["price"].mask(np.arange(len(X)) % 9 == 0))
    model = fit(X, draw(family, score, np.random.default_rng(0)), family=family, interactions=[("price", "town")])
    table = model.effect("town", "price", level=0.9)
    table = table[table["class"] == "top"].drop(columns="class") if family == "multiclass" else table
    assert list(table) == ["price", "town", "effect", "lower", "upper", "weight"]
    rows, column = (
        table.assign(size=0, member=True),
        ("top", "price & town") if family == "multiclass" else "price & town",
    )
    assert_allclose(table["effect"], model.contributions(rows)[column], atol=1e-12)
    assert_allclose(table["upper"] - table["effect"], 1.644854 * model.contribution_errors(rows)[column], rtol=1e-5)
    assert_allclose(table["weight"].sum(), 1)


def test_no_evidence_and_unseen_levels_are_not_certainty():
    X, y = shop()
    X["noise"] = np.random.default_rng(3).normal(size=len(y))
    model = fit(X, y)
    assert model.contribution_errors(X)["noise"].mean() > 0.002
    seen, unseen = (np.diff(model.predict_interval(rows)).mean() for rows in (X, X.assign(town="south")))
    assert unseen > 3 * seen


def test_bad_requests_are_named():
    X, y = shop(300)
    model = fit(X, y > 0, family="binary", order=1)
    low, high = model.predict_interval(X).T
    assert np.all((low < means(model, X)[:, 1]) & (means(model, X)[:, 1] < high))
    for call, message in [
        (lambda: model.predict_interval(X, 95), "`level`"),
        (lambda: model.predict_interval(X, kind="new"), "`kind`"),
        (lambda: model.predict_interval(X, kind="observation"), "A class has no interval"),
        (lambda: model.effect("size", "price"), "no term"),
        (lambda: model.effect("sise"), "Did you mean 'size'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


X, SCORE = shop(3000)
POSTCODES = np.random.default_rng(0).integers(100, size=3000).astype(str) + X["town"].to_numpy(str)


@pytest.mark.parametrize("family", ["gaussian", "binary", "multiclass"])
@pytest.mark.parametrize(
    ("extra", "group"),
    [
        ({"copy": X["size"]}, {"size", "copy"}),
        ({"copy": np.exp(X["size"])}, {"size", "copy"}),
        ({"total": X["size"] + X["price"]}, {"size", "price", "total"}),
        ({"city": X["town"].str.upper()}, {"town", "city"}),
        ({"postcode": POSTCODES}, {"town", "postcode"}),
        ({"idle": np.arange(3000) % 7, "twin": np.arange(3000) % 7 * 2}, {"idle", "twin"}),
    ],
)
def test_features_that_cannot_be_told_apart_are_named(extra, group, family):
    y = draw(family, SCORE, np.random.default_rng(0))
    with pytest.warns(ConcurvityWarning) as caught:
        model = fit(X.assign(**extra), y, family=family, order=1)
    assert list(map(set, model.model_.training.confounded)) == [group]
    assert all(repr(name) in str(caught[0].message) for name in group)
    assert "cannot be told apart" in model.summary()


def test_two_blocks_and_a_derived_column_are_not_unique():
    rng = np.random.default_rng(0)
    blocks = rng.integers(2, size=(2000, 2)) + 2 * rng.integers(2, size=(2000, 1))
    with pytest.warns(ConcurvityWarning, match="'x0', 'x1'"):
        fit(blocks, (blocks[:, 0] > 1) + rng.normal(0, 0.1, 2000), categorical=[0, 1])
    a, b = rng.choice([-1, 1], (2, 2000))
    with pytest.warns(ConcurvityWarning, match="'x0', 'x1', 'x2'"):
        fit(np.column_stack([a, b, a * b]), a * b + rng.normal(0, 0.1, 2000), interactions=[(0, 1)])


def test_a_balanced_design_has_no_concurvity_whatever_the_working_weights():
    X = np.array(list(np.ndindex(4, 4)) * 20)
    exposure = 10.0 ** X[:, 0]
    counts = np.random.default_rng(0).poisson(exposure * np.exp(X.sum(axis=1) / 3))
    model = fit(X, counts, offset=np.log(exposure), family="poisson", order=1, categorical=[0, 1])
    assert max(term.concurvity for term in model.model_.terms) < 0.01


@pytest.mark.parametrize("rho", [0, 0.7, 0.97])
def test_the_concurvity_of_a_line_is_its_squared_correlation_and_is_no_cause_to_warn(rho):
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 4000)
    with warnings.catch_warnings(action="error"):
        model = fit(X, X.sum(axis=1) + rng.normal(size=4000), order=1)
    assert_allclose([term.concurvity for term in model.model_.terms], rho**2, atol=0.03)
    assert "concurvity" in model.summary()
