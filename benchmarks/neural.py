"""NAM and NBM beside the default estimator: error, size, speed, and how much their shapes vary."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import log_loss

from benchmarks.data import folds
from benchmarks.speed import seconds
from puregam import PureGAMClassifier, PureGAMRegressor, purify
from puregam.axes import root_mean_square
from puregam.nn import NAMClassifier, NAMRegressor, NBMClassifier, NBMRegressor
from puregam.nn.descent import LEAST_STEPS
from puregam.runtime import Floats

REGRESSORS: dict[str, Any] = {"NAM": NAMRegressor, "NBM": NBMRegressor, "PureGAM": PureGAMRegressor}
CLASSIFIERS = {"NAM": NAMClassifier, "NBM": NBMClassifier, "PureGAM": PureGAMClassifier}
NAMES = {("NAM", 2): "NA²M", ("NBM", 2): "NB²M", ("PureGAM", 1): "PureGAM, order 1"}


def _measure(name: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> dict[str, object]:
    taken, n_rows = seconds(partial(model.fit, X, y)), X.shape[0]
    is_classifier = hasattr(model, "classes_")
    error = (
        log_loss(y_test, model.predict_proba(X_test))
        if is_classifier
        else root_mean_square(model.predict(X_test) - y_test)
    )
    record = {"model": name, "error": error, "seconds": taken}
    record["predicted rows/s"] = X_test.shape[0] / seconds(partial(model.predict, X_test), 3)
    if not hasattr(model, "history_"):
        return record | {"parameters": sum(term.tables.size for term in model.model_.terms if term.spread)}
    passes = len(model.history_) * np.ceil(LEAST_STEPS / np.ceil(n_rows / model.batch_size))
    return record | {"parameters": model.n_parameters_, "trained rows/s": passes * n_rows / taken}


def _every_model(kinds: dict[str, Any], *data: Any) -> list[dict[str, object]]:
    models = {NAMES.get((name, k), name): kind(order=k, verbose=False) for k in (1, 2) for name, kind in kinds.items()}
    return [_measure(name, model, *data) for name, model in models.items()]


def wide_sparse(n_rows: int = 25_000, n_columns: int = 500) -> tuple[sparse.csr_array, Floats, list[tuple[int, int]]]:
    """Simulated tags with strengths, some far commoner than others: a curve for each, ten pairs, and noise 0.5."""
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(n_rows), 12), (n_columns * rng.random(12 * n_rows) ** 3).astype(int)
    X = sparse.csr_array((np.ones(12 * n_rows), places), shape=(n_rows, n_columns))
    X.data = rng.uniform(0.1, 3, X.nnz)
    sizes, paces = rng.normal(0, 0.5, n_columns), rng.uniform(0.3, 2, n_columns)
    effects = sparse.csr_array((sizes[X.indices] * np.sin(paces[X.indices] * X.data), X.indices, X.indptr), X.shape)
    common = np.sqrt(X[:, :11].toarray())
    truth = effects.sum(axis=1) + (common[:, :-1] * common[:, 1:]) @ rng.choice([-1, 1], 10)
    return X, truth + rng.normal(0, 0.5, n_rows), [(place, place + 1) for place in range(10)]


def neural_models(folder: Path) -> pd.DataFrame:
    """The first fold of raw California (RMSE) and hpc_data (log loss), and a wide sparse simulation (RMSE)."""
    x = np.random.default_rng(0).normal(size=(200, 2))
    for kind in REGRESSORS.values():
        kind(order=2, verbose=False).fit(x, x[:, 0] + x[::-1, 1])
    fold = next(folds("california_raw", folder))
    tables = {"california_raw": _every_model(REGRESSORS, fold.X, fold.y, fold.X_test, fold.y_test)}

    fold = next(folds("hpc_data", folder))
    tables["hpc_data"] = _every_model(CLASSIFIERS, fold.X, fold.y, fold.X_test, fold.y_test)

    # Every model with pairs is told the planted ones, and only the NBMs take the matrix as it is.
    wide, target, pairs = wide_sparse()
    tables["wide sparse"] = []
    for order, (name, kind) in ((order, each) for order in (1, 2) for each in REGRESSORS.items()):
        table = wide if name == "NBM" else wide.toarray()
        model = kind(interactions=pairs if order == 2 else [], verbose=False)
        data = table[:20_000], target[:20_000], table[20_000:], target[20_000:]
        tables["wide sparse"].append(_measure(NAMES.get((name, order), name), model, *data))
    return pd.DataFrame([{"set": name} | record for name, records in tables.items() for record in records])


def _variation(runs: list[pd.DataFrame], order: int) -> float:
    """The root mean square by which the terms of an order differ from their mean over the runs, over their size."""
    labels = sorted({label for run in runs for label in run.columns if label.count(" & ") == order - 1})
    terms = np.array([run.reindex(columns=labels, fill_value=0.0) for run in runs])
    return float(np.sqrt(terms.var(axis=0, ddof=1).sum() / (terms**2).mean(axis=0).sum()))


def stability(folder: Path) -> pd.DataFrame:
    """Five seeds on ccpp's first fold. Each leaves out its own tenth of the rows, or PureGAM would not vary."""
    fold, records = next(folds("ccpp", folder)), []
    for name, kind in REGRESSORS.items():
        raw, pure, gaps = [], [], []
        for seed in range(5):
            kept = np.random.default_rng(seed).random(len(fold.y)) < 0.9
            model = kind(order=2, interactions="all", random_state=seed, verbose=False).fit(fold.X[kept], fold.y[kept])
            purified = purify(model, fold.X[kept])
            raw.append(model.contributions(fold.X_test))
            pure.append(purified.contributions(fold.X_test))
            gaps.append(root_mean_square(purified.predict(fold.X_test) - model.predict(fold.X_test)) / fold.y.std())
        record: dict[str, object] = {"model": NAMES.get((name, 2), name)}
        for label, order in [("main effects", 1), ("pairs", 2)]:
            record[label] = _variation(raw, order)
            record[f"{label}, purified"] = np.nan if name == "PureGAM" else _variation(pure, order)
        records.append(record | {"prediction gap": np.nan if name == "PureGAM" else max(gaps)})
    return pd.DataFrame(records)


def neural_closed_form(folder: Path) -> pd.DataFrame:
    """x1·x2 + sin(2·x3) at correlation 0.7 with noise 0.3, on 4,000 rows: the error, and the worst purified term."""
    records, rho = [], 0.7
    for name, seed in ((name, seed) for name in ("NAM", "NBM") for seed in range(3)):
        rng = np.random.default_rng(seed)
        x = rho**0.5 * rng.normal(size=(8000, 1)) + (1 - rho) ** 0.5 * rng.normal(size=(8000, 3))
        y = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + rng.normal(0, 0.3, 8000)
        model = REGRESSORS[name](order=2, verbose=False).fit(x[:4000], y[:4000])
        mains = rho / (1 + rho**2) * (x[4000:, :2] ** 2 - 1)
        truth = np.column_stack([mains, np.sin(2 * x[4000:, 2]), x[4000:, :2].prod(axis=1) - mains.sum(axis=1) - rho])
        found = purify(model, x[:4000]).contributions(x[4000:]).to_numpy()[:, :4]
        worst = np.max(np.sqrt(np.mean((found - truth) ** 2, axis=0)) / truth.std(axis=0))
        error = root_mean_square(model.predict(x[4000:]) - y[4000:])
        records.append({"model": NAMES[name, 2], "seed": seed, "RMSE": error, "worst term": worst})
    return pd.DataFrame(records)
