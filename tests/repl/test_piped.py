"""Piped input, and the commands that only look."""

import pytest

from evaldsl.checker.overrides import Overrides
from evaldsl.metrics import BUILT_IN
from evaldsl.repl.help import help_lines, topics
from evaldsl.repl.screen import Screen
from evaldsl.repl.shell import Shell
from evaldsl.session.workspace import Workspace


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("recall", 0),
        ("warn FN <= 0", 0),
        ("require recall >= 80%", 0),
        ("require FN <= 0\nrequire recall >= 80%", 1),
        ("require recall[score > 2] >= 80%", 3),
        ("require recal >= 80%", 2),
        ("require recall >= 80%\n  for each camera", 1),
        ("require FN <= 0\nor recall >= 80%", 0),
        ("require FN <= 0\n# require FP <= 0\nor recall >= 80%", 2),
        ("require recall >=\n\n  # a floor\n  80%", 0),
        ("model m {\n  threshold = 0.1\n}\nrequire m.FN <= 5", 0),
        ("require recall[", 2),
        ('require "t": FN <= 0\nrequire "t": FN <= 99', 1),
        ("require FN <= 0\n:undo", 0),
        ("require FN <= 5\nthreshold = 0.1", 0),
        ("require FN <= 0\n:quit\nnonsense", 1),
        (":check", 2),
        (":why", 2),
        (":export x.csv", 2),
        (":sav x", 2),
        (":load", 2),
        (":spec now", 2),
    ],
)
def test_exit_status(piped, text, status):
    ran = piped(text)
    assert ran.status == status, ran
    assert "internal" not in ran.err


def test_the_first_error_stops_it_and_names_its_line(piped):
    ran = piped("\nFN\nrecal\nFP")
    assert "FN" in ran.out
    assert "FP" not in ran.out
    assert "line 4" in ran.err


def test_the_command_line_outranks_piped_data(piped):
    assert "1,200" in piped('data = "检查.csv"\nn').out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_encodings(evaldsl, encoding):
    text = 'positive = "需要检查"\r\nrequire 漏报[夜间] <= 0\r\n'
    assert evaldsl("repl", "检查.csv", stdin=text.encode(encoding)).status == 1


def test_given_values_wait_for_their_declarations(evaldsl):
    words = "repl", "audit.csv", "--set", "positive=defect", "--set", "most=40"
    assert evaldsl(*words, stdin="param most = 1\nrequire FN <= most").status == 0
    assert evaldsl(*words, stdin="recall").status == 2


def test_reading_a_spec_again_drops_its_old_lines_and_keeps_given_values(folder):
    workspace, spec = Workspace(Overrides({"most": "60"})), folder / "gate.eval"
    spec.write_text("param most = 1\nrequire errors <= 0")
    workspace.start("audit.csv", "gate.eval")
    spec.write_text("param most = 1\nrequire errors <= most")
    workspace.read("gate.eval")
    assert workspace.state.verdict == "approved"


def test_a_spec_may_come_before_its_data_but_is_never_approved_without(evaldsl, folder):
    (folder / "gate.eval").write_text("require accuracy >= 99%")
    assert evaldsl("repl", stdin=":read gate.eval\n:load audit.csv").status == 1
    assert evaldsl("repl", stdin=":read gate.eval").status == 2


def test_a_name_twice_in_one_file_is_still_a_mistake(piped, folder):
    (folder / "twice.eval").write_text("let a = FN\nlet a = FP")
    assert "duplicate" in piped(":read twice.eval").err


def test_a_changed_result_is_told(piped):
    assert "changes an earlier result" in piped("require FN <= 5\nthreshold = 0.1").out


def test_every_topic_has_help():
    assert all(
        help_lines(topic, 80, BUILT_IN) for topic in ("", ":save", "召回率", *topics(BUILT_IN))
    )


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError, MemoryError])
def test_nothing_costs_the_session(monkeypatch, capsys, failure):
    def fail(*_):
        raise failure

    monkeypatch.delenv("EVALDSL_TRACEBACK", raising=False)
    shell = Shell(Workspace(), Screen(is_conversation=True))
    shell.start("audit.csv", None)
    before = shell.workspace.state
    monkeypatch.setattr(shell.screen, "answer", fail)
    assert not shell.attempt(lambda: shell.run("require accuracy >= 50%"))
    assert shell.workspace.state is before
    assert "Traceback" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("clause", ["at 95% confidence", "or FN <= 3", "for each camera"])
def test_a_dangling_clause_is_explained_as_in_a_file(piped, evaldsl, clause):
    said = "continues a statement, but none ends on the line just above"
    assert said in piped(f"require recall >= 5%\n# why\n{clause}\n").err
    alone = evaldsl("repl", "audit.csv", stdin=clause).err
    assert said in alone
    assert "write the whole statement" in alone
