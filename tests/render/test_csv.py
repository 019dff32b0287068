import csv
import io
import math
from fractions import Fraction

import pytest

from evaldsl.base.report import Table
from evaldsl.messages import verbatim
from evaldsl.render.csv_export import render_csv
from tests.render import samples


def read(table):
    return list(csv.reader(io.StringIO(render_csv(table).decode("utf-8-sig"), newline="")))


def test_whole_file():
    assert render_csv(samples.BY_CAMERA).decode() == (
        '\ufeff"camera","n","recall","MCC"\r\n'
        '"东门",1200,0.6666666666666666,0.5\r\n'
        '"b",40,0.9,-0.1234\r\n'
        '"(missing)",3,,1\r\n'
    )


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "＝1"])
def test_text_never_becomes_a_formula(text):
    for cell in (text, verbatim(text)):
        assert read(Table("t", (cell,), ((cell,),), ("text",))) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["-1", "a=b", 'say "x", twice', "two\nlines", ""])
def test_other_text_is_unchanged(text):
    assert read(Table("t", ("label",), ((text,),), ("text",)))[1] == [text]


def test_numbers():
    row = (-3, Fraction(4, 2), 1e-30, math.inf, -math.inf, math.nan)
    table = Table("t", tuple("abcdef"), (row,), ("number",) * 6)
    assert read(table)[1] == ["-3", "2", "1e-30", "inf", "'-inf", ""]
