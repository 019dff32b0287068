"""A TREC run with 1,000 items for each query, against pytrec-eval-terrier, reading included."""

import json
import math
import subprocess
import sys

from benchmarks.samples import FOLDER
from benchmarks.timing import evaldsl, heading, in_turns, row

_ITEMS, _JUDGED, _DOCUMENTS = 1_000, 50, 9_000_000
_METRICS = "NDCG(k = 10), MAP, MRR, precision_at(k = 10), recall_at(k = 100)"
_PEER = """
import json, sys, pytrec_eval
names = ["ndcg_cut_10", "map", "recip_rank", "P_10", "recall_100"]
with open(sys.argv[1]) as run, open(sys.argv[2]) as qrels:
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), names)
    found = evaluator.evaluate(pytrec_eval.parse_run(run)).values()
print(json.dumps([sum(each[name] for each in found) / len(found) for name in names]))
"""


def _write(queries, order, run, qrels):
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)
    # Each query has some judged items that the run lacks.
    width = _ITEMS + _JUDGED // 5
    steps = random.integers(1, _DOCUMENTS // width, (queries, width))
    items = pl.DataFrame(
        {
            "query": np.repeat(np.arange(queries), width),
            "item": random.permuted(steps.cumsum(axis=1), axis=1).ravel(),
            "rank": np.tile(np.arange(1, width + 1), queries),
            "score": -np.sort(-random.gamma(4, 3, (queries, width)).round(4)).ravel(),
        }
    ).with_columns(item=pl.format("D{}", "item"))
    ranked = items.filter(pl.col("rank") <= _ITEMS)
    ranked = ranked.sample(fraction=1, shuffle=True, seed=1) if order == "shuffled" else ranked
    plain = {"separator": " ", "include_header": False}
    ranked.select("query", pl.lit("Q0"), "item", "rank", "score", run=pl.lit("bm25")).write_csv(
        run, **plain
    )
    judged = items.filter((pl.col("rank") <= _JUDGED * 4 // 5) | (pl.col("rank") > _ITEMS))
    grades = pl.Series(random.choice(4, len(judged), p=[0.7, 0.15, 0.1, 0.05]))
    grades = pl.when(pl.col("rank") == width).then(1).otherwise(grades)
    judged.select("query", pl.lit(0), "item", grade=grades).write_csv(qrels, **plain)


def _commands(queries, order):
    run, qrels = (FOLDER / f"{queries}-queries-{name}.txt" for name in (order, "qrels"))
    if not run.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [sys.executable, "-m", __name__, str(queries), order, run, qrels], check=True
        )
    spec = f'layout = "trec"; ties = "trec"; labels = "{qrels.as_posix()}"; {_METRICS}'
    return {
        "ours": evaldsl("show", spec, run, "--format", "json"),
        "theirs": [sys.executable, "-c", _PEER, run, qrels],
    }


def run(options):
    heading("Lines", "evaldsl", "Memory", "pytrec-eval-terrier", "Memory", "Ratio")
    for order in (order for order in ("ranked", "shuffled") if options.k in order):
        commands = _commands(options.rows // _ITEMS, order)
        ours, theirs = in_turns(commands, min(options.rounds, 3)).values()
        shown = json.loads(ours.output)["models"][0]["shown"]
        for item, value in zip(shown, json.loads(theirs.output), strict=True):
            assert math.isclose(item["value"], value, abs_tol=1e-9), (item, value)
        both = (f"{each.seconds:.1f} s | {each.megabytes:.0f} MB" for each in (ours, theirs))
        row(order, *both, f"{ours.seconds / theirs.seconds:.2f}×")


if __name__ == "__main__":
    _write(int(sys.argv[1]), *sys.argv[2:])
