"""NAM and NBM, dense and sparse, and purifying them, the kernel model and EBMs."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from tables import assert_pure, draw, fit, means, messy_of, rmse, shop, shuffle_columns
from test_exports import assert_same, in_sqlite

from puregam import load, purify
from puregam.nn import KernelGAMClassifier, KernelGAMRegressor, NAMClassifier, NAMRegressor, NBMClassifier, NBMRegressor

QUICK = {"n_knots": 8, "patience": 1, "verbose": False}


@pytest.mark.parametrize("kind", [NAMRegressor, NBMRegressor])
def test_by_default_pairs_fit_and_purify_to_the_closed_form(kind):
    rng, rho = np.random.default_rng(1), 0.6
    x = rho**0.5 * rng.normal(size=(8000, 1)) + (1 - rho) ** 0.5 * rng.normal(size=(8000, 3))
    y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + rng.normal(0, 0.3, 8000)
    model = kind(order=2, verbose=False).fit(x[:4000], y[:4000])
    assert rmse(model.predict(x[4000:]), y[4000:]) <= 0.36

    mains = rho / (1 + rho**2) * (x[:, :2].T ** 2 - 1)
    truth = {"x0": mains[0], "x1": mains[1], "x2": np.sin(2 * x[:, 2]), "x0 & x1": x[:, 0] * x[:, 1] - sum(mains) - rho}
    found = purify(model, x[:4000]).contributions(x[:4000])
    assert max(rmse(found[name], exact[:4000]) / exact.std() for name, exact in truth.items()) < 0.25


@pytest.mark.parametrize("seed", range(12))
def test_any_table_gives_a_model_that_purifies_exactly(seed, tmp_path):
    family = ["gaussian", "binary", "multiclass"][seed % 3]
    kind = [[NAMRegressor, NAMClassifier], [NBMRegressor, NBMClassifier]][seed % 2][family != "gaussian"]
    X, y, weights = messy_of(family, seed)
    model = kind(2 + (seed % 4 == 0), dropout=0.1 * (seed > 5), **QUICK | {"n_knots": 4}).fit(X, y, weights)
    purify(model, X, weights).save(tmp_path / "model.json")
    pure = load(tmp_path / "model.json")
    assert_allclose(means(pure, X), means(model, X), atol=max(1e-7, 1.01 * pure.purification_.largest))
    if all(len(column.levels) <= 40 for column in pure.model_.columns):
        assert_allclose(means(pure, shuffle_columns(X)), means(model, shuffle_columns(X)), atol=1e-6)
    assert_pure(pure, X, weights, tolerance=1e-5)


@pytest.mark.parametrize("family", ["binary", "multiclass"])
@pytest.mark.parametrize("kind", [NAMClassifier, NBMClassifier])
def test_classifiers_learn_every_kind_of_pair(kind, family):
    X, score = shop(6000)
    y = draw(family, score, np.random.default_rng(0))
    models = kind(2, "auto", **QUICK).fit(X[:3000], y[:3000]), fit(X[:3000], y[:3000], family=family)
    neural, default = (log_loss(y[3000:], model.predict_proba(X[3000:])) for model in models)
    assert neural < 1.06 * default


def test_the_gami_net_style_baseline():
    X, y = shop()
    settings = {"order": 2, "interactions": "heredity", "schedule": "sequential", **QUICK}
    clear, free = (NAMRegressor(constraint=rule, **settings).fit(X, y) for rule in ("clarity", None))
    assert clear.history_["order"].unique().tolist() == [1, 2]
    assert rmse(clear.predict(X), y) < 0.6
    overlaps = [
        abs(model.contributions(X).cov().loc["size & price", ["size", "price"]]).sum() for model in (clear, free)
    ]
    assert overlaps[0] < overlaps[1] / 2


def test_the_seed_decides_and_a_pickle_predicts_the_same():
    X, y = shop(300)
    state, model = torch.get_rng_state(), NBMRegressor(dropout=0.1, **QUICK).fit(X, y)
    assert torch.equal(torch.get_rng_state(), state)
    for same in (clone(model).fit(X, y), pickle.loads(pickle.dumps(model))):
        assert_array_equal(same.predict(X), model.predict(X))
    assert not np.allclose(clone(model).set_params(random_state=1).fit(X, y).predict(X), model.predict(X))
    assert_allclose(model.predict(X[7:8]), model.predict(X)[7])


def tags(n_rows, n_columns, rng):
    """Eight stored values in a row, mostly in the first columns."""
    places = np.repeat(np.arange(n_rows), 8), (n_columns * rng.random(8 * n_rows) ** 4).astype(int)
    X = sparse.csr_matrix((np.ones(8 * n_rows), places), (n_rows, n_columns))
    X.data = rng.uniform(0.5, 3, X.nnz)
    first = X[:, :3].toarray()
    return X, np.sin(2 * first[:, 0]) + first[:, 1] - (first[:, 0] > 0) * first[:, 2]


def test_a_sparse_model_is_zero_where_its_input_is():
    rng = np.random.default_rng(0)
    X, truth = tags(4000, 60, rng)
    y = truth + rng.normal(0, 0.1, 4000)
    model = NBMRegressor(interactions=[(0, 2)], patience=1, verbose=False).fit(X[:3000], y[:3000])
    assert rmse(model.predict(X[3000:]), truth[3000:]) < 0.12
    effects, dense = model.contributions(X), X.toarray()
    assert all(isinstance(kind, pd.SparseDtype) for kind in effects.dtypes)
    assert_array_equal(effects.to_numpy() != 0, np.column_stack([dense, dense[:, 0] * dense[:, 2]]) != 0)
    assert_allclose(model.intercept_ + effects.to_numpy().sum(axis=1), model.predict(X))
    assert_allclose(model.predict(dense), model.predict(X.tocsc()))
    assert_allclose(model.importances_.sum(), model.predict(X[:3000]).var() / y[:3000].var())
    assert purify(model, dense[:3000]).purification_.relative < 0.05


def test_a_sparse_matrix_is_never_made_dense():
    rng = np.random.default_rng(0)
    X, truth = tags(20_000, 2000, rng)
    y = draw("multiclass", 2 * truth, rng)
    tracemalloc.start()
    model = NBMClassifier(**QUICK).fit(X, y)
    accuracy, peak = model.score(X, y), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 4
    assert accuracy > pd.Series(y).value_counts(normalize=True).max() + 0.15


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: NAMRegressor().fit(X, np.arange(9)), "sparse"),
        (lambda X: NBMRegressor(2, "auto").fit(X, np.arange(9)), "'all' or a list"),
        (lambda X: NBMRegressor().fit(X * np.inf, np.arange(9)), "9 missing or infinite values, first in column 0"),
        (lambda X: NBMRegressor().fit(X * 0, np.arange(9)), "zero everywhere"),
        (lambda X: NBMRegressor(constraint="pure").fit(X, np.arange(9)), "`constraint`"),
        (lambda X: NAMRegressor(dropout=1).fit(X.toarray(), np.arange(9)), "`dropout`"),
        (lambda X: purify(LinearRegression(), X), "not a LinearRegression"),
        (lambda X: purify(NAMRegressor(), X), "not fitted"),
        (lambda X: purify(ExplainableBoostingRegressor(), X), "not fitted"),
    ],
)
def test_bad_requests_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(sparse.eye_array(9, format="csr"))


@pytest.mark.parametrize(("kind", "family"), [(KernelGAMRegressor, "gaussian"), (KernelGAMClassifier, "multiclass")])
def test_a_kernel_model_is_purified_to_within_2_percent(kind, family):
    X, score = shop()
    y = draw(family, score, np.random.default_rng(0))
    model = kind(constraint=None, n_anchors=32, patience=1, verbose=False).fit(X, y)
    pure = purify(model, X)
    assert 0 < pure.purification_.relative < 0.02
    assert rmse(means(pure, shop(seed=1)[0]), means(model, shop(seed=1)[0])) < 0.02 * means(model, X).std()
    assert_pure(pure, X, np.ones(len(X)))


@pytest.mark.filterwarnings("ignore::UserWarning:interpret")
@pytest.mark.parametrize("family", ["gaussian", "poisson", "binary", "multiclass"])
def test_an_ebm_is_purified_exactly(family, tmp_path):
    X, score = shop()
    X = X.assign(price=X["price"].mask(np.arange(len(X)) % 9 == 0), doors=np.arange(len(X)) % 3, one=1.0)
    y, terms = draw(family, 2 * np.tanh(score / 2), np.random.default_rng(0)), [(1, 0), (1, 3), (2, 3), (0, 2, 4)]
    settings = {"interactions": terms, "outer_bags": 1, "max_rounds": 30, "max_interaction_bins": 12, "n_jobs": 1}
    if family in ("binary", "multiclass"):
        ebm = ExplainableBoostingClassifier(**settings).fit(X, y)
    else:
        ebm = ExplainableBoostingRegressor(
            objective="rmse" if family == "gaussian" else "poisson_deviance", **settings
        ).fit(X, y)
    purify(ebm, X).save(tmp_path / "model.json")
    pure = load(tmp_path / "model.json")
    cuts = np.resize(np.concatenate(ebm.bins_[0]), len(X))
    rows = pd.concat(
        [X, X.assign(size=cuts), X.assign(size=np.nextafter(cuts, -9)), X.assign(size=9 * X["price"].fillna(0))]
    )
    assert_allclose(means(pure, rows), means(ebm, rows), atol=1e-9)
    assert pure.purification_.largest < 1e-9
    assert_same(in_sqlite(pure.to_sql(), X), pure, X)

    pair = pure.contributions(X).filter(like="size & price").iloc[:, 0]
    assert_allclose(pair.groupby(np.digitize(X["size"], ebm.bins_[0][-1])).mean(), 0, atol=1e-9)
    pure.report(tmp_path / "report.html", X, y, top=4)
    assert "Purified from ExplainableBoosting" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("kind", [NAMClassifier, NBMClassifier, KernelGAMClassifier])
def test_a_gpu_learns_as_well(kind):
    X, score = shop(3000)
    y = draw("multiclass", score, np.random.default_rng(0))
    on_cpu, on_gpu = (kind(2, device=device, verbose=False).fit(X, y) for device in ("cpu", "cuda"))
    assert_allclose(log_loss(y, on_gpu.predict_proba(X)), log_loss(y, on_cpu.predict_proba(X)), rtol=0.03)
