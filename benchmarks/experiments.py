"""The pureGAM paper's experiments on simulated data, where the truth and the density are known."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingRegressor
from joblib import cpu_count
from xgboost import XGBRegressor

from benchmarks.speed import seconds
from puregam import PureGAMRegressor
from puregam.axes import root_mean_square
from puregam.datasets import Simulation, make_categorical, make_numerical
from puregam.explaining import AdditiveEstimator
from puregam.nn import KernelGAMRegressor, NAMRegressor
from puregam.pureness import Density, true_log_pure
from puregam.runtime import Floats

TEST_ROWS = 10_000
MODELS: dict[str, Callable[..., Any]] = {
    "PureGAM": partial(PureGAMRegressor, verbose=False),
    "KernelGAM": partial(KernelGAMRegressor, verbose=False),
    "GAMI-Net-style": partial(NAMRegressor, order=2, verbose=False),
    "EBM": partial(ExplainableBoostingRegressor, n_jobs=cpu_count()),
    "XGBoost": partial(XGBRegressor, n_jobs=cpu_count(), enable_categorical=True),
}


@dataclass(frozen=True)
class Case:
    data: str
    rows: int
    features: int
    order: int = 2
    seed: int = 0

    def simulate(self) -> Simulation:
        make = make_numerical if self.data == "numerical" else make_categorical
        return make(self.rows + TEST_ROWS, self.features, self.order, random_state=self.seed)


def _ebm_pureness(ebm: Any, X: pd.DataFrame, density: Density) -> pd.DataFrame:
    """EBM's terms, scored by the same function as ours."""
    records = []
    for place, features in enumerate(ebm.term_features_):
        alone, names = copy.deepcopy(ebm), list(X.columns[list(features)])
        alone.remove_terms([other for other in range(len(ebm.term_features_)) if other != place])

        def term(points: pd.DataFrame, alone: Any = alone) -> Floats:
            return np.asarray(alone.eval_terms(points.reindex(columns=X.columns))[:, 0])

        for name in names:
            score = true_log_pure(term, name, X[names].drop(columns=name), density)
            records.append({"order": len(names), "log_pure": score})
    return pd.DataFrame(records)


def measure(model: Any, case: Case) -> dict[str, object]:
    """One fit: its time, its test error, and the mean log(pure) of each order under the true density."""
    simulation = case.simulate()
    X, X_test, y_test = simulation.X[: case.rows], simulation.X[case.rows :], simulation.y.to_numpy()[case.rows :]
    record: dict[str, object] = {"data": case.data, "rows": case.rows, "features": case.features, "seed": case.seed}
    record["seconds"] = seconds(partial(model.fit, X, simulation.y[: case.rows]))
    record["error"] = root_mean_square(model.predict(X_test) - y_test) / y_test.std()
    if isinstance(model, XGBRegressor):  # it has no components
        return record
    assert simulation.density is not None
    if isinstance(model, AdditiveEstimator):
        scores = model.pureness(X_test, density=simulation.density)
    else:
        scores = _ebm_pureness(model, X_test, simulation.density)
    means = scores.groupby("order")["log_pure"].mean()
    return record | {"log(pure)": means.get(2), "log(pure) of triples": means.get(3)}


def _run(label: str, cases: Iterable[Case], **settings: object) -> pd.DataFrame:
    warm_up = make_numerical(200, 2, 1, noise=1)
    MODELS[label](**settings).fit(warm_up.X, warm_up.y)
    return pd.DataFrame([{"model": label, **measure(MODELS[label](**settings), case)} for case in cases])


GROWING = [
    *(Case(data, rows, 10) for data in ("numerical", "categorical") for rows in (1_250, 5_000, 20_000, 80_000)),
    *(Case("numerical", 5_000, features) for features in (20, 40)),
    *(Case("categorical", 5_000, features) for features in (16, 25)),
    Case("numerical", 80_000, 40),
    Case("categorical", 80_000, 25),
]


def growth(folder: Path) -> pd.DataFrame:
    """Error, pureness and time as rows and features grow."""
    return pd.concat(_run(label, GROWING) for label in ("PureGAM", "XGBoost"))


def growth_of_kernel(folder: Path) -> pd.DataFrame:
    """The same for the paper's method."""
    return _run("KernelGAM", GROWING)


def growth_of_ebm(folder: Path) -> pd.DataFrame:
    """The same for EBM, in a part of its own because it is so slow. It gets the smaller tables only."""
    most_cells = {"numerical": 50_000, "categorical": 200_000}
    return _run("EBM", [case for case in GROWING if case.rows * case.features <= most_cells[case.data]])


def _distance_between(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The RMS gap between two models' terms, over the terms' own size."""
    return float(np.linalg.norm(first.sub(second, fill_value=0)) / np.linalg.norm(second))


def ablation(folder: Path) -> pd.DataFrame:
    """Each constraint and schedule on the planted pairs, and how far its terms are from the pure decomposition."""
    records = []
    for case in (Case(data, 5_000, 10, seed=seed) for data in ("numerical", "categorical") for seed in range(3)):
        simulation = case.simulate()
        pairs, X_test = [term for term in simulation.planted if len(term) == 2], simulation.X[case.rows :]
        # The pure decomposition has no closed form here, so it is fitted to many rows without noise.
        large = Case(case.data, 200_000, case.features, seed=case.seed).simulate()
        reference = MODELS["PureGAM"](interactions=pairs).fit(large.X, large.truth).contributions(X_test)
        variants: list[tuple[str, dict[str, Any]]] = [("PureGAM", {})]
        variants += [
            ("KernelGAM", {"constraint": constraint, "schedule": schedule})
            for constraint in ("pure", "clarity", None)
            for schedule in ("joint", "sequential")
        ]
        variants.append(("GAMI-Net-style", {"constraint": "clarity", "schedule": "sequential"}))
        for label, settings in variants:
            model = MODELS[label](interactions="heredity" if label == "GAMI-Net-style" else pairs, **settings)
            names = {"constraint": "pure", "schedule": "joint"} | {
                key: value or "none" for key, value in settings.items()
            }
            record = {"model": label, **names, **measure(model, case)}
            records.append(record | {"distance": _distance_between(model.contributions(X_test), reference)})
    return pd.DataFrame(records).drop(columns=["seconds", "log(pure) of triples"])


TRIPLES = [Case("numerical", 20_000, 10, order=3, seed=seed) for seed in range(3)]


def order_three(folder: Path) -> pd.DataFrame:
    """A truth with triples, fitted with them and without."""
    ours = [_run(label, TRIPLES, order=k).assign(order=k) for label in ("PureGAM", "KernelGAM") for k in (2, 3)]
    return pd.concat([*ours, _run("XGBoost", TRIPLES)])


def order_three_of_ebm(folder: Path) -> pd.DataFrame:
    """EBM on the first of those tables."""
    return _run("EBM", TRIPLES[:1]).assign(order=2)
