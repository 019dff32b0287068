import pytest

from evaldsl.checker.overrides import Overrides
from tests.helpers import codes, run, shown, statuses, write

DATA = "id,truth,pred,score,old,s1,x a,1,0,0.2,1,0.9,1 b,1,1,0.9,1,0.8,2 c,0,0,0.1,0,0.3,3"
DATA += " d,0,1,0.7,0,0.1,4"
OWN_FILE = 'model b = "b.csv"; require b.accuracy >= accuracy'


def errors(findings):
    return [each.code for each in findings.diagnostics if each.severity == "error"]


def test_files_are_joined_by_id(csv):
    csv("id,pred d,0 c,0 b,1 a,1", "b.csv")
    spec = 'model b = "b.csv"; b.FN, b.n[x > 2], broke(b), fixed(b)'
    assert shown(spec, csv(DATA)) == [0, 2, 2, 0]


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("id,pred a,1 b,1 c,0", "rows-differ"),
        ("id,pred a,1 b,1 c,0 d,0 e,0", "rows-differ"),
        ("id,pred a,1 b,1 c,0 d,0 d,1", "duplicate-id"),
        ("id,truth,pred a,1,1 b,1,1 c,0,0 d,1,1", "truth-differs"),
        ("id,truth,label,pred a,1,1,1 b,1,1,1 c,0,0,0 d,1,1,1", "truth-differs"),
        ("x,pred 1,1 2,1 3,0 4,0", "missing-setting"),
    ],
)
def test_models_are_compared_on_the_same_rows(csv, lines, code):
    csv(lines, "b.csv")
    assert errors(run(OWN_FILE, csv(DATA))) == [code]


def test_ids_that_only_count_up_pair_nothing(csv):
    csv("id,pred 1,1 2,0", "b.csv")
    data = csv("id,truth,pred 1,1,0 2,0,0")
    assert errors(run(OWN_FILE, data)) == ["missing-setting"]
    assert statuses(run(f'pair = "position"; {OWN_FILE}', data)) == ["pass"]


def test_labels_and_predictions_may_share_a_name(csv):
    csv("id,label,light b,0,day a,1,night", "truth.csv")
    spec = 'labels = "truth.csv"; prediction = "label"; TP[night], FP[day]'
    assert shown(spec, csv("id,label a,1 b,1")) == [1, 1]


def test_a_name_in_another_file_takes_no_column_of_the_data(csv):
    csv("id,label a,1 b,0", "b.csv")
    spec = 'model b = "b.csv" { prediction = "label" }; correct, b.correct'
    assert shown(spec, csv("id,label,pred a,1,0 b,0,0")) == [1, 2]


def test_the_caller_gives_a_file(csv):
    spec, data = "model b; require b.FN == 0", csv(DATA)
    given = Overrides(models={"b": csv("id,pred a,1 b,1 c,0 d,0", "b.csv")})
    assert errors(run(spec, data)) == ["missing-setting"]
    assert statuses(run(spec, data, given=given)) == ["pass"]


@pytest.mark.parametrize(
    ("declaration", "counts"),
    [
        ('{ prediction = "old" }', [0, 0]),
        ("{ threshold = 0.15 }", [0, 1]),
        ('{ score = "s1"; threshold = 0.85 }', [1, 0]),
        ('= "b.csv"', [0, 2]),
    ],
)
def test_a_baseline_is_not_handicapped_by_the_threshold(csv, declaration, counts):
    csv("id,pred,score a,1,0 b,1,0 c,1,0 d,1,0", "b.csv")
    assert shown(f"threshold = 0.95; model b {declaration}; b.FN, b.FP", csv(DATA)) == counts


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ('model b { prediction = "old" }; require b.AUC >= AUC', "missing-column"),
        ('model b { score = "s1" }; threshold = 0.5; require b.FN <= FN', "missing-setting"),
        ('model b { prediction = "pred" }; require FN <= b.FN', "missing-column"),
        ('model b { prediction = "pred" }; require MAE <= b.MAE', "missing-column"),
        ('model b { sheet = "old"; prediction = "old" }; require FN <= b.FN', "missing-setting"),
        ('model b { truth = "x"; prediction = "old" }; require FN <= b.FN', "truth-differs"),
        ('model b = "b.csv"; require mean(x) <= b.mean(x)', "missing-column"),
        ('unit = "m"; model b = "b.csv" { unit = "cm" }; require MAE <= b.MAE', "unit-differs"),
    ],
)
def test_a_baseline_never_turns_into_the_candidate(csv, spec, code):
    csv("id,pred a,1 b,1 c,0 d,0", "b.csv")
    assert errors(run(spec, csv(DATA))) == [code]


@pytest.mark.parametrize(
    ("combination", "counts"),
    [
        ("any(b, candidate)", [0, 1]),
        ("all(b, candidate)", [1, 0]),
        ("vote(b, candidate)", [0, 0]),
        ("vote(candidate, b)", [1, 1]),
        ("vote(candidate, b, majority)", [1, 0]),
        ("average(b, candidate) { threshold = 0.35 }", [0, 1]),
    ],
)
def test_combinations(csv, combination, counts):
    spec = f'model b {{ prediction = "old"; score = "s1" }}; model c = {combination}; c.FN, c.FP'
    assert shown(spec, csv(DATA)) == counts


def test_each_judged_model_stands_alone(csv):
    spec = 'model b { prediction = "old" }; judge candidate, b; require FN <= 0'
    findings = run(spec, csv(DATA))
    assert (findings.verdict, statuses(findings)) == ("rejected", ["fail", "pass"])


def test_a_row_that_any_model_excludes_is_out_for_all(csv):
    csv("id,pred a,1 b, c,0 d,0", "b.csv")
    spec, data = 'model b = "b.csv"; exclude prediction is missing; n, b.n', csv(DATA)
    assert shown(spec, data) == [3, 3]
    assert codes(run(spec, data, judging=False)) == ["model-picks-rows"]


def test_a_baseline_that_is_the_candidate_by_another_path_gets_a_note(tmp_path):
    data = write(tmp_path / "c.csv", "id,truth,prediction\na,1,1\nb,0,0\n")
    spec = f'model old = "{tmp_path}/./c.csv"; require accuracy >= old.accuracy'
    assert "same-model" in codes(run(spec, data))


@pytest.mark.parametrize("setting", ["id", "subject", "weight"])
def test_a_misspelt_column_is_a_mistake_even_if_nothing_reads_it(setting):
    findings = run(f'{setting} = "typo"; require n >= 1', {"truth": [1], "prediction": [1]})
    assert errors(findings) == ["missing-column"]


def test_a_misspelt_slice_does_not_hide_a_misspelt_class():
    table = {"truth": ["a", "b"], "prediction": ["a", "b"], "light": ["day", "night"]}
    findings = run('require recall("c")[nigth] >= 0.5', table)
    assert sorted(errors(findings)) == ["unknown-class", "unknown-slice"]


def test_a_row_that_another_part_of_the_slice_leaves_out_is_not_missed():
    table = {"truth": [1, 0], "prediction": [1, 0], "light": ["day", "night"], "age": [70, None]}
    assert "missing-values" not in codes(run("require n[day, age >= 65] >= 1", table))
    assert "missing-values" in codes(run("require n[night, age >= 65] >= 1", table))
