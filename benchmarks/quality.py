"""Error and pureness, which do not depend on the machine."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.data import folds, published
from puregam import PureGAMRegressor


def _model(order: int = 2) -> PureGAMRegressor:
    return PureGAMRegressor(order=order, verbose=False)


def paper_suite(folder: Path) -> pd.DataFrame:
    """Five folds of each set, beside the published figures."""
    records = []
    for name, paper in published(folder).iterrows():
        scores, pureness, pairs = [], [], []
        for fold in folds(str(name), folder):
            model = _model().fit(fold.X, fold.y)
            scores.append(fold.score(model.predict(fold.X_test)))
            pureness += model.pureness(fold.X).query("order == 2")["log_pure"].tolist()
            pairs.append(sum(len(term) == 2 for term in model.terms_))
        records.append(
            {
                "set": name,
                "error": np.mean(scores),
                "published error": paper["puregam"],
                "pairs": np.mean(pairs),
                "log(pure)": pd.Series(pureness, dtype=float).mean(),
                "median log(pure)": pd.Series(pureness, dtype=float).median(),
                "published log(pure)": paper["puregam_log_pure"],
            }
        )
    return pd.DataFrame(records)


def categorical_means(folder: Path) -> pd.DataFrame:
    """The largest conditional mean of any term, for four dependent categories with empty cells."""
    rng = np.random.default_rng(0)
    latent = 0.6 * rng.normal(size=(20_000, 4)) + 0.8 * rng.normal(size=(20_000, 1))
    codes = np.digitize(latent, [-1.5, -0.5, 0.5, 1.5])
    y = rng.normal(size=(5, 5, 5))[codes[:, 0], codes[:, 1], codes[:, 2]] + codes[:, 3] + rng.normal(0, 0.3, 20_000)
    X = pd.DataFrame(codes, columns=list("abcd")).astype("category")
    model = _model(order=3).fit(X, y)
    records = []
    for term, (_, effect) in zip(model.terms_, model.contributions(X).items(), strict=True):
        for averaged in term:
            given = [X[name] for name in term if name != averaged]
            means = effect.groupby(given, observed=True).mean() if given else effect.mean()
            records.append({"order": len(term), "largest conditional mean": np.max(np.abs(means))})
    return pd.DataFrame(records).groupby("order", as_index=False).max()


def closed_form(folder: Path) -> pd.DataFrame:
    """Each component's RMS error over its spread, for x1·x2 at correlation 0.7 with noise 0.3."""
    records, rho = [], 0.7
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 20_000)
        mains = rho / (1 + rho**2) * (X**2 - 1)
        truth = np.column_stack([mains, X.prod(axis=1) - mains.sum(axis=1) - rho])
        found = _model().fit(X, X.prod(axis=1) + rng.normal(0, 0.3, len(X))).contributions(X)
        errors = np.sqrt(np.mean((found.to_numpy() - truth) ** 2, axis=0)) / truth.std(axis=0)
        records.append({"seed": seed, **dict(zip(["x1", "x2", "x1 & x2"], errors, strict=True))})
    return pd.DataFrame(records)


def hard_sets(folder: Path) -> pd.DataFrame:
    """Heavy tails, a wide mixed table, and a target that needs triples."""
    records = []
    for name, order, over_range in [("california_raw", 2, False), ("ames", 2, True), ("kinematics", 3, True)]:
        errors = {}
        for number, fold in enumerate(folds(name, folder), 1):
            prediction = _model(order).fit(fold.X, fold.y).predict(fold.X_test)
            errors[f"fold {number}"] = fold.score(prediction) if over_range else fold.rmse(prediction)
        records.append({"set": name, "order": order, "measure": "RMSE/range" if over_range else "RMSE", **errors})
    return pd.DataFrame(records)
