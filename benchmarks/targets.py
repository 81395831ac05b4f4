"""What the project promises, checked against the measured tables."""

from collections.abc import Iterator, Mapping

import pandas as pd
from scipy.stats import gmean

from benchmarks.data import TASKS

Target = tuple[str, float, str, float]


def _ratios(suite: pd.DataFrame) -> pd.Series:
    by_set = suite.set_index("set").drop("ailerons")  # its published error is a slip
    return by_set["error"] / by_set["published error"]


def _targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "paper_suite" in tables:
        suite = tables["paper_suite"].set_index("set")
        ratios = _ratios(tables["paper_suite"])
        yield "Error over published, geometric mean", float(gmean(ratios)), "≤", 0.94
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


def _large_targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "long_tables" in tables:
        long = tables["long_tables"].set_index("rows")
        yield "RMS from the truth, a million rows", long["RMS from truth"][10**6], "≤", 0.1
        yield "Memory added over the input's size, a million rows", (long["MB more"] / long["MB in"])[10**6], "≤", 2
        yield "Time for ten times the rows, worst step", (long["seconds"] / long["seconds"].shift()).max(), "≤", 11
    if "cluster" in tables:
        runs = tables["cluster"]
        yield (
            "Dask fit's gap from the local fit over the spread, worst row",
            runs["largest gap over spread"].max(),
            "≤",
            0.01,
        )
        yield (
            "Largest Dask table over the workers' memory",
            (runs["MB of data"] / runs["MB of all workers"]).max(),
            "≥",
            1,
        )
    if "against_xgboost" in tables:
        times = tables["against_xgboost"]
        speed = (times["XGBoost seconds"] / times["puregam seconds"]).iloc[-1]
        yield "Times faster than XGBoost, a million rows", speed, "≥", 2


def _peer_targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if not {"fast_peers", "ebm", "t_boost"} <= set(tables):
        return
    runs = pd.concat(tables[part] for part in ("fast_peers", "ebm", "t_boost")).set_index(["model", "set"])

    def over(figure: str, one: str, other: str) -> pd.Series:
        return pd.Series(runs[figure][one] / runs[figure][other], dtype=float).dropna()

    speeds, losses, mixed = over("seconds", "EBM", "PureGAM"), over("loss", "PureGAM", "EBM"), list(TASKS)
    yield f"Times faster than EBM, geometric mean of {len(speeds)} sets", float(gmean(speeds)), "≥", 200
    yield f"Times faster than EBM, worst set ({speeds.idxmin()})", speeds.min(), "≥", 50
    yield (
        "Times faster than EBM at predicting, geometric mean",
        float(gmean(over("predicted rows/s", "PureGAM", "EBM"))),
        "≥",
        2,
    )
    yield f"Loss over EBM's, geometric mean of {len(losses)} sets", float(gmean(losses)), "≤", 0.98
    yield "Classes and counts: loss over EBM's, geometric mean", float(gmean(losses[mixed])), "≤", 1
    yield f"Classes and counts: loss over EBM's, worst set ({losses[mixed].idxmax()})", losses[mixed].max(), "≤", 1.02
    yield (
        f"Classes and counts: times faster than EBM, worst set ({speeds[mixed].idxmin()})",
        speeds[mixed].min(),
        "≥",
        30,
    )
    speeds = over("seconds", "t-boost", "PureGAM")
    yield f"Times faster than t-boost, worst set ({speeds.idxmin()})", speeds.min(), "≥", 1
    yield (
        "Loss at order 3 over t-boost's, geometric mean",
        float(gmean(over("loss", "PureGAM, order 3", "t-boost"))),
        "≤",
        1,
    )
    if "paper_suite" in tables:
        losses = over("loss", "PureGAM, order 3", "XGBoost")[tables["paper_suite"]["set"]]
        yield "Loss at order 3 over XGBoost's, geometric mean of the paper's suite", float(gmean(losses)), "≤", 0.92


def _band_targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "coverage" in tables:
        yield "Coverage of 95% bands, least", tables["coverage"]["all terms"].min(), "≥", 0.9
        yield "Coverage of 95% bands, most", tables["coverage"]["all terms"].max(), "≤", 0.99


def _paper_targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "kernel_on_airfoil" in tables:
        ours, ebm = (tables["kernel_on_airfoil"].set_index("model").loc[[name]] for name in ("KernelGAM", "EBM"))
        yield "KernelGAM on airfoil: error, worst seed", ours["error"].max(), "≤", 0.0534
        yield "KernelGAM on airfoil: log(pure), worst seed", ours["log(pure)"].max(), "≤", -2.55
        speed = ebm["seconds"].max() / ours["seconds"].max()
        yield "KernelGAM on airfoil: times faster than EBM, worst seed", speed, "≥", 2
    if "kernel_suite" in tables:
        yield "KernelGAM error over published, geometric mean", float(gmean(_ratios(tables["kernel_suite"]))), "≤", 1.02
    if "order_three" in tables:
        errors = tables["order_three"].fillna({"order": 0}).set_index(["model", "order", "seed"])["error"].sort_index()
        for name in ("PureGAM", "KernelGAM"):
            for rival, key, bound in [("order 2", (name, 2), 1 / 3), ("XGBoost", ("XGBoost", 0), 1)]:
                ratio = (errors.loc[name, 3] / errors.loc[key]).max()
                yield f"{name} error at order 3 over {rival}'s, worst seed", ratio, "≤", bound


def _neural_targets(tables: Mapping[str, pd.DataFrame]) -> Iterator[Target]:
    if "neural_models" in tables:
        errors = tables["neural_models"].query("set == 'california_raw'").set_index("model")["error"]
        yield "Raw California: NBM's RMSE over NAM's", errors["NBM"] / errors["NAM"], "≤", 1
        yield "Raw California: NB²M's RMSE over NBM's", errors["NB²M"] / errors["NBM"], "≤", 0.9
    if "neural_closed_form" in tables:
        yield "NA²M and NB²M on a known truth: RMSE, worst run", tables["neural_closed_form"]["RMSE"].max(), "≤", 0.36
        worst = tables["neural_closed_form"]["worst term"].max()
        yield "NA²M and NB²M, purified: distance from the closed form, worst run", worst, "≤", 0.25
    if "stability" in tables:
        yield "Change of predictions by purify, worst run", tables["stability"]["prediction gap"].max(), "≤", 0.02


def check(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One line for each target whose table has been measured."""
    rows = []
    for name, value, relation, bound in [
        *_targets(tables),
        *_peer_targets(tables),
        *_large_targets(tables),
        *_band_targets(tables),
        *_paper_targets(tables),
        *_neural_targets(tables),
    ]:
        is_met = value <= bound if relation == "≤" else value >= bound
        rows.append((name, f"{value:.4g}", f"{relation} {bound:.3g}", "met" if is_met else "MISSED"))
    return pd.DataFrame(rows, columns=["figure", "measured", "target", "result"])
