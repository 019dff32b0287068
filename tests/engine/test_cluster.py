"""A real cluster on loopback: a scheduler in this process, and two worker processes."""

import os
import signal
import socket
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import LocalCluster

from evaldsl.counting.counter import Counter
from evaldsl.data.storage import Location
from evaldsl.engine import cluster
from tests.project import APPROVING, ROWS, evaldsl, write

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
def workers():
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


def test_bounds_by_subject_are_the_same(workers, parts):
    spec = 'subject = "camera"; threshold = 0.5; show recall, AUC, brier, MCC at 95% confidence'
    words = "-e", f"{spec}; require recall >= 1% at 95% confidence", "parts"
    here = check(*words)
    assert here.json["models"][0]["results"][0]["subjects"] == 3
    assert check(*words, on=workers) == here


@pytest.mark.parametrize("last", ["1,oops\n1,2,3\n", '1,"0,75"\n'])
def test_mistakes_and_second_readings_are_the_same(workers, last):
    rows = "truth,score\n1,1\n0,0\n"
    write({"parts/1.csv": rows, "parts/2.csv": rows + last, "parts/3.csv": rows + last})
    words = ["-e", "positive = 1; require AUC > 0.5", "parts"]
    assert check(*words, on=workers) == check(*words)


def test_sets_of_labels_are_the_same(workers):
    rows = "truth,prediction\na|b,a\n,c\n"
    write({"parts/1.csv": rows, "parts/2.csv": rows + "c,c\n"})
    words = "-e", 'multilabel = "|"; show summary, mistakes; require micro_F1 > 0.4', "parts"
    here = check(*words)
    assert here.status == 0 and check(*words, on=workers) == here


def test_a_join_says_that_it_stays_here(workers):
    write({"old.csv": ROWS})
    words = ["-e", 'model old = "old.csv"; require accuracy >= old.accuracy', "data.csv"]
    spread = check(*words, on=workers).json
    assert spread["models"] == check(*words).json["models"]
    assert "not-spread" in [each["code"] for each in spread["diagnostics"]]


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


def test_a_worker_may_die_in_mid_run(workers, parts, monkeypatch):
    here, killed = check("gate.eval", "parts"), []
    with workers.get_client() as client:
        victim = min(client.run(os.getpid).values())

    def progress(_name, share):
        if share > 0.3 and not killed:
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
            killed.append(share)

    monkeypatch.setattr(
        "evaldsl.engine.run.Counter",
        lambda source, executor, _: Counter(source, executor, progress),
    )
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
