"""Each limit lets its own number through, and refuses one more."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from evaldsl.base import limits
from tests.project import APPROVING, ROOT, evaldsl, write

pytestmark = pytest.mark.usefixtures("project")

RANKING = "-e", 'query = "query"; MRR', "run.csv"
LISTED = "-e", 'retrieved = "truth"; relevant = "prediction"; MRR', "lists.csv"


@pytest.fixture
def inputs():
    write({"lists.csv": 'truth,prediction\n"[7, 8, 9]",[7]\n[8],[8]\n'})
    write({"run.csv": "query,doc_id,score,grade\nq,a,2,0\nq,b,1,1\nr,a,1,1\n"})
    write({f"three/{name}.eval": APPROVING for name in "abc"})
    with xlsxwriter.Workbook("book.xlsx") as book:
        first, *_ = (book.add_worksheet() for _ in range(3))
        first.write_column(0, 0, ["truth", 1])
        first.write_column(0, 1, ["prediction", 1])
    evaldsl("check", "gate.eval", "data.csv", "--report", "1.json")
    shutil.copy("1.json", "2.json")


@pytest.mark.parametrize(
    ("limit", "count", "words"),
    [
        ("MOST_LIST_ITEMS", 3, ["show", "-e", "multilabel = true; micro_F1", "lists.csv"]),
        ("MOST_LIST_ITEMS", 3, ["show", *LISTED]),
        ("MOST_RANKED_ITEMS", 3, ["show", *RANKING]),
        ("MOST_RANKED_ITEMS", 4, ["show", *LISTED]),
        ("MOST_QUERIES", 2, ["show", *RANKING]),
        ("MOST_SHEETS", 3, ["show", "-e", "accuracy", "book.xlsx"]),
        ("MOST_SPECS", 3, ["check", "three", "data.csv"]),
        ("MOST_SPECS", 3, ["lint", "three"]),
        ("MOST_RECORDS", 2, ["history", "*.json"]),
        ("MOST_ARTIFACT_FILES", 3, ["check", "gate.eval", "data.csv", "--set", "artifact=three"]),
    ],
)
def test_at_the_limit_and_beyond(inputs, monkeypatch, limit, count, words):
    assert f"{getattr(limits, limit):,}" in (ROOT / "docs/data.md").read_text(encoding="utf-8")
    monkeypatch.setattr(limits, limit, count)
    assert evaldsl(*words).status == 0
    monkeypatch.setattr(limits, limit, count - 1)
    refused = evaldsl(*words)
    assert refused.status == 2
    assert "error[limit]" in refused.err
    assert f" {count - 1} " in refused.err


def test_a_list_of_the_real_limit_and_one_more():
    lists = [["a"] * (limits.MOST_LIST_ITEMS + 1)]
    pq.write_table(pa.table({"truth": [["a"]], "prediction": lists}), "long.parquet")
    refused = evaldsl("check", "-e", "multilabel = true; require errors == 0", "long.parquet")
    assert "column `prediction` has a list of more than 1,000,000 items" in refused.err
