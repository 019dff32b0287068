"""A real cluster on loopback: a scheduler in this process, and two worker processes."""

import json
import os
import pickle
import signal
import socket
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster

from evaldsl.base.progress import watched_by
from evaldsl.data.storage import Location
from evaldsl.engine import cluster
from tests.data.storage.server import KEY
from tests.project import APPROVING, ROOT, ROWS, evaldsl, write

pytestmark = pytest.mark.usefixtures("project")

SPEC = """
positive = 1; threshold = 0.5
require AUC >= 0.7; require log_loss <= 0.7
require accuracy[night] >= 0.6 for each camera at 95% confidence
show confusion, errors
"""
ON_LOOPBACK = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}


def start(workers):
    quiet = {"scheduler_kwargs": {"dashboard": False}, "silence_logs": 60}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **ON_LOOPBACK, **quiet)


@pytest.fixture(scope="module")
def workers(s3_server):
    """They start in the environment that leads to the tests' object store."""
    with start(2) as running:
        yield running


@pytest.fixture
def parts():
    rows, random = 1000, np.random.default_rng(0)
    os.mkdir("parts")
    for part in range(24):
        truth = random.integers(2, size=rows)
        columns = {
            "truth": truth,
            "score": 0.2 * truth + 0.8 * random.random(rows),
            "camera": random.choice(["a", "b", "丙"], rows),
            "shift": random.choice(["day", "night"], rows),
        }
        pq.write_table(pa.table(columns), f"parts/{part}.parquet")
    write({"gate.eval": SPEC})


def check(*words, on=None):
    more = ["--scheduler", on.scheduler_address] if on else []
    return evaldsl("check", *words, "--format", "json", *more)


def refusal(outcome):
    assert (outcome.status, outcome.json["verdict"]) == (2, "error")
    [diagnostic] = outcome.json["diagnostics"]
    assert diagnostic["code"] == "cluster"
    return diagnostic["message"]


def test_the_same_report_to_the_last_digit(workers, parts):
    here, before = check("gate.eval", "parts"), workers.scheduler.n_tasks
    assert here.status == 0
    assert check("gate.eval", "parts", on=workers) == here
    assert workers.scheduler.n_tasks >= before + 24


TASKS = {
    "pass or fail": """correct = "passed"; subject = "case"; require accuracy >= 1%
        show accuracy, pass_at(k = 2) at 95% confidence; show summary, mistakes, weak_spots""",
    "labels": """multilabel = true; truth = "tags"; prediction = "said_tags"
        require micro_F1 >= 1% at 95% confidence; require samples_F1 >= 1% for each camera
        show summary, mistakes""",
    "entities": """entities = "BIO"; truth = "bio"; prediction = "said_bio"
        require F1 >= 1% for each class at 95% confidence; show summary, mistakes""",
    "metrics in Python": "threshold = 0.5; require drift <= 99 for each camera",
    "scores in a list": """scores = softmax("logits"); require macro_AUC >= 0.1
        show log_loss, ECE, suspect_labels""",
    "subjects": """subject = "case"; threshold = 0.5; require recall >= 1% at 95% confidence
        show recall, AUC, brier, MCC at 95% confidence""",
    "bounded means": """threshold = 0.5; weight = "cost"; max_weight = 2
        require mean(score, range = [0, 1]) <= 0.9 at 95% confidence""",
    "quantiles": "require quantile(cost, 0.9) <= 9 at 95% confidence",
    "anytime": "anytime = true; threshold = 0.5; require recall >= 1% at 95% confidence",
    "waivers": """threshold = 0.5; require "All": recall >= 99% for each camera
        waive "All" until "2099-01-31" because "new lenses" while recall >= 1%""",
    "the common cause": 'threshold = 0.5; require accuracy >= 99%; show unfamiliar("rows/0.jsonl")',
}
DRIFT = """import evaldsl

@evaldsl.metric()
def drift(score):
    return abs(score[1:] - score[:-1]).mean()  # which depends on the order of the rows
"""


