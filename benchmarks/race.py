"""evaldsl beside Polars, DuckDB and pandas with scikit-learn, whose answers must agree."""

import json
import math
import sys
from pathlib import Path

from benchmarks.samples import POSITIVE, sample
from benchmarks.timing import evaldsl, heading, in_turns, row

SPEC = f"""positive = "{POSITIVE}"; slice elderly = age >= 65
recall, accuracy, recall[elderly], accuracy[elderly]
recall, accuracy for each light
recall, accuracy for each device
recall, accuracy for each region
recall, accuracy for each light, device
"""
WITH_AUC = SPEC + "AUC\nAUC for each device\n"
_RIVALS = Path(__file__).with_name("rivals.py")


def _answers(report):
    for item in json.loads(report)["models"][0]["shown"]:
        if "rows" not in item:
            metric, _, rows = item["name"].rstrip("]").partition("[")
            yield f"{metric} {rows}", item["value"]
            continue
        groups = item["name"].partition("for each")[2].count(",") + 1
        for cells in item["rows"]:
            for metric, value in zip(item["columns"][groups:], cells[groups:], strict=True):
                yield f"{metric} {','.join(cells[:groups])}", value


def _insist_on_agreement(timings):
    ours = {key: value for key, value in _answers(timings["evaldsl"].output) if value is not None}
    for rival in timings.keys() - {"evaldsl"}:
        theirs = json.loads(timings[rival].output)
        for key in ours.keys() | theirs.keys():
            if not math.isclose(ours.get(key, math.nan), theirs.get(key, math.nan), abs_tol=1e-9):
                sys.exit(f"{key}: evaldsl has {ours.get(key)}, and {rival} has {theirs.get(key)}")


def run(options):
    heading(
        "Workload", "evaldsl", "Polars", "DuckDB", "pandas + scikit-learn", "Share of the fastest"
    )
    workloads = {
        "100 rows, CSV": ("plain.csv", 100, False),
        "CSV": ("plain.csv", options.rows, False),
        "Parquet": ("plain.parquet", options.rows, False),
        "CSV with AUC": ("plain.csv", options.rows, True),
        "Parquet with AUC": ("plain.parquet", options.rows, True),
    }
    for name, (form, rows, auc) in workloads.items():
        if options.k not in name:
            continue
        path = sample(form, rows)
        commands = {"evaldsl": evaldsl("show", WITH_AUC if auc else SPEC, path, "--format", "json")}
        for rival in ("polars", "duckdb", "pandas"):
            commands[rival] = [sys.executable, _RIVALS, rival, path, *["auc"] * auc]
        slowest = {"pandas": commands.pop("pandas")}
        timings = in_turns(commands, options.rounds) | in_turns(slowest, 1)
        _insist_on_agreement(timings)
        share = timings["evaldsl"].seconds / min(
            timings[each].seconds for each in ("polars", "duckdb")
        )
        row(
            name,
            *(f"{t.seconds:.2f} s, {t.megabytes:,.0f} MB" for t in timings.values()),
            f"{share:.2f}",
        )
