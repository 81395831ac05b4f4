"""Every estimator among scikit-learn's tools, in threads and processes, and in awkward places."""

import os
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import draw, fit, means, shop
from threadpoolctl import threadpool_info

import puregam
from puregam import PureGAMClassifier, PureGAMRegressor, nn
from puregam.nn.fitting import NetworkEstimator
from puregam.solver.learning import Learner

X, y = shop()
QUICK = {"max_epochs": 2, "verbose": False}
pytestmark = pytest.mark.filterwarnings("ignore:Training reached `max_epochs`")
TORCH_MODELS = [
    *(kind(n_anchors=16, **QUICK) for kind in (nn.KernelGAMRegressor, nn.KernelGAMClassifier)),
    *(kind(n_knots=2, **QUICK) for kind in (nn.NAMRegressor, nn.NAMClassifier, nn.NBMRegressor, nn.NBMClassifier)),
]
ESTIMATORS = [PureGAMRegressor(), PureGAMClassifier(), *TORCH_MODELS]


def exceptions(estimator):
    """The checks that an estimator is known to fail, each with its reason."""
    if not isinstance(estimator, NetworkEstimator):
        return {}
    reason = "the check shuffles the rows, and the rows that are held out for early stopping depend on their order"
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=exceptions)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_every_estimator_reads_tables_alike(estimator):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300) % 40, "D")
    table = X[:300].assign(day=days, price=X["price"].mask(X["size"] > 1), constant=1)
    target = y[:300] > 0 if is_classifier(estimator) else y[:300]
    model = clone(estimator).fit(table, target)
    expected = means(model, table)
    assert [term for term in model.terms_ if len(term) == 1] == [(name,) for name in table.columns[:-1]]
    assert_allclose(means(clone(estimator).fit(pl.from_pandas(table), pl.Series(target)), table), expected)
    assert_allclose(means(model, table.iloc[:, ::-1].assign(extra="x")), expected)
    assert_allclose(means(model, table.assign(size=1e9)), means(model, table.assign(size=table["size"].max())))
    assert (model.contributions(table.assign(town="south", size=np.nan)).filter(regex="town|size") == 0).all(axis=None)
    with pytest.raises(ValueError, match="no column 'town'"):
        model.predict(table.drop(columns="town"))
    with pytest.raises(ValueError, match="'size' is infinite in 300 rows"):
        clone(estimator).fit(table.assign(size=np.inf), target)


def test_pipelines_grid_search_and_pickles():
    search = GridSearchCV(make_pipeline(PureGAMRegressor()), {"puregamregressor__order": [1, 2]}, cv=2).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), fit(X, y).predict(X))


def test_weights_and_offsets_are_routed():
    rng = np.random.default_rng(0)
    weights, offset = rng.uniform(size=len(y)), rng.normal(size=len(y))
    counts, routed = draw("poisson", np.tanh(y) + offset, rng), {"sample_weight": True, "offset": True}
    with sklearn.config_context(enable_metadata_routing=True):
        model = PureGAMRegressor(family="poisson").set_fit_request(**routed).set_score_request(**routed)
        pipeline = make_pipeline(model.set_predict_request(offset=True))
        scores = cross_val_score(pipeline, X, counts, cv=KFold(2), params={"sample_weight": weights, "offset": offset})
        found = pipeline.fit(X, counts, sample_weight=weights, offset=offset).predict(X, offset=offset)
    half = fit(X[750:], counts[750:], weights[750:], offset[750:], "poisson")
    assert_allclose(scores[0], half.score(X[:750], counts[:750], weights[:750], offset[:750]))
    assert_array_equal(found, fit(X, counts, weights, offset, "poisson").predict(X, offset))


def test_threads_and_joblib_workers():
    with ThreadPoolExecutor(3) as pool:
        for other in pool.map(lambda _: fit(X, y), range(3)):
            assert_array_equal(other.predict(X), fit(X, y).predict(X))
    apart, together = (
        cross_val_score(PureGAMClassifier(), X, y > 0, cv=2, scoring="neg_log_loss", n_jobs=n) for n in (2, 1)
    )
    assert_allclose(apart, together, rtol=1e-10)


def test_an_interrupted_fit_keeps_the_old_model_and_leaves_nothing_running(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    model = fit(X, y, n_jobs=3)
    before = model.predict(X), threadpool_info(), threading.active_count()
    monkeypatch.setattr(Learner, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*shop(20_000))
    assert_array_equal(model.predict(X), before[0])
    assert threadpool_info() == before[1] and threading.active_count() <= before[2]


def test_an_install_with_nowhere_to_write(tmp_path):
    """Root may write anywhere, so a file stands in the way of each cache folder."""
    shutil.copytree(Path(puregam.__file__).parent, tmp_path / "puregam", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "puregam" / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "puregam" / "__pycache__"))
    script = "import puregam as p; print(p.__file__, p.PureGAMRegressor().fit([[0], [1]] * 9, [3, 5] * 9).intercept_)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | nowhere, text=True)
    assert printed.split() == [str(tmp_path / "puregam" / "__init__.py"), "4.0"]


def test_importing_loads_no_heavy_extra():
    script = "import sys; from puregam import *; print({'torch', 'matplotlib', 'dask', 'openpyxl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
