"""Very many groups or classes take shorter ways, which must lead to the same results."""

from collections import Counter
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from evaldsl.base.labels import natural_order, naturally_sorted
from evaldsl.counting import close_calls, vocabularies
from evaldsl.counting.row_values import RowValues
from evaldsl.counting.vocabularies import Vocabulary
from evaldsl.data import arrays
from evaldsl.data.formats import parquet
from evaldsl.data.hashing import UNIQUE_BYTES, hashes_of
from evaldsl.ir import rows as ir
from tests.helpers import shown

batches = st.lists(st.lists(st.text("ab东\0", max_size=10), min_size=1, max_size=40), max_size=5)


@pytest.mark.parametrize("collide", [False, True])
@given(batches)
def test_a_vocabulary_numbers_labels_as_a_dict_does(collide, batches):
    with pytest.MonkeyPatch.context() as patch:
        if collide:  # on the last slot, from which a search has to wrap around
            patch.setattr(vocabularies, "hashes_of", lambda texts: ~np.zeros(len(texts), "u8"))
            patch.setattr(vocabularies, "UNIQUE_BYTES", 0)
        vocabulary, known = Vocabulary(), {}
        for batch in batches:
            codes = vocabulary.learn(arrays.from_strings(batch))
            assert codes.tolist() == [known.setdefault(each, len(known)) for each in batch]
            assert list(vocabulary) == [each or None for each in known]


def test_short_texts_of_one_size_never_share_a_hash():
    texts = ["".join(each) for each in product("ab\0", repeat=UNIQUE_BYTES)]
    alone = hashes_of(arrays.from_strings(texts))
    among_others = hashes_of(arrays.from_strings([*texts, "a longer text"]))[:-1]
    assert len(set(alone.tolist())) == len(texts)
    assert alone.tolist() == among_others.tolist()


@pytest.mark.parametrize("most", [300, 200_000])
def test_many_groups_are_counted_alike_however_the_file_is_cut(tmp_path, monkeypatch, most):
    monkeypatch.setattr(vocabularies, "_MOST_LABELS", most)
    random = np.random.default_rng(0)
    stores = [f" s{at}" if at % 7 else f"s{at - 1}" for at in random.integers(1, 900, 3000)]
    stores += ["s1", None] * 400  # partitions with few labels
    costs = random.integers(100, size=len(stores)).tolist()
    pq.write_table(pa.table({"store": stores, "cost": costs}), tmp_path / "p.parquet", 500)
    own = {}
    for store, cost in zip(stores, costs, strict=True):
        own.setdefault(store and store.strip(), []).append(cost)
    wanted = [
        (store, len(own[store]), sum(own[store]), np.median(own[store]))
        for store in sorted(own, key=natural_order)
    ]
    spec = "n, sum(cost), median(cost) for each store"
    for size, jobs in [(1 << 22, 1), (1 << 13, 1), (1 << 13, 3)]:
        assert shown(spec, str(tmp_path / "p.parquet"), partition_bytes=size, jobs=jobs) == [wanted]


@given(st.lists(st.none() | st.text("aAß东01-.\0", max_size=5) | st.text("19", min_size=28)))
def test_many_labels_are_sorted_as_their_keys_say(labels):
    assert naturally_sorted(labels) == sorted(labels, key=natural_order)


def test_groups_of_two_columns_are_in_natural_order():
    names = ["cam10", "cam2", "Z", "-1", "10", "9.5", "东", None]
    pairs = [(one, other) for one in names for other in names[::-1]][::3] * 2
    (table,) = shown("n for each a, b", {"a": [a for a, _ in pairs], "b": [b for _, b in pairs]})
    in_order = sorted(Counter(pairs).items(), key=lambda each: [*map(natural_order, each[0])])
    assert table == [(*pair, rows) for pair, rows in in_order]


@pytest.mark.parametrize("page_bytes", [0, 1 << 20])
def test_the_scores_of_many_classes_in_many_frames(tmp_path, monkeypatch, page_bytes):
    monkeypatch.setattr(parquet, "_FRAME_BYTES", 1 << 14)
    monkeypatch.setattr(parquet, "_PAGE_BYTES", page_bytes)
    random, own = np.random.default_rng(0), np.arange(600) % 40
    is_own = own == np.arange(40)[:, None]
    scores = (random.random((40, 600)) + np.arange(40)[:, None] / 40 * is_own).round(1)
    columns = {f"score_c{at}": each.astype("f4") for at, each in enumerate(scores)}
    pq.write_table(pa.table({"truth": [f"c{at}" for at in own], **columns}), tmp_path / "p.parquet")
    mean, table = shown("macro_AUC; AUC for each class", str(tmp_path / "p.parquet"))
    areas = [roc_auc_score(own == at, each) for at, each in enumerate(scores)]
    assert [float(area) for _, area in table] == pytest.approx(areas, abs=1e-12)
    assert float(mean) == pytest.approx(np.mean(areas), abs=1e-12)


cells = st.floats(width=32) | st.integers(-20, 20).map(lambda tenths: tenths / 10)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=3), st.sampled_from(["f4", "f8"]))
def test_the_search_for_close_calls_is_skipped_only_where_there_is_none(pairs, kind):
    a, b = (ir.AsNumber(ir.Column(at)) for at in (0, 1))

    def truths():
        values = RowValues(len(pairs))
        for number, column in zip((a, b), np.array(pairs, kind).T, strict=True):
            values.know_numbers(number, column)
        sides = (abs(a - b), a + b + a, a * b, ir.calculate("max", a, b))
        return [values.truth(ir.holds(side, "<=", 0.3)).tolist() for side in sides]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(close_calls.CloseCalls, "_most_rounding", lambda *_: np.nan)
        wanted = truths()
    assert truths() == wanted
