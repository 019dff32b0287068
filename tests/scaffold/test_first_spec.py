"""`evaldsl init` gives a spec that lints, approves nothing as it stands, and works once edited."""

import csv
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evaldsl.base.diagnostics import Error
from evaldsl.base.parallel import Threads
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.data.files import Files
from evaldsl.engine.first_spec import first_spec
from evaldsl.engine.run import Engine
from evaldsl.messages import speaking
from evaldsl.syntax.document import load_text
from tests.docs.pages import ROOT
from tests.helpers import codes, run, shown, write

EXAMPLES = sorted((ROOT / "specs" / "data").glob("*.csv"))


def init(path, **given):
    executor = Threads(1)
    with Files(executor) as files:
        return first_spec(Engine(files, executor), str(path), Overrides(given))


def accepted(spec):
    """As if the user took every suggestion."""
    offer = r"(?:require|要求) |(?:positive|正类|threshold|阈值|unit|empty_queries) = "
    return re.sub(rf"(?m)^# (?={offer})", "", spec)


def assert_sound(spec):
    check(load_text(spec))
    assert codes(run(spec)) == ["no-requirements"]
    assert run(spec, judging=False).verdict is None
    edited = run(accepted(spec))
    assert edited.verdict != "error", (spec, edited.diagnostics)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_on_every_example_file(path):
    spec = init(path)
    if "# require" in spec:
        assert_sound(spec)
    else:
        assert re.search("named like a truth|half of a ranking", spec.replace("\n# ", " "))
        assert run(spec, judging=False).verdict is None


@pytest.mark.parametrize(
    "name", ["day_night", "fraud_test", "plants", "temperatures", "llm_answers", "topics"]
)
def test_a_draft_in_chinese_means_the_same(name):
    def results():
        spec = accepted(init(ROOT / "specs" / "data" / f"{name}.csv"))
        return spec, [(each.status, each.value) for each in run(spec).models[0].results]

    _, english = results()
    with speaking("zh"):
        spec, chinese = results()
    assert chinese == english
    assert not re.search(r"(?m)^(data|require|show) |for each|confidence", spec)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("day_night", ['# positive = "需要检查"', "show n, accuracy for each light"]),
        ("fraud_test", ["# threshold = 0.5", "# require AUC >= 0.9", "# require n >= 600"]),
        ("plants", ["# require recall >= 80% for each class"]),
        ("temperatures", ["# require MAE <= 1", "show n, MAE for each month(date)"]),
        (
            "llm_answers",
            ["# require quantile(latency_ms, 95%) <= 1000", "show n, accuracy for each task"],
        ),
    ],
)
def test_it_suits_the_kind_of_file(name, lines):
    assert set(lines) <= set(init(ROOT / "specs" / "data" / f"{name}.csv").splitlines())


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("y,p_a,p_b,p_c\n5× a,.8,.1,.1\n5× b,.1,.8,.1\n5× c,.2,.2,.6\n", "# require macro_AUC"),
        ("y,p_a,p_b\n5× a,.8,.2\n4× b,.3,.7\n", "the higher score wins"),
        ("y,prob_b\n5× a,.2\n4× b,.7\n", "# threshold = 0.5"),
        ("y,score\n5× a,.2\n4× b,.1\n3× c,.9\n", '# positive = "c"'),
        ("y,pred\n2× 0,0\n7× 1,1\n", '# positive = "1"'),
        ("y,pred\n9× 0,0\n", "True classes"),
    ],
)
def test_other_shapes(tmp_path, table, says):
    spec = init(write(tmp_path / "p.csv", table))
    assert says in spec
    assert_sound(spec)


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("label,score\n3× good,.9\n3× bad,.8\n", "predicted label"),
        ("y,target,pred\n3× a,a,a\n3× b,b,b\n", "could each be the truth"),
        ("y,copy\n3× a,a\n3× b,b\n", "named like a prediction"),
        ("y,pred\n3× cat,0\n3× dog,1\n", "the truth has only"),
    ],
)
def test_a_doubt_is_passed_on_and_not_settled(tmp_path, table, says):
    spec = init(write(tmp_path / "p.csv", table))
    assert says in spec.replace("\n# ", " ")
    assert run(accepted(spec) + "require accuracy >= 1%").verdict == "error"


