import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from evaldsl.base.formatting import format_number
from evaldsl.messages import listing, msg, plural, speaking, verbatim
from tests.messages.pseudo import disguised, language


def rows(count):
    return plural(count, "{count:,} row", "{count:,} rows")


@pytest.mark.parametrize(("count", "text"), [(0, "0 rows"), (1, "1 row"), (1200, "1,200 rows")])
def test_english_needs_no_catalogue(count, text):
    assert str(rows(count)) == text


def test_a_message_and_those_inside_it_take_the_language_in_which_they_are_shown():
    message = listing([rows(1), format_number(math.inf), "text"])
    with speaking(language()):
        assert str(message) == disguised("1 rows, infinity and ") + "text"
    assert str(message) == "1 row, infinity and text"


def test_other_threads_keep_their_language():
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with speaking(language()):
            assert pool.submit(str, rows(2)).result() == "2 rows"


def test_users_text_is_never_a_template():
    with speaking(language()):
        assert str(verbatim("total")) == "total"
        assert str(msg("line {line}", line="{total}")) == disguised("line ") + "{total}"


def test_messages_of_equal_parts_are_equal_even_from_another_process():
    message = listing([rows(1), verbatim("a")])
    assert len({message, pickle.loads(pickle.dumps(message)), listing([rows(2), "a"])}) == 2


@pytest.mark.parametrize(
    ("items", "options", "text"),
    [("", {}, ""), ("a", {}, "a"), ("abc", {}, "a, b and c"), ("ab", {"last": "or"}, "a or b"),
     ("abcd", {"most": 2}, "a, b and 2 more")],
)  # fmt: skip
def test_lists(items, options, text):
    assert str(listing(items, **options)) == text
