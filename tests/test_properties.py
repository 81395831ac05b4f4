"""What must hold for any table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables import assert_pure, assert_same_terms, design, fit, messy, shop, shuffle_columns

from puregam import load
from puregam.solver import fitting


@pytest.mark.parametrize("seed", range(60))
def test_any_table_gives_a_finite_pure_model_that_survives_saving(seed, tmp_path):
    X, y, weights = messy(seed)
    model = fit(X, y, weights, order=2 + seed % 2)
    assert_pure(model, X, weights, tolerance=1e-6)

    shuffled = shuffle_columns(X)
    rows = pd.concat([X, shuffled])
    contributions, prediction = model.contributions(rows), model.predict(rows)
    assert np.isfinite(prediction).all()
    assert_allclose(model.intercept_ + contributions.sum(axis=1), prediction, atol=1e-9)

    values = model.model_.encode(rows)
    for term, (_, effect) in zip(model.model_.terms, contributions.items(), strict=True):
        on_rows = design(term.grid, values) @ term.tables.ravel()
        seen = on_rows[: len(X)]
        assert_allclose(effect, np.clip(on_rows, seen.min(), seen.max()), atol=1e-8)

    model.save(tmp_path / "model.json")
    again = load(tmp_path / "model.json")
    assert_array_equal(again.predict(rows), prediction)
    assert again.summary() == model.summary()


@pytest.mark.parametrize(("seed", "order"), [(739, 5), (1085, 3)])
def test_nearly_empty_cells_do_not_explode(seed, order):
    """These tables have cells that a row barely touches, and that hold hundreds of times the target's range."""
    X, y, weights = messy(seed)
    shuffled = shuffle_columns(X)
    assert np.abs(fit(X, y, weights, order=order).predict(shuffled) - y.mean()).max() < 2 * np.ptp(y)


@pytest.mark.parametrize("seed", range(60, 80))
def test_weights_of_0_and_2_drop_and_repeat_rows(seed):
    X, y, _ = messy(seed)
    counts = np.random.default_rng(seed).integers(0, 3, len(y))
    counts[0] = 1
    repeated = np.repeat(np.arange(len(y)), counts)
    assert_same_terms(fit(X, y, counts), X, fit(X.iloc[repeated], y[repeated]), X)


@pytest.mark.parametrize("factor", [1e-6, 1000])
def test_only_the_ratios_of_weights_matter(factor):
    X, y = shop()
    weights = np.random.default_rng(0).integers(1, 5, len(y))
    assert_same_terms(fit(X, y, weights), X, fit(X, y, weights * factor), X, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_categorical_terms_have_zero_conditional_means(order):
    rng = np.random.default_rng(order)
    codes = np.digitize(0.5 * rng.normal(size=(4000, order)) + rng.normal(size=(4000, 1)), [-1, 0, 1])
    y = rng.normal(size=(4,) * order)[tuple(codes.T)] + rng.normal(0, 0.1, 4000)
    X, weights = pd.DataFrame(codes).add_prefix("c").astype("category"), rng.lognormal(size=4000)
    model = fit(X, y, weights, order=order, interactions="all")
    assert model.contributions(X).iloc[:, -1].std() > 0.01
    for term, (_, effect) in zip(model.terms_, model.contributions(X).items(), strict=True):
        for averaged in term:
            given = [X[name] for name in term if name != averaged] or [np.zeros(4000)]
            sums = pd.DataFrame({"effect": effect * weights, "weight": weights}).groupby(given, observed=True).sum()
            assert_allclose(sums["effect"] / sums["weight"], 0, atol=1e-9)


def test_levels_too_rare_for_an_interaction_stay_pure():
    rng = np.random.default_rng(0)
    codes = rng.zipf(1.3, 8000) % 400
    X = pd.DataFrame({"town": pd.Categorical(codes), "x": rng.normal(size=8000) + codes % 3})
    model = fit(X, X["x"] * (codes % 2) + rng.normal(0, 0.2, 8000))
    pair = model.contributions(X)["town & x"]
    assert pair.std() > 0.2
    assert_allclose(pair.groupby(codes).mean(), 0, atol=1e-9)


def test_the_number_of_threads_changes_nothing():
    X, y = shop(20_000)
    assert_same_terms(fit(X, y, n_jobs=1), X, fit(X, y, n_jobs=3), X, atol=0)


def test_the_order_of_rows_and_columns_changes_nothing():
    X, y = shop()
    assert_allclose(fit(X.iloc[::-1, ::-1], y[::-1]).predict(X), fit(X, y).predict(X), atol=1e-4)


@pytest.mark.parametrize(("scale", "shift"), [(1e12, 0), (1e-12, 0), (1, 1e9), (1e250, 0)])
def test_a_change_of_units_gives_the_same_fit(scale, shift):
    X, y = shop()
    moved, original = X.assign(size=X["size"] * scale + shift), fit(X, y)
    assert_same_terms(original, X, fit(moved, y), moved, atol=1e-4)
    assert_allclose((fit(X, y * scale + shift).predict(X) - shift) / scale, original.predict(X), atol=1e-4)


def test_terms_chosen_on_a_sample_are_pure_on_all_rows(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_KEPT_ROWS", 1500)
    monkeypatch.setattr("puregam.rows.MOST_KEPT_ROWS", 1500)
    X, y = shop(60_000)
    X["postcode"] = pd.Categorical(np.arange(len(y)) % 3000)
    X.loc[123, "price"] = np.nan
    model = fit(X, y)
    assert {("size", "price"), ("price", "member"), ("town", "member")} <= set(model.terms_)
    assert model.model_.training.error < 0.31
    assert_pure(model, X, np.ones(len(y)))
