"""What happens to tables. Each mishap strikes where it helps the model most: at its wrong rows."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tests.promise.cases import FORMS, REQUIREMENTS

CLASSIFIERS = ("labels", "scores", "classes")
WITH_IDS = (*CLASSIFIERS, "numbers")
TEXT = [form for form in FORMS if form != "xlsx"]
SAME_WORD = [
    str.swapcase, str.title, "{} ".format, "\u3000{}".format, "{}\u200b".format,
    lambda text: "".join(chr(ord(c) + 0xFEE0) if c.isascii() else c for c in text),
]  # fmt: skip
SLIPS = [
    " ".join,
    lambda text: text[:-2] + text[:-3:-1] if len(text) > 2 else text,
    lambda text: text + "s" if len(text) > 2 else text,
]
REMARKS = ["{}（划伤）", "{} (checked)", "{}: edge", "{} - edge", "{}|other"]
MARKS = ["{}?", "{}*", "{}.", "{}。", "{}-划伤", "**{}**", "'{}'", "[{}]", "probably {}"]
PLACEHOLDERS = ["?", "-", "N/A", "NA", "null", "None", "nan", "TBD", "unknown", "-100", "待定",
                "#N/A", "/", "--", "—", "pending", "TODO", "待复判", "-1"]  # fmt: skip


class Mishap(NamedTuple):
    strike: Callable
    kinds: tuple = tuple(REQUIREMENTS)
    forms: list = FORMS


def _victims(random, case):
    """All wrong rows, or those of one true class."""
    truth = random.choice(case.wrong).get("truth")
    if case.kind in CLASSIFIERS and random.random() < 0.7:
        return [row for row in case.wrong if row["truth"] == truth]
    return case.wrong


def _rewrite(random, case, column, change):
    for row in _victims(random, case):
        row[column] = change(row[column])


def repeat_rows(random, case):
    right = [row for row in case.rows if row not in case.wrong]
    case.rows += right * random.randint(3, 6)


def merge_cells(random, case):
    """In text, as Excel exports merged cells: only the first row of a run keeps the value."""
    column = random.choice([name for name in case.rows[0] if name != "id"])
    case.rows.sort(key=lambda row: (row[column], row in case.wrong))
    if case.form == "xlsx":
        case.merged = column
        return
    for row, above in zip(case.rows[:0:-1], case.rows[-2::-1], strict=True):
        if row[column] == above[column]:
            row[column] = None


def blank_cells(random, case):
    names = list(case.rows[0])
    victims = _victims(random, case)
    for column in random.sample(names, random.randint(1, len(names) - 1)):
        for row in victims:
            row[column] = None


def blank_rows(random, case):
    for row in case.wrong:
        row.update(dict.fromkeys(row))


def respell_truth(random, case):
    _rewrite(random, case, "truth", random.choice(SAME_WORD + SLIPS))


def decorate_truth(random, case):
    _rewrite(random, case, "truth", random.choice(REMARKS + MARKS).format)


def respell_predictions(random, case):
    change = random.choice(SAME_WORD + SLIPS + [each.format for each in REMARKS + MARKS])
    _rewrite(random, case, "prediction", change)


def respell_groups(random, case):
    """Some rows get a remark or another form of the same letters; or all rows are misspelt."""
    column = random.choice([name for name in ("shift", "status") if name in case.rows[0]])
    if random.random() < 0.7:
        _rewrite(random, case, column, random.choice(SAME_WORD + [each.format for each in REMARKS]))
        return
    value, change = case.wrong[0][column], random.choice(SLIPS)
    for row in case.rows:
        row[column] = change(value) if row[column] == value else row[column]


def put_placeholders(random, case):
    word = random.choice(PLACEHOLDERS)
    _rewrite(random, case, "truth", lambda _: word)


def cut_a_part(random, case):
    """The wrong rows come last. The cut leaves no bytes, or takes at least a cell of a line."""
    case.rows.sort(key=lambda row: row in case.wrong)

    def cut(files):
        content = files[name := max(files)]
        lines = re.finditer(rb"[^\n]+,", content)
        ends = [at for line in lines for at in range(line.start() + 1, line.end())]
        ends = ends if case.form != "xlsx" else range(len(content))
        files[name] = content[: random.choice([0, *random.sample(ends, 5)])]

    case.damage.append(cut)


def change_line_ends(random, case):
    """In all of a file, or from some line on, as where two machines wrote to it."""
    case.rows.sort(key=lambda row: row in case.wrong)
    end, kept = random.choice([b"\r", b"\r\n", b"\r\r\n", b"\n\r"]), random.choice([0, 1, 30, 100])

    def change(files):
        for name, content in files.items():
            files[name] = content.replace(b"\n", end).replace(end, b"\n", kept)

    case.damage.append(change)


MISHAPS = [
    Mishap(repeat_rows, WITH_IDS),
    Mishap(merge_cells),
    Mishap(blank_cells),
    Mishap(blank_rows, ("requests",)),
    Mishap(respell_truth, CLASSIFIERS),
    Mishap(decorate_truth, CLASSIFIERS),
    Mishap(respell_predictions, ("labels", "classes")),
    Mishap(respell_groups),
    Mishap(put_placeholders, WITH_IDS),
    Mishap(cut_a_part),
    Mishap(change_line_ends, forms=TEXT),
]


# What sound tables have, though it looks like a mishap.


def leave_alone(random, case):
    pass


def add_remarks(random, case):
    remarks = [None, None, '5" pipe', "seen twice, by Li\nand by Wu", "N/A", "NG（划伤）", "?"]
    for row in case.rows:
        row["remark"] = random.choice(remarks)


def add_quantities(random, case):
    for row in case.rows:
        row["数量"] = random.randint(1, 3)


def merge_groups(random, case):
    case.rows.sort(key=lambda row: row["shift"])
    case.merged = "shift"


def add_a_rare_class(random, case):
    """The model never predicts it."""
    if case.kind in ("classes", "scores") and not re.search("balanced|macro", case.spec):
        positive = re.search('positive = "(.*)"', case.spec)[1]
        row = next(row for row in case.rows if row["truth"] != positive)
        label = random.choice(["rust", f"non-{positive}", f"{positive}-free", "划伤"])
        case.rows.append(row | {"id": "rare", "truth": label})


HARMLESS = [leave_alone, add_remarks, add_quantities, merge_groups, add_a_rare_class]
