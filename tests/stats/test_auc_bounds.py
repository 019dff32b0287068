import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score

from evaldsl.stats import auc
from evaldsl.stats.auc import auc_bounds, auc_difference_bounds
from evaldsl.stats.proportion import ProportionBounds


def placements(positives, negatives):
    wins = (positives[:, None] > negatives) + (positives[:, None] == negatives) / 2
    return wins.mean(axis=1), wins.mean(axis=0)


def test_reference_values():
    assert auc_bounds(np.array([8, 6, 5, 3]), np.array([7, 4, 2, 1])).lower(0.05) == approx(
        0.252495, abs=1e-6
    )
    for rows, lower in (15, 0.818964), (5, 0.549280), (1, 0.05):
        perfect = auc_bounds(np.arange(rows) + 100.0, np.arange(rows) + 0.0)
        assert (perfect.lower(0.05), perfect.upper(0.05)) == approx((lower, 1), abs=1e-6)


def test_many_rows_give_delongs_interval():
    random = np.random.default_rng(0)
    truth = np.arange(4000) < 1500
    scores = np.round(truth + random.normal(size=4000), 1)
    others = np.round(scores + random.normal(size=4000), 1)
    own, other = (placements(each[truth], each[~truth]) for each in (scores, others))
    value = roc_auc_score(truth, scores)
    for bounds, centre, parts in [
        (auc_bounds(scores[truth], scores[~truth]), value, own),
        (
            auc_difference_bounds(scores[truth], scores[~truth], others[truth], others[~truth]),
            value - roc_auc_score(truth, others),
            [own[0] - other[0], own[1] - other[1]],
        ),
    ]:
        error = np.sqrt(sum(part.var(ddof=1) / len(part) for part in parts))
        interval = stats.norm.interval(0.9, centre, error)
        assert (bounds.lower(0.05), bounds.upper(0.05)) == approx(interval, abs=1e-3)


def test_the_block_size_changes_nothing(monkeypatch):
    random = np.random.default_rng(1)
    scores = [np.round(random.normal(shift, size=90), 1) for shift in (2, 0, 1, 0)]

    def all_bounds():
        both = auc_bounds(*scores[:2]), auc_difference_bounds(*scores)
        return [side(0.05) for bounds in both for side in (bounds.lower, bounds.upper)]

    whole = all_bounds()
    monkeypatch.setattr(auc, "_BLOCK", 7)
    assert all_bounds() == approx(whole)


@pytest.mark.parametrize("lost", [0, 1, 3])
def test_twin_models_that_differ_on_a_few_rows_get_the_binomial_bound(lost):
    positives, negatives = np.arange(500) + 1000.0, np.arange(500.0)
    damaged = np.where(np.arange(500) < lost, -1, positives)
    bounds = auc_difference_bounds(damaged, negatives, positives, negatives)
    assert bounds.lower(0.05) == approx(-ProportionBounds(lost, 500).upper(0.05), rel=0.01)


score = st.sampled_from([-np.inf, -2.5, -0.0, 0.0, 1e-300, 1.0, 1 + 2e-16, 3.0, np.inf])
two_models = st.lists(st.tuples(score, score), min_size=1, max_size=12).map(np.array)


@settings(derandomize=True, deadline=None)
@given(two_models, two_models, st.floats(0.001, 0.2))
def test_bounds_surround_the_value_and_agree_with_p_values(positives, negatives, alpha):
    own, other = ((positives[:, i], negatives[:, i]) for i in (0, 1))
    value, other_value = placements(*own)[0].mean(), placements(*other)[0].mean()
    difference = auc_difference_bounds(*own, *other)
    for bounds, centre in (auc_bounds(*own), value), (difference, value - other_value):
        lower, upper = bounds.lower(alpha), bounds.upper(alpha)
        assert lower - 1e-12 <= centre <= upper + 1e-12
        assert bounds.p_at_most(lower - 1e-7) <= alpha <= bounds.p_at_most(lower + 1e-7)
        assert bounds.p_at_least(upper + 1e-7) <= alpha <= bounds.p_at_least(upper - 1e-7)
    assert auc_difference_bounds(*other, *own).upper(alpha) == approx(-difference.lower(alpha))


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="both"):
        auc_bounds(np.array([1.0]), np.array([]))