SCIKIT_LEARN = ",y_test,y_pred,y_proba\n" + "".join(
    f"{at % 6},{at % 2},{int(at % 3 == 0)},0.{at + 10}\n" for at in range(24)
)


def test_guessed_roles_are_marked_and_built_on(tmp_path):
    spec = init(write(tmp_path / "p.csv", SCIKIT_LEARN))
    guesses = [line for line in spec.splitlines() if line.endswith("# a guess")]
    assert guesses == ['truth = "y_test"  # a guess']
    assert "# require AUC >= 0.9" in spec
    assert "column 1" not in spec
    assert_sound(spec)


def test_nothing_is_guessed_against_the_caller_or_between_two_columns(tmp_path):
    assert 'truth = "y_test"\n' in init(write(tmp_path / "p.csv", SCIKIT_LEARN), truth="y_test")
    assert "a guess" not in init(write(tmp_path / "p.csv", "y_test,y_val,y_pred\n1,0,1\n0,1,1\n"))


@pytest.mark.parametrize("index", ["", "Unnamed: 0"])
def test_the_pandas_index_is_no_metric_and_no_group(tmp_path, index):
    path = write(tmp_path / "p.csv", f"{index},mark\n3× 0,2.5\n3× 1,3.5\n")
    assert "`" not in "".join(re.findall(r"(?m)^(?:# require|show) .*", init(path)))
    assert [name for name, _ in shown("summary", path)[0]] == ["n", "mean(mark)"]


def test_an_empty_truth_is_named_as_the_cause(tmp_path):
    with pytest.raises(Error) as raised:
        init(write(tmp_path / "p.csv", "truth,prediction\n,a\n,b\n"))
    assert codes(raised.value) == ["missing-value"]


def test_a_summary_of_groups_leaves_out_the_columns_of_the_file(tmp_path):
    path = write(tmp_path / "p.csv", "y,pred,light\n1,1,day\n0,1,night\n")
    tables = run("summary for each light", path, judging=False).models[0].shown
    assert [str(table.columns[0]) for table in tables] == ["metric", "class"] * 2


def test_given_settings_are_written_down(tmp_path):
    path = write(tmp_path / "p.csv", "key,was,p\n1,a,.9\n2,b,.1\n")
    spec = init(path, truth="was", score="p", positive="a", threshold="0.25", id="key")
    assert {'truth = "was"', "threshold = 0.25", 'id = ["key"]'} <= set(spec.splitlines())
    assert "# positive" not in spec
    assert_sound(spec)


@pytest.mark.parametrize("setting", ["truth", "prediction", "positive"])
def test_a_wrong_setting_is_an_error(tmp_path, setting):
    with pytest.raises(Error):
        init(write(tmp_path / "p.csv", "y,pred\na,a\nb,b\n"), **{setting: "nothing"})


awkward = st.text("ab 1.`\"'“#;\n\r\u2028\x1b[（·类", min_size=1, max_size=6) | st.sampled_from(
    ["class", "not", "for", "where", "each", "n", "recall", "day", "true", "in", "１st", "a.b"]
)


@settings(max_examples=15)
@given(column=awkward, label=awkward, has_truth=st.booleans())
@example(column="x\nrequire n >= 1", label="x\nrequire n >= 1", has_truth=True)
def test_awkward_names_and_labels(column, label, has_truth):
    header = ["truth", "prediction"] if has_truth else ["first", "passed"]
    rows = [["plain", "plain", "yes"]] * 6 + [[f"{label}z", f"{label}z", "no"]] * 4
    rows = rows if has_truth else [[first, mark, mark] for first, _, mark in rows]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / 'a "b" #.csv'
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([[*header, column], *rows])
        spec = init(path)
        assert spec.replace("\n", "").isprintable()
        if "cannot be written" in spec.replace("\n# ", " "):
            spec += 'positive = "plain"\n'
        assert_sound(spec)
