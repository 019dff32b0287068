"""Random sound tables, specs for them, and the files that hold them."""

import csv
import io
import json
from dataclasses import dataclass, field
from itertools import groupby

LABELS = [("NG", "OK"), ("defect", "good"), ("不合格", "合格"), ("1", "0"), ("spam", "ham")]
GROUPS = [("night", "day"), ("夜班", "白班"), ("north", "south")]
OF_ONE_CLASS = ["recall{} >= 93%", "FN{} <= 1", "FNR{} <= 5%", "precision{} >= 93%", "F1{} >= 0.96"]
OF_ALL_CLASSES = ["accuracy{} >= 97%", "errors{} <= 2", "balanced_accuracy{} >= 0.97"]
REQUIREMENTS = {
    "labels": OF_ONE_CLASS + OF_ALL_CLASSES,
    "scores": [*OF_ONE_CLASS, "AUC{} >= 0.98"],
    "classes": [*OF_ONE_CLASS, *OF_ALL_CLASSES, "macro_F1{} >= 0.97"],
    "numbers": ["MAE{} <= 0.6", "RMSE{} <= 1", "max_error{} <= 3"],
    "requests": ["mean(latency){} <= 150", "n[latency > 500] <= 1", 'n[status == "timeout"] <= 1'],
}
FORMS = ["csv", "jsonl", "xlsx", "csv parts", "jsonl parts"]


@dataclass
class Case:
    kind: str
    spec: str
    rows: list  # of dicts, with None for a blank
    wrong: list  # those of the rows that count against the model
    form: str
    merged: str | None = None  # the column whose runs are merged
    line_end: str = "\n"
    damage: list = field(default_factory=list)  # functions of the files' bytes, by name


def case(random, kinds=tuple(REQUIREMENTS), forms=FORMS):
    """Each class has 30 rows or more in each group, and the first group has the wrong ones."""
    kind, groups = random.choice(kinds), random.choice(GROUPS)
    classes = random.choice(LABELS) + (("dent", "stain") if kind == "classes" else ())
    rows, wrong = [], []
    for group in groups:
        for truth in classes:
            mistakes = random.randint(4, 9) if group == groups[0] and truth in classes[:2] else 0
            for at in range(random.randint(40, 45)):
                rows.append({"shift": group, **_cells(random, kind, classes, truth, at < mistakes)})
                wrong += rows[-1:] * (at < mistakes)
    random.shuffle(rows)
    if kind != "requests":
        name = random.choice(["{}", "part-{:04}"]).format
        for number, row in enumerate(rows, 1):
            cells = {"id": name(number), **row}
            row.clear()
            row.update(cells)
    return Case(kind, _spec(random, kind, classes, groups), rows, wrong, random.choice(forms))


def _cells(random, kind, classes, truth, is_wrong):
    if kind == "requests":
        latency = random.randint(20, 99) + 3000 * is_wrong
        return {"latency": latency, "status": "timeout" if is_wrong else "done"}
    if kind == "numbers":
        value = random.randint(100, 999) / 10
        return {"truth": value, "prediction": round(value + 0.3 + 9 * is_wrong, 1)}
    said = classes[1 - classes.index(truth)] if is_wrong else truth
    if kind == "scores":
        return {"truth": truth, "score": (random.randint(5, 40) + 55 * (said == classes[0])) / 100}
    return {"truth": truth, "prediction": said}


def _spec(random, kind, classes, groups):
    lines = ['cautions = "block"']
    if kind not in ("numbers", "requests"):
        lines.append(f'positive = "{classes[0]}"')
    if kind == "scores":
        lines.append("threshold = 0.5")
    rows, fold = random.choice(
        [("", ""), (f'[shift == "{groups[0]}"]', ""), (f'[shift != "{groups[1]}"]', ""),
         ("", " for each shift")]
    )  # fmt: skip
    return "\n".join([*lines, f"require {random.choice(REQUIREMENTS[kind]).format(rows)}{fold}"])


def save(case, folder):
    """The path of the file, or of the folder of parts."""
    ending, *in_parts = case.form.split()
    size = -(-len(case.rows) // (3 if in_parts else 1))
    writer = {"csv": _csv, "jsonl": _jsonl, "xlsx": _xlsx}[ending]
    files = {
        f"part-{start:04}.{ending}": writer(case, case.rows[start : start + size])
        for start in range(0, len(case.rows), size)
    }
    for damage in case.damage:
        damage(files)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return str(folder if in_parts else folder / next(iter(files)))


def _csv(case, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator=case.line_end)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _jsonl(case, rows):
    return "".join(json.dumps(row, ensure_ascii=False) + case.line_end for row in rows).encode()


def _xlsx(case, rows):
    import xlsxwriter

    content, names = io.BytesIO(), list(rows[0])
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, cells in enumerate([names, *(row.values() for row in rows)]):
            sheet.write_row(at, 0, list(cells))
        if case.merged:
            column, top = names.index(case.merged), 1
            for value, run in groupby(row[case.merged] for row in rows):
                bottom = top + len(list(run)) - 1
                if bottom > top:
                    sheet.merge_range(top, column, bottom, column, value, book.add_format())
                top = bottom + 1
    return content.getvalue()
