"""Ten scores for each row in one cell, beside the same scores in ten columns."""

import subprocess
import sys

from benchmarks.samples import FOLDER
from benchmarks.timing import evaldsl, heading, in_turns, row

_FORMS = ("columns.parquet", "numbers.parquet", "numbers.jsonl", "numbers.csv", "objects.parquet",
          "objects.jsonl", "objects.csv")  # fmt: skip
_CLASSES = 10


def _write(form, rows, path):
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)
    scores = random.dirichlet(np.ones(_CLASSES), rows).round(6)
    table = pl.DataFrame(scores, [f"output_{at}" for at in range(_CLASSES)])
    shape, _, kind = form.partition(".")
    cells = [pl.col(name) for name in table.columns]
    if shape == "objects":
        cells = [pl.struct(label=pl.lit(str(at)), score=cell) for at, cell in enumerate(cells)]
    if kind == "csv":
        texts = (c.struct.json_encode() if shape == "objects" else c.cast(pl.String) for c in cells)
        table = table.select(output=pl.format("[{}]", pl.concat_str(texts, separator=", ")))
    elif shape != "columns":
        table = table.select(output=pl.concat_list(cells))
    table = table.with_columns(truth=random.integers(_CLASSES, size=rows))
    getattr(table, f"write_{'ndjson' if kind == 'jsonl' else kind}")(path)


def _command(form, rows):
    path = FOLDER / f"{rows}-scores-{form}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", __name__, form, str(rows), path], check=True)
    name = "output_{class}" if form.startswith("columns") else "output"
    return evaldsl("show", f'scores = "{name}"; accuracy, log_loss', path)


def run(options):
    heading("Scores", "Time", "Against columns", "Memory")
    forms = [form for form in _FORMS if options.k in form or form == _FORMS[0]]
    commands = {form: _command(form, options.rows // 10) for form in forms}
    timings = in_turns(commands, min(options.rounds, 3))
    for form, each in timings.items():
        ratio = each.seconds / timings[_FORMS[0]].seconds
        row(form, f"{each.seconds:.1f} s", f"{ratio:.1f}×", f"{each.megabytes:.0f} MB")


if __name__ == "__main__":
    _write(sys.argv[1], int(sys.argv[2]), sys.argv[3])
