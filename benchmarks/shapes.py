"""Awkward shapes of data, beside the fastest hand-written program. The answers must agree."""

import json
import math
import sys
from pathlib import Path

from benchmarks.samples import sample
from benchmarks.timing import evaldsl, heading, in_turns, once, row

_RIVALS = Path(__file__).with_name("shape_rivals.py")


def _cases(rows):
    """Each has its rivals' job, its files, a quantity to limit, and how that is grouped."""
    half = rows // 2
    return {
        "100,000 groups": ("groups", [("groups.parquet", rows)], "accuracy", "for each region"),
        "1,000 classes with scores": ("classes", [("scores.parquet", 50_000)], "macro_AUC", ""),
        "3,000 small parts": ("parts", [("parts.folder", 600_000)], "accuracy", ""),
        "JSON Lines": ("lines", [("plain.jsonl", half)], "accuracy", ""),
        "A join by text ids": (
            "join",
            [("baseline.csv", half), ("truth.csv", half)],
            "accuracy",
            "",
        ),
    }


def run(options):
    heading("Shape", "evaldsl", "The fastest rival", "Share of its time")
    for name, (job, forms, metric, each) in _cases(options.rows).items():
        if options.k not in name:
            continue
        paths = [sample(*form) for form in forms]
        files = "".join(
            f'{key} = "{path}"\n' for key, path in zip(("data", "labels"), paths, strict=False)
        )
        commands = {"evaldsl": evaldsl("check", f"{files}require {metric} >= 50% {each}")}
        for rival in ("numpy",) if job == "classes" else ("polars", "duckdb"):
            commands[rival] = [sys.executable, _RIVALS, rival, job, *paths]
        rivals = in_turns(commands, options.rounds)
        ours = rivals.pop("evaldsl")
        lowest = f"min({metric} {each})" if each else metric
        report = json.loads(once(evaldsl("show", files + lowest, "--format", "json")).output)
        answer = report["models"][0]["shown"][0]["value"]
        for rival, timing in rivals.items():
            if not math.isclose(answer, float(timing.output), abs_tol=1e-9):
                sys.exit(f"{name}: evaldsl has {answer}, and {rival} has {timing.output}")
        rival = min(rivals, key=lambda rival: rivals[rival].seconds)
        cells = (f"{t.seconds:.2f} s, {t.megabytes:,.0f} MB" for t in (ours, rivals[rival]))
        row(
            name,
            next(cells),
            f"{rival}: {next(cells)}",
            f"{ours.seconds / rivals[rival].seconds:.1f}",
        )
