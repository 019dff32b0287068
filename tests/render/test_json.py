import json
import math
from fractions import Fraction

import pytest

from evaldsl.base.report import ShownValue
from evaldsl.render import render
from evaldsl.render.json_report import dumps, to_dict
from tests.helpers import run
from tests.render import samples


def test_every_key(snapshot):
    snapshot("rejected.json", render(samples.REJECTED, "json"))


@pytest.mark.parametrize("name", samples.ALL)
def test_reads_back_with_keys_added_by_a_record(name):
    record = {**to_dict(samples.ALL[name]), "files": [{"path": "a"}], "options": {"set": {}}}
    assert json.loads(dumps(record)) == record


def test_an_error_report():
    report = json.loads(render(samples.BROKEN, "json"))
    assert (report["verdict"], report["models"]) == ("error", [])
    assert report["diagnostics"][0]["column"] == 17


@pytest.mark.parametrize(
    ("number", "value", "exact"),
    [
        (Fraction(6, 10), 0.6, "3/5"),
        (Fraction(6, 2), 3, "3"),
        (2**70 + 1, 2**70 + 1, str(2**70 + 1)),
        (3.0, 3, None),
        (0.25, 0.25, None),
        (math.inf, "inf", None),
        (-math.inf, "-inf", None),
        (math.nan, None, None),
        (None, None, None),
        pytest.param(1 + Fraction(1, 7**9000), 1, None, id="long fraction"),
        pytest.param(7**9000, "inf", None, id="long whole number"),
    ],
)
def test_numbers(number, value, exact):
    report = json.loads(render(samples.showing(ShownValue("x", number)), "json"))
    [shown] = report["models"][0]["shown"]
    assert (shown["value"], type(shown["value"]), shown["exact"]) == (value, type(value), exact)


def test_groups_that_share_most_of_a_line_each_keep_their_own():
    stores = [f'"group": null \u2028##[{at % 40}' for at in range(200)]
    truth = [int(at % 3 == 0) for at in range(200)]
    table = {"store": stores, "truth": truth, "score": [at / 200 for at in range(200)]}
    findings = run(
        """threshold = 0.5
        require accuracy >= 50% for each store
        require brier <= 0.3 for each store where positives > 1""",
        table,
    )
    assert len(findings.models[0].requirements[0].results) == 40
    assert render(findings, "json") == dumps(to_dict(findings))
