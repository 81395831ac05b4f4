"""Saved models open whole, or fail with a clear error."""

import json
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from tables import fit, means, shop

from puregam import load

SAVED = Path(__file__).with_name("saved")


def test_a_version_1_file_gives_the_predictions_that_it_gave_when_saved():
    """These two files are never regenerated: they stand for the files that users keep."""
    rows = pd.read_csv(SAVED / "regressor-v1.csv")
    model = load(SAVED / "regressor-v1.json")
    assert_allclose(model.predict(rows), rows["prediction"], rtol=1e-12)
    assert ("size", "price", "member") in model.terms_
    assert {column.kind for column in model.model_.columns} == {"number", "category", "date", "time"}


@pytest.mark.parametrize("kind", ["regressor", "tweedie", "binary", "multiclass", "purified"])
def test_a_version_2_file_gives_the_predictions_and_bands_that_it_gave_when_saved(kind):
    """Nor are these."""
    rows, model = pd.read_csv(SAVED / "rows-v2.csv"), load(SAVED / f"{kind}-v2.json")
    offset = rows["known"] if kind == "tweedie" else None
    assert_allclose(
        means(model, rows, offset=offset).reshape(len(rows), -1), rows.filter(like=f"{kind} mean"), rtol=1e-12
    )
    if kind != "purified":
        bounds = model.predict_interval(rows, offset=offset).reshape(len(rows), -1)
        assert_allclose(bounds, rows.filter(like=f"{kind} bound"), rtol=1e-5)


def test_a_version_1_file_saved_again_is_the_same_model(tmp_path):
    rows, model = pd.read_csv(SAVED / "regressor-v1.csv"), load(SAVED / "regressor-v1.json")
    model.save(tmp_path / "model.json")
    again = load(tmp_path / "model.json")
    assert again.contributions(rows).equals(model.contributions(rows)) and again.summary() == model.summary()


def test_settings_and_explanations_come_back(tmp_path):
    X, y = shop()
    model = fit(X, y, order=np.int64(3), interactions=[("size", "price")], categorical=["member"])
    model.save(tmp_path / "model.json")
    again = load(tmp_path / "model.json")
    assert again.get_params() == model.get_params() | {"verbose": "auto"}
    assert again.importances_.equals(model.importances_)
    assert again.pureness(X).equals(model.pureness(X))
    assert list(again.feature_names_in_) == list(X)


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load(SAVED / "regressor-v1.json").save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")
def test_saving_keeps_permissions_and_links(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "latest.json"
    path.touch(0o600)
    link.symlink_to(path)
    load(SAVED / "regressor-v1.json").save(link)
    assert link.is_symlink()
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()[0]) == (0o600, "{")


def damage(document, rng):
    """Replace or delete one entry, at a random depth."""
    node = document
    while True:
        key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else int(rng.integers(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8):
            break
        node = node[key]
    junk = [None, -1, 10**6, 10**400, 0.5, float("nan"), "text", [], [1], {}, True]
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = junk[rng.integers(len(junk))]


@pytest.mark.parametrize("name", ["regressor-v1", "regressor-v2", "multiclass-v2"])
def test_a_damaged_file_gives_a_working_model_or_a_clear_error(name, tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "model.json", []
    text, rows = (SAVED / f"{name}.json").read_text(), pd.read_csv(SAVED / f"{name if '1' in name else 'rows-v2'}.csv")
    for _ in range(400):
        document = json.loads(text)
        damage(document, rng)
        path.write_text(json.dumps(document))
        try:
            model = load(path)
        except ValueError as error:
            refused.append(str(error))
            continue
        assert "Intercept" in model.summary()
        assert all(len(model.effect(*term)) for term in model.terms_[-1:])
        if set(rows) >= {column.name for column in model.model_.columns} and model.model_.outcome.offset is None:
            assert np.isfinite(means(model, rows)).all()
            assert model.model_.intercept_root is None or not np.isnan(model.predict_interval(rows)).any()
    assert len(refused) > 200
    assert all("model.json" in message for message in refused)
