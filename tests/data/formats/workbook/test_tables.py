"""Finding the table among a workbook's sheets, titles, footers and stray cells."""

import datetime

import pytest

import evaldsl
from tests.data.reading import column, lines_of, look, notes, read, refusal

TABLE = [["序号", "人工", "AI", "件数"], [1, "NG", "NG", 3], [2, "NG", "OK", 4], [3, "OK", "OK", 5]]
ROLES = 'truth = "人工"; prediction = "AI"; positive = "NG"; '


def test_a_sheet_with_a_title_and_typed_cells(workbook, size):
    rows = [["Run 7"], [], ["a", "b"], [1, datetime.date(2026, 1, 31)], [], ["#N/A", True]]
    assert read(workbook(one=rows), size=size) == {"a": ["1", "#N/A"], "b": ["2026-01-31", "true"]}
    assert look(workbook(one=rows), lines_of, size) == [4, 6]


def test_choosing_a_sheet(workbook):
    path = workbook(one=[["a", "b"], [1, 1]], two=[["a", "b"], [2, 2]])
    assert refusal(path).code == refusal(path, sheet="three").code == "missing-setting"
    assert read(path, sheet="Two")["a"] == ["2"]
    assert notes(workbook(readme=[["By Ann"]], one=[["a", "b"], [1, 1]])) == ["sheet"]


def test_the_hint_reads_every_sheet_of_the_table(workbook):
    path = workbook(summary=[["k", "v"], ["n", 5]], 甲=TABLE, 乙=[["标题"], *TABLE[:3], ["合计"]])
    offered = refusal(path).hint.rpartition(": ")[2]
    spec = f'{offered}; {ROLES} require n == 5 and n[sheet == "乙"] == 2 and FN == 2'
    assert evaldsl.check(spec, path).approved


def test_listed_sheets_are_matched_by_name_and_told_apart(workbook, size):
    path = workbook(one=[["a", "b"], [1, 2]], two=[["b", "a"], [4, 3]], odd=[["a", "c"], [1, 1]])
    found = read(path, size=size, sheet=("one", "two", "One"))
    assert found == {"a": ["1", "3"], "b": ["2", "4"], "sheet": ["one", "two"]}
    assert "p.xlsx[odd]" in refusal(path, sheet=("one", "odd")).message
    assert refusal(path, sheet=("one", "Sheet")).code == "no-rows"


@pytest.mark.parametrize(
    "footer",
    [
        [["合计"]],
        [["合  计", None, None, 12], [], ["制表：      审核："]],
        [["制表：", "张三", "审核：", "李四"]],
        [["制表人：张三", None, "审核人：李四"], ["日期：2026-01-31"]],
        [[None, "Total"], ["Prepared by Ann"]],
    ],
)
def test_footers_are_skipped_with_a_note(workbook, footer):
    path = workbook(one=TABLE + footer)
    assert notes(path) == ["footer-rows"]
    assert read(path) == read(workbook(one=TABLE))


def test_a_total_stops_only_a_spec_that_it_could_be_a_row_for(workbook):
    path = workbook(one=[*TABLE, ["合计", None, None, 99]])
    assert evaldsl.check(ROLES + "require n == 3", path).approved
    for path in (workbook(one=[*TABLE, ["合计", 2]]), workbook(one=[*TABLE, ["合计", None, 1]])):
        with pytest.raises(evaldsl.Error, match="total"):
            evaldsl.check(ROLES + "require accuracy >= 0.1", path)


@pytest.mark.parametrize(
    "rows",
    [
        [["sum", 1], ["sum", 2]],
        [["add", "x"], ["total", "y"]],
        [["通过", "通过"], ["审核", None]],
        [["add", "x", None, 1], ["total", "x"]],
    ],
)
def test_a_footer_word_may_be_a_value(workbook, rows):
    assert len(column(workbook(one=[["a", "b"], *rows]), "a")) == 2


@pytest.mark.parametrize(
    ("last", "says"),
    [
        ([[1, "=A3"]], "never stored"),
        ([["=A2", "=B2"]], "never stored"),
        ([[1, "#DIV/0!"]], "#DIV/0!"),
        ([["a", "b"]], "repeats the header"),
        ([[], ["Exported by Ann"]], "remark"),
        ([["合计", 1]], "total"),
    ],
)
def test_cells_that_are_no_data(workbook, size, last, says):
    found = refusal(workbook(one=[["a", "b"], [1, 1], *last]), size)
    assert (found.code, found.line) == ("bad-row", 2 + len(last))
    assert says in found.message


def test_a_subtotal_is_not_judged(workbook):
    found = refusal(workbook(one=[["lot", "y", "pred"], ["A", 1, 2], ["小计", 1, 2], ["B", 3, 3]]))
    assert (found.code, found.line) == ("bad-row", 3)


def test_merged_headings_need_header_and_the_hint_gives_it(workbook):
    rows = [["验收"], ["序号", "人工", None, "AI"], [None, "结果", "类型", "结果", "类型"]]
    rows += [[1, "NG", "划伤", "OK", "无"]] * 3
    for merged in (["A2:A3", "B2:C2", "D2:E2"], ["B2:C2", "D2:E2"]):
        path = workbook(one=rows, merged=["A1:E1", *merged])
        names = list(read(path, header=(2, 3)))
        assert names == ["序号", "人工.结果", "人工.类型", "AI.结果", "AI.类型"]
    path = workbook(
        one=[["id", "gold", "AI"], [None, None, "a", "b"], [1, 1, 1, 1]], merged=["C1:D1"]
    )
    assert "header = [1, 2]" in refusal(path).hint
    assert refusal(path, header=(9,)).code == "bad-file"


def test_a_sheet_with_no_header(workbook):
    path = workbook(one=[[None, 1, 0.5], [None, 0, 0.25], [None, 1, 0.75]])
    assert notes(path) == ["no-header"]
    assert read(path, columns=("truth", "score"))["truth"] == ["1", "0", "1"]
    assert refusal(path, columns=("truth",)).code == "bad-row"


@pytest.mark.parametrize("place", ["XFD1048576", "XFD1", "A1048576", "G9", "G3"])
def test_a_stray_cell_is_no_part_of_the_table(workbook, place):
    expected = read(workbook(one=TABLE))
    path = workbook(one=TABLE, cells={place: "x"})
    assert (read(path), notes(path)) == (expected, ["stray-cells"])
    assert look(path, lines_of) == [2, 3, 4]
    assert read(workbook(one=TABLE, other=[["By Ann"]], cells={place: "x"})) == expected


def test_a_row_far_below_is_still_a_row(workbook):
    path = workbook(one=TABLE, cells={"B900000": "NG", "C900000": "OK"})
    assert look(path, lines_of) == [2, 3, 4, 900_000]


def test_a_matrix_on_each_sheet(workbook):
    one = [[None, None, "预测"], [None, None, "NG", "OK"], ["真实", "NG", 9, 1], [None, "OK", 2, 8]]
    path = workbook(
        two=[[None, "OK", "NG"], ["NG", 3, 4], ["合计", 3, 4]], one=one, merged=["A3:A4"]
    )
    spec = 'sheet = ["one", "two"]; matrix = "truth down"; positive = "NG"; '
    assert evaldsl.check(spec + 'require FN == 4 and FN[sheet == "two"] == 3', path).approved
