import pandas as pd
import pytest

from evaldsl.base.list_labels import is_list, unlisted
from tests.helpers import codes, run, shown, write

SEVERAL = {"truth": [[], ["a"], ["a", "b"], ["a"]], "prediction": [[], ["a"], ["a"], ["a"]]}
ONES = {
    "truth": [[1], [1], [0], [0]],
    "prediction": [1, 0, 0, 0],
    "score": [[0.9], [0.3], [0.4], [0.1]],
}


@pytest.fixture(params=["memory", "csv", "jsonl", "parquet"])
def saved(request, tmp_path):
    def save(table):
        frame, path = pd.DataFrame(table), tmp_path / f"p.{request.param}"
        if request.param == "jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif request.param != "memory":
            getattr(frame, f"to_{request.param}")(path, index=False)
        return table if request.param == "memory" else path

    return save


@pytest.mark.parametrize(
    ("label", "value", "listed"),
    [
        ('[" 540"]', "540", True),
        ("[np.int64(3)]", "3", True),
        ("[1.0]", "1", True),
        ('["\\u732b"]', "猫", True),
        ("['a, b']", "a, b", True),
        *[(text, text, True) for text in ("[]", "['a' 'b']", "[1, 2]", "[a, b]", '[{"a": 1}]')],
        *[(text, text, False) for text in ("[UNK]", "[0, 4)", "[1] a [2", "[1st]", "a")],
    ],
)
def test_what_is_a_list_and_of_one_value(label, value, listed):
    assert (unlisted(label), is_list(label)) == (value, listed)


def test_a_list_of_one_value_is_that_value(saved):
    data = saved(ONES)
    assert shown("recall, accuracy, AUC, n[truth == 1]", data) == [0.5, 0.75, 0.75, 2]
    spec = 'positive = "[0]"; require recall == 1; require n[truth in ["[0]", "1"]] == 4'
    findings = run(spec, data)
    assert findings.verdict == "approved"
    assert not {"whole-lists", "unknown-value"} & set(codes(findings))


def test_whole_lists_are_exact_matches_with_a_note(saved):
    findings = run("require accuracy == 75%; require errors == 1", saved(SEVERAL))
    assert findings.verdict == "approved" and codes(findings).count("whole-lists") == 1


@pytest.mark.parametrize("metric", ["macro_F1", 'recall("a")', "kappa", "recall for each class"])
def test_metrics_of_classes_refuse_lists(metric):
    metric, _, each = metric.partition(" for ")
    spec = f"require {metric} >= 0.1 {each and 'for ' + each}"
    assert codes(run(spec, SEVERAL)) == ["missing-setting"]


def test_a_list_that_the_spec_names_is_a_class(tmp_path):
    data = write(tmp_path / "p.csv", 'truth,prediction\n"[0, 5]","[0, 5]"\n"[6, 9]","[0, 5]"\n')
    assert shown('positive = "[0, 5]"; precision', data) == [0.5]
    assert shown('classes = ["[0, 5]", "[6, 9]"]; macro_recall', data) == [0.5]


def test_a_tag_is_not_found_in_only_those_lists_that_have_no_other():
    table = {"tags": [["crack"], ["crack", "dent"]]}
    assert "unknown-value" in codes(run('require n[tags == "crack"] <= 1', table))
