"""Conditions on rows agree with a plain loop in which None is unknown."""

import operator
import tempfile
from fractions import Fraction
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import shown, write

SIGNS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
NUMBERS, WORDS = ["0", "1", "-2", "0.1", "1.1", "3"], ["day", "night", "夜"]
DATES = ["2025-12-31", "2026-01-01", "2026-02-01"]
CHOICES = {"a": NUMBERS, "b": NUMBERS, "light": WORDS, "date": DATES}


def known(column, test):
    return lambda row: None if row[column] is None else test(row[column])


def compared(column, sign, value):
    if column == "date":
        return f'date {sign} "{value}"', known(column, lambda cell: SIGNS[sign](cell, value))
    test = known(column, lambda cell: SIGNS[sign](Fraction(cell), Fraction(value)))
    return f"{column} {sign} {value}", test


def difference(sign, value):
    def test(row):
        if row["a"] is None or row["b"] is None:
            return None
        return SIGNS[sign](Fraction(row["a"]) - Fraction(row["b"]), Fraction(value))

    return f"a - b {sign} {value}", test


def among(column, values, negated):
    listed = ", ".join(value if column == "a" else f'"{value}"' for value in values)
    test = known(column, lambda cell: (cell in values) != negated)
    return f"{column} {'not ' * negated}in [{listed}]", test


def missing(column):
    return f"{column} is missing", lambda row: row[column] is None


def negation(inner):
    return f"not {inner[0]}", lambda row: None if inner[1](row) is None else not inner[1](row)


def joined(left, word, right):
    def test(row):
        both, decisive = (left[1](row), right[1](row)), word == "or"
        return decisive if decisive in both else None if None in both else not decisive

    return f"({left[0]} {word} {right[0]})", test


one = st.sampled_from
signs = one(list(SIGNS))
conditions = st.recursive(
    st.one_of(
        st.builds(compared, one("ab"), signs, one(NUMBERS)),
        st.builds(compared, st.just("date"), signs, one(DATES)),
        st.builds(difference, signs, one(NUMBERS)),
        *(
            st.builds(among, st.just(name), st.lists(one(CHOICES[name]), min_size=1), st.booleans())
            for name in ("a", "light", "date")
        ),
        st.builds(missing, one(list(CHOICES))),
    ),
    lambda inner: st.builds(negation, inner) | st.builds(joined, inner, one(["and", "or"]), inner),
    max_leaves=5,
)
tables = st.lists(
    st.fixed_dictionaries({name: one([*values, None]) for name, values in CHOICES.items()}),
    min_size=1,
    max_size=12,
)


@given(tables, st.lists(conditions, min_size=1, max_size=4))
def test_conditions_agree_with_a_loop(rows, picked):
    lines = [",".join(["x", *(row[name] or "" for name in CHOICES)]) + "\n" for row in rows]
    spec = "\n".join(f"n[{text}], n[not {text}]" for text, _ in picked)
    with tempfile.TemporaryDirectory() as folder:
        data = write(Path(folder, "rows.csv"), f"x,{','.join(CHOICES)}\n{''.join(lines)}")
        counts = shown(spec, data, partition_bytes=64)
    assert counts == [
        sum(test(row) is answer for row in rows) for _, test in picked for answer in (True, False)
    ]
