import numpy as np
import pytest
from pytest import approx

from evaldsl.stats.calibration import chance_ece


@pytest.mark.parametrize("shape", [(1, 1), (0.2, 0.2), (0.5, 60), (60, 0.5)])
@pytest.mark.parametrize("rows", [5, 100, 1000])
def test_it_matches_simulation(shape, rows):
    random = np.random.default_rng(0)
    scores = random.beta(*shape, rows)
    in_bin = np.maximum(np.ceil(scores * 10), 1)[:, None] == np.arange(1, 11)
    trials = 1_000_000 // rows
    misses = (random.random((trials, rows)) < scores) - scores
    simulated = np.abs(misses @ in_bin).sum(axis=1).mean() / rows
    assert chance_ece(scores, 10) == approx(simulated, rel=0.06)


def test_a_hundred_rows_show_about_a_tenth():
    assert chance_ece(np.linspace(0, 1, 100), 10) == approx(0.1, abs=0.005)


def test_small_cases_are_exact():
    assert chance_ece(np.array([0.3]), 10) == approx(2 * 0.3 * 0.7)
    assert chance_ece(np.array([0.5, 0.5]), 10) == approx(0.25)


@pytest.mark.parametrize("scores", [[], [0.0, 1.0, 1.0]])
def test_certain_scores_leave_nothing_to_chance(scores):
    assert chance_ece(np.array(scores), 10) == 0
