"""Ids that repeat among the rows of one result."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.counting import id_samples
from evaldsl.data.hashing import hashes_of
from tests.helpers import codes, run, write

GATE = "require accuracy >= 10%"


def table(ids, **more):
    truths = [len(str(each)) % 2 for each in ids]
    return pa.table({"id": ids, "truth": truths, "prediction": truths} | more)


def said(spec, *data, **options):
    findings = run(spec, *data, **options)
    assert findings.verdict != "error", findings.diagnostics
    return [each for each in findings.diagnostics if each.code == "duplicate-id"]


@given(st.lists(st.text("ab\0缺", max_size=30), min_size=1))
def test_hashes_are_equal_only_for_equal_texts(texts):
    hashes = hashes_of(pa.array(["skipped", *texts])[1:]).tolist()
    assert len(set(zip(texts, hashes, strict=True))) == len(set(texts)) == len(set(hashes))


@given(st.lists(st.text("ab\0缺", max_size=30), min_size=1))
def test_a_hash_does_not_depend_on_the_lengths_of_other_texts(texts):
    alone = [hashes_of(pa.array([text, text]))[1] for text in texts]
    assert hashes_of(pa.array(texts)).tolist() == alone


@given(st.lists(st.tuples(st.integers(0, 25), st.sampled_from("xy")), min_size=1, max_size=20))
def test_the_count_is_that_of_a_plain_loop(rows):
    data = table([f"item{at}" for at, _ in rows], site=[site for _, site in rows])
    for spec, keys in ((GATE, [at for at, _ in rows]), (f"{GATE} for each site", rows)):
        extra = sum(count - 1 for count in Counter(keys).values())
        found = [each.message.split()[0] for each in said(spec, data)]
        assert found == ([str(extra)] if extra else [])


def test_it_names_the_first_repeated_id_and_its_line(tmp_path):
    path = write(tmp_path / "p.csv", "id,truth,prediction\na,1,1\n b,0,0\nc,1,1\nb,0,0\nc,1,1\n")
    (found,) = said(GATE, path)
    assert found.caution and found.line == 3
    assert '2 rows repeat the "id" of an earlier one, such as "b"' in found.message


@pytest.mark.parametrize(
    "spec",
    [
        'require accuracy[site == "x"] >= 10%',
        "require min(accuracy for each site) >= 10%",
        "require min(accuracy for each id) >= 10%",
        f'exclude site == "y"; {GATE}',
        f'subject = "id"; {GATE}',
        f'count = "k"; {GATE}',
        f'id = ["id", "site"]; {GATE}',
        'require n[site == "x"] >= 1; show accuracy',
    ],
)
def test_repeats_that_are_declared_or_in_other_results_are_sound(spec):
    data = table(["a", "bb", "a", "bb"], site=["x", "x", "y", "y"], k=[1, 2, 1, 2])
    assert said(GATE, data) and not said(spec, data)


def test_blank_ids_name_nothing():
    assert not said(GATE, table(["a", None, "", None]))


def test_ids_that_number_each_part_count_only_if_they_are_set(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.csv", "id,truth,prediction\n0,1,1\n1,0,0\n2,1,1\n")
    assert not said(GATE, str(tmp_path))
    assert said(f'id = "id"; {GATE}', str(tmp_path))
    assert said(GATE, table([0, 1, 2, 0, 1, 2]))


def test_a_repeat_in_late_rows_is_found(tmp_path):
    rows = "".join(f"r{at},{at % 2},1\n" for at in [*range(9000), 17])
    path = write(tmp_path / "p.csv", "id,truth,prediction\n" + rows)
    assert "duplicate-id" in codes(run(GATE, path, partition_bytes=1 << 12))


def test_a_sample_is_the_same_however_the_rows_are_cut_or_ordered(tmp_path, monkeypatch):
    monkeypatch.setattr(id_samples, "SAMPLE_SIZE", 500)
    monkeypatch.setattr("evaldsl.counting.scan._MOST_WAITING_ENTRIES", 100)
    random, counts = np.random.default_rng(0), set()
    for size in (1 << 10, 1 << 13, 1 << 22):
        ids = random.permutation([*range(5000), *range(1000)])
        rows = "".join(f"r{at},{at % 2},1\n" for at in ids)
        path = write(tmp_path / "p.csv", "id,truth,prediction\n" + rows)
        (found,) = said(GATE, path, partition_bytes=size)
        counts.add(int(found.message.removeprefix("in a sample of the ids, ").split()[0]))
    assert len(counts) == 1 and 70 < counts.pop() < 130


@pytest.mark.parametrize(("truths", "agree"), [([1, 0, 1], True), ([1, 0, 0], False)])
def test_the_sample_tells_whether_an_id_keeps_its_truth(truths, agree, monkeypatch):
    from evaldsl.binding.repeats import RepeatedIds

    samples = []
    original = RepeatedIds._caution
    monkeypatch.setattr(
        RepeatedIds, "_caution", lambda self, one: samples.append(one) or original(self, one)
    )
    said(GATE, table(["a", "b", "a"], truth=truths))
    assert [each.truths_agree for each in samples] == [agree]
