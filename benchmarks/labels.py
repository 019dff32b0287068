"""A million rows with several of 100 labels, in each form that they come in."""

import subprocess
import sys

from benchmarks.samples import FOLDER
from benchmarks.timing import evaldsl, heading, in_turns, row

_FORMS = ("lists.parquet", "lists.jsonl", "lists.csv", "joined.csv", "indicators.parquet",
          "columns.parquet")  # fmt: skip
_LABELS = [f"label{at}" for at in range(100)]
_ASKED = "micro_F1, macro_F1, samples_F1, hamming_loss; precision, recall for each class"


def _write(form, rows, path):
    import numpy as np
    import polars as pl
    import pyarrow as pa

    random = np.random.default_rng(1)
    truth = random.integers(100, size=(rows, len(_LABELS)), dtype=np.int8) < 3
    said = truth ^ (random.integers(100, size=truth.shape, dtype=np.int8) < 1)
    shape, _, kind = form.partition(".")
    columns = {}
    for role, marks in (("truth", truth), ("prediction", said)):
        if shape == "columns":
            columns |= {f"{role}_{x}": marks[:, at].view(np.int8) for at, x in enumerate(_LABELS)}
        elif shape == "indicators":
            columns[role] = pl.Series(marks.view(np.int8))
        else:
            items = pa.array(_LABELS).take(marks.nonzero()[1])
            cells = pl.Series(pa.ListArray.from_arrays(np.r_[0, marks.sum(1).cumsum()], items))
            if shape == "joined":
                cells = cells.list.join("|")
            elif kind == "csv":
                cells = "[" + cells.list.eval("'" + pl.element() + "'").list.join(", ") + "]"
            columns[role] = cells
    getattr(pl.DataFrame(columns), f"write_{'ndjson' if kind == 'jsonl' else kind}")(path)


def _command(form, rows):
    path = FOLDER / f"{rows}-labels-{form}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", __name__, form, str(rows), path], check=True)
    head = 'multilabel = "|"' if form.startswith("joined") else "multilabel = true"
    if form.startswith("columns"):
        classes = ", ".join(f'"{label}"' for label in _LABELS)
        head += f"; classes = [{classes}]; "
        head += 'truth = "truth_{class}"; prediction = "prediction_{class}"'
    return evaldsl("show", f"{head}; {_ASKED}", path)


def run(options):
    heading("Labels", "Time", "Against typed lists", "Memory")
    forms = [form for form in _FORMS if options.k in form or form == _FORMS[0]]
    commands = {form: _command(form, options.rows // 10) for form in forms}
    timings = in_turns(commands, min(options.rounds, 3))
    for form, each in timings.items():
        ratio = each.seconds / timings[_FORMS[0]].seconds
        row(form, f"{each.seconds:.1f} s", f"{ratio:.1f}×", f"{each.megabytes:.0f} MB")


if __name__ == "__main__":
    _write(sys.argv[1], int(sys.argv[2]), sys.argv[3])
