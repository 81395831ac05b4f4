"""Pure coding and the simulations, on random shapes and seeds."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tables import fit

from puregam.coding import pure_coding
from puregam.datasets import make_categorical, make_numerical


@pytest.mark.parametrize("reference", ["last", "commonest"])
@pytest.mark.parametrize("seed", range(25))
def test_pure_coding_is_a_basis_of_the_pure_tables(seed, reference):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 5, rng.integers(1, 5)))
    counts = rng.lognormal(0, rng.choice([1, 5]), shape) * (rng.random(shape) > rng.choice([0, 0.1, 0.4]))
    counts.flat[0] = 1
    basis, occupied = pure_coding(counts, reference).toarray(), counts.ravel() > 0
    units = np.eye(counts.size).reshape(-1, *shape)
    margins = np.hstack([units.sum(axis=1 + axis).reshape(counts.size, -1) for axis in range(len(shape))])
    weighted = counts.reshape(-1, 1) * basis
    weighted /= np.abs(weighted).max(axis=0)
    assert_allclose(margins.T @ weighted, 0, atol=1e-10)
    assert basis.shape[1] == occupied.sum() - np.linalg.matrix_rank(margins[occupied])
    assert np.linalg.matrix_rank(weighted) == basis.shape[1]
    assert not basis[~occupied].any()


@pytest.mark.parametrize("counts", [3, [], [0, 0], [1, -1], [[1, np.nan]], np.ones((500, 500))])
def test_pure_coding_refuses_what_is_not_a_usable_table(counts):
    with pytest.raises(ValueError, match=r"counts|too large"):
        pure_coding(counts)


@pytest.mark.parametrize("make", [make_numerical, make_categorical])
def test_a_seed_gives_one_simulation_and_more_rows_extend_it(make):
    small, large = make(4000, 5, order=3, random_state=3), make(8000, 5, order=3, random_state=3)
    pd.testing.assert_frame_equal(small.X, large.X[:4000])
    assert_array_equal(small.y, large.y[:4000])
    assert [len(term) for term in small.planted] == [1] * 5 + [2] * 5 + [3] * 5
    assert not small.y.equals(make(4000, 5, order=3, random_state=4).y)


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_of_levels_is_occupied_even_with_few_rows(seed):
    X = make_categorical(300, 25, random_state=seed).X
    assert all(X.groupby(list(pair), observed=False).size().min() > 0 for pair in itertools.combinations(X, 2))


@pytest.mark.parametrize(
    ("make", "settings", "named"),
    [
        (make_numerical, {"n_rows": 0}, "n_rows"),
        (make_numerical, {"n_features": 2, "order": 3}, "order"),
        (make_numerical, {"noise": -1}, "noise"),
        (make_categorical, {"n_rows": 10}, "n_rows"),
    ],
)
def test_a_bad_size_is_named(make, settings, named):
    with pytest.raises(ValueError, match=named):
        make(**settings)


@pytest.mark.parametrize("make", [make_numerical, make_categorical])
def test_true_pureness_improves_with_rows(make):
    def score(n_rows):
        simulation = make(n_rows, 4, order=2)
        model = fit(simulation.X, simulation.y, interactions=[term for term in simulation.planted if len(term) == 2])
        return model.pureness(simulation.X, density=simulation.density).query("order == 2")["log_pure"].mean()

    assert score(50_000) < score(1000) - 1


def test_a_density_of_other_columns_is_refused():
    simulation = make_numerical(200, 2)
    X = simulation.X.rename(columns={"x1": "age"})
    with pytest.raises(ValueError, match="no column 'age'"):
        fit(X, simulation.y).pureness(X, density=simulation.density)
