"""The command line, on files as people save them."""

import gzip
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables import fit, shop

from puregam import load
from puregam.cli import main

X, y = shop(400)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400) % 90, "D")
TABLE = X.assign(town=X["town"].replace("east", "Zürich"), price=(1000 * X["price"]).round(1), day=DAYS).round(
    {"size": 3}
)
TABLE = TABLE.assign(size=TABLE["size"].mask(np.arange(400) % 25 == 3), sales=(y + DAYS.month).round(3))
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_bytes(CLEAN.encode())
    return tmp_path


@pytest.fixture(scope="module")
def expected():
    return fit(TABLE.drop(columns="sales"), TABLE["sales"]).predict(TABLE)


def run_fit(*options, data="data.csv"):
    return main(["fit", data, "--target", "sales", "--out", "model.json", *options])


def run_predict(*options, data="data.csv"):
    assert main(["predict", "model.json", data, "--out", "out.csv", *options]) == 0
    return pd.read_csv("out.csv", converters={"prediction": float})["prediction"]


def csv(**options):
    return TABLE.to_csv(**{"index": False, "lineterminator": "\n", **options})


SPELLINGS = {
    "clean": CLEAN.encode(),
    "tabs": csv(sep="\t").encode(),
    "decimal commas": csv(sep=";", decimal=",", date_format="%d.%m.%Y").encode(),
    "thousands": TABLE.assign(price=TABLE["price"].map("{:,.1f}".format)).to_csv(index=False).encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": csv(lineterminator="\r\n").encode("cp1252"),
    "utf-16": csv(sep="\t").encode("utf-16"),
    "old mac": csv(lineterminator="\r").encode(),
    "title": ("Sales, by shop\nsales\n\n" + CLEAN).encode(),
    "blank rows": (CLEAN.replace("\n", "\n\n,,,,,\n", 5) + "  \n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "question marks": csv(na_rep="?").encode(),
    "NA": csv(na_rep="NA").encode(),
    "day first": csv(date_format="%d/%m/%Y").encode(),
    "month first": csv(date_format="%m/%d/%y").encode(),
    "month names": csv(date_format="%d %b %Y").encode(),
    "minus signs": re.sub(r"(?<![0-9])-", "−", CLEAN).encode(),
    "split accents": CLEAN.replace("ü", "u\u0308", 9).encode(),
    "currency": TABLE.assign(price=[f"(${-p:,.1f})" if p < 0 else f"${p:,.1f}" for p in TABLE["price"]])
    .to_csv()
    .encode(),
    "percent": TABLE.assign(size=TABLE["size"].map("{:.1%}".format, na_action="ignore")).to_csv().encode(),
    "row numbers": csv(index=True).encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_tables_model(spelling, expected, folder):
    (folder / "other.csv").write_bytes(SPELLINGS[spelling])
    assert run_fit(data="other.csv") == 0
    assert_array_equal(run_predict(), expected)
    assert_array_equal(run_predict(data="other.csv"), expected)


def save_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Sales by shop"]}).to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False, na_rep="?")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.xlsx", lambda path: TABLE.to_excel(path, index=False)),
        ("untidy.xlsx", save_workbook),
        ("plain.parquet", TABLE.to_parquet),
        ("indexed.parquet", TABLE.set_axis(np.arange(400) ** 2).astype({"town": "category"}).to_parquet),
        ("text.parquet", TABLE.astype(object).fillna("?").astype(str).to_parquet),
        (
            "folder",
            lambda path: [
                Path(path).mkdir(),
                *(TABLE[at : at + 200].to_parquet(f"{path}/{at}.parquet") for at in (0, 200)),
            ],
        ),
    ],
)
def test_workbooks_and_parquet_give_the_clean_tables_model(name, save, expected):
    save(name)
    assert run_fit(data=name) == 0
    assert_array_equal(run_predict(), expected)
    assert_array_equal(run_predict(data=name), expected)


