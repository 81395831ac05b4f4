"""A monotone feature keeps its promise on any row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from tables import FAMILIES, assert_pure, draw, fit, means, messy_of, rmse, shop, shuffle_columns

from puregam import load


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("family", FAMILIES[:-1])
def test_the_whole_prediction_is_monotone_on_unseen_rows(family, seed):
    X, y, weights = messy_of(family, seed)
    rng = np.random.default_rng(seed)
    X["c8"] = pd.Series(pd.Series(y).rank().to_numpy() / len(y) + rng.normal(0, 0.3, len(y))).mask(
        rng.random(len(y)) < 0.1
    )
    X["c9"] = np.sin(6 * X["c8"].fillna(0)) + rng.normal(0, 0.2, len(y))
    signs = {"c8": [1, 1, -1][seed % 3], "c9": [1, -1][seed % 2]}
    model = fit(X, y, weights, family=family, monotone=signs, order=3, interactions=["auto", "all", 2][seed % 3])
    assert_pure(model, X, weights, tolerance=1e-6)
    rows = shuffle_columns(X)[:20]
    for name, sign in signs.items():
        assert [term for term in model.terms_ if name in term] == [(name,)]
        swept = pd.concat(rows.assign(**{name: value}) for value in np.linspace(-3, 3, 150))
        curves = means(model, swept).reshape(150, len(rows), -1)[..., -1]
        assert (sign * np.diff(curves, axis=0)).min() >= -1e-13 * np.abs(curves).max()


def test_a_true_constraint_helps_and_missing_stays_free(tmp_path):
    rng = np.random.default_rng(0)
    x, other = 0.6 * rng.normal(size=(2, 3000)) + 0.8 * rng.normal(size=3000)
    is_missing = rng.random(3000) < 0.1
    truth = np.where(is_missing, -3, np.digitize(x, [-1, 0.3])) - other
    X, y = pd.DataFrame({"x": np.where(is_missing, np.nan, x), "other": other}), draw("gaussian", truth, rng)
    free, held = fit(X, y), fit(X, y, monotone={"x": +1})
    assert rmse(held.predict(X), truth) < rmse(free.predict(X), truth)
    assert_allclose(held.predict(X)[is_missing], truth[is_missing], atol=0.4)
    held.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").monotone == {"x": 1}


def test_the_wrong_direction_gives_a_flat_effect_and_the_rest_adapt():
    rng = np.random.default_rng(0)
    X = 0.6 * rng.normal(size=(4000, 2)) + 0.8 * rng.normal(size=(4000, 1))
    model = fit(X, draw("gaussian", X[:, 0], rng), monotone={"x0": -1})
    assert_allclose(model.contributions(X)["x0"], 0, atol=0.05)
    assert rmse(model.predict(X), 0.64 * X[:, 1]) < 0.08


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotone": {"Size": 1}}, "Did you mean 'size'"),
        ({"monotone": {"size": 2}}, "must be one of"),
        ({"monotone": {"town": 1}}, "is a category"),
        ({"monotone": ["size"]}, "must map names"),
        ({"monotone": {"size": 1}, "interactions": [("size", "price")]}, "'size' is monotone"),
        ({"monotone": {"size": 1}, "family": "multiclass"}, "more than two classes"),
    ],
)
def test_a_bad_constraint_is_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(shop(90)[0], np.arange(90) % 3, **settings)
