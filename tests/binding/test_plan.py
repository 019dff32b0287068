"""The plan alone: what is counted and checked follows from the expressions that are read."""

import pytest

from evaldsl.base.parallel import Threads
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.checks import Guard
from evaldsl.binding.inputs import Opener
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.plan import plan_of
from evaldsl.binding.planner import Planner
from evaldsl.binding.schema import Schema
from evaldsl.checker.statements import check
from evaldsl.counting.counter import Counter, UnplannedScan
from evaldsl.data.files import Files
from evaldsl.ir.queries import Query
from evaldsl.syntax.document import load_text
from tests.helpers import codes, run, shown, write

ROWS = "truth,prediction,score,age\n1,1,0.9,30\n0,1,0.6,40\n0,0,0.2,50\n"


@pytest.fixture
def planned(tmp_path):
    def plan(text, meanwhile=lambda model: None):
        spec = check(load_text(text))
        inputs = Opener(spec, files, executor, {}).inputs(write(tmp_path / "p.csv", ROWS))
        binder = Binder(Schema(spec, inputs, Counter(inputs.source, executor)), {}, {})
        planner = Planner(Bindings(binder, binder.model("candidate")), Mistakes())
        meanwhile(planner.bindings.judged)
        for rule in spec.rules:
            planner.term(rule.condition)
        assert not planner.mistakes
        return plan_of(binder, binder, [planner], [])

    executor = Threads(1)
    with Files(executor) as files:
        yield plan


def guards(plan):
    found = (each for each in plan.checks if isinstance(each, Guard))
    return {(plan.schema.name_of(each.column), each.code) for each in found}


TRUTH, PREDICTION = ("truth", "missing-value"), ("prediction", "missing-value")
SCORE = {("score", "bad-number"), ("score", "missing-value")}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("n >= 1", set()),
        ("accuracy >= 50%", {TRUTH, PREDICTION}),
        ("accuracy[score > 0.5] >= 50%", {TRUTH, PREDICTION, ("score", "bad-number")}),
        ("AUC >= 0.5", {TRUTH, *SCORE}),
        ("brier <= 0.5", {TRUTH, *SCORE, ("score", "not-probability")}),
        ("mean(age) >= 1", {("age", "bad-number"), ("age", "missing-value")}),
    ],
)
def test_guards_follow_from_what_is_read(planned, condition, expected):
    assert guards(planned(f"require {condition}")) == expected


def test_asking_a_model_for_an_output_leaves_no_trace(planned):
    spec = "require accuracy >= 50%"
    plain, asked = planned(spec), planned(spec, lambda model: model.probabilities())
    assert (guards(asked), asked.queries, asked.facts) == (
        guards(plain),
        plain.queries,
        plain.facts,
    )


def test_a_query_that_was_not_planned_is_reported(planned):
    counter = planned("require n >= 1").schema.counter
    with pytest.warns(UnplannedScan):
        assert counter.total(Query(times=planned('weight = "age"').schema.weight)) == 120


@pytest.mark.parametrize("order", [1, -1])
def test_all_rows_decide_that_a_column_holds_dates(tmp_path, order):
    lines = ["3000× 2026-01-01,\n", "7× 2026-01-01,2026-02-01\n"][::order]
    data = write(tmp_path / "p.csv", "opened,closed\n" + "".join(lines))
    assert shown("n[closed > opened]", data, partition_bytes=1 << 10) == [7]


@pytest.mark.parametrize("scores", ['"p_{class}"', 'softmax("p_{class}")', 'sigmoid("p_{class}")'])
@pytest.mark.parametrize(("cell", "code"), [("", "missing-value"), ("oops", "bad-number")])
def test_only_the_lacking_class_score_is_blamed(csv, scores, cell, code):
    data = csv(f"truth,p_a,p_b,p_c a,.5,.2,.3 b,.1,{cell},.1 ,.2,.2,.6 c,.1,.1,.8 b,.1,.8,.1")
    found = run(f"scores = {scores}; require macro_AUC >= 0.6", data).diagnostics
    assert [(at.code, at.line, at.column) for at in found] == [
        (code, 3, 3),
        ("missing-value", 4, 1),
    ]


@pytest.mark.parametrize("asked", ["macro_AUC >= 0.6", "n[score > 0.5] >= 1"])
@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ("-inf,2", []),
        ("inf,2", ["bad-number"]),
        ("-inf,-inf", ["bad-number"]),
        ("oops,2", ["bad-number"]),
    ],
)
def test_softmax_needs_a_finite_highest_logit(csv, asked, logits, expected):
    data = csv(f"truth,z_a,z_b a,3,1 b,{logits} b,0,1")
    found = run(f'positive = "b"; scores = softmax("z_{{class}}"); require {asked}', data)
    assert [each.code for each in found.diagnostics if each.severity == "error"] == expected


@pytest.mark.parametrize("order", [1, -1])
def test_all_rows_decide_that_columns_hold_scores(tmp_path, order):
    lines = ["3000× a,,\n", "4× a,0.9,0.1\n", "4× b,0.2,0.8\n"][::order]
    data = write(tmp_path / "p.csv", "truth,prob_a,prob_b\n" + "".join(lines))
    spec = "exclude prob_a is missing; require accuracy >= 99%"
    assert run(spec, data, partition_bytes=1 << 10).models[0].results[0].value == 1


@pytest.mark.parametrize(
    ("settings", "cells", "code"),
    [
        ('model old { prediction = "v1" }', ",1,0.9", "missing-value"),
        ('model old { prediction = "v1" }', "1,,0.9", "missing-value"),
        ('model old { prediction = "v1" }', "1,yes,0.9", "labels-differ"),
        ("model old { threshold = 0.5 }", "1,1,", "missing-value"),
        ("model old { threshold = 0.5 }", "1,1,high", "bad-number"),
        ("model old { threshold = 50 }", "1,1,0.9", "out-of-range"),
    ],
)
def test_a_formula_that_declares_no_reads_has_its_outputs_guarded(csv, settings, cells, code):
    data = csv(f"truth,prediction,v1,score 1,1,1,0.8 0,0,0,0.1 1,{cells}")
    findings = run(f"{settings}; require agreement(old) >= 50%", data)
    assert (findings.verdict, codes(findings)) == ("error", [code])


def test_a_role_given_as_an_argument_is_needed_only_in_the_slice(csv):
    data = csv("truth,score,site 1,0.5,x 0,,y")
    assert shown("mean(score)[x], share(score > 0.1)[x]", data) == [0.5, 1]


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("accuracy >= 50%", "approved"),
        ("top_k_accuracy(k = 1) >= 50%", "approved"),
        ("AUC >= 0.5", "error"),
        ("agreement(loose) >= 50%", "error"),
    ],
)
def test_another_score_column_matters_unless_classes_are_only_ranked(csv, condition, verdict):
    data = csv("truth,prob_cat,prob_dog,score cat,0.9,0.1,0.9 dog,0.2,0.8,0.8")
    loose = "model loose { threshold = 0.3 };" if "loose" in condition else ""
    assert run(f'positive = "dog"; {loose} require {condition}', data).verdict == verdict


@pytest.mark.parametrize("views", ["explanation", "explanation; show MAE"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_infinite_prediction_is_not_explained(csv, views):
    data = csv("truth,prediction,age 1.5,1.4,30 2.5,inf,40 3.5,3.1,50")
    assert codes(run(f"show {views}", data, judging=False)) == ["bad-number"]
