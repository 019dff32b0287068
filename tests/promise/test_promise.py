"""No ordinary mishap turns a rejection into an approval, and sound tables raise no caution.

The mishaps that cannot be seen, and so are not tried, are listed in docs/cautions.md.
"""

import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, note, settings
from hypothesis import strategies as st

from tests.helpers import run
from tests.promise import mishaps
from tests.promise.cases import case, save

RANDOMS = st.randoms(use_true_random=True)


def judged(case):
    with tempfile.TemporaryDirectory() as folder:
        return run(case.spec, save(case, Path(folder, "data")))


@pytest.mark.parametrize("mishap", mishaps.MISHAPS, ids=lambda each: each.strike.__name__)
@settings(max_examples=settings().max_examples // 6)
@given(random=RANDOMS)
def test_no_mishap_approves_a_rejected_model(mishap, random):
    table = case(random, mishap.kinds, mishap.forms)
    assume(judged(table).verdict == "rejected")
    mishap.strike(random, table)
    note(f"{table.spec}\n{table.form}, with wrong rows such as {table.wrong[:3]}")
    assert judged(table).verdict != "approved"


@given(RANDOMS)
def test_sound_tables_raise_no_caution(random):
    table = case(random)
    if table.kind in mishaps.CLASSIFIERS:
        table.spec += "\nrequire F1 >= 0.7"  # or a constant answer might pass
    table.line_end = random.choice(["\n", "\r\n"])
    if is_good := random.random() < 0.7:
        table.rows = [row for row in table.rows if row not in table.wrong]
    random.choice(mishaps.HARMLESS)(random, table)
    note(f"{table.spec}\n{table.form}, with rows such as {table.rows[:3]}")
    findings = judged(table)
    assert not findings.cautions
    assert findings.verdict in (("approved",) if is_good else ("approved", "rejected"))
