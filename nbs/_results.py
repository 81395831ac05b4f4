"""The benchmarks' tables, for the pages that show them."""

import json
from pathlib import Path

import pandas as pd
from IPython.display import Markdown

results = json.loads((Path(__file__).resolve().parents[1] / "benchmarks" / "results.json").read_text(encoding="utf-8"))
tables = {name: pd.DataFrame(records) for name, records in results["tables"].items()}
tables["peers"] = pd.concat(
    [tables[part] for part in ("fast_peers", "ebm", "t_boost", "other_gams")], ignore_index=True
)


def _text(value: object) -> str:
    if isinstance(value, float) and not pd.isna(value):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if pd.isna(value) else f"{value:,}" if isinstance(value, int) else str(value)


def show(table: pd.DataFrame) -> Markdown:
    lines = [table.columns, ["---"] * table.shape[1], *table.astype(object).map(_text).to_numpy()]
    return Markdown("\n".join(f"| {' | '.join(line)} |" for line in lines))
