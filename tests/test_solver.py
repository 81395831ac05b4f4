"""The solver finds the optimum, and the right terms."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from tables import assert_pure, design, fit, rmse, shop

from puregam import PureGAMRegressor
from puregam.axes import Margin, standardise
from puregam.kernels import Priors
from puregam.observations import observe
from puregam.rows import Rows
from puregam.runtime import Workers
from puregam.solver import learning
from puregam.solver.search import search


@pytest.mark.parametrize("seed", range(4))
def test_the_solver_agrees_with_a_dense_solve(seed):
    X, y = shop(5000, seed)
    rng = np.random.default_rng(seed)
    codes = rng.integers(200, size=len(y))
    X = X.assign(twin=X["size"] + rng.normal(0, 0.05, len(y)), postcode=pd.Categorical(codes))
    y = y + np.sin(codes) + X["size"] * X["price"] * X["member"] + X["twin"] ** 2
    data = observe(X.assign(price=X["price"].mask(rng.random(len(y)) < 0.1)), y, rng.uniform(0.2, 2, len(y)))
    weights, target = data.weights, standardise(data.target, data.weights)
    margins = [Margin(j, data.values[j], weights, column.kind == "category") for j, column in enumerate(data.columns)]
    learner = learning.Learner(Rows(data.values, target, weights, Workers(2)), Priors(margins))
    learner.add(dict.fromkeys([*itertools.combinations(range(6), 1), (0, 1), (1, 3), (2, 3), (0, 1, 3)], 0))
    learner.settle()
    assert learner.step(final=True).converged

    terms = [term for term in learner.parts() if term.choice]
    assert {len(term.grid) for term in terms} == {1, 2, 3}
    reading = [design(term.grid, data.values) for term in terms]
    bases = [np.column_stack([*map(t.choice.basis.expand, np.eye(len(t.choice.shrinkage)))]) for t in terms]
    blocks = [B @ basis for B, basis in zip(reading, bases, strict=True)]
    Z = np.hstack(blocks)
    penalty = block_diag(*(np.diag(1 / term.choice.shrinkage - 1) for term in terms))
    optimum = np.linalg.solve(Z.T * weights @ Z + penalty, Z.T * weights @ target)

    assert rmse(target - learner.residual[0], Z @ optimum) < 3 * learning.TOLERANCE
    parts = np.split(optimum, np.cumsum([block.shape[1] for block in blocks]))
    for term, B, block, part in zip(terms, reading, blocks, parts, strict=False):
        assert rmse(B @ term.table, block @ part) < 3e-5


def test_terms_are_fitted_jointly():
    """A pure pair that overlaps a third feature. Fitting main effects first would give that feature 1/2."""
    cube = np.array(list(itertools.product([-1, 1], repeat=3)))
    X = np.repeat(cube, np.where(cube.prod(axis=1) > 0, 300, 100), axis=0)
    contributions = fit(X, X[:, 0] * X[:, 1]).contributions(X)
    assert_allclose(contributions["x0 & x1"], X[:, 0] * X[:, 1], atol=0.01)
    assert_allclose(contributions["x2"], 0, atol=0.01)


def test_importances_of_features_that_pull_against_each_other():
    X = np.repeat([[1, 1], [-1, -1], [1, -1], [-1, 1]], [3000, 3000, 1000, 1000], axis=0)
    assert_allclose(fit(X, X[:, 0] - 3 * X[:, 1]).importances_, [-1 / 14, 15 / 14], atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_next_to_no_effect(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2000, 15))
    model = fit(X[:1000], rng.normal(size=1000))
    assert model.predict(X[1000:]).std() < 0.2
    assert sum(len(term) == 2 for term in model.terms_) <= 3


def test_many_correlated_columns_do_not_interpolate_the_rows():
    rng = np.random.default_rng(0)
    X = 0.8 * rng.normal(size=(1150, 400)) + 0.6 * rng.normal(size=(1150, 1))
    truth = np.sin(X[:, :5]).sum(axis=1)
    model = fit(X[:150], truth[:150] + rng.normal(0, 0.5, 150), order=1)
    assert np.count_nonzero(model.importances_) < 40
    assert rmse(model.predict(X[150:]), truth[150:]) < 0.25 * truth.std()


@pytest.mark.parametrize("seed", range(5))
def test_an_effect_shared_by_many_near_copies_is_not_lost(seed):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=1300)
    X = shared[:, None] + rng.normal(0, 0.05, (1300, 30))
    model = fit(X[:300], 0.4 * shared[:300] + rng.normal(size=300))
    assert rmse(model.predict(X[300:]), 0.4 * shared[300:]) < 0.2


def test_the_difference_of_two_nearly_equal_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1300, 6))
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    truth = 20 * (X[:, 1] - X[:, 0])
    model = fit(X[:300], truth[:300] + rng.normal(0, 0.5, 300))
    assert rmse(model.predict(X[300:]), truth[300:]) < 0.25


def test_a_pair_without_main_effects_is_found_among_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1200, 250))
    truth = 3 * X[:, 17] * X[:, 230] + X[:, 5]
    model = fit(X[:200], truth[:200] + rng.normal(0, 0.2, 200))
    assert model.importances_.idxmax() == "x17 & x230"
    assert rmse(model.predict(X[200:]), truth[200:]) < 0.5 * truth.std()


def test_a_triple_is_found_when_there_are_too_many_to_screen():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 20))
    model = fit(X, X[:, 2] * X[:, 9] * (1 + 2 * X[:, 15]) + rng.normal(0, 0.1, 3000), order=3)
    assert set(model.importances_.nlargest(2).index) == {"x2 & x9", "x2 & x9 & x15"}


def test_a_five_way_term():
    rng = np.random.default_rng(0)
    X = rng.choice([-1.0, 1.0], (2000, 6))
    model = fit(X, X[:, 1:].prod(axis=1) + rng.normal(0, 0.1, 2000), order=5)
    assert model.importances_["x1 & x2 & x3 & x4 & x5"] > 0.95
    assert_pure(model, X, np.ones(2000))


def test_a_large_table_of_levels_is_learned_in_full():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(20, size=(20_000, 2)), rng.normal(size=(20, 20))
    truth = effects[codes[:, 0], codes[:, 1]]
    model = fit(codes, truth + rng.normal(0, 0.5, len(truth)), categorical=[0, 1])
    assert rmse(model.predict(codes), truth) < 0.09  # the cells' own means would give 0.07


def test_empty_cells_stay_within_the_range_of_the_rows():
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([0, 0], [[1, 0.98], [0.98, 1]], 3000)
    model = fit(X, 20 * (X[:, 0] - X[:, 1]) ** 2 + rng.normal(0, 0.1, 3000))
    on_rows, corners = (model.contributions(rows)["x0 & x1"] for rows in (X, [[-3, 3], [3, -3], [-2, 2]]))
    assert corners.between(on_rows.min() - 1e-9, on_rows.max() + 1e-9).all()


def test_heavy_tails_do_not_explode():
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((6000, 4))
    truth = np.tanh(X[:, 0]) * np.tanh(X[:, 1]) + np.arctan(X[:, 2])
    prediction = fit(X[:3000], truth[:3000] + rng.normal(0, 0.1, 3000)).predict(X[3000:])
    assert rmse(prediction, truth[3000:]) < 0.15
    assert np.abs(prediction).max() < 1.5 * np.abs(truth).max()


def test_a_few_far_outliers_leave_knots_in_the_tail():
    """Otherwise the rows at 10 would force a huge value at 1,000, and a new row at 300 would feel it."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    X[:12, 0], X[12, 0] = rng.uniform(6, 14, 12), 1000
    y = np.clip(X[:, 0], -5, 5) * X[:, 1] + rng.normal(0, 0.3, 4000)
    assert np.abs(fit(X, y).predict([[300, 2], [300, -2]])).max() < 15


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"order": 1}, 0),
        ({"interactions": 0}, 0),
        ({"interactions": []}, 0),
        ({"interactions": 1}, 1),
        ({"interactions": 5}, 5),
        ({"interactions": 99}, 6),
        ({"interactions": 4, "order": 3}, 4),
        ({"interactions": "all"}, 6),
        ({"interactions": "all", "order": 3}, 10),
        ({"interactions": [("price", "size"), ("size", "price"), ("size", "town", "member")]}, 2),
    ],
)
def test_the_interactions_setting(settings, expected):
    X, y = shop()
    model = fit(X, y, **settings)
    assert len(model.terms_) == 4 + expected
    assert expected == 0 or model.importances_[4:].idxmax() == "size & price"
    assert_allclose(rmse(model.predict(X), y), model.model_.training.error)


def test_a_search_for_a_count_leaves_the_residual_of_the_terms_it_kept():
    data = observe(*shop())
    margins = [Margin(j, data.values[j], data.weights, c.kind == "category") for j, c in enumerate(data.columns)]
    learner = learning.Learner(Rows(data.values, standardise(data.target), data.weights, Workers()), Priors(margins))
    learner.add({(j,): 0 for j in range(4)})
    learner.settle()
    search(learner, 2, count=1)
    fitted = sum(design(part.grid, data.values) @ part.table for part in learner.intercepts + learner.parts())
    assert_allclose(learner.residual[0], learner.rows.target - fitted, atol=1e-9)


def test_a_fit_that_has_not_converged_says_so(monkeypatch):
    monkeypatch.setattr(learning, "MOST_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning):
        model = fit(*shop())
    assert "NOT converge" in model.summary()


@pytest.mark.parametrize("verbose", [True, False])
def test_the_progress_bar_goes_to_standard_error(verbose, capsys):
    PureGAMRegressor(verbose=verbose).fit(*shop())
    printed = capsys.readouterr()
    assert ("stage" in printed.err, printed.out) == (verbose, "")
