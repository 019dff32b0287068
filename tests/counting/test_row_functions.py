"""`contains`, `len`, `log`, `hour` and `weekday`; the folds `median` and `std`; small shares."""

import math
import statistics
from collections import Counter
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import pytest

from tests.helpers import codes, run, shown, statuses

TEXTS = {"text": ["not ok", "Not", "knot", "a.c", "不合格", None]}


def test_contains_is_literal_and_unknown_on_a_blank():
    spec = 'n[text contains "not"], n[not text contains "not"], n[text contains "."], '
    assert shown(spec + 'n[text contains "t "], n[text contains "合"]', TEXTS) == [2, 3, 1, 1, 1]
    assert codes(run('share(text contains "a")', TEXTS, judging=False)) == ["missing-value"]
    assert codes(run('n[text contains ""]', TEXTS, judging=False)) == ["type"]


def test_the_new_words_are_still_names():
    data = {"contains": [1, 2], "len": [3, 4], "hour": [5, 6], "ppm": [1, 1]}
    spec = "let std = 2; std * n[contains > 1], sum(len + hour + ppm)"
    assert shown(spec, data) == [2, 20]


def test_len_counts_characters_or_items():
    assert shown("sum(len(text))[text is not missing]", TEXTS) == [19]
    assert shown("sum(len(x))", {"x": [["a", "bb"], [], ["c"]]}) == [3]
    assert shown("sum(len(x))", {"x": ["[1]", "four"]}) == [7]


def test_log():
    assert shown("sum(log(x))", {"x": [2, 5]}) == [pytest.approx(math.log(10))]
    assert run("mean(log(x))", {"x": [2, -5]}, judging=False).verdict == "error"


@pytest.mark.parametrize(
    ("name", "oracle"), [("hour", lambda at: at.hour), ("weekday", datetime.isoweekday)]
)
def test_the_clock(name, oracle):
    times = [datetime(1969, 12, 1) + timedelta(minutes=997 * at) for at in range(200)]
    spec = f"show sum({name}(t)), n[{name}(t) in [1, 7]]; show n for each {name}(t)"
    total, some, groups = shown(spec, {"t": list(map(str, times))})
    wanted = Counter(map(oracle, times))
    assert (total, some) == (sum(map(oracle, times)), wanted[1] + wanted[7])
    assert groups == [(str(key), size) for key, size in sorted(wanted.items())]


@pytest.mark.parametrize("groups", [2, 5, 40])
def test_folds(groups):
    sizes = [1 + at * at % 7 for at in range(groups)]
    data = {"g": [at for at, size in enumerate(sizes) for _ in range(size)]}
    wanted = [statistics.median(sizes), pytest.approx(statistics.stdev(sizes))]
    assert shown("median(n for each g), std(n for each g)", data) == wanted


def test_folds_that_say_nothing():
    data = {"g": ["a", "a"], "truth": [1, 0], "prediction": [1, 0]}
    assert statuses(run("require std(accuracy for each g) <= 1%", data)) == ["undefined"]
    assert shown("median(recall for each truth)", data) == [None]
    spec = "require median(accuracy for each g) >= 50% at 95% confidence"
    assert codes(run(spec, data)) == ["no-confidence"]


def test_extremes_of_float32_are_its_decimals():
    assert shown("min(x), max(x)", {"x": np.array([0.1, 0.7], np.float32)}) == [0.1, 0.7]


def test_small_shares():
    wanted = [Fraction(1, 2000)] * 3
    assert shown("500ppm * n, 0.5‰ * n, 500 PPM * n", {"x": [1]}) == wanted


def test_quadratic_kappa_needs_the_order():
    data = {"truth": [1, 2], "prediction": [1, 2]}
    assert codes(run("quadratic_kappa", data, judging=False)) == ["missing-setting"]
