"""`evaldsl.Session`."""

from fractions import Fraction
from pathlib import Path

import pytest

import evaldsl
from evaldsl import Session, Undefined
from evaldsl.data.dataset import Dataset
from evaldsl.engine import validation_run
from evaldsl.session import Workspace, preload

ROWS = """id,truth,prediction,score,light,age,note
a,bad,bad,0.9,day,30,fine
b,bad,good,0.4,night,70,dusty
c,good,good,0.2,night,50,fine
d,good,bad,0.6,day,20,fine
"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS)
    Path("val.csv").write_text("id,truth,score\nv,bad,0.4\nw,good,0.3\n")
    with Session("rows.csv") as opened:
        opened.run('positive = "bad"')
        yield opened


def test_values(session):
    assert session.value("recall") == Fraction(1, 2)
    assert type(session.value("FN[night]")) is Fraction
    assert type(session.value("mean(score)")) is float
    assert isinstance(session.value("precision[night]"), Undefined)


@pytest.mark.parametrize(
    "text", ["", "FN, FP", "confusion", "n for each light", "let a = 1", "FN +"]
)
def test_value_takes_one_expression(session, text):
    with pytest.raises(evaldsl.SpecError):
        session.value(text)


def test_a_setting_is_confirmed_and_arithmetic_needs_no_data():
    workspace = Workspace()
    assert list(map(str, workspace.run('positive = "NG"').remarks)) == ['positive is now "NG".']
    answer = workspace.run("1 / 4")
    assert not answer.remarks and answer.findings.models[0].shown[0].value == Fraction(1, 4)


def test_a_saved_spec_finds_its_training_file_and_images(session):
    workspace = Workspace()
    workspace.run('data = "rows.csv"; images = "photos/{id}.png"; show unfamiliar("val.csv")')
    text = workspace.spec_text("specs")
    assert '"../photos/{id}.png"' in text and 'unfamiliar("../val.csv")' in text


def test_a_table_in_memory():
    session = Session({"truth": [1, 1, 0], "prediction": [1, 0, 0]})
    assert "<table" in session.run("confusion")._repr_html_()


def test_run_reports_its_own_requirements_and_check_all(session):
    assert session.run("require FN <= 0").verdict == "rejected"
    assert [each.name for each in session.run("require FP <= 1").results] == ["FP <= 1"]
    assert not session.run("recall")
    assert session.run("warn FP <= 0").verdict is None
    session.run("require FN <= 0")
    assert [each.status for each in session.check().results] == ["fail", "pass", "fail"]


def test_the_later_replaces_the_earlier(session):
    session.run("let cost = FN; require cost <= 1")
    session.run("let cost = FP; let COST = 10 * FN + FP")
    assert session.value("cost") == 11
    assert not session.check()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('positive = "baad"', "unknown-class"),
        ('classes = ["bad", "god"]', "unknown-class"),
        ('truth = "trut"', "missing-column"),
        ('id = "key"', "missing-column"),
        ('weight = "wait"', "missing-column"),
        ("slice old = aeg > 60", "missing-column"),
        ("slice dark = nigth", "unknown-slice"),
        ("exclude aeg > 60", "missing-column"),
        ('model old = "none.csv"', "file-not-found"),
        ('model old = "val.csv"', "rows-differ"),
        ('model old { prediction = "v1" }', "missing-column"),
        ('data = "none.csv"', "file-not-found"),
        ('threshold = maximize F1 on "rows.csv"', "leakage"),
        ("threshold = 0.1; require recal >= 1", "unknown-name"),
        ("threshold = 0.1; require FN[nigth] <= 0", "unknown-slice"),
        ("threshold = 0.1; require FN <=", "syntax"),
    ],
)
def test_a_mistake_is_told_at_once_and_changes_nothing(session, text, code):
    with pytest.raises(evaldsl.Error) as raised:
        session.run(text)
    assert raised.value.diagnostics[0].code == code
    assert session.value("FN") == 1
    with pytest.raises(evaldsl.SpecError, match="no-requirements"):
        session.check()


def test_a_setting_may_come_before_one_that_it_needs():
    session = Session({"verified": ["a", "b"], "prediction": ["a", "a"]})
    assert [each.severity for each in session.run('positive = "a"').diagnostics] == ["note"]
    session.run('truth = "verified"')
    assert session.value("FP") == 1


@pytest.mark.parametrize(
    ("content", "first", "remedy"),
    [
        (b"seen,prediction\na,a\nb,b\n", 'positive = "a"', 'truth = "seen"'),
        (b"truth,prediction,x\na,a,1\nb,b,?!\n", "slice s = x > 0", 'missing = ["?!"]'),
        (
            "truth,prediction,真\na,a,1\n".encode("cp932"),
            'encoding = "utf-8"',
            'encoding = "cp932"',
        ),
    ],
)
def test_a_fault_that_a_later_statement_mends_is_only_a_note(tmp_path, content, first, remedy):
    (tmp_path / "rows.csv").write_bytes(content)
    with Session(tmp_path / "rows.csv") as session:
        assert [each.severity for each in session.run(first).diagnostics] == ["note"]
        session.run(remedy)
        assert session.value("errors") == 0


@pytest.mark.parametrize(
    ("name", "content"), [("empty.csv", b"truth,prediction\n"), ("cut.parquet", b"PAR1\0\0")]
)
def test_a_file_that_no_setting_can_mend_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(evaldsl.DataError):
        Session(tmp_path / name)


def test_without_data(session):
    with pytest.raises(evaldsl.DataError):
        Session("none.csv")
    empty = Session()
    empty.run('positive = "bad"')
    with pytest.raises(evaldsl.SpecError):
        empty.run("require FN <= 1")
    assert empty.run('data = "rows.csv"; require FN <= 1')


def test_answers_come_from_memory(session, monkeypatch):
    monkeypatch.setattr(Dataset, "reader", lambda *_: lambda _: pytest.fail("the file was read"))
    assert session.value('FN[night, age > 60] + FP[light == "day"] + n[dusty]') == 3
    assert session.value("recall(threshold = 0.3)") == 1


def test_data_too_large_to_load_is_read_as_needed(session, monkeypatch):
    monkeypatch.setattr(preload, "_MOST_BYTES", 1)
    assert Session("rows.csv").value("errors[night]") == 1


def test_a_word_among_many_numbers_is_still_found():
    sizes = [*map(str, range(2000)), "huge"]
    assert Session({"size": sizes}).value("n[huge]") == 1


def test_a_changed_file_is_read_again(session):
    assert session.run("require FN <= 1")
    Path("rows.csv").write_text(ROWS + "e,bad,good,0.1,dusk,40,fine\n")
    assert not session.check()
    assert session.value("n[dusk]") == 1


def test_a_threshold_is_chosen_again_only_when_it_could_differ(session, monkeypatch):
    choices, choose_on = [], validation_run.choose_on
    monkeypatch.setattr(validation_run, "choose_on", lambda *a: choices.append(a) or choose_on(*a))
    session.run('let cost = FN + FP; threshold = minimize cost on "val.csv"')
    session.run("slice old = age > 60; require FN[old] <= 0")
    assert (session.value("FN"), len(choices)) == (0, 1)
    session.run("let cost = FN")
    assert len(choices) == 2
    Path("val.csv").write_text("id,truth,score\nv,bad,0.75\nw,good,0.3\n")
    assert session.value("FN") == 1