def write_rows():
    """Three parts with the columns of every task. A subject's rows lie in all of them."""
    random = np.random.default_rng(0)

    def row(case):
        truth, camera = int(random.integers(2)), str(random.choice(["a", "b", "丙"]))
        score = (0 if camera == "a" else 0.45 * truth) + 0.55 * random.random()
        return {
            "truth": truth,
            "score": score,
            "logits": [0, 4 * score - 2],
            "passed": truth == (score >= 0.5),
            "tags": random.choice(["x", "y", "z"], 2).tolist(),
            "said_tags": random.choice(["x", "y", "z"], truth + 1).tolist(),
            "bio": random.choice(["O", "B-PER", "I-PER", "B-LOC"], 4).tolist(),
            "said_bio": random.choice(["O", "B-PER", "B-LOC"], 4).tolist(),
            "camera": camera,
            "case": f"c{case}",
            "cost": 1 + random.random(),
        }

    lines = ("".join(f"{json.dumps(row(case))}\n" for case in range(100)) for _ in range(3))
    write({f"rows/{part}.jsonl": text for part, text in enumerate(lines)} | {"own.py": DRIFT})


def spread_like_here(workers, *words):
    """The report, which the workers must have had a part in."""
    here, before = check(*words), workers.scheduler.n_tasks
    assert check(*words, on=workers) == here
    assert workers.scheduler.n_tasks > before
    return here


@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_the_same(workers, task):
    write_rows()
    here = spread_like_here(workers, "-e", TASKS[task], "rows", "--metrics", "own.py")
    assert here.json["verdict"] == ("rejected" if task == "the common cause" else "approved")


def test_a_folder_of_specs_is_the_same(workers):
    write_rows()
    tasks = "pass or fail", "labels", "waivers"
    write({f"gates/{task}.eval": f'data = "../rows"\n{TASKS[task]}' for task in tasks})
    write({"gates/absent.eval": f'data = "absent.csv"; {APPROVING}'})
    assert len(spread_like_here(workers, "gates").json["models"]) == 3


@pytest.mark.parametrize(
    ("name", "sound", "faulty", "spec"),
    [
        ("csv", ROWS.encode(), b'e,1,"1\n', APPROVING),
        ("csv", ROWS.encode(), b"e,1,1,1\n", APPROVING),
        ("jsonl", b'{"truth": 1, "prediction": 1}\n', b'{"truth": \n', APPROVING),
        ("csv", b"truth,prediction\n[1],[]\n", b"[1,[]\n", "multilabel = true; require errors < 9"),
    ],
)
def test_a_mistake_that_a_worker_finds_is_told_in_chinese(workers, name, sound, faulty, spec):
    os.mkdir("rows")
    for part in range(3):
        Path(f"rows/{part}.{name}").write_bytes(sound + faulty * (part == 2))
    here = spread_like_here(workers, "-e", spec, "rows", "--lang", "zh")
    assert here.status == 2
    assert "行" in here.json["diagnostics"][0]["message"]


def test_workers_read_an_object_store_with_their_own_credentials(workers, s3, parts):
    s3.put({f"out/{part}.parquet": Path(f"parts/{part}.parquet").read_bytes() for part in range(3)})
    here = spread_like_here(workers, "gate.eval", "s3://runs/out", "--lang", "zh")
    assert here.json["models"][0]["rows"] == 3000
    assert KEY.encode() not in pickle.dumps(Location.parse("s3://runs/out"))


@pytest.mark.parametrize("last", ["1,oops\n1,2,3\n", '1,"0,75"\n'])
def test_mistakes_and_second_readings_are_the_same(workers, last):
    rows = "truth,score\n1,1\n0,0\n"
    write({"parts/1.csv": rows, "parts/2.csv": rows + last, "parts/3.csv": rows + last})
    words = ["-e", "positive = 1; require AUC > 0.5", "parts"]
    assert check(*words, on=workers) == check(*words)


