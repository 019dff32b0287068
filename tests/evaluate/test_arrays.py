"""Groups that are screened as arrays fare exactly as they do one by one."""

import operator
from fractions import Fraction
from unittest import mock

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evaldsl.base.report import LazyResults
from evaldsl.evaluate import columns
from evaldsl.metrics import BUILT_IN, retrieval, sets
from evaldsl.render.html import render_html
from evaldsl.render.json_report import render_json
from evaldsl.render.markdown import render_markdown
from evaldsl.verdict.one_group import GroupJudge
from tests.evaluate.tables import counted, results
from tests.helpers import run

SIGNS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
FORMULAS = {
    "accuracy": lambda tp, fn, fp, tn: (tp + tn) / (tp + fn + fp + tn),
    "recall": lambda tp, fn, fp, tn: tp / (tp + fn),
    "F1": lambda tp, fn, fp, tn: 2 * tp / (2 * tp + fn + fp),
    "recall - precision": lambda tp, fn, fp, tn: tp / (tp + fn) - tp / (tp + fp),
    "abs(FNR - FPR) * 3": lambda tp, fn, fp, tn: abs(fn / (tp + fn) - fp / (fp + tn)) * 3,
    # Floats leave a residue where these are exactly 0.
    "1 / (recall - FPR - 0.1)": lambda tp, fn, fp, tn: (
        1 / (tp / (tp + fn) - fp / (fp + tn) - Fraction(1, 10))
    ),
    "(1 - accuracy - error_rate) * 100000000000000000000 + recall": lambda tp, fn, fp, tn: (
        tp / (tp + fn)
    ),
}
counts = st.tuples(*[st.sampled_from([0, 0, 1, 2, 3, 4, 7, 8, 31])] * 4).filter(any)
sites = st.lists(counts, min_size=1, max_size=12).map(lambda some: [(3, 7, 2, 8), *some])


def from_size(size):
    return mock.patch.object(columns, "FEWEST_FOR_ARRAYS", size)


def table_of(groups):
    return counted(
        "site shift truth prediction score cost",
        *(
            (size, f"s{at}", at % 2, truth, said, (2 + 5 * said + at % 3) / 10, at % 4 + said)
            for at, four in enumerate(groups)
            for size, (truth, said) in zip(four, [(1, 1), (1, 0), (0, 1), (0, 0)], strict=True)
        ),
    )


def exactly(formula, four):
    try:
        return FORMULAS[formula](*map(Fraction, four))
    except ZeroDivisionError:
        return None


@settings(max_examples=60, deadline=None)
@given(sites, st.sampled_from(list(FORMULAS)), st.sampled_from(list(SIGNS)), st.data())
def test_results_are_those_of_an_exact_loop(groups, formula, sign, data):
    values = [exactly(formula, four) for four in groups]
    inside = [value for value in values if value is not None and 0 < value < 1]
    limit = data.draw(st.sampled_from([*inside, Fraction(1, 2)]))
    limit += data.draw(st.sampled_from([0, 0, Fraction(1, 10**20), -Fraction(1, 10**20)]))
    spec = f"require {formula} {sign} {limit.numerator} / {limit.denominator} for each site"
    with from_size(1):
        found = results(f"{spec}; require n >= 1", table_of(groups))[:-1]
    assert [(each.status, each.value) for each in found] == [
        ("undefined" if value is None else "pass" if SIGNS[sign](value, limit) else "fail", value)
        for value in values
    ]


@settings(max_examples=30, deadline=None)
@given(sites, st.sampled_from(list(FORMULAS)), st.integers(1, 12))
def test_folds_and_where_are_those_of_an_exact_loop(groups, formula, fewest):
    kept = [exactly(formula, four) for four in groups if sum(four) >= fewest]
    folds = {"min": min, "max": max, "mean": lambda each: sum(each) / len(each)}
    spec = "; ".join(f"show {name}({formula} for each site where n >= {fewest})" for name in folds)
    with from_size(1):
        shown = run(spec, table_of(groups), judging=False).models[0].shown
    assert [each.value for each in shown] == [
        None if None in kept else fold(kept) for fold in folds.values()
    ]


