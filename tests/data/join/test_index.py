import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.data.hashing import hashes_of
from evaldsl.data.join import ids, index
from tests.data.reading import EXECUTOR, look

TEXTS = st.lists(st.text("ab\0", max_size=3) | st.text("ab", min_size=9, max_size=9), max_size=40)


def all_alike(texts):
    return np.zeros(len(texts), np.uint64)


@pytest.mark.parametrize("hashes", [hashes_of, all_alike])
@given(texts=TEXTS, others=TEXTS, step=st.sampled_from([3, 100]))
def test_each_text_is_found_at_its_first_row(hashes, texts, others, step):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "_FEW", 0)
        patch.setattr(index, "_STEP", step)
        patch.setattr(index, "hashes_of", hashes)
        found = index.index_in(
            pa.array(texts, pa.string()), pa.array(others, pa.large_string()), EXECUTOR
        )
    assert found.tolist() == [others.index(text) if text in others else -1 for text in texts]


def test_many_texts_are_found_as_arrow_finds_them():
    numbers = np.random.default_rng(0).integers(300_000, size=(2, 200_000))
    texts, others = (pa.array(each).cast(pa.string()) for each in numbers)
    expected = index.compute().index_in(texts, others).fill_null(-1)
    assert np.array_equal(index.index_in(texts, others, EXECUTOR), expected)


@pytest.mark.parametrize("narrow_bytes", [3, 1000])
def test_ids_are_gathered_whatever_the_width_of_their_offsets(narrow_bytes, save, monkeypatch):
    monkeypatch.setattr(ids, "_MOST_NARROW_BYTES", narrow_bytes)
    path = save("id,a\nab,1\n,1\n猫,1\nlonger,1\n")
    found = look(path, lambda source: ids.read_ids(source, [0], EXECUTOR), size=1)
    assert found.values.to_pylist() == ["ab", None, "猫", "longer"]
