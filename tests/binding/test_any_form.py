"""However a table is saved and however finely it is cut, the report is the clean file's."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.render.json_report import to_dict
from tests.data.writers import Style, Table, styles, write
from tests.helpers import run

NAMES = ["真实标签", "prediction", "score", "light", "age"]
SPEC = """
positive = "需要检查"
require FN <= 1; require accuracy[night] >= 50%; require AUC >= 0.5
warn recall(threshold = 0.5) >= 50% for each light
show n[age >= 65], n[age is missing], confusion
show n, FP for each bins(age, [18, 65])
"""
classes = st.sampled_from(["需要检查", "正常"])
rows = st.tuples(
    classes,
    classes,
    st.sampled_from(["0", "0.25", "0.5", "0.75", "1"]),
    st.sampled_from(["day", "dusk, wet", 'a "b"', "Zürich", None]),
    st.sampled_from(["7", "18", "65", None]),
)
# The bare word, a class and the score's range are all settled only here.
LAST = [("正常", "正常", "0.25", "day", "7"), ("需要检查", "正常", "0", "night", "70")]


def report(table, style, **options):
    with tempfile.TemporaryDirectory() as folder:
        findings = run(SPEC, str(write(table, style, Path(folder))), **options)
    assert findings.verdict != "error", findings.diagnostics
    return [(model["results"], model["shown"]) for model in to_dict(findings)["models"]]


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(rows, max_size=10), styles(), st.sampled_from([32, 200]))
def test_every_form_gives_the_clean_report(first, style, partition_bytes):
    table = Table(NAMES, [*first, *LAST])
    assert report(table, style, partition_bytes=partition_bytes) == report(table, Style())
