import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from evaldsl.base.wrapping import wrap

WORDS = [
    "召回率",
    "样本",
    "不通过。",
    "recall",
    "threshold，",
    "（night）",
    "“甲”",
    "95%；",
    " of ",
]


@pytest.mark.parametrize(
    ("text", "lines"),
    [("one two three four", ["one two", "three four"]),
     ("一二三四五六七八九十", ["一二三四五", "六七八九十"]),
     ("一二三四五，六七八九", ["一二三四", "五，六七八", "九"]),
     ("一二三四（五）六七八", ["一二三四", "（五）六七", "八"]),
     ("一二三recall四五", ["一二三", "recall四五"]),
     ("一二recall，三四", ["一二", "recall，三", "四"]),
     ("it is 需要检查", ["it is", "需要检查"]),
     ("billing|refund", ["billing|", "refund"]),
     ("abcdefghijkl", ["abcdefghij", "kl"])],
)  # fmt: skip
def test_where_lines_end(text, lines):
    assert wrap(text, 10) == lines


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=30), st.integers(14, 40))
def test_nothing_is_lost_and_nothing_stranded(words, width):
    text = re.sub("(?<=l)(?=[rt9])", " ", "".join(words)).strip()
    lines = wrap(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert re.findall("[a-z]+", "\n".join(lines)) == re.findall("[a-z]+", text)
    assert max(map(cell_len, lines)) <= width
    assert not re.search("(?m)^[，。；）”%]|[（“]$", "\n".join(lines))