SPECS = [
    "require accuracy >= 50% for each site; require brier <= 0.3 for each site",
    "require FN <= 3 for each site; warn FP <= negatives / 2 for each site where n > 5",
    "require 0.2 < recall <= 0.8 for each site where positives >= 2 and FN > 0",
    "require FN <= 7 and (precision >= 0.5 or not MCC < 0) for each site",
    "require recall >= 0.5 for each class, site; require 0.5 <= F1 for each site, class",
    'require coalesce(recall, 1) == 1 for each site in ["s1", "s2", "x"], shift where n > 9',
    "require AUC >= 0.5 for each site; require sqrt(mean(cost)) != 1 for each site",
    "require recall(weight = cost) >= 0.5 for each site; require TP(top = 2) >= 1 for each site",
    "require accuracy >= 0.6 for each site at 90% confidence",
    "require max(FN for each site) <= 7; require gap(accuracy for each site where n > 3) <= 0.5",
    "require ratio(accuracy for each site) + mean(specificity for each site) >= 0.9",
    "require min(accuracy for each site) >= 0.3 for each shift; show recall, n for each site",
]


def reports(spec, table, size):
    with from_size(size):
        findings = run(spec, table)
        assert findings.verdict != "error", findings.diagnostics
        return [render(findings) for render in (render_markdown, render_html, render_json)]


@pytest.mark.parametrize("spec", SPECS)
@settings(max_examples=5, deadline=None, phases=[Phase.generate])
@given(st.lists(counts, min_size=8, max_size=20), st.integers(1, 3))
def test_every_report_is_the_same_either_way(spec, groups, copies):
    table = table_of([(3, 7, 2, 8), *groups * copies])
    assert reports(spec, table, 1) == reports(spec, table, 10**9)


@pytest.mark.parametrize("name", [name for name, m in BUILT_IN.metrics.items() if m.on_arrays])
def test_a_metric_that_is_declared_for_arrays_works_on_them(name):
    metric = BUILT_IN.metrics[name]
    examples = {"class": "1", "model": "majority", "condition": "cost > 1", "quantity": "cost"}
    arguments = ", ".join(
        examples.get(each.kind, "1") for each in metric.parameters if each.required
    )
    use = f"{name}({arguments})" if arguments else name
    table = table_of([(3, 7, 2, 8), (0, 0, 2, 1), (4, 0, 0, 0), (1, 2, 3, 4), (3, 7, 2, 8)] * 2)
    spec = f"require n > 1; show {use} for each site; show gap({use} for each site where n > 4)"
    if name == "quadratic_kappa":
        spec += "; classes = [0, 1]"
    if metric.formula.__module__ == sets.__name__:
        spec += '; multilabel = "|"'
    if metric.formula.__module__ == retrieval.__name__:
        spec += '; retrieved = "got"; relevant = "gold"'
        table["got"] = [[said, 1 - said] for said in table["prediction"]]
        table["gold"] = [[truth] for truth in table["truth"]]
    if name == "top_k_accuracy":
        table |= {"p_0": [1 - each for each in table["score"]], "p_1": table.pop("score")}
    assert reports(spec, table, 1) == reports(spec, table, 10**9)


def test_a_folded_report_judges_few_of_many_groups():
    table = table_of([(40 + at, at % 50, 3, 9) for at in range(300)])
    with mock.patch.object(GroupJudge, "judge", autospec=True, side_effect=GroupJudge.judge) as spy:
        findings = run("require recall >= 0.75 for each site", table)
        render_markdown(findings)
    assert isinstance(findings.models[0].requirements[0].results, LazyResults)
    assert spy.call_count < 40
