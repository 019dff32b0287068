import re

import numpy as np
import pytest
from pytest import approx

from tests.confidence.oracles import bounds, of_rows, of_subjects, refusal, results, table
from tests.helpers import codes, run, shown, statuses, write

RANDOM = np.random.default_rng(0)
ERROR, OLD_ERROR = RANDOM.standard_t(2, (2, 300)).round(3)
SITE, WEIGHT = RANDOM.integers(0, 3, 300), RANDOM.choice([1, 2, 10], 300)
CAPPED, OLD_CAPPED = np.minimum(abs(ERROR), 4), np.minimum(abs(OLD_ERROR), 4)
PROD = 'model prod { prediction = "old" }\n'


@pytest.fixture
def data(tmp_path):
    columns = {"prediction": ERROR, "old": OLD_ERROR, "site": SITE, "w": WEIGHT, "x": CAPPED + 1}
    return table(tmp_path, truth=np.zeros(300), **columns)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("mean(x, range = [1, 5]) >= 2", of_rows(CAPPED + 1, 1, 5)),
        ("MAE(cap = 4) <= 2", of_rows(CAPPED, 0, 4)),
        ("MAE(cap = 4)[site == 1] <= 2", of_rows(CAPPED[SITE == 1], 0, 4)),
        ("1 - 2 * MAE(cap = 4) >= -2", 1 - 2 * np.array(of_rows(CAPPED, 0, 4))[::-1]),
        ("MSE(cap = 4) <= 2", of_rows(CAPPED**2, 0, 16)),
        ("RMSE(cap = 4) <= 2", np.sqrt(of_rows(CAPPED**2, 0, 16))),
        (
            "MAE(cap = 4) <= 1.5 * prod.MAE(cap = 4) + 0.1",
            of_rows(CAPPED - 1.5 * OLD_CAPPED, -6, 4),
        ),
        (
            "RMSE(cap = 4) - 1.5 * prod.RMSE(cap = 4) <= 0",
            of_rows(CAPPED**2 - 2.25 * OLD_CAPPED**2, -36, 16),
        ),
    ],
)
def test_bounds_on_means(data, claim, expected):
    assert bounds(f"{PROD}require {claim}", data) == approx(expected)
    assert bounds(f"{PROD}require {claim}", data, partition_bytes=500, jobs=2) == approx(expected)


def test_scores_know_their_range(tmp_path):
    random = np.random.default_rng(1)
    score, truth = random.random(80).round(2), random.integers(0, 2, 80)
    score[0], truth[0] = 0, 1
    data = table(tmp_path, truth=truth, score=score)
    assert bounds("require brier <= 0.4", data) == approx(of_rows((score - truth) ** 2, 0, 1))
    loss = -np.log(np.maximum(np.where(truth, score, 1 - score), np.exp(-3)))
    assert bounds("require log_loss(cap = 3) <= 1", data) == approx(of_rows(loss, 0, 3))
    three = write(tmp_path / "3.csv", "truth,p_a,p_b,p_c\n9× a,1,0,0\nb,0,1,0\nc,1,0,0\n")
    assert bounds("require brier <= 1", three) == approx(of_rows(np.array([0] * 10 + [2]), 0, 2))


def test_groups_with_equal_means_have_their_own_bounds(tmp_path):
    spread = np.repeat(np.arange(40) / 16, 10)
    values, groups = 3 + np.tile([-1, 1], 200) * spread, np.repeat(np.arange(40), 10)
    spec = "require mean(x, range = [0, 6]) >= 2 for each g at 95% confidence"
    for group, result in enumerate(results(spec, table(tmp_path, x=values, g=groups))):
        assert result.confidence.bounds == approx(of_rows(values[groups == group], 0, 6))


def test_show_and_the_far_tail(data):
    (rows,) = shown("show MAE(cap = 4) for each site at 99% confidence", data)
    assert rows[0][2:] == approx(of_rows(CAPPED[SITE == 0], 0, 4, alpha=0.0025))


