import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.project import (
    APPROVING,
    COMMAND,
    REJECTING,
    ROWS,
    evaldsl,
    evaldsl_process,
    read_json,
    write,
)

pytestmark = pytest.mark.usefixtures("project")

posix = pytest.mark.skipif(os.name != "posix", reason="needs terminals, pipes and signals")
UNDECIDED = 'require precision[prediction == "0"] >= 0.5; positive = 1'


@pytest.mark.parametrize(
    ("words", "status", "verdict"),
    [
        (["check", "gate.eval", "data.csv"], 0, "approved"),
        (["check", "-e", REJECTING, "data.csv"], 1, "rejected"),
        (["check", "-e", UNDECIDED, "data.csv"], 3, "undecided"),
        (["check", "--strict", "gate.eval", "data.csv"], 3, "undecided"),
        (["check", "-e", "require acuracy >= 1", "data.csv"], 2, "error"),
        (["check", "-e", "show accuracy", "data.csv"], 2, "error"),
        (["check", "gate.eval", "absent.csv"], 2, "error"),
        (["check", "data.csv", "gate.eval"], 2, "error"),
        (["check", "gate.eval", "data.csv", "--no-such-option"], 2, "error"),
        (["check", "gate.eval", "data.csv", "--jobs", "0"], 2, "error"),
        (["check"], 2, "error"),
        (["chek", "gate.eval"], 2, "error"),
        (["show", "-e", "accuracy", "data.csv"], 0, None),
        (["lint", "gate.eval"], 0, None),
        (["lint", "gate.eval", "absent.eval"], 2, "error"),
    ],
)
def test_exit_status(words, status, verdict):
    assert evaldsl(*words).status == status
    as_json = evaldsl(*words, "--format", "json")
    assert (as_json.status, as_json.json["verdict"], as_json.err) == (status, verdict, "")


def test_results_and_diagnostics_take_different_streams():
    judged = evaldsl_process("check", "gate.eval", "data.csv")
    assert judged.out.startswith("APPROVED")
    assert "caution[small-group]" in judged.err
    assert "note[" not in judged.out
    assert "\x1b" not in judged.out + judged.err
    mistaken = evaldsl("check", "-e", "require acuracy >= 1", "data.csv")
    assert mistaken.out == ""
    assert mistaken.err.startswith("error[unknown-name]")


@pytest.mark.parametrize("broken", ["engine.run.Engine.run", "render.text.render_text"])
def test_a_fault_of_its_own_is_neither_an_approval_nor_a_rejection(monkeypatch, broken):
    monkeypatch.setattr(f"evaldsl.{broken}", lambda *_, **__: 1 / 0)
    assert evaldsl("check", "gate.eval", "data.csv", "--report", "r.json").status == 2
    assert read_json("r.json")["diagnostics"][0]["code"] == "internal"


def test_init_prints_a_spec_without_mistakes():
    first = evaldsl("init", "data.csv")
    assert first.status == 0
    write({"first.eval": first.out})
    assert evaldsl("lint", "first.eval").status == 0
    assert evaldsl("init", "absent.csv").status == 2


def test_a_plain_check_imports_no_optional_part():
    script = (
        "import sys; from evaldsl.cli.main import main; "
        "main(['check', 'gate.eval', 'data.csv']); print(*sys.modules, file=open('modules', 'w'))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    parts = [
        "api",
        "cli.reports",
        "engine.cluster",
        "output.progress",
        "records",
        "repl",
        "session",
    ]
    unwanted = {"rich.console", "jinja2", "distributed", *(f"evaldsl.{part}" for part in parts)}
    assert not unwanted & set(Path("modules").read_text().split())


COLOUR = re.compile(r"\x1b\[[\d;]*m")


def on_a_terminal(command, **variables):
    import pty

    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        chunks = []
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                chunks.append(chunk)
    os.close(ours)
    return b"".join(chunks).decode()


@posix
def test_colour_only_on_a_terminal_that_wants_it():
    command = [*COMMAND, "check", "gate.eval", "data.csv"]
    assert COLOUR.search(on_a_terminal(command))
    assert not COLOUR.search(on_a_terminal(command, NO_COLOR="1"))
    assert "\x1b[" not in on_a_terminal(command, TERM="dumb")
    piped = evaldsl_process("check", "gate.eval", "data.csv", env=os.environ | {"FORCE_COLOR": "1"})
    assert "\x1b[" not in piped.out + piped.err


@posix
def test_the_bars_wait_a_moment_and_leave_no_trace():
    script = """if True:
        import sys, threading
        from evaldsl.base.progress import reading
        from evaldsl.output import console, progress
        drawn, draw = threading.Event(), progress._Bars._draw
        progress._Bars._draw = lambda bars: (draw(bars), drawn.set())
        for progress.QUIET_SECONDS, patience in (3600, 0), (0, 60):
            with console.showing_progress():
                with reading("all"), reading("[red]a\\x07.csv") as advance:
                    advance(0.5)
                    for _ in range(2):
                        drawn.clear()
                        drawn.wait(patience)
                print("rich" in sys.modules)
    """
    assert on_a_terminal([sys.executable, "-c", script], TERM="dumb").split() == ["False", "True"]
    before, after = on_a_terminal([sys.executable, "-c", script], NO_COLOR="1").split("False")
    assert before == ""
    assert "reading all" in after
    assert "reading [red]a\\x07.csv" in after
    assert "50%" in after
    assert re.search(r"\x1b\[2K(\x1b\[\?25h)?\r?True", after)
    assert not COLOUR.search(after)


@posix
def test_a_closed_pipe_keeps_the_verdict():
    read, written = os.pipe()
    os.close(read)
    outcome = evaldsl_process("check", "-e", REJECTING, "data.csv", stdout=written)
    os.close(written)
    assert outcome.status == 1
    assert "Traceback" not in outcome.err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        outcome = evaldsl_process("check", "-e", APPROVING, "data.csv", stdout=full)
    assert outcome.status == 2
    assert "could not be written" in outcome.err
    assert "Traceback" not in outcome.err


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_approval(stop):
    assert evaldsl("check", "gate.eval", "data.csv", "--report", "r.json").status == 0
    os.mkfifo("slow")
    process = subprocess.Popen(
        [*COMMAND, "check", "gate.eval", "slow", "--report", "r.json"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open("slow", "w") as pipe:  # opens once the run is reading it
        process.send_signal(getattr(signal, stop))
        with suppress(BrokenPipeError):
            os.write(pipe.fileno(), ROWS.encode())
    _, said = process.communicate(timeout=60)
    if stop == "SIGKILL":
        assert not os.path.exists("r.json")
    else:
        assert (process.returncode, read_json("r.json")["verdict"]) == (130, "error")
        assert "Traceback" not in said


@pytest.mark.parametrize("words", [("-e", "require n >= 1"), ("data.csv", "other.eval")])
def test_a_second_spec_is_not_read_as_data(words):
    done = evaldsl("check", "gate.eval", *words)
    assert done.status == 2
    assert "error[usage]" in done.err
    assert "each give a spec" in done.err
