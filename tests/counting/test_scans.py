"""How often a run reads its data, and that the number of workers changes nothing."""

import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from evaldsl.base.parallel import Threads
from evaldsl.data.files import Files
from evaldsl.engine.run import Engine, Request
from evaldsl.render import render
from evaldsl.syntax.document import load_text
from tests.helpers import run, shown, write


@pytest.fixture
def data(tmp_path):
    draw = random.Random(0)
    lines = [
        f"{at % 2},{draw.choice('01')},{draw.random()},{('day', 'night')[at % 3 == 0]},"
        f"cam{draw.randrange(20)},{draw.randrange(18, 90)}\n"
        for at in range(3000)
    ]
    return write(tmp_path / "p.csv", "truth,prediction,score,light,camera,age\n" + "".join(lines))


def scans(spec, path):
    executor = Threads(1)
    with Files(executor, partition_bytes=1 << 14) as files:
        engine = Engine(files, executor)
        engine.run(Request(load_text(spec), [path]))
        return sum(counter.scans for counter in engine.counters)


def test_two_hundred_requirements_take_no_more_scans_than_two(data):
    two = "require FN <= 3; require accuracy[night] >= 0.85"
    many = "".join(
        f"""require recall[age >= {20 + at}] >= 0.5
        require FPR[camera == "cam{at % 20}", not night] <= 0.{at + 10} for each light
        require AUC[age < {80 - at}] >= 0.5
        require gap(F1 for each bins(age, [{30 + at}])) <= 0.5
        require mean(age)[cam{at % 20}] <= {50 + at}
        """
        for at in range(40)
    )
    assert scans(many, data) == scans(two, data) == 1


def test_confidence_and_a_baseline_ride_on_the_same_scan(data):
    spec = """model old { threshold = 0.5 }
    require MCC[night] >= -0.5 at 95% confidence
    require recall >= old.recall - 20% for each light at 95% confidence
    require AUC >= 0.4 at 95% confidence
    show confusion, log_loss"""
    assert scans(spec, data) == 1


def test_a_wrong_guess_costs_one_more_scan_however_much_is_asked(tmp_path):
    path = write(tmp_path / "p.csv", "truth,prediction,light\n9000× 0,0,day\n1,1,night\n")
    many = "".join(f"require recall[night] >= 0.{at + 10}\n" for at in range(50))
    assert scans(many, path) == scans("require recall[night] >= 0.5", path) == 2


def test_the_report_is_the_same_to_the_last_digit_on_any_number_of_threads(data):
    spec = "require brier <= 0.5 for each camera; show log_loss, mean(score), AUC, ECE"
    reports = {
        render(run(spec, data, partition_bytes=4096, jobs=jobs), "json") for jobs in (1, 2, 5)
    }
    assert len(reports) == 1
    assert '"log_loss"' in reports.pop()


@pytest.mark.parametrize(
    ("unit", "name"),
    [("day", "%Y-%m-%d"), ("week", "%G-W%V"), ("month", "%Y-%m"), ("year", "%Y")],
)
def test_periods_agree_with_the_calendar(unit, name):
    days = [
        date(year, 12, 25) + timedelta(at) for year in (1800, 1969, 2020, 2026) for at in range(14)
    ]
    names = [day.strftime(name) for day in days]
    (table,) = shown(f"n for each {unit}(date)", {"date": [*map(str, days), None], "x": [1] * 57})
    assert table == [*((each, names.count(each)) for each in sorted(set(names))), (None, 1)]


def test_the_search_for_an_infinite_loss_stops_at_the_first(tmp_path, monkeypatch):
    from evaldsl.counting.reducers import Picking

    searched, partial = [], Picking.partial
    monkeypatch.setattr(Picking, "partial", lambda *given: searched.append(1) or partial(*given))
    path = write(tmp_path / "p.csv", "truth,score\n300× 0,0.1\n1,0\n9000× 1,0.9\n1,0\n")
    notes = run("log_loss", path, judging=False, partition_bytes=1024).diagnostics
    assert ["line 302 " in each.message for each in notes if each.code == "infinite-loss"] == [True]
    assert len(searched) < 5


def test_class_scores_take_one_scan_though_the_first_rows_lack_classes(tmp_path):
    truth = np.array([0, 1] * 2000 + [2] * 10)
    scores = {f"prob_c{at}": np.where(truth == at, 0.5, 0.25) for at in range(3)}
    pd.DataFrame({"truth": [f"c{at}" for at in truth], **scores}).to_parquet(tmp_path / "p")
    assert scans("require macro_AUC >= 0.5", tmp_path / "p") == 1
