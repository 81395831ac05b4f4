"""What the project promises, checked against the measured tables."""

from collections.abc import Iterator, Mapping

import pandas as pd
from scipy.stats import gmean

Target = tuple[str, float, str, float]


def _targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "paper_suite" in tables:
        suite = tables["paper_suite"].set_index("set")
        ratios = (suite["error"] / suite["published error"]).drop("ailerons")  # its published error is a slip
        yield "Error over published, geometric mean", float(gmean(ratios)), "≤", 0.96
        yield f"Error over published, worst set ({ratios.idxmax()})", ratios.max(), "≤", 1.03
        gaps = (suite["published log(pure)"] - suite["log(pure)"]).dropna()
        yield f"log(pure) below published, least of the {len(gaps)} sets with pairs", gaps.min(), "≥", 2
    if "categorical_means" in tables:
        largest = tables["categorical_means"]["largest conditional mean"].max()
        yield "Largest conditional mean of a categorical term", largest, "≤", 1e-9
    if "closed_form" in tables:
        worst = float(tables["closed_form"].set_index("seed").to_numpy().max())
        yield "Distance from the closed form, worst component and seed", worst, "≤", 0.08
    if "hard_sets" in tables:
        errors = tables["hard_sets"].set_index("set").filter(like="fold").T
        yield "Raw California RMSE, worst fold", errors["california_raw"].max(), "≤", 0.5
        yield "Ames RMSE/range, first fold", errors["ames"].iloc[0], "≤", 0.032
        yield "Kinematics RMSE/range at order 3, first fold", errors["kinematics"].iloc[0], "≤", 0.082
    if "against_ebm" in tables:
        times = tables["against_ebm"]
        speed = float(gmean(times["EBM seconds"] / times["puregam seconds"]))
        yield "Times faster than EBM, geometric mean", speed, "≥", 200
    if "against_xgboost" in tables:
        times = tables["against_xgboost"]
        speed = (times["XGBoost seconds"] / times["puregam seconds"]).iloc[-1]
        yield "Times faster than XGBoost, a million rows", speed, "≥", 2


def check(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One line for each target whose table has been measured."""
    rows = []
    for name, value, relation, bound in _targets(tables):
        is_met = value <= bound if relation == "≤" else value >= bound
        rows.append((name, f"{value:.4g}", f"{relation} {bound:g}", "met" if is_met else "MISSED"))
    return pd.DataFrame(rows, columns=["figure", "measured", "target", "result"])