RANKED = "query,doc_id,score,grade\nq,a,2,0\nq,b,1,1\n"


@pytest.mark.parametrize(
    ("what", "words"),
    [
        ("a join", ["-e", f'model old = "old.csv"; {APPROVING}; show old.accuracy', "data.csv"]),
        ("a ranking", ["-e", 'query = "query"; require MRR > 0', "run.csv"]),
        ("a ranking", [str(ROOT / "specs/search.eval")]),
        ("a ranking", ["gates"]),
        ("a table", ["-e", APPROVING, "object.json"]),
    ],
)
def test_what_stays_here_says_so(workers, what, words):
    write({"old.csv": ROWS, "run.csv": RANKED, "object.json": '{"truth": [1], "prediction": [1]}'})
    write({"gates/a.eval": 'data = "../run.csv"; query = "query"; require MRR > 0'})
    write({"gates/b.eval": f'data = "../data.csv"; {APPROVING}'})
    spread, here = check(*words, on=workers).json, check(*words).json
    assert spread["models"] == here["models"] != []
    [said] = [each for each in spread["diagnostics"] if each not in here["diagnostics"]]
    assert said["code"] == "not-spread"
    assert f"{what} cannot be spread" in said["message"]
    assert ("Parquet" in (said["hint"] or "")) == (what != "a ranking")


def test_only_a_few_items_are_in_flight(workers):
    items = iter(range(100))
    with cluster.connect(workers.scheduler_address, list) as executor:
        outcomes = executor.map(str, items)
        assert [next(outcomes), next(outcomes)] == ["0", "1"]
        assert next(items) < 10
        outcomes.close()


@pytest.mark.parametrize(("path", "said"), [("data.csv", "another size"), ("absent", "no file")])
def test_workers_must_have_the_same_files(workers, monkeypatch, path, said):
    monkeypatch.setattr(cluster, "_stamp", lambda _: (1, 1))  # only in this process
    monkeypatch.setattr("evaldsl.data.files.Files.locations", lambda *_: [Location(path)])
    assert said in refusal(check("gate.eval", "data.csv", on=workers))


def test_workers_must_have_the_same_version(workers, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "0.0.1")
    assert "has evaldsl" in refusal(check("gate.eval", "data.csv", on=workers))
    monkeypatch.setattr(cluster.Cluster, "check_workers", lambda _: None)  # one that joins late
    assert "a worker has evaldsl" in refusal(check("gate.eval", "data.csv", on=workers))


def test_workers_must_have_evaldsl(workers, monkeypatch):
    monkeypatch.setattr(cluster, "_VERSION", "evaldsl_absent:__version__")
    assert "does not have evaldsl" in refusal(check("gate.eval", "data.csv", on=workers))


def test_a_worker_may_die_in_mid_run(workers, parts):
    here, killed = check("gate.eval", "parts"), []
    with workers.get_client() as client:
        victim = min(client.run(os.getpid).values())

    def advance(share):
        if share > 0.3 and not killed:
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
            killed.append(share)

    with watched_by(lambda _: nullcontext(advance)):
        assert check("gate.eval", "parts", on=workers) == here
    assert killed[0] < 1


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 1.0)
    with start(0) as idle:
        assert "has no workers" in refusal(check("gate.eval", "data.csv", on=idle))


def test_no_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and never listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        said = refusal(check("gate.eval", "data.csv", "--scheduler", address))
    assert f"no scheduler answers at {address}" in said
    assert "not the address" in refusal(check("gate.eval", "data.csv", "--scheduler", ""))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = evaldsl("check", "-e", APPROVING, "data.csv", "--scheduler", "none")
    assert outcome.status == 2
    assert "evaldsl[cluster]" in outcome.err
