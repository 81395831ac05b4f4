"""Classes, counts and costs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    TweedieRegressor,
)
from sklearn.metrics import log_loss
from tables import FAMILIES, assert_pure, assert_same_terms, draw, fit, means, messy_of, rmse, shop, shuffle_columns

from puregam import load
from puregam.solver import fitting, learning


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("family", FAMILIES[1:])
def test_any_table_gives_a_finite_pure_model_that_survives_saving(family, seed, tmp_path):
    X, y, weights = messy_of(family, seed)
    model = fit(X, y, weights, family=family, order=2 + seed % 2)
    assert_pure(model, X, weights, tolerance=1e-6)
    rows = pd.concat([X, shuffle_columns(X)])
    assert np.isfinite(means(model, rows)).all()
    if family == "multiclass":
        assert_allclose(sum(model.contributions(rows)[label] for label in model.classes_), 0, atol=1e-10)
        assert_allclose(model.decision_function(rows).sum(axis=1), 0, atol=1e-10)

    model.save(tmp_path / "model.json")
    again = load(tmp_path / "model.json")
    assert_array_equal(again.predict(rows), model.predict(rows))
    assert_array_equal(again.predict_interval(rows), model.predict_interval(rows))
    assert again.contribution_errors(rows).equals(model.contribution_errors(rows))
    assert np.isfinite(model.contribution_errors(rows)).all(axis=None)
    assert (again.summary(), again.get_params()) == (model.summary(), model.get_params() | {"verbose": "auto"})


@pytest.mark.parametrize("seed", range(20, 26))
@pytest.mark.parametrize("family", FAMILIES[1:])
def test_weights_of_0_and_2_drop_and_repeat_rows(family, seed):
    X, y, _ = messy_of(family, seed)
    counts = np.random.default_rng(seed).integers(0, 3, len(y))
    counts[:3] = 1
    repeated = np.repeat(np.arange(len(y)), counts)
    assert_same_terms(fit(X, y, counts, family=family), X, fit(X.iloc[repeated], y[repeated], family=family), X)


GLMS = {
    "gaussian": LinearRegression(),
    "poisson": PoissonRegressor(alpha=0),
    "gamma": GammaRegressor(alpha=0),
    "tweedie": TweedieRegressor(power=1.5, alpha=0),
    "binary": LogisticRegression(C=1e9),
    "multiclass": LogisticRegression(C=1e9),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_a_linear_truth_gives_the_effects_of_scikit_learns_glm(family):
    rng = np.random.default_rng(0)
    X = 0.8 * rng.normal(size=(20_000, 3)) + 0.6 * rng.normal(size=(20_000, 1))
    X[:, 2] = X[:, 2] > 0
    y, weights = draw(family, X @ [0.6, -0.4, 0.7], rng), rng.uniform(0.5, 1.5, 20_000)
    model, glm = fit(X, y, weights, family=family), GLMS[family].fit(X, y, weights)
    centred = X - np.average(X, axis=0, weights=weights)
    effects = model.contributions(X).to_numpy().reshape(20_000, -1, len(model.terms_))
    assert rmse(effects[..., :3], centred[:, None] * np.atleast_2d(glm.coef_)) < 0.02
    assert effects[..., 3:].sum(axis=2).std() < 0.1 * effects.sum(axis=2).std()


def policies(n_rows, seed):
    rng = np.random.default_rng(seed)
    X, score = shop(n_rows, seed)
    rate, years = np.exp(np.tanh(score / 2) - 1), rng.uniform(0.01, 2, n_rows)
    return X, rng.poisson(rate * years), years, rate


@pytest.mark.parametrize("seed", range(3))
def test_an_offset_and_exposure_weights_agree_on_the_rate(seed):
    X, claims, years, rate = policies(20_000, seed)
    by_offset = fit(X, claims, offset=np.log(years), family="poisson")
    by_weight = fit(X, claims / years, years, family="poisson")
    gap = rmse(np.log(by_offset.predict(X, offset=0)), np.log(by_weight.predict(X)))
    assert gap < min(0.05, 0.3 * rmse(np.log(by_weight.predict(X)), np.log(rate)))
    assert_allclose([by_offset.predict(X, np.log(years)).sum(), by_weight.predict(X) @ years], claims.sum(), rtol=1e-5)


def test_rates_of_a_few_cells_with_whole_exposures_are_not_taken_as_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(list(np.ndindex(4, 4, 4))).astype("category")
    holders, rate = rng.integers(20, 900, 64), np.exp(0.2 * X[0].to_numpy(int) - 2)
    claims = rng.poisson(rate * holders)
    by_weight = fit(X, claims / holders, holders, family="poisson")
    assert by_weight.model_.training.observations == pytest.approx(64)
    by_offset = fit(X, claims, offset=np.log(holders), family="poisson")
    assert rmse(np.log(by_weight.predict(X)), np.log(by_offset.predict(X, 0))) < 0.02


def test_grouped_outcomes_count_in_full():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 3))
    chance = 1 / (1 + np.exp(-np.sin(2 * X[:, 0]) / 2))
    hits = rng.binomial(500, chance)
    model = fit(np.vstack([X, X]), np.repeat([1, 0], 40), np.append(hits, 500 - hits), family="binary")
    assert rmse(model.predict_proba(X)[:, 1], chance) < 0.02


@pytest.mark.parametrize("family", ["gaussian", "binary"])
def test_an_offset_is_part_of_the_score(family):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 1))
    known = x[:, 0] + rng.normal(size=8000)
    model = fit(x, draw(family, known - x[:, 0] / 2, rng), offset=known, family=family)
    assert rmse(model.contributions(x)["x0"], -x[:, 0] / 2) < 0.08
    score = getattr(model, "decision_function", model.predict)
    assert_allclose(score(x, known) - score(x, 0), known, atol=1e-12)
    with pytest.raises(ValueError, match="fitted with an offset"):
        model.predict(x)


def test_over_dispersed_counts_do_not_overfit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    mean = np.exp(3 + X[:, 0] / 2)
    model = fit(X, rng.negative_binomial(mean / 19, 1 / 20), family="poisson")
    assert_allclose(model.model_.training.noise**2, 20, rtol=0.15)
    assert rmse(np.log(model.predict(X)), np.log(mean)) < 0.1


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_the_targets_unit_only_moves_the_intercept(family):
    X, score = shop()
    y = draw(family, np.tanh(score), np.random.default_rng(0))
    assert_allclose(fit(X, 1e12 * y, family=family).predict(X), 1e12 * fit(X, y, family=family).predict(X), rtol=1e-4)


def test_counts_up_to_a_billion():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, (2000, 1))
    model = fit(x, rng.poisson(1e9 ** x[:, 0]), family="poisson")
    errors = np.abs(np.log(model.predict(x)) - np.log(1e9) * x[:, 0])
    assert errors[x[:, 0] > 0.5].max() < 0.02 and errors.max() < 1.5


def test_a_level_with_no_claims_gets_a_moderate_effect():
    X = pd.DataFrame({"region": np.repeat(["a", "b", "c"], 300)})
    model = fit(X, np.random.default_rng(0).poisson(np.repeat([2, 1, 0], 300)), family="poisson")
    assert 1e-5 < model.predict(X)[-1] < 0.02


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("is_sharp", [True, False])
def test_separable_classes_stay_finite_and_right(n_classes, is_sharp):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, n_classes, (2000, 3))
    y = X[:, 0].astype(int)
    X[:, 0] = X[:, 0] if is_sharp else y
    model = fit(X[:1000], y[:1000], family="binary")
    assert np.abs(model.decision_function(X)).max() < (80 if is_sharp else 20)
    assert log_loss(y[1000:], model.predict_proba(X[1000:])) < 0.04


def test_a_rare_class_is_learned():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 4))
    score = X[:, 0] - 6 + 0.7 * X[:, 1] * X[:, 2]
    model = fit(X, draw("binary", score, rng), family="binary")
    assert ("x1", "x2") in model.terms_
    assert rmse(model.decision_function(X), score) < 0.45


@pytest.mark.parametrize("family", ["poisson", "multiclass"])
def test_terms_chosen_on_a_sample_are_pure_on_all_rows_on_any_threads(family, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_KEPT_ROWS", 3000)
    monkeypatch.setattr("puregam.rows.MOST_KEPT_ROWS", 3000)
    X, score = shop(20_000)
    X["postcode"] = pd.Categorical(np.arange(len(X)) % 300)
    y = draw(family, 2 * np.tanh(score / 4) + np.sin(np.arange(len(X)) % 300) / 2, np.random.default_rng(0))
    model = fit(X, y, family=family, n_jobs=1)
    assert {"size & price", "postcode"} <= set(model.importances_.nlargest(5).index)
    assert_pure(model, X, np.ones(len(y)))
    assert_same_terms(model, X, fit(X, y, family=family, n_jobs=3), X, atol=0)


@pytest.mark.parametrize("labels", [[False, True], [2.0, 10.0], [0.5, 1.5, 2.5], [-1, 2, 10], ["10", "2", "a"]])
def test_labels_keep_their_type_and_order(labels, tmp_path):
    codes = np.arange(300)[::-1] % len(labels)
    y = [labels[code] for code in codes]
    for target in (y, np.array(y), pd.Series(y, dtype="category"), pd.array(y)):
        fit(codes[:, None], target, family="binary").save(tmp_path / "model.json")
        model = load(tmp_path / "model.json")
        assert [(type(label), label) for label in model.classes_.tolist()] == [(type(label), label) for label in labels]
        assert model.predict(codes[:, None]).tolist() == y


X, SCORE = shop(300)


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (np.arange(300) - 2, {"family": "poisson"}, "negative in 2 rows, first in row 1"),
        (np.arange(300), {"family": "gamma"}, "zero in 1 row, row 1"),
        (np.zeros(300), {"family": "tweedie"}, "zero in every row"),
        (SCORE, {"family": "logit"}, "`family` must be one of"),
        (SCORE, {"family": "tweedie", "power": 3}, "`power` must be"),
        (SCORE, {"offset": np.full(300, np.nan)}, "offset is missing"),
        (np.ones(300), {"family": "poisson", "offset": np.full(300, -np.inf)}, "offset is infinite"),
        (SCORE, {"family": "binary"}, "continuous"),
        (["a"] * 300, {"family": "binary"}, "only one class"),
        (["a", None] * 150, {"family": "binary"}, "missing .* in 150 rows, first in row 2"),
        (["a", 1] * 150, {"family": "binary"}, "not a mix"),
        (np.arange(300), {"family": "binary"}, "300 classes, but 200"),
        (np.arange(300) % 3, {"family": "binary", "offset": SCORE}, "more than two classes"),
    ],
)
def test_a_bad_target_is_named(y, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(X, y, **settings)


def test_a_fit_that_has_not_converged_says_so(monkeypatch):
    monkeypatch.setattr(learning, "MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning):
        assert "NOT converge" in fit(X, SCORE > 0, family="binary").summary()
