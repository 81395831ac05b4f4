"""The kernel estimator: its promises on random tables, its options, and bad input."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from tables import assert_same_terms, draw, messy, rmse, shop, shuffle_columns

from puregam import PureGAMClassifier
from puregam.datasets import make_categorical
from puregam.nn import KernelGAMClassifier, KernelGAMRegressor

QUICK = {"n_anchors": 24, "patience": 1, "verbose": False}


def fit(X, y, sample_weight=None, **settings):
    return KernelGAMRegressor(**QUICK | settings).fit(X, y, sample_weight)


@pytest.fixture(scope="module")
def shop_model():
    return fit(*shop(), n_anchors=64, patience=2)


@pytest.mark.parametrize("seed", range(16))
def test_any_table_gives_a_finite_centred_model(seed):
    X, y, weights = messy(seed)
    model = fit(X, y, weights, order=1 + seed % 3)
    effects, scale = model.contributions(X), np.ptp(y) + 1e-9
    assert_allclose(model.intercept_ + effects.sum(axis=1), model.predict(X), atol=1e-9 * scale)
    assert_allclose(weights @ effects.to_numpy() / weights.sum(), 0, atol=1e-9 * scale)
    assert np.abs(model.predict(shuffle_columns(X)) - model.intercept_).max() <= 3 * scale
    assert model.importances_.index.tolist() == effects.columns.tolist()


def test_it_learns_every_kind_of_pair(shop_model):
    X, y = shop(seed=1)
    assert {("size", "price"), ("price", "member"), ("town", "member")} <= set(shop_model.terms_)
    assert rmse(shop_model.predict(X), y) < 0.42


@pytest.mark.parametrize("family", ["binary", "multiclass"])
def test_the_classifier_is_nearly_as_good_as_the_default_one(family):
    X, score = shop(5000)
    y = draw(family, score, np.random.default_rng(0))
    model = KernelGAMClassifier(n_anchors=48, patience=2, verbose=False).fit(X[:2500], y[:2500])
    default = PureGAMClassifier(verbose=False).fit(X[:2500], y[:2500])
    assert log_loss(y[2500:], model.predict_proba(X[2500:])) < 1.06 * log_loss(
        y[2500:], default.predict_proba(X[2500:])
    )
    assert model.predict(X).dtype == default.predict(X).dtype
    effects = model.contributions(X[:2500]).to_numpy().reshape(2500, -1, len(model.terms_))
    assert_allclose(model.intercept_ + effects.sum(axis=2), model.decision_function(X[:2500]).reshape(2500, -1))
    assert_allclose(effects.mean(axis=0), 0, atol=1e-9)
    assert family == "binary" or np.abs(effects.sum(axis=1)).max() < 1e-9
    assert_allclose(model.importances_.sum(), 1)
    assert model.pureness(X[:2500]).query("term == 'size & price'")["log_pure"].max() < -1.5


def test_the_penalty_makes_pairs_much_purer(shop_model):
    X, y = shop()
    free = fit(X, y, n_anchors=64, patience=2, constraint=None)
    pure, impure = (model.pureness(X).groupby("term")["log_pure"].mean() for model in (shop_model, free))
    assert (pure < impure - 0.7)[["size & price", "price & member", "town & member"]].all()


def test_importances_are_covariances_with_the_prediction(shop_model):
    X, y = shop()
    effects = shop_model.contributions(X)
    assert_allclose(shop_model.importances_, effects.apply(effects.sum(axis=1).cov) / y.var(ddof=1))
    assert_allclose(shop_model.intercept_, y.mean())


def test_a_row_does_not_depend_on_its_batch(shop_model):
    X, _ = shop(3000, seed=2)
    whole = shop_model.predict(X)
    assert_allclose([shop_model.predict(X[row : row + 1])[0] for row in (0, 1700, 2999)], whole[[0, 1700, 2999]])
    assert_array_equal(shop_model.predict(X[X.columns[::-1]].assign(extra=1)), whole)
    assert shop_model.predict(X[:0]).shape == (0,)


def test_what_training_never_saw_gives_zero_or_the_nearest_end(shop_model):
    X, _ = shop()
    odd = shop_model.contributions(X[:5].assign(town="south", price=np.nan))
    assert (odd.filter(regex="town|price") == 0).all(axis=None)
    assert (odd["size"] != 0).all()
    assert_allclose(shop_model.predict(X.assign(size=1e12)), shop_model.predict(X.assign(size=X["size"].max())))


def test_missing_values_get_their_own_effect():
    rng = np.random.default_rng(0)
    x, is_missing = rng.normal(size=2000), rng.random(2000) < 0.02
    model = fit(pd.DataFrame({"x": np.where(is_missing, np.nan, x)}), np.where(is_missing, 5, x))
    assert_allclose(model.predict(pd.DataFrame({"x": [np.nan, 0, 1]})), [5, 0, 1], atol=0.2)


def test_categorical_terms_are_exactly_pure_with_empty_cells_and_weights():
    simulation = make_categorical(400, 4, order=3)
    X, weights = simulation.X, np.random.default_rng(0).lognormal(size=400)
    model = fit(X, simulation.y, weights, order=3, interactions="all")
    assert any(X.groupby(list(term), observed=False).size().min() == 0 for term in model.terms_)
    assert model.pureness(X, weights)["log_pure"].max() < -24


def test_thousands_of_useless_levels_cost_little():
    X, y = shop(4000)
    X["code"] = np.random.default_rng(0).integers(2000, size=4000).astype(str).astype(object) + "k"
    errors = [
        rmse(fit(table[:3000], y[:3000]).predict(table[3000:]), y[3000:]) for table in (X, X.drop(columns="code"))
    ]
    assert errors[0] < 1.1 * errors[1]


def test_one_wild_value_does_not_flatten_a_feature():
    x = np.random.default_rng(0).uniform(-2, 2, 1000)
    y, wild = np.sin(2 * x), np.append(x[:-1], 999_999_999)
    assert rmse(fit(wild[:, None], y).predict(x[:, None]), y) < 0.1


def test_weights_are_repeated_rows():
    X, y = shop(300)
    counts = np.random.default_rng(0).integers(1, 3, 300)
    repeated = np.repeat(np.arange(300), counts)
    weighted = fit(pd.concat([X, X[:9]]), np.append(y, np.full(9, 99)), np.append(counts, np.zeros(9)))
    assert_same_terms(weighted, X, fit(X.iloc[repeated], y[repeated]), X)


def test_units_do_not_matter():
    X, y = shop(400)
    moved = X.assign(size=1013 + X["size"] / 100, price=X["price"] * 1e12)
    assert_allclose(fit(moved, 1e6 * y).predict(moved) / 1e6, fit(X, y).predict(X), atol=0.02)


def test_the_seed_decides_and_torch_is_left_as_it_was():
    X, y = shop(300)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        first = fit(X, y, n_jobs=1)
    assert_array_equal(clone(first).fit(X, y).predict(X), first.predict(X))
    assert not np.allclose(fit(X, y, random_state=1).predict(X), first.predict(X))
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


def test_a_pickle_predicts_the_same(shop_model):
    X, _ = shop(50)
    assert_array_equal(pickle.loads(pickle.dumps(shop_model)).contributions(X), shop_model.contributions(X))


@pytest.mark.parametrize("constraint", ["pure", "clarity", None])
def test_sequential_training_freezes_the_main_effects(constraint):
    X, y = shop(500)
    model = fit(X, y, constraint=constraint, schedule="sequential")
    assert model.history_["order"].unique().tolist() == [1, 2]
    least = model.history_.groupby("order")["validation_loss"].min()
    assert least[2] < least[1] / 1.5
    other = fit(X, y, constraint=constraint, schedule="sequential", penalty=0.5)
    assert_array_equal(model.contributions(X)[X.columns], other.contributions(X)[X.columns])


@pytest.mark.parametrize("order", [3, 4, 5])
def test_any_order(order):
    X = np.tile(list(itertools.product([-1.0, 1.0], repeat=order)), (50, 1))
    model = fit(X, X.prod(axis=1), interactions=[tuple(range(order))], n_anchors=32)
    assert rmse(model.predict(X), X.prod(axis=1)) < 0.05


def test_nothing_to_learn():
    assert_array_equal(fit(np.arange(20.0).reshape(10, 2), np.full(10, 7.0)).predict([[3, 4]]), [7])
    model = fit(np.ones((10, 2)), np.arange(10.0))
    assert (model.terms_, model.predict([[3, 4]]).tolist(), len(model.pureness([[3, 4]]))) == ([], [4.5], 0)


def test_running_out_of_epochs_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_epochs"):
        assert len(fit(*shop(200), max_epochs=2).history_) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("constraint", "none"),
        ("schedule", None),
        ("penalty", -1),
        ("penalty", np.nan),
        ("n_anchors", 0),
        ("learning_rate", 0),
        ("learning_rate", 1e30),
        ("batch_size", 2.5),
        ("max_epochs", 0),
        ("patience", "5"),
        ("validation_fraction", 1),
        ("device", "abacus"),
        ("device", "cuda:99"),
        ("order", 6),
        ("n_jobs", 0),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_fitted(name, value):
    model = KernelGAMRegressor(**QUICK | {name: value})
    with pytest.raises(ValueError, match=f"`{name}`"):
        model.fit(*shop(100))
    with pytest.raises(NotFittedError):
        model.predict(shop(5)[0])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("constraint", ["pure", "clarity"])
def test_a_gpu_learns_the_same_model(constraint):
    X, y = shop()
    on_cpu, on_gpu = (fit(X, y, constraint=constraint, device=device) for device in ("cpu", "cuda"))
    assert rmse(on_gpu.predict(X), on_cpu.predict(X)) < 0.05 * y.std()
    assert all(term.stacks[0].lines.is_cpu for term in on_gpu.model_.terms)


def test_without_torch_only_the_torch_models_are_missing():
    script = """
import sys, puregam, puregam.coding, puregam.datasets
puregam.PureGAMRegressor
assert "torch" not in sys.modules
sys.modules["torch"] = None
import puregam.nn
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "ImportError: puregam.nn needs the `torch` extra" in result.stderr