def test_count_repeats_a_line(tmp_path):
    data = table(tmp_path, x=[1, 3, 5], rows=[2, 7, 30], w=[1, 4, 2])
    values, weights = np.repeat([1, 3, 5], [2, 7, 30]), np.repeat([1, 4, 2], [2, 7, 30])
    claim = 'count = "rows"; require mean(x, range = [1, 5]) >= 3'
    assert bounds(claim, data) == approx(of_rows(values, 1, 5))
    expected = of_subjects(values, range(39), 1, 5, weights, 4)
    assert bounds(f'weight = "w"; max_weight = 4; {claim}', data) == approx(expected)


@pytest.mark.parametrize(
    ("claim", "values", "limits"),
    [
        ("MAE(cap = 4) <= 2", CAPPED, (0, 4)),
        ("within(1) >= 50%", 1.0 * (CAPPED <= 1), (0, 1)),
        ("within(1) >= prod.within(1)", 1.0 * (CAPPED <= 1) - (OLD_CAPPED <= 1), (-1, 1)),
    ],
)
def test_weights(data, claim, values, limits):
    spec = f'{PROD}weight = "w"; max_weight = 12; require {claim}'
    assert bounds(spec, data) == approx(of_subjects(values, range(300), *limits, WEIGHT, 12))


@pytest.mark.parametrize("name", ["MAE", "MSE[site == 1]", "prod.RMSE", "mean(x)[w > 1]"])
def test_the_hint_can_be_pasted(data, name):
    spec = f"{PROD}require {name} <= 3 at 95% confidence"
    code = re.search("`(.*)`", refusal(spec, data).hint)[1]
    assert len(results(spec.replace(name, code), data)) == 1


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ("require MAE(cap = 4) <= 4", "out-of-range"),
        ("require MSE(cap = 4) <= 16", "out-of-range"),
        ("require mean(x, range = [1, 5]) >= 1", "out-of-range"),
        ("require mean(x, range = [1, 4]) >= 2", "out-of-range"),
        ("require mean(x, range = [5, 1]) >= 2", "out-of-range"),
        ("require mean(x, range = 5) >= 2", "type"),
        ("require MAE(cap = 4) <= prod.MAE(cap = 9)", "out-of-range"),
        ("require MAE(cap = 4) <= prod.MAE", "out-of-range"),
        ("require RMSE(cap = 4) <= prod.RMSE(cap = 4) + 1 at 95% confidence", "no-confidence"),
        ("require MAE(cap = 4) / prod.MAE(cap = 4) <= 1 at 95% confidence", "no-confidence"),
        ("require MAE(cap = 4)[site == 1] <= MAE(cap = 4) at 95% confidence", "no-confidence"),
        ("require MAE(cap = 4) <= within(1) at 95% confidence", "no-confidence"),
        ("require mean(MAE(cap = 4) for each site) <= 2 at 95% confidence", "no-confidence"),
        ("require within(1, weight = w) >= 50% at 95% confidence", "no-confidence"),
        ("max_weight = 9; require within(1, weight = w) >= 0.5 at 95% confidence", "out-of-range"),
        (
            'weight = "w"; max_weight = 10; require median(x) <= 2 at 95% confidence',
            "no-confidence",
        ),
        ("max_weight = 0; require MAE <= 1", "type"),
    ],
)
def test_refusals(data, spec, code):
    assert refusal(PROD + spec, data).code == code


def test_the_caution_is_given_only_where_the_cap_decides(tmp_path):
    lines = "".join(f"30× 0,0.1,g{at}\n" for at in range(50))
    data = write(tmp_path / "a.csv", f"truth,prediction,g\n{lines}0,900,g31\n")
    findings = run("require MAE(cap = 5) <= 1 for each g", data)
    assert (findings.verdict, codes(findings)) == ("approved", ["capped"])
    assert "g = g31" in findings.diagnostics[0].message
    findings = run("require MAE(cap = 5) <= 1 at 95% confidence", data)
    assert (findings.verdict, codes(findings)) == ("approved", [])
    assert "1 row capped (0.699" in str(findings.models[0].results[0].working)


def test_following_the_advice_settles_it(tmp_path):
    spec = "require mean(x, range = [1, 5]) >= 3.9 at 95% confidence"
    (result,) = results(spec, table(tmp_path, x=[3, 5] * 10, k="a" * 20))
    rows = int(re.search(r"(\d+) rows", str(result.margin))[1])
    assert result.status == "inconclusive"
    assert statuses(run(spec, table(tmp_path, x=[3, 5] * rows, k="aa" * rows))) == ["pass"]
