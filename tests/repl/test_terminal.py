"""The real REPL, through a pseudo-terminal."""

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


def test_chinese_input_completion_and_toolbar(terminal):
    repl = terminal("repl", "检查.csv")
    assert "column 真实标签" in repl.banner
    repl.sees("positive: not set")
    repl.type("positive ＝ “需", until="4 rows")
    repl.type("\t", until="要检查")
    repl.enter("\r")
    repl.sees("positive: 需要检查")
    assert "3/4 = 75%" in repl.enter("召回率")
    assert "FAIL" in repl.enter("require 漏报【夜间】 ＜＝ ０")
    repl.sees("REJECTED: 0 of 1 pass")
    assert "夜间" in repl.enter("：why")
    repl.type(CTRL_D, until="not saved")
    assert repl.leave() == 0


def test_errors_continued_lines_and_pastes(terminal):
    repl = terminal()
    repl.sees("no data")
    assert "did you mean" in repl.enter(":load audt.csv")
    assert "1,200" in repl.enter(":load audit.csv")
    repl.enter('positive = "defect"')
    assert 'did you mean "defect"' in repl.enter('positive = "defct"')
    repl.press("require FN <= 0" + CTRL_C, lambda new: "\x1b[?2004h" in new)
    repl.type("require recall[\r", until="...>")
    assert "pass" in repl.enter("day] >= 90%")
    assert "camera" in repl.enter("for each camera")
    repl.type("recall[\r", until="...>")
    assert "error[syntax]" in repl.enter("")
    pasted = repl.enter("\x1b[200~require cost <= 999\nlet cost = FN + FP\n:spec\x1b[201~")
    spec = pasted.rpartition('data = "audit.csv"')[2]
    assert spec.count("require") == 2
    assert "for each camera" in spec
    assert "FN <= 0" not in spec
    repl.type("exit\r", until="not saved")
    assert repl.leave("y\r") == 0


def test_asks_once_before_dropping_a_spec(terminal):
    repl = terminal("repl", "audit.csv")
    repl.enter("require accuracy >= 90%")
    repl.type(":quit\r", until="[y/N]")
    assert ":save" in repl.enter("")
    assert "pass" in repl.enter(":check")
    assert repl.leave(":quit\r") == 0


def test_a_spec_from_a_file_is_left_without_a_question(terminal, folder):
    (folder / "gate.eval").write_text("require accuracy >= 90%")
    repl = terminal("repl", "audit.csv", "--spec", "gate.eval")
    repl.enter("accuracy")
    assert repl.leave() == 0


def test_asks_before_replacing_and_keeps_history(terminal, folder):
    target = folder / "gate.eval"
    target.write_text("# mine")
    repl = terminal("repl", "audit.csv")
    repl.enter("require accuracy >= 90%")
    repl.type(":save gate.eval\r", until="[y/N]")
    repl.type("\r", until="Nothing was written")
    assert target.read_text() == "# mine"
    repl.sees("APPROVED")
    repl.type(":save gate.eval\r", until="[y/N]")
    repl.type("y\r", until="Saved")
    assert "require accuracy" in target.read_text()
    repl.sees("APPROVED")
    repl.leave()
    assert (folder / "state/evaldsl/history").stat().st_mode & 0o077 == 0
    again = terminal("repl", "audit.csv")
    again.sees("no requirements")
    again.type(UP, until=":save gate.eval")


def test_control_codes_stay_text_and_no_state_folder_is_needed(terminal, folder):
    title = "\x1b]0;owned\x07"
    (folder / "odd.csv").write_text(f"truth,prediction,a{title}\n1,1,{title}\n0,0,plain\n")
    repl = terminal("repl", "odd.csv", XDG_STATE_HOME=str(folder / "odd.csv"))
    repl.type("n[", until="plain")
    assert "n[plain]" in repl.enter("plain]")
    assert r"\x1b]0;owned" in repl.enter(":columns")
    assert repl.leave() == 0
    assert title not in repl.raw
