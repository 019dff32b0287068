"""`correct`, `pass_at`, and other models' columns in conditions on rows."""

from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.session import Workspace
from tests.helpers import codes, run, shown, statuses, write

HEAD = 'correct = "passed"; model prod = "old.csv"\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("new.csv", "id,passed,mark,cost\na,true,5,1\nb,false,2,1\nc,true,4,1\nd,false,1,1\n")
    write("old.csv", "id,passed,mark\nd,no,1\nc,no,2\nb,yes,5\na,yes,5\n")


def test_counts_and_pairs():
    spec = "accuracy, errors, prod.correct, broke(prod), fixed(prod), n[prod.passed and not passed]"
    assert shown(HEAD + spec, "new.csv") == [Fraction(1, 2), 2, 2, 1, 1, 1]
    spec = "mean(abs(mark - prod.mark)), max(prod.mark), prod.n[mark > candidate.mark]"
    assert shown(HEAD + spec, "new.csv") == [1.25, 5, 1]


def test_listings_show_the_other_models_column():
    spec = "mistakes, rows(broke(prod)), rows[prod.passed and not passed], summary"
    wrong, broken, picked, summary, _ = shown(HEAD + spec, "new.csv")
    assert [row[1] for row in wrong] == ["b", "d"]
    assert broken == picked == [(3, "b", "false", "yes", "2", "1")]
    assert summary == [("n", 4), ("correct", 2), ("errors", 2), ("accuracy", Fraction(1, 2))]


def test_weak_spots_leave_the_mark_itself_out():
    write("p.csv", "ok,task\n50× pass,a\n10× pass,b\n40× fail,b\n")
    (spots,) = shown('correct = "ok"; weak_spots', "p.csv")
    assert [row[:3] for row in spots] == [('task == "b"', 50, 40)]


def test_why_lists_the_failures():
    workspace = Workspace()
    workspace.start("new.csv")
    answer = workspace.run('correct = "passed"; require accuracy >= 90%')
    assert [row[1] for row in workspace.why(answer).tables[0].rows] == ["b", "d"]
    workspace.close()


@pytest.mark.parametrize("use", ["accuracy", "mistakes", "weak_spots", "pass_at(k = 1)"])
@pytest.mark.parametrize(("cell", "code"), [("", "missing-value"), ("0.5", "unknown-class")])
def test_every_row_passes_or_fails(use, cell, code):
    write("p.csv", f"q,ok\n1,1\n2,{cell}\n")
    found = run(f'correct = "ok"; subject = "q"; {use}', "p.csv", judging=False)
    assert [(each.code, each.line) for each in found.diagnostics] == [(code, 3)]


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ('truth = "mark"; accuracy', "duplicate"),
        ('model b { prediction = "mark" }; accuracy', "duplicate"),
        ("recall", "type"),
        ("majority.accuracy", "type"),
        ("pass_at(k = 1)", "missing-setting"),
        # Each of these would compare the candidate with itself.
        ('model b { score = "mark" }; broke(b)', "missing-setting"),
        ("mean(cost - prod.cost)", "missing-column"),
        ("prod.mean(cost - candidate.cost)", "missing-column"),
        ('model b { correct = "cost" }; n[b.passed]', "missing-column"),
    ],
)
def test_refusals(spec, code):
    assert codes(run(HEAD + spec, "new.csv", judging=False)) == [code]


def test_a_second_column_of_one_file():
    assert shown(HEAD + 'model b { correct = "cost" }; broke(b)', "new.csv") == [2]


def test_excluding_the_failures_is_a_caution():
    spec = 'correct = "passed"; require accuracy >= 50%; exclude '
    assert "model-picks-rows" in codes(run(spec + "not passed", "new.csv"))
    assert "model-picks-rows" not in codes(run(spec + 'id == "a"', "new.csv"))


def test_roles_of_another_model_and_a_column_with_a_dot():
    data = {"truth": [1, 0], "score": [0.9, 0.6], "old": [0.5, 0.1]}
    spec = 'threshold = 0.5; model prod { score = "old"; threshold = 0.5 }; mean(prod.score), '
    spec += "n[prediction != prod.prediction], n[prod.prediction == 1]"
    assert shown(spec, data) == [0.3, 1, 1]
    assert shown(spec, data | {"prod.score": [7, 7]})[0] == 7


@settings(max_examples=15)
@given(st.lists(st.lists(st.booleans(), min_size=2, max_size=5), min_size=1, max_size=5))
def test_pass_at_is_the_share_of_all_draws(questions):
    rows = [{"q": f"q{at}", "ok": ok} for at, samples in enumerate(questions) for ok in samples]

    def by_drawing(k):
        draws = [list(map(any, combinations(samples, k))) for samples in questions]
        chances = (Fraction(sum(each), len(each)) for each in draws)
        return sum(chances) / len(draws) if all(draws) else None

    spec = 'correct = "ok"; subject = "q"; pass_at(k = 1), pass_at(k = 2), pass_at(k = 3)'
    assert shown(spec, rows) == [by_drawing(k) for k in (1, 2, 3)]


def test_pass_at_with_counts_and_many_groups():
    lines = (f"q{at},g{at % 40},{ok},{1 + ok}\n" for at in range(80) for ok in (0, at % 2))
    write("p.csv", "q,site,ok,times\n" + "".join(lines))
    spec = 'correct = "ok"; subject = "q"; count = "times"; '
    found = run(spec + "require pass_at(k = 1) >= 60% for each site", "p.csv", partition_bytes=200)
    assert statuses(found) == ["fail", "pass"] * 20
    assert shown(spec + "pass_at(k = 1)", "p.csv") == [Fraction(1, 3)]


def test_more_samples_of_one_question_prove_no_more():
    spec = 'correct = "ok"; subject = "q"; require pass_at(k = 1) >= 90% at 95% confidence'
    assert statuses(run(spec, {"q": [1, 2, 3] * 40, "ok": [1] * 120})) == ["inconclusive"]
    assert statuses(run(spec, {"q": list(range(120)), "ok": [1] * 120})) == ["pass"]
    assert codes(run(spec, {"q": ["a", None], "ok": [1, 1]})) == ["missing-value"]
