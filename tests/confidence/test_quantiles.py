import math

import numpy as np
import pytest
from scipy import stats

from tests.helpers import codes, run, shown, statuses, write

AT = "at 95% confidence"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def column(values):
    return write("p.csv", "x,k\n" + "".join(f"{value},a\n" for value in values))


def bounds(findings):
    assert findings.verdict != "error", findings.diagnostics
    return [result.confidence.bounds for result in findings.models[0].results]


@pytest.mark.parametrize("share", [0.1, 0.5, 0.95])
@pytest.mark.parametrize("rows", [1, 5, 58, 59, 400])
def test_bounds_match_scipy(rows, share):
    values = np.random.default_rng(rows).lognormal(size=rows).round(1)
    low, high = (
        stats.quantile_test(values, p=share, alternative=side).confidence_interval(0.95)[end]
        for end, side in enumerate(["greater", "less"])
    )
    expected = -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
    assert bounds(run(f"require quantile(x, {share}) <= 2 {AT}", column(values))) == [expected]


def test_a_count_stands_for_repeated_lines():
    spec = f"require median(x) <= 2 {AT}; require quantile(x, 90%) <= 2 {AT}"
    grouped = write("g.csv", "x,times\n3,12\n9,0\n1,40\n2,8\n4,3\n")
    lines = column([3] * 12 + [1] * 40 + [2] * 8 + [4] * 3)
    assert bounds(run(f'count = "times"; {spec}', grouped)) == bounds(run(spec, lines))
    huge = write("h.csv", "x,times\n1,960000000000\n2,40000000000\n")
    assert bounds(run(f'count = "times"; require quantile(x, 95%) < 2 {AT}', huge)) == [(1, 1)]


@pytest.mark.parametrize("tenth", ["0.1", "0.3"])  # their floats are above and below them
@pytest.mark.parametrize(
    ("sign", "status"), [("<=", "pass"), (">=", "pass"), ("<", "fail"), (">", "fail")]
)
def test_a_bound_can_be_on_the_limit(tenth, sign, status):
    spec = f"require median(x) {sign} {tenth} {AT}; require {tenth} {sign} median(x) {AT}"
    assert statuses(run(spec, column([tenth] * 30))) == [status] * 2


def test_errors_are_bounded_too():
    data = write("p.csv", "actual,forecast\n" + "".join(f"0,{-at}.5\n" for at in range(100)))
    spec = f"require error_quantile(95%) <= 99 {AT}; require median_error <= 50 {AT}"
    findings = run(spec, data)
    assert bounds(findings) == [(90.5, 98.5), (41.5, 58.5)]
    assert statuses(findings) == ["pass", "inconclusive"]


def test_too_few_rows_say_how_many_would_do():
    spec = f"require quantile(x, 95%) <= 2 {AT}"
    (result,) = run(spec, column([1] * 50)).models[0].results
    assert result.status == "inconclusive"
    assert "9 more rows" in str(result.margin)
    assert statuses(run(spec, column([1] * 59))) == ["pass"]


def test_many_groups_keep_their_own_bounds():
    """Every group has the same median and size, and only the spread tells them apart."""
    lines = (
        f"{5 + (at - 10) * (group % 2)},g{group:02}\n" for group in range(40) for at in range(21)
    )
    data = write("p.csv", "x,k\n" + "".join(lines))
    findings = run(f"require median(x) <= 6 for each k {AT}", data)
    assert statuses(findings) == ["pass", "inconclusive"] * 20


@pytest.mark.parametrize(
    "spec",
    [
        f'weight = "w"; require median(x) <= 9 {AT}',
        f'weight = "w"; max_weight = 5; require median(x) <= 9 {AT}',
        f'subject = "who"; require median(x) <= 9 {AT}',
        f'subject = "who"; require n > 0; show quantile(x, 90%) {AT}',
        f'id = "who"; require median(x) <= 9 {AT}',
        f"require median(x) - median(w) <= 9 {AT}",
        f"require max(median(x) for each who) <= 9 {AT}",
    ],
)
def test_what_is_not_sound_is_refused(spec):
    data = write("p.csv", "x,w,who\n20× 1,1,a\n20× 2,3,b\n")
    assert codes(run(spec, data)) == ["no-confidence"]


def test_subjects_with_one_row_each_are_rows():
    data = write("p.csv", "x,who\n" + "".join(f"{at},p{at}\n" for at in range(30)))
    spec = f"require median(x) <= 20 {AT}"
    assert bounds(run(f'subject = "who"; {spec}', data)) == bounds(run(spec, data))


def test_a_column_or_a_name_called_median_still_wins():
    data = write("p.csv", "median,k\n1,a\n2,a\n6,a\n7,a\n")
    assert shown("show mean(median), n[median > 1], median(median)", data) == [4, 3, 4]
    assert shown("let median = 3; show median", data) == [3]
