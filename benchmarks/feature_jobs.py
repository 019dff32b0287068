"""A job for each feature, in each way that it can grow.

A job writes its files into the current folder, and gives the words of the command to time.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

SURE = "at 95% confidence"
JOBS = {}  # by the feature and what grows: the usual size, and the job


def job(feature, **usual):
    """Each keyword is a way to grow, while the others keep their usual size."""

    def register(make):
        for name, size in usual.items():
            JOBS[feature, name] = size, lambda size, name=name: make(**usual | {name: size})
        return make

    return register


def _random():
    return np.random.default_rng(1)


def _save(name, **columns):
    table = pa.table(columns)
    if name.endswith(".parquet"):
        pyarrow.parquet.write_table(table, name)
    elif name.endswith(".csv"):
        pyarrow.csv.write_csv(table, name)
    else:
        Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in table.to_pylist()))
    return name


def _named(prefix, numbers):
    return np.char.add(prefix, np.ravel(numbers).astype(str))


def _lists(items, length):
    return pa.FixedSizeListArray.from_arrays(pa.array(items), length)


def _table(rows, groups=20, columns=3, name="rows.csv"):
    random = _random()
    truth, cases = random.integers(2, size=rows), np.arange(rows) // 5
    score = (0.35 * truth + 0.65 * random.random(rows)).round(4)
    return _save(
        name,
        id=_named("r", np.arange(rows)),
        truth=truth,
        score=score,
        prediction=(score >= 0.5).astype(int),
        passed=truth == (score >= 0.5),
        case=_named("c", cases),
        site=_named("s", cases % groups),
        cost=(1 + random.random(rows)).round(3),
        **{f"x{at}": _named("v", random.integers(5, size=rows)) for at in range(columns)},
    )


def _check(spec, *words):
    Path("gate.eval").write_text(spec, encoding="utf-8")
    return ["check", "gate.eval", *words]


def _on_rows(feature, spec, **usual):
    job(feature, **usual)(lambda rows=50_000, **sizes: _check(spec, _table(rows, **sizes)))


_EACH = f"for each site {SURE}"
_GROUPED = {"rows": 50_000, "groups": 20}
_on_rows(
    "Pass or fail",
    f'correct = "passed"; subject = "case"; require pass_at(k = 2) >= 50% {_EACH}',
    **_GROUPED,
)
_on_rows("Subjects", f'subject = "case"; require recall >= 50% {_EACH}', **_GROUPED)
_on_rows("AUC by subject", f'subject = "case"; require AUC >= 0.5 {_EACH}', **_GROUPED)
_on_rows("MCC by subject", f'subject = "case"; require MCC >= 0.1 {_EACH}', groups=5)
_on_rows("Bounded means", f"require mean(score, range = [0, 1]) <= 0.9 {_EACH}", **_GROUPED)
_on_rows("Weights", f'weight = "cost"; max_weight = 2; require recall >= 50% {_EACH}', **_GROUPED)
_on_rows("Bounded quantiles", f"require quantile(cost, 0.9) <= 2 {_EACH}", **_GROUPED)
_on_rows("`anytime`", f"anytime = true; require recall >= 77% {_EACH}", **_GROUPED)
_on_rows("The common cause", "require recall >= 99%", rows=50_000, columns=10)
_on_rows("`suspect_labels`", "require n > 0; show suspect_labels", rows=50_000)
_on_rows("`unfamiliar`", 'require n > 0; show unfamiliar("rows.csv")', rows=20_000, columns=10)


@job("Metrics in Python", rows=50_000, groups=100)
def _own_metric(rows, groups):
    Path("own.py").write_text(
        "import evaldsl\n@evaldsl.metric()\ndef saved(truth, cost): return cost[truth == '1'].sum()"
    )
    return _check("require saved > 0 for each site", _table(rows, groups), "--metrics", "own.py")


def _label_sets(rows, classes, labels):
    random = _random()
    truth = random.integers(classes, size=rows * labels)
    said = np.where(random.random(len(truth)) < 0.8, truth, np.roll(truth, 1))
    sets = (_lists(_named("l", each), labels) for each in (truth, said))
    return _save("sets.parquet", **dict(zip(("truth", "prediction"), sets, strict=True)))


@job("Several labels", rows=20_000, classes=200, labels=3)
def _labels(**sizes):
    spec = "require macro_F1 > 0.1; require recall > 0.1 for each class; show summary, mistakes"
    return _check(f"multilabel = true; {spec}", _label_sets(**sizes))


@job("Bounds on labels", rows=20_000, classes=30)
def _label_bounds(**sizes):
    spec = f"require micro_F1 > 0.1 {SURE}; require recall > 0.1 for each class {SURE}"
    return _check(f"multilabel = true; {spec}", _label_sets(labels=3, **sizes))


@job("Entities", rows=3_000, tokens=30, types=10)
def _entities(rows, tokens, types):
    random = _random()
    tags = np.r_[["O"] * 4 * types, _named("B-T", range(types)), _named("I-T", range(types))]
    truth = random.choice(tags, rows * tokens)
    said = np.where(random.random(len(truth)) < 0.95, truth, "O")
    data = _save("tags.jsonl", truth=_lists(truth, tokens), prediction=_lists(said, tokens))
    spec = f"require micro_F1 > 0.1; require F1 > 0.1 for each class {SURE}; show mistakes"
    return _check(f'entities = "BIO"; {spec}', data)


@job("Spans as text", rows=1_000, spans=10)
def _spans(rows, spans):
    cells = [
        json.dumps([{"start": at, "end": at + 2, "type": f"T{at % 5}"} for at in range(count)])
        for count in _random().integers(2 * spans, size=rows)
    ]
    data = _save("spans.csv", truth=cells, prediction=cells[::-1])
    return _check('entities = "spans"; require micro_F1 > 0', data)


@job("Scores in a list", rows=10_000, classes=20)
def _score_lists(rows, classes):
    logits = _lists(_random().normal(size=rows * classes), classes)
    data = _save("logits.parquet", truth=np.arange(rows) % classes, logits=logits)
    spec = "require accuracy > 0; require macro_AUC > 0.1; show log_loss, ECE"
    return _check(f'scores = softmax("logits"); {spec}', data)


@job("Ranking", queries=1_000, items=100, models=2)
def _ranking(queries, items, models):
    random, size = _random(), queries * items
    ids = {"query": np.arange(size) // items, "doc_id": _named("d", np.arange(size) % items)}
    scores = {f"m{at}": random.random(size).round(2) for at in range(models)}
    graded = {name: each[::7] for name, each in ids.items()}
    _save("grades.parquet", **graded, grade=random.integers(1, 4, len(graded["query"])))
    spec = 'query = "query"; labels = "grades.parquet"; show MAP, MRR, mistakes\n' + "".join(
        f'model {name} {{ score = "{name}" }}; require NDCG(k = 10) > {name}.NDCG(k = 10) - 1\n'
        for name in scores
    )
    return _check(spec, _save("run.parquet", **ids, score=random.random(size), **scores))


@job("Waivers", waivers=20, groups=300)
def _waivers(waivers, groups):
    spec = 'require "All": accuracy >= 99% for each site\n' + "".join(
        f'waive "All" for site == "s{at}" until "2099-01-01" because "known" while accuracy > 0\n'
        for at in range(waivers)
    )
    return _check(spec, _table(30_000, groups))


@job("`relabel`", labels=100)
def _relabel(labels):
    names = _named("old", np.arange(20_000) % labels)
    spec = "".join(f'relabel "old{at}" as "old{at % 5}"\n' for at in range(5, labels))
    data = _save("old.csv", truth=names, prediction=np.roll(names, 5))
    return _check(f"{spec}require accuracy > 0", data)


@job("Many models", models=10)
def _models(models):
    spec = "".join(f"model m{at} {{ threshold = {0.4 + at / 1e4:.4f} }}\n" for at in range(models))
    judged = ", ".join(f"m{at}" for at in range(models))
    return _check(f"{spec}judge {judged}; require recall > 0.5 for each site", _table(10_000))


def _requirements(count, floor=0.1):
    return "".join(f"require recall[cost > 1.{at:04}] >= {floor}\n" for at in range(count))


@job("A folder of specs", specs=10)
def _folder(specs):
    Path("gates").mkdir()
    for at in range(specs):
        spec = f'data = "../{_table(200, name=f"{at}.csv")}"\n{_requirements(3)}'
        Path(f"gates/{at}.eval").write_text(spec)
    return ["check", "gates", "--report", "all.json"]


@job("`diff`", requirements=50)
def _diff(requirements):
    for name, floor in ("old.eval", 0.2), ("new.eval", 0.1):
        Path(name).write_text(_requirements(requirements, floor))
    return ["diff", "old.eval", "new.eval"]


@job("`history`", records=30, requirements=30)
def _history(records, requirements):
    import evaldsl

    Path("records").mkdir()
    evaldsl.check(_requirements(requirements), _table(200)).save("records/0.json")
    report = json.loads(Path("records/0.json").read_bytes())
    first = "1.0000] >= 0.1"  # each release moves one limit
    for at in range(records):
        report["record"]["time"] = f"{2000 + at}-01-01T00:00:00Z"
        Path(f"records/{at}.json").write_text(json.dumps(report).replace(first, f"{first}{at}"))
    return ["history", "records", "--report", "history.html"]


@job("`plan`", requirements=5)
def _plan(requirements):
    spec = "".join(f"require recall >= 0.8{at:03} {SURE}\n" for at in range(requirements))
    return ["plan", _check(spec)[1], "--expect", "recall=90%"]


@job("`init`", rows=20_000, columns=20)
def _init(rows, columns):
    return ["init", _table(rows, columns=columns)]


@job("Artifacts", files=200, kilobytes=50)
def _artifacts(files, kilobytes):
    Path("model").mkdir()
    for at in range(files):
        Path(f"model/{at}.bin").write_bytes(bytes(1000 * kilobytes))
    return _check('artifact = "model"; require n > 0', _table(100), "--report", "r.json")


@job("Images", images=20)
def _images(images):
    from PIL import Image

    photo = Image.effect_mandelbrot((1024, 768), (-2, -1, 1, 1), 20)
    for at in range(images):
        photo.save(f"r{at}.jpg")
    spec = f'images = "{{id}}.jpg"; require n > 0; show rows(limit = {images})'
    return _check(spec, _table(images), "--report", "r.html")


@job("Workbooks", sheets=10, rows=300)
def _workbook(sheets, rows):
    import xlsxwriter

    with xlsxwriter.Workbook("lines.xlsx") as book:
        for _ in range(sheets):
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["batch", "truth", "prediction"])
            for at in range(1, rows + 1):
                sheet.write_row(at, 1, [at % 2, int(at % 3 > 0)])
            for at in range(1, rows, 2):
                sheet.merge_range(at, 0, at + 1, 0, f"b{at}")
    titles = json.dumps([f"Sheet{at + 1}" for at in range(sheets)])
    return _check(f"sheet = {titles}; require n > 0 for each sheet; show n[b1]", "lines.xlsx")


@job("A confusion matrix", cells=10_000)
def _matrix(cells):
    names = _named("k", range(round(cells**0.5)))
    counts = _random().integers(1, 9, (len(names), len(names)))
    data = _save("matrix.csv", truth=names, **dict(zip(names.tolist(), counts, strict=True)))
    return _check('matrix = "truth down"; require macro_F1 > 0', data)


@job("A table in a JSON object", rows=20_000)
def _json_object(rows):
    results = [{"id": at, "grade": {"pass": at % 9 > 0}} for at in range(rows)]
    Path("run.json").write_text(json.dumps({"name": "run", "results": results}))
    return _check('correct = "grade.pass"; require accuracy > 0.5', "run.json")


@job("Reports", groups=300)
def _reports(groups):
    files = (word for end in ("json", "xml", "html", "md") for word in ("--report", f"r.{end}"))
    spec = "require accuracy >= 80% for each site"
    return _check(spec, _table(30_000, groups), "--lang", "zh", *files)