def test_two_sheets_with_the_columns_need_a_choice(expected, capsys):
    with pd.ExcelWriter("data.xlsx") as book:
        TABLE[:50].to_excel(book, sheet_name="Old", index=False)
        TABLE.to_excel(book, sheet_name="New", index=False)
    assert run_fit(data="data.xlsx") == 1
    assert "'Old', 'New' all have the columns. Choose one with --sheet" in capsys.readouterr().err
    assert run_fit("--sheet", "New", data="data.xlsx") == 0
    assert_array_equal(run_predict(), expected)


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet"])
def test_a_damaged_workbook_or_parquet_file_gets_one_line(name, folder, capsys):
    (TABLE.to_excel if name.endswith("xlsx") else TABLE.to_parquet)(name)
    whole = (folder / name).read_bytes()
    for content in (whole[: len(whole) // 2], whole[:6000] + bytes(3000) + whole[9000:], b"", CLEAN.encode()):
        (folder / name).write_bytes(content)
        assert run_fit(data=name) == 1
        assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.filterwarnings("default")
def test_a_row_of_totals_is_left_out(expected, folder, capsys):
    (folder / "other.csv").write_bytes((CLEAN + f",,Total,,,{TABLE['sales'].sum()}\n").encode())
    assert run_fit(data="other.csv") == 0
    assert "labelled 'Total', so it is left out" in capsys.readouterr().err
    assert_array_equal(run_predict(), expected)


@pytest.mark.filterwarnings("default")
def test_respelled_words_are_one_level_unless_named_as_categorical(expected, folder, capsys):
    (folder / "other.csv").write_bytes(CLEAN.replace("north", "NORTH", 3).replace("west", "West.", 2).encode())
    assert run_fit(data="other.csv") == 0
    assert "'NORTH' is read as 'north', and 1 more" in capsys.readouterr().err
    assert_array_equal(run_predict(data="other.csv"), expected)
    assert run_fit("--categorical", "town", data="other.csv") == 0
    assert len(load("model.json").effect("town")) == 5


def test_a_gzipped_file(expected, folder):
    (folder / "data.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert run_fit(data="data.csv.gz") == 0
    assert_array_equal(run_predict(), expected)


def test_fit_reports_kinds_and_rows_without_a_target(capsys):
    TABLE.assign(sales=TABLE["sales"].mask(np.arange(400) < 7)).to_csv("data.csv", index=False)
    assert run_fit() == 0
    printed = capsys.readouterr().out
    for line in ["number: size, price\n", "category: town, member\n", "date: day\n", "missing target: 7\n"]:
        assert line in printed
    assert_array_equal(run_predict(), fit(TABLE[7:].drop(columns="sales"), TABLE["sales"][7:]).predict(TABLE))


def test_the_options_reach_the_model():
    table = TABLE.assign(code=np.arange(400) % 4, w=np.arange(400) % 3)
    table.to_csv("data.csv", index=False)
    assert (
        run_fit("--weight", "w", "--categorical", "code", "--drop", "day", "--order", "3", "--interactions", "2") == 0
    )
    features = table.drop(columns=["sales", "w", "day"])
    model = fit(features, table["sales"], table["w"], categorical=["code"], order=3, interactions=2)
    assert_array_equal(run_predict(), model.predict(table))


@pytest.mark.parametrize(
    ("labels", "options", "task"),
    [
        (["no", "yes"], [], "classification, 2 classes"),
        ([0, 1], [], "classification, 2 classes"),
        (["None", "a, b", "c"], [], "classification, 3 classes"),
        ([1, 2, 3], ["--task", "classification"], "classification, 3 classes"),
        ([1, 2, 3], [], "regression, gaussian"),
        ([0, 1], ["--task", "regression"], "regression, gaussian"),
        ([0, 1], ["--family", "poisson"], "regression, poisson"),
    ],
)
def test_the_task_comes_from_the_target(labels, options, task, capsys):
    target = np.array(labels, object)[pd.qcut(y, len(labels), labels=False)]
    TABLE.assign(sales=np.where(np.arange(400) < 5, "NA", target)).to_csv("data.csv", index=False)
    assert run_fit(*options) == 0
    assert f"Task: {task}" in capsys.readouterr().out
    assert main(["predict", "model.json", "data.csv", "--out", "out.csv"]) == 0
    found = pd.read_csv("out.csv", keep_default_na=False)
    model = fit(TABLE[5:].drop(columns="sales"), target[5:], family=task.split(", ")[1] if task[0] == "r" else "binary")
    assert found["prediction"].tolist() == pytest.approx(model.predict(TABLE).tolist())
    if task[0] == "c":
        assert_allclose(found[[f"probability_{label}" for label in labels]], model.predict_proba(TABLE))


def test_labels_stay_text_in_a_spreadsheet():
    TABLE.assign(sales=np.where(y > 1, "=1+1", np.where(y > 0, "+ve", "@SUM(A1)"))).to_csv("data.csv", index=False)
    assert run_fit() == main(["predict", "model.json", "data.csv", "--out", "out.csv"]) == 0
    assert set(pd.read_csv("out.csv")["prediction"]) == {"'=1+1", "+ve", "'@SUM(A1)"}


def test_an_offset_an_exposure_and_a_direction():
    rng = np.random.default_rng(0)
    years = rng.uniform(0.1, 2, 400).round(2)
    counts, features = rng.poisson(years * np.exp(X["size"])), TABLE.drop(columns="sales")
    features.assign(sales=counts, years=years, known=np.log(years)).to_csv("data.csv", index=False)
    assert run_fit("--family", "poisson", "--offset", "known", "--drop", "years", "--increasing", "size") == 0
    model = fit(features, counts, offset=np.log(years), family="poisson", monotone={"size": 1})
    assert_allclose(run_predict(), model.predict(features, np.log(years)))
    assert run_fit("--family", "poisson", "--exposure", "years", "--drop", "known") == 0
    assert_allclose(run_predict(), fit(features, counts / years, years, family="poisson").predict(features))


def test_a_model_from_python_matches_respelled_levels(folder):
    table = pd.DataFrame({"code": pd.Categorical([1, 2, None] * 50), "flag": [True, False] * 75})
    model = fit(table, np.tile([1, 5, 9], 50) + table["flag"])
    model.save("model.json")
    (folder / "data.csv").write_text("flag,code\nTRUE,1.0\nfalse,02\nTrue,NA\n")
    assert_allclose(run_predict(), [2, 5, 10], atol=0.01)


def test_an_ambiguous_date_needs_an_option(folder, capsys):
    assert run_fit() == 0
    (folder / "one.csv").write_text("size,price,town,member,day\n1,2,west,True,03/01/2024\n")
    assert main(["predict", "model.json", "one.csv"]) == 1
    assert "--dates" in capsys.readouterr().err
    for order, day in [("dmy", "2024-01-03"), ("mdy", "2024-03-01")]:
        row = pd.read_csv("one.csv").assign(day=pd.Timestamp(day))
        assert_array_equal(run_predict("--dates", order, data="one.csv"), load("model.json").predict(row))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"size,sales\n", "no rows"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (b"size,Sales\n1,2\n", "Did you mean 'Sales'"),
        (b"size,size,sales\n1,2,3\n", "'size' appears more than once"),
        (b"size,sales\n1,2\n3,4,5\n", "Expected 2 columns, got 3"),
        (b"size,sales\n1,high\n", "only one class, 'high'"),
        (b"size,sales\n1,\n", "'sales' is empty"),
        (b"size,sales\n1,\ninf,2\n", "'size' is infinite in 1 row, row 2"),
        ("size,sales\n$5,1\n£6,2\n".encode(), "'size' mixes the currencies $ and £"),
        (b"size,sales\n5%,1\n6,2\n", "'size' lacks the % that others have in 1 row, row 2"),
        (b"size;sales\n1,234;1\n", "--decimal"),
        (b"sales\n1\n", "X is empty"),
    ],
)
def test_a_bad_file_gets_one_line_and_loses_nothing(content, message, folder, capsys):
    (folder / "data.csv").write_bytes(content)
    (folder / "model.json").write_text("old")
    assert run_fit() == 1
    (complaint,) = capsys.readouterr().err.splitlines()
    assert message in complaint
    assert (folder / "model.json").read_text() == "old"


@pytest.mark.parametrize("out", ["data.csv", "model.json", ".", "absent/out.csv"])
def test_a_bad_output_is_refused(out, folder, capsys):
    assert run_fit() == 0
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["predict", "model.json", "data.csv", "--out", out]) == 1
    assert "--out" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_predict_writes_to_standard_output(expected):
    assert run_fit() == 0
    printed = subprocess.check_output([sys.executable, "-m", "puregam", "predict", "model.json", "data.csv"])
    assert_allclose(pd.read_csv(io.BytesIO(printed))["prediction"], expected)


def test_a_report_and_exports(folder):
    assert run_fit("--report", "fit.html") == main(["report", "model.json"]) == 0
    with_trial, alone = ((folder / name).read_text(encoding="utf-8") for name in ("fit.html", "report.html"))
    assert "On 80 rows" in with_trial and "Calibration" in with_trial and "Calibration" not in alone
    assert main(["export", "model.json", "--out", "model.sql", "--table", "shop", "sales"]) == 0
    assert (folder / "model.sql").read_text(encoding="utf-8") == load("model.json").to_sql(("shop", "sales"))
    assert main(["export", "model.json", "--out", "tables.xlsx"]) == 0
    assert "1 size" in pd.ExcelFile("tables.xlsx").sheet_names
    assert run_fit("--report", "model.json") == run_fit("--report", "data.csv") == 1


def test_the_demo(capsys, folder):
    assert main(["demo"]) == 0
    assert "Held-out error" in (folder / "demo-report.html").read_text(encoding="utf-8")
    printed = capsys.readouterr().out
    assert float(re.search(r"Test RMSE: ([0-9.]+)", printed)[1]) < 2.1
    assert "hour & day" in printed
