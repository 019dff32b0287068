"""For each code of an error, a note or a caution, a command that gives it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from io import BytesIO
from typing import NamedTuple
from unittest import mock

from evaldsl.base.parallel import Threads
from tests.messages import runs
from tests.project import ROOT, commit


class Case(NamedTuple):
    files: Mapping[str, str | bytes | Callable[[], bytes]]
    commands: Sequence[str]  # the last one gives the code
    edits: Mapping[str, str] = {}  # made just before that one
    stdin: str = ""
    circumstance: Callable = nullcontext


_ANY, _HEAD = "require accuracy >= 50%", "truth,prediction\n"
_ROWS, _MISSES = _HEAD + "1,1\n0,0\n", 'positive = "甲"; require FN <= 0'
_CHECK, _RECORD = "check 规范.eval 甲.csv", "check 规范.eval 甲.csv --report out/记录.json"
_VERIFY = "verify out/记录.json"
_RANKED = 'query = "问"; '
_CHOSEN = 'threshold = maximize F1 on "乙.csv"'
_SCORES = "id,truth,score\n甲,1,0.9\n乙,0,0.2\n"


def judged(spec, files, *options):
    """The first of the files is the data."""
    data = next(iter(files), "无.csv").partition("/")[0]
    return Case({**files, "规范.eval": spec}, [" ".join(["check 规范.eval", data, *options])])


def on(rows, spec=_ANY):
    return judged(spec, {"甲.csv": rows})


def called(*commands, spec=_ANY, **more):
    return on(_ROWS, spec)._replace(commands=commands, **more)


def _bad(name):
    return judged(*runs.BAD_DATA[name])


def _result(name):
    rows = (ROOT / "specs/data/line_audit.csv").read_bytes
    return on(rows, f'positive = "defect"\n{runs.RESULTS[name]}')


def _doubtful():
    spec, parts = runs.DOUBTFUL
    return judged(spec, {f"戊/{name}": rows for name, rows in parts.items()})


def _untidy_workbook():
    import openpyxl

    book, saved = openpyxl.Workbook(), BytesIO()
    sheet = book.active
    sheet.title = "检验"
    book.create_sheet("备注").append(["无"])
    rows = [[f"甲{at}", at % 2, at % 2, 5] for at in range(4)]
    for row in (["检验记录"], ["id", "truth", "prediction", "批"], *rows, ["制表：张三"]):
        sheet.append(row)
    sheet["Z3"] = "乙"
    sheet.merge_cells("D3:D4")
    sheet.row_dimensions[5].hidden = True
    book.save(saved)
    return saved.getvalue()


def _wide_integers():
    import polars as pl

    wide, saved = pl.Series([2**100, 0], dtype=pl.Int128), BytesIO()
    pl.DataFrame({"truth": [1, 0], "prediction": [1, 0], "乙": wide}).write_parquet(saved)
    return saved.getvalue()


def _raising(fault):
    return lambda: mock.patch("evaldsl.engine.run.Engine.run", side_effect=fault)


@contextmanager
def _in_a_repository():
    commit({})
    yield


def _threads_for_a_cluster():
    return mock.patch("evaldsl.engine.cluster.connect", return_value=nullcontext(Threads(1)))


_WORKBOOK = judged(_ANY, {"甲.xlsx": _untidy_workbook})
_FAILING_METRIC = "import evaldsl\n@evaldsl.metric\ndef 丙(truth):\n    return None\n"

CASES = {
    "absent-class": _result("cautions"),
    "accept-unused": _result("cautions"),
    "ambiguous-column": _bad("column twice"),
    "ambiguous-slice": on("truth,prediction,甲,乙\n1,1,夜,夜\n", "require n[夜] >= 1"),
    "bad-date": on("truth,prediction,日\n1,1,某\n", "require n[year(日) == 2026] >= 1"),
    "bad-file": _bad("binary"),
    "bad-number": _bad("text for a score"),
    "bad-record": Case({"记录.json": "{}"}, ["verify 记录.json"]),
    "bad-ref": called("diff 规范.eval --against 无", circumstance=_in_a_repository),
    "bad-row": _bad("json"),
    "best-of-many": _result("anytime"),
    "cannot-fail": _result("margins"),
    "capped": _result("means"),
    "case-merged": on("truth,prediction,甲\n1,1,a\n0,0,A\n", "require n >= 1 for each 甲"),
    "changed": called(_RECORD, _VERIFY, edits={"甲.csv": _ROWS + "1,0\n"}),
    "cluster": called(f"{_CHECK} --scheduler 无"),
    "copied-part": _doubtful(),
    "count-ignored": on("truth,prediction,数量\n甲,甲,1\n甲,乙,200\n乙,甲,300\n乙,乙,2\n"),
    "data-replaced": called("repl 甲.csv", spec='data = "乙.csv"', stdin=":read 规范.eval\n"),
    "duplicate": on(_ROWS, f"positive = 1; positive = 0; {_ANY}"),
    "duplicate-id": _bad("repeated id"),
    "empty-part": _doubtful(),
    "empty-rows": on(_HEAD + "甲,甲\n,\n乙,乙\n", 'multilabel = "|"; require micro_F1 > 0.5'),
    "encoding": on((_HEAD + "正常,正常\n需要检查,正常\n").encode("gbk")),
    "file-not-found": _bad("no file"),
    "fixed-groups": on(
        "truth,prediction,甲\n" + "".join(f"1,1,{at}\n" for at in range(10)),
        "require mean(accuracy for each 甲) >= 50% at 95% confidence",
    ),
    "footer-rows": _WORKBOOK,
    "hidden-rows": _WORKBOOK,
    "hides-builtin": on(_ROWS, f"let FN = 1; {_ANY}"),
    "include-cycle": on(_ROWS, 'include "规范.eval"'),
    "infinite-loss": on("truth,score\n1,0\n0,0.1\n", "require log_loss <= 1"),
    "internal": called(_CHECK, circumstance=_raising(RuntimeError("甲"))),
    "interrupted": called(_CHECK, circumstance=_raising(KeyboardInterrupt)),
    "label-case": on(_HEAD + "a,a\nA,A\n"),
    "labels-differ": _bad("other labels"),
    "leakage": judged(f"{_CHOSEN}; {_ANY}", {"甲.csv": _SCORES, "乙.csv": _SCORES + "丙,1,0.8\n"}),
    "limit": on(_ROWS, f"require {'(' * 999}n{')' * 999} >= 1"),
    "looks-missing": _doubtful(),
    "merged-cells": _WORKBOOK,
    "metric-failed": judged(
        "require 丙 >= 1", {"甲.csv": _ROWS, "丙.py": _FAILING_METRIC}, "--metrics 丙.py"
    ),
    "missing-column": _bad("no truth"),
    "missing-extra": called(
        "diff 规范.eval --against 无",
        circumstance=lambda: mock.patch("subprocess.run", side_effect=FileNotFoundError),
    ),
    "missing-setting": _bad("no id"),
    "missing-value": _bad("blank prediction"),
    "missing-values": on("truth,prediction,甲\n1,1,2\n0,0,\n", "require accuracy[甲 > 1] > 0.5"),
    "model-picks-rows": _result("cautions"),
    "mostly-skipped": _result("groups"),
    "never-predicted": on(_HEAD + "甲,甲\n乙,乙\n丙,乙\n", _MISSES),
    "no-confidence": on(_ROWS, "require FN <= 3 at 95% confidence"),
    "no-header": on("1,1\n0,0\n1,1\n", "require n >= 1"),
    "no-requirements": on(_ROWS, "show accuracy"),
    "no-rows": _bad("no rows"),
    "no-threshold": judged(
        f"{_CHOSEN} such that FN <= 0 and FP <= 0; {_ANY}",
        {"甲.csv": _SCORES, "乙.csv": "id,truth,score\n丙,1,0.2\n丁,0,0.9\n"},
    ),
    "not-approved": called(_RECORD, _VERIFY, spec="require n > 9"),
    "not-judged": Case(
        {"甲.csv": _ROWS, "甲.eval": f'data = "甲.csv"; {_ANY}', "乙.eval": "let 丙 = 1"},
        ["check ."],
    ),
    "not-probability": _bad("no probability"),
    "not-spread": judged(_ANY, _WORKBOOK.files, "--scheduler 无")._replace(
        circumstance=_threads_for_a_cluster
    ),
    "open-waiver": _result("waivers"),
    "out-of-range": on(_ROWS, "require accuracy >= 85"),
    "overlap-unchecked": judged(
        f"{_CHOSEN}; {_ANY}", {"甲.csv": _SCORES, "乙.csv": "truth,score\n1,0.8\n0,0.1\n1,0.7\n"}
    ),
    "remarked-value": _doubtful(),
    "repeated-labels": on(
        _HEAD + "甲|甲|乙,甲|乙|乙\n" * 30, 'multilabel = "|"; require micro_F1 > 0.5'
    ),
    "repeated-subjects": on(
        "patient_id,truth,prediction\n" + "".join(f"{at},1,1\n{at},0,0\n" for at in range(40)),
        f"{_ANY} at 95% confidence",
    ),
    "retrieved-only": on("问,id,score,truth\n1,甲,2,0\n1,乙,1,1\n", _RANKED + "require MAP > 0.1"),
    "reversed-scores": on(
        "问,id,rank,truth\n1,甲,2,1\n1,乙,1,0\n", _RANKED + 'score = "rank"; require MRR > 0.1'
    ),
    "rows-differ": _bad("unmatched id"),
    "same-model": on(_ROWS, 'model 乙 = "甲.csv"; require accuracy >= 乙.accuracy'),
    "score-reversed": on("truth,score\n1,0.1\n0,0.9\n", "require AUC >= 0.6"),
    "sheet": _WORKBOOK,
    "small-group": _result("sets"),
    "stray-cells": _WORKBOOK,
    "stray-quotes": judged(_ANY, {"甲.tsv": 'truth\tprediction\t乙\n1\t1\t"甲\n0\t0\t乙\n'}),
    "syntax": on(_ROWS, "require accuracy >="),
    "tied-scores": judged(
        _RANKED + 'labels = "丙.csv"; model 乙 = "乙.csv"; require 乙.MRR > 0.9',
        {
            "甲.csv": "问,id,score\n1,甲,2\n1,乙,1\n",
            "乙.csv": "问,id,score\n1,甲,1\n1,乙,1\n",
            "丙.csv": "问,id,truth\n1,甲,1\n",
        },
    ),
    "title-rows": _WORKBOOK,
    "too-good": on(
        "甲,label,score\n" + "1,1,0.9\n1,0,0.2\n0,0,0.1\n0,1,0.6\n" * 30, f"threshold = 0.5; {_ANY}"
    ),
    "trivial-model-passes": on(_HEAD + "0,0\n" * 40 + "1,1\n"),
    "truth-differs": judged(
        'model 乙 = "乙.csv"; require accuracy >= 乙.accuracy',
        {"甲.csv": "id,truth,prediction\n甲,1,1\n", "乙.csv": "id,truth,prediction\n甲,0,1\n"},
    ),
    "type": _bad("split query"),
    "unit-differs": judged(
        'unit = "米"; model 乙 = "乙.csv" { unit = "厘米" }; require MAE <= 乙.MAE',
        dict.fromkeys(["甲.csv", "乙.csv"], "id,truth,prediction\n甲,1,2\n"),
    ),
    "unknown-class": _bad("no such class"),
    "unknown-name": on(_ROWS, "require 召回 >= 50%"),
    "unknown-slice": _bad("no such slice"),
    "unknown-value": _result("waivers"),
    "unseen-prediction": on(_HEAD + "甲,甲\n乙,乙\n丙,丙\n" * 20 + "甲,丁\n"),
    "unsupported-column": judged(_ANY, {"甲.parquet": _wide_integers}),
    "unwritable": called(
        f"{_CHECK} --report 乙/报告.html", files={"甲.csv": _ROWS, "规范.eval": _ANY, "乙": ""}
    ),
    "usage": called("chek"),
    "verified": called(_RECORD, _VERIFY),
    "waiver-expired": _result("waivers"),
    "waiver-unused": _result("waivers"),
    "whole-lists": on(_HEAD + '"[1, 2]","[1, 2]"\n[3],[3]\n'),
}
