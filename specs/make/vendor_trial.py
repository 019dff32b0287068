"""Writes specs/data/vendor_trial.xlsx: two made-up trials of a vendor's inspection model.

In the first, line 3 misses defects at night. The second is on new parts, with that mended.

Run: python specs/make/vendor_trial.py
"""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import xlsxwriter

TARGET = Path(__file__).resolve().parent.parent / "data" / "vendor_trial.xlsx"
COLUMNS = ["编号", "检测日期", "产线", "班次", "材质", "人工复判", "AI判定"]
PARTS, DAYS = 1800, 6


def trial(seed: int, first_day: date, missed_in_the_dark: float) -> Iterator[list[object]]:
    # Only `random()` gives the same numbers in every version of Python.
    chance = random.Random(seed).random

    def one_of(*values: str) -> str:
        return values[int(chance() * len(values))]

    for number in range(PARTS):
        day = first_day + timedelta(number * DAYS // PARTS)
        line, shift = one_of("1号线", "2号线", "3号线"), one_of("白班", "白班", "夜班")
        is_defect = chance() < 0.25
        missed = missed_in_the_dark if (line, shift) == ("3号线", "夜班") else 0.015
        flagged = is_defect != (chance() < (missed if is_defect else 0.025))
        verdicts = ["NG" if each else "OK" for each in (is_defect, flagged)]
        part = f"P{day:%m%d}-{number + 1:04}"
        yield [part, day, line, shift, one_of("铝", "钢", "铜"), *verdicts]


def main() -> None:
    trials = {
        "首轮": trial(1, date(2025, 3, 3), missed_in_the_dark=0.5),
        "复测": trial(2, date(2025, 3, 24), missed_in_the_dark=0.015),
    }
    with xlsxwriter.Workbook(TARGET, {"default_date_format": "yyyy-mm-dd"}) as book:
        title = book.add_format({"bold": True, "font_size": 14, "align": "center"})
        header = book.add_format({"bold": True, "bg_color": "#DDEBF7", "bottom": 1})
        for name, rows in trials.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, len(COLUMNS) - 1, 13)
            sheet.freeze_panes(2, 0)
            sheet.merge_range(0, 0, 0, len(COLUMNS) - 1, f"外观检测试运行记录（{name}）", title)
            sheet.write_row(1, 0, COLUMNS, header)
            for at, row in enumerate(rows, 2):
                sheet.write_row(at, 0, row)
            sheet.write_row(PARTS + 3, 0, ["制表：", None, "审核："])


if __name__ == "__main__":
    main()
