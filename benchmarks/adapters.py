"""One small adapter for each model that is compared, with default settings and every core."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

Task = Literal["regression", "counts", "binary", "multiclass"]
Adapter = Callable[[Task], Any]  # gives an unfitted model, or None if it cannot do the task


def puregam(task: Task, order: int = 2) -> Any:
    from puregam import PureGAMClassifier, PureGAMRegressor

    if task in ("binary", "multiclass"):
        return PureGAMClassifier(order, verbose=False)
    return PureGAMRegressor(order, family="poisson" if task == "counts" else "gaussian", verbose=False)


def ebm(task: Task) -> Any:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    if task in ("binary", "multiclass"):
        return ExplainableBoostingClassifier(n_jobs=cpu_count())
    return ExplainableBoostingRegressor(
        objective="poisson_deviance" if task == "counts" else "rmse", n_jobs=cpu_count()
    )


def xgboost(task: Task) -> Any:
    from xgboost import XGBClassifier, XGBRegressor

    settings = {"n_jobs": cpu_count(), "enable_categorical": True}
    if task in ("binary", "multiclass"):
        return XGBClassifier(**settings)
    return XGBRegressor(objective="count:poisson" if task == "counts" else "reg:squarederror", **settings)


def t_boost(task: Task) -> Any:
    import polars
    from t_boost import TBoostClassifier, TBoostRegressor

    model = TBoostRegressor(objective="poisson") if task == "counts" else TBoostRegressor()
    return make_pipeline(
        FunctionTransformer(polars.from_pandas), TBoostClassifier() if task in ("binary", "multiclass") else model
    )


def _on_numbers(model: Any) -> Any:
    """For the models that take neither categories nor gaps."""
    levels = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    is_category = make_column_selector(dtype_include="category")
    return make_pipeline(
        make_column_transformer((levels, is_category), remainder=SimpleImputer(strategy="median")), model
    )


class _PyGAM:
    """pyGAM, whose models are not scikit-learn's. By default it has a spline for each column and no pairs."""

    def __init__(self, task: Task) -> None:
        import pygam

        self._numbers = _on_numbers(None)[:-1]
        self._model = {"regression": pygam.LinearGAM, "counts": pygam.PoissonGAM, "binary": pygam.LogisticGAM}[task]()

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self._model.fit(self._numbers.fit_transform(X), y)

    def predict(self, X: pd.DataFrame) -> Any:
        return self._model.predict_mu(self._numbers.transform(X))

    predict_proba = predict


def pygam(task: Task) -> Any:
    return None if task == "multiclass" else _PyGAM(task)


def gpgam(task: Task) -> Any:
    from imodels import GPGamRegressor

    return _on_numbers(GPGamRegressor()) if task == "regression" else None


ADAPTERS: dict[str, Adapter] = {
    "PureGAM": puregam,
    "PureGAM, order 3": lambda task: puregam(task, order=3),
    "XGBoost": xgboost,
    "EBM": ebm,
    "t-boost": t_boost,
    "pyGAM": pygam,
    "GPGam": gpgam,
}
