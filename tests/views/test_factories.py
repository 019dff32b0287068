"""Over many generated factories, a planted fault is named first, and noise stays quiet."""

import numpy as np
import pytest
from scipy.stats import hypergeom

from evaldsl.stats.features import Categories, Quantities
from evaldsl.stats.weak_spots import ALPHA, weak_spots
from tests.helpers import run

VALUES = {"line": "1234", "shift": ("day", "night"), "product": "ABCDE", "defect": "xyz"}
FAULTS = {
    "one column": {"line": "3"},
    "a pair": {"line": "3", "shift": "night"},
    "a small pair": {"line": "2", "defect": "z"},
}


def factory(seed, fault):
    """The defective parts alone: their columns, those with the fault, and those missed."""
    random = np.random.default_rng(seed)
    rows = int(random.integers(150, 800))
    codes = {name: random.integers(0, len(values), rows) for name, values in VALUES.items()}
    features = [Categories(name, codes[name], list(VALUES[name])) for name in VALUES]
    features.append(Quantities("lux", random.normal(500, 80, rows).round()))
    inside = np.full(rows, bool(fault))
    for name, value in fault.items():
        inside &= codes[name] == VALUES[name].index(value)
    rates = random.uniform(0.1, 0.4), random.uniform(0.005, 0.05)
    return features, inside, random.random(rows) < np.where(inside, *rates)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_survives_the_correction_is_named_first(name):
    named = []
    for seed in range(100):
        features, inside, missed = factory(seed, FAULTS[name])
        spots, tried = weak_spots(features, missed)
        hits = (inside & missed).sum()
        if hypergeom.sf(hits - 1, len(missed), missed.sum(), inside.sum()) * tried <= ALPHA:
            assert spots, f"nothing is reported with the seed {seed}"
            named.append({test.column: test.value for test in spots[0].tests} == FAULTS[name])
    print(name, sum(named), "of", len(named))
    assert len(named) >= 40
    assert np.mean(named) >= 0.9


def test_noise_stays_quiet():
    found = [bool(weak_spots(*factory(seed, {})[::2])[0]) for seed in range(200)]
    print("noise", sum(found))
    assert np.mean(found) <= 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_report_names_what_the_search_finds(seed):
    features, _, missed = factory(seed, FAULTS["a pair"])
    table = {
        name: np.array(values[0])[first] if values else first for name, first, *values in features
    }
    table = {name: np.tile(column, 2) for name, column in table.items()}
    table["truth"] = np.repeat([1, 0], len(missed))
    table["prediction"] = table["truth"] & ~np.tile(missed, 2)
    spots, _ = weak_spots(features, missed)
    cause = run("require FN <= 0", table).models[0].requirements[0].cause
    assert bool(cause) == bool(spots)
    for spot in spots[:1]:
        assert str(cause.finding).startswith(f"{spot.errors} of the {missed.sum()} misses have")
