"""Which language is spoken, and what stays the same in all of them."""

import ctypes
import re
import sys
from types import SimpleNamespace

import pytest

import evaldsl as api
from evaldsl.base.parallel import Threads
from evaldsl.messages import choosing, chosen, language, speaking, spoken
from tests.messages import pseudo
from tests.project import APPROVING, evaldsl, evaldsl_process, run_pytest, write

TABLE = {"truth": [1, 1, 0, 0], "prediction": [1, 0, 0, 0]}
CHINESE = 'language = "zh"; '


@pytest.fixture(autouse=True)
def disguise(project, monkeypatch):
    """The pseudo-language stands in for Chinese, so that rewording breaks nothing here."""
    monkeypatch.setattr(language, "catalogue_of", {"en": {}, "zh": pseudo.language()}.get)


def told_in(*texts):
    return "zh" if re.search("[а-я]", "".join(texts)) else "en"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [("", "en"), ("LANG=zh_CN.UTF-8", "zh"), ("LANG=zh_TW", "zh"), ("LANG=zha", "en"),
     ("LANG=zh_CN LC_ALL=C", "en"), ("LANG=en_US LC_MESSAGES=zh_CN", "zh"),
     ("LANG=en_US LANGUAGE=zh_CN:en", "zh"), ("LANG=C.UTF-8 LANGUAGE=zh_CN", "en"),
     ("LANG=zh_CN EVALDSL_LANG=en", "en"), ("LC_ALL=C EVALDSL_LANG=zh-Hans", "zh"),
     ("LANG=zh_CN EVALDSL_LANG=", "zh"), ("LANG=de_DE", "en")],
)  # fmt: skip
def test_the_usual_language(variables, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("os.environ", dict(each.split("=") for each in variables.split()))
    assert chosen() == expected


@pytest.mark.parametrize(("display", "expected"), [(0x804, "zh"), (0x404, "zh"), (0x409, "en")])
def test_windows_has_a_display_language(display, expected, monkeypatch):
    kernel = SimpleNamespace(GetUserDefaultUILanguage=lambda: display)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr("os.environ", {})
    assert chosen() == expected


@pytest.mark.parametrize("statement", [APPROVING, "require acuracy > 1", "require ("])
@pytest.mark.parametrize(
    ("usual", "setting", "options", "expected"),
    [("en", "", "", "en"), ("zh", "", "", "zh"), ("en", CHINESE, "", "zh"),
     ("zh", '语言 = "EN";', "", "en"), ("en", CHINESE, "--lang en", "en"),
     ("en", "", "--lang=zh", "zh"), ("en", "", "--set 语言=zh", "zh")],
)  # fmt: skip
def test_the_option_outranks_the_spec_and_that_the_environment(
    statement, usual, setting, options, expected, monkeypatch
):
    monkeypatch.setenv("EVALDSL_LANG", usual)
    outcome = evaldsl("check", "-e", setting + statement, "data.csv", *options.split())
    assert told_in(outcome.out, outcome.err) == expected
    assert spoken() == usual


@pytest.mark.parametrize("line", ["--lang zh --help", "-h --lang zh", "--lang=zh check -h"])
def test_help(line, monkeypatch):
    said = []
    monkeypatch.setattr("argparse.ArgumentParser._print_message", lambda _, *it: said.append(it[0]))
    with pytest.raises(SystemExit):
        evaldsl(*line.split())
    assert said[0].startswith(pseudo.disguised("usage"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [("check --lang zh --nonsense", "zh"), ("--lang zh chek", "zh"), ("check --lang fr", "en"),
     ("--lang", "en"), ("--lang fr lint gate.eval", "en")],
)  # fmt: skip
def test_wrong_calls(line, expected):
    outcome = evaldsl(*line.split())
    assert (outcome.status, told_in(outcome.err)) == (2, expected)
    assert "[usage]" in outcome.err


def test_a_spec_cannot_ask_for_a_language_that_there_is_not():
    assert '"zh" or "en"' in evaldsl("check", "-e", f'language = "fr"; {APPROVING}').err


def test_programs_read_the_same_in_both():
    write({"data.csv": "truth,prediction,x\n1,1,1\n1,0,5\n0,0,9\n0,0,\n"})
    spec = "require accuracy >= 60% for each bins(x, [2, 6]); show confusion, summary"

    def read(lang):
        words = ("check", "-e", spec, "data.csv", "--lang", lang, "--format")
        (model,) = evaldsl(*words, "json").json["models"]
        return (
            [(each["name"], each["group"], each["status"]) for each in model["results"]],
            [(each["name"], each["columns"]) for each in model["shown"]],
            [each["subject"] for each in model["reading"]],
            re.findall(r' (?:name|classname|type)="(.*?)"', evaldsl(*words, "junit").out),
        )

    assert read("zh") == read("en")
    assert "2 to < 6" in evaldsl("check", "-e", spec, "data.csv").out
    assert pseudo.disguised("2 to < 6") in evaldsl("check", "-e", CHINESE + spec, "data.csv").out


@pytest.mark.parametrize(("made", "verified"), [("zh", "en"), ("en", "zh")])
def test_a_record_verifies_in_the_other_language(made, verified):
    write({"gate.eval": f"{APPROVING}; show summary; show n for each bins(truth, [0.5, 2])"})
    assert evaldsl("check", "gate.eval", "data.csv", "--report=r.json", "--lang", made).status == 0
    outcome = evaldsl("verify", "r.json", "--lang", verified)
    assert (outcome.status, told_in(outcome.out)) == (0, verified)


def test_data_that_is_given_in_chinese_is_recorded_and_protected():
    write({"out/keep": "", "rows.json": '[{"truth": 1, "prediction": 1}]'})
    assert evaldsl("check", "gate.eval", "--set=数据=data.csv", "--report=out/r.json").status == 0
    assert evaldsl("verify", "out/r.json").status == 0
    assert evaldsl("check", "gate.eval", "--set=数据=rows.json", "--report=rows.json").status == 2
    assert evaldsl("check", "gate.eval", "rows.json").status == 0


def test_a_report_in_python_keeps_the_language_of_its_spec():
    spec = "require precision[truth == 0] > 0"
    chinese, english = api.check(CHINESE + spec, TABLE), api.check(spec, TABLE)
    for report, expected in ((chinese, "zh"), (english, "en")):
        texts = (str(report), report._repr_html_(), report.results[0].reason)
        assert [told_in(each) for each in texts] == [expected] * 3
    assert chinese.results[0].model == english.results[0].model
    assert told_in(str(api.check(spec, TABLE, params={"language": "zh"}))) == "zh"


def test_an_error_in_python_is_in_the_language_of_its_spec():
    with pytest.raises(api.SpecError) as caught:
        api.parse(CHINESE + "require acuracy > 1")
    assert str(caught.value).startswith(pseudo.disguised("line 1: error["))
    assert told_in(caught.value.diagnostics[0].message) == "zh"


def test_a_session_keeps_its_language():
    with api.Session(TABLE) as session:
        session.run(CHINESE)
        assert told_in(session.value("precision[truth == 0]").reason) == "zh"
        with pytest.raises(api.SpecError, match=r"[а-я]"):
            session.value("(")
    assert spoken() == "en"


def test_the_repl_follows_the_setting_and_its_undoing():
    def last_line(typed):
        return evaldsl("repl", "data.csv", stdin=f"{typed}\n:help n\n").out.splitlines()[-1]

    assert told_in(last_line(CHINESE)) == "zh"
    assert told_in(last_line(f"{CHINESE}\n:undo")) == "en"


def test_pytest_reports_each_spec_in_its_language():
    failing = 'data = "data.csv"; require accuracy > 75%'
    write({"test_a.eval": CHINESE + failing, "test_b.eval": failing})
    run = run_pytest("test_a.eval", "test_b.eval", "-rN", "--disable-warnings")
    assert list(run.outcomes) == ["accuracy > 75%"]
    assert [told_in(each) for each in run.out.split("_ accuracy > 75% _")[1:]] == ["zh", "en"]


def test_the_threads_of_a_run_speak_its_language():
    for block in (choosing("zh"), speaking("zh")):
        with block:
            assert set(Threads(2).map(lambda _: spoken(), range(4))) == {"zh"}


def test_english_loads_nothing_for_translations(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = evaldsl_process("check", "gate.eval", "data.csv").err
    assert "evaldsl.messages.language" in imported
    assert "evaldsl.messages.spacing" not in imported
