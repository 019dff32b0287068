"""Sorting kept numbers ahead of time changes no result."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from evaldsl.base.parallel import Threads
from evaldsl.counting import presorting
from evaldsl.stats import sorting
from tests.helpers import shown

numbers = st.lists(st.floats(width=32) | st.sampled_from([0.0, 0.5, 1.0]), max_size=30)


def as_if_long(patch):
    for name, size in {"_LONG_RUN": 4, "_STRETCH": 8, "_SAMPLED_EVERY": 2}.items():
        patch.setattr(presorting, name, size)
    patch.setattr(sorting, "_FEW_VALUES", 2)


@given(st.lists(numbers, min_size=1, max_size=6), st.booleans(), st.sampled_from("fd"))
def test_uniting_keeps_every_number_and_sorts_all_but_a_few(runs, are_sorted, kind):
    pieces = [np.sort(np.array(run, kind)) if are_sorted else np.array(run, kind) for run in runs]
    before = np.concatenate(pieces)
    with pytest.MonkeyPatch.context() as patch:
        as_if_long(patch)
        whole = presorting.united(pieces, Threads(2))
    np.testing.assert_array_equal(
        whole, np.sort(before) if len(before) > 16 else before, strict=True
    )
    whole[:] = 7
    np.testing.assert_array_equal(np.concatenate(pieces), before)


def test_numbers_in_no_order_are_only_copied(monkeypatch):
    as_if_long(monkeypatch)
    pieces = np.random.default_rng(0).random((2, 1000))
    assert presorting.united(list(pieces), Threads(2)).tolist() == pieces.ravel().tolist()


@given(numbers.filter(len), numbers)
def test_places_among_sorted_numbers_agree_with_a_loop(values, others):
    values, others = (
        np.nan_to_num(each, posinf=np.inf, neginf=-np.inf) for each in (values, others)
    )
    below, up_to = sorting.below_and_up_to(np.sort(others), values)
    assert below.tolist() == [sum(others < value) for value in values]
    assert up_to.tolist() == [sum(others <= value) for value in values]


@pytest.fixture
def table():
    draw = np.random.default_rng(1)
    truth = draw.random(20_000) < 0.45
    return {
        "truth": truth.astype(int),
        "score": np.round(draw.normal(truth), 2),
        "camera": draw.integers(0, 5, len(truth)),
        "cost": draw.integers(1, 9, len(truth)),
    }


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("weight", [None, "cost"])
def test_ranks_agree_with_scikit_learn(table, weight, jobs, monkeypatch):
    as_if_long(monkeypatch)
    monkeypatch.setattr(presorting, "_STRETCH", 512)
    spec = "AUC, average_precision, AUC[camera >= 3]; AUC for each camera"
    spec = f'weight = "{weight}"; {spec}' if weight else spec
    *overall, cameras = shown(spec, table, jobs=jobs, partition_bytes=1 << 15)

    def expected(rows, metric=metrics.roc_auc_score):
        weights = weight and table[weight][rows]
        return pytest.approx(
            metric(table["truth"][rows], table["score"][rows], sample_weight=weights)
        )

    assert list(map(float, overall)) == [
        expected(...),
        expected(..., metrics.average_precision_score),
        expected(table["camera"] >= 3),
    ]
    assert [float(row[-1]) for row in cameras] == [
        expected(table["camera"] == at) for at in range(5)
    ]


def test_only_the_runs_that_are_asked_for_are_sorted(table, monkeypatch):
    from evaldsl.counting import counter

    sizes = []
    monkeypatch.setattr(counter, "presort", lambda _, starts, ends, __: sizes.append(ends - starts))
    (median,) = shown("median(score)[camera == 2]", table)
    assert median == pytest.approx(np.median(table["score"][table["camera"] == 2]))
    assert sizes[-1].sum() == sum(table["camera"] == 2)
