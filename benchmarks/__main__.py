"""Run the benchmarks, print their tables, and keep them in `results.json` for the results page."""

import json
import platform
import warnings
from argparse import ArgumentParser
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import xgboost
from cpuinfo import get_cpu_info
from joblib import cpu_count

from benchmarks import bands, experiments, kernel, large, neural, peers, quality, scaling, speed
from benchmarks.targets import check
from puregam import ConcurvityWarning
from puregam.saving import write_atomically

PARTS = {
    part.__name__: part
    for part in (
        quality.paper_suite,
        quality.categorical_means,
        quality.closed_form,
        quality.hard_sets,
        peers.fast_peers,
        peers.ebm,
        peers.t_boost,
        peers.other_gams,
        speed.against_xgboost,
        large.long_tables,
        large.cluster,
        speed.start_up,
        speed.every_call,
        speed.reports,
        scaling.scaling,
        bands.coverage,
        kernel.kernel_on_airfoil,
        kernel.kernel_suite,
        experiments.growth,
        experiments.growth_of_kernel,
        experiments.growth_of_ebm,
        experiments.ablation,
        experiments.order_three,
        experiments.order_three_of_ebm,
        neural.neural_models,
        neural.stability,
        neural.neural_closed_form,
    )
}


def describe_machine() -> str:
    libraries = ", ".join(
        f"{name} {version(name)}"
        for name in ("numpy", "numba", "torch", "dask", "interpret-core", "t-boost", "pygam", "imodels")
    )
    hardware = f"{cpu_count()} cores of {get_cpu_info()['brand_raw']}, {platform.system()}"
    return f"{hardware}; Python {platform.python_version()}, {libraries}, xgboost {xgboost.__version__}"


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with paper/, raw/ and published.csv")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run again")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("results.json"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConcurvityWarning)  # many of the sets repeat a column
    if not (options.data / "published.csv").is_file():
        parser.error(f"{options.data} has no published.csv. The results page says what the folder must hold.")

    results = json.loads(options.out.read_text(encoding="utf-8")) if options.out.exists() else {"tables": {}}
    results["machine"] = describe_machine()
    for name in options.only:
        table = PARTS[name](options.data)
        print(f"\n{name}\n{table.to_string(index=False, float_format='{:.4g}'.format)}", flush=True)
        results["tables"][name] = table.astype(object).where(table.notna(), None).to_dict("records")
        verdicts = check({part: pd.DataFrame(records) for part, records in results["tables"].items()})
        results["targets"] = verdicts.to_dict("records")
        write_atomically(options.out, json.dumps(results, indent=1, ensure_ascii=False) + "\n")
    print(f"\nTargets, from all the tables in {options.out.name}\n{verdicts.to_string(index=False)}")


if __name__ == "__main__":
    main()
