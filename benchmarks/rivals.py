"""The race's questions as people would write them by hand: rivals.py RIVAL FILE [auc]"""

import json
import sys
from collections import Counter

POSITIVE = "需要检查"
GROUPINGS = [("light",), ("device",), ("region",), ("light", "device")]
FINE = ["light", "device", "region", "elderly", "faulty", "flagged"]


def rates(cube):
    """From the rows counted by every column of FINE, which leaves a few thousand entries."""
    right, seen, caught, faulty = Counter(), Counter(), Counter(), Counter()
    for *values, rows in cube:
        entry = dict(zip(FINE, values, strict=True))
        names = ["", *(",".join(entry[key] for key in keys) for keys in GROUPINGS)]
        for name in names + ["elderly"] * entry["elderly"]:
            seen[name] += rows
            right[name] += rows * (entry["faulty"] == entry["flagged"])
            faulty[name] += rows * entry["faulty"]
            caught[name] += rows * (entry["faulty"] and entry["flagged"])
    answers = {f"accuracy {name}": right[name] / seen[name] for name in seen}
    return answers | {f"recall {name}": caught[name] / faulty[name] for name in +faulty}


def polars(path, auc):
    import polars as pl

    scan = (pl.scan_parquet if path.endswith(".parquet") else pl.scan_csv)(path).with_columns(
        elderly=pl.col("age") >= 65,
        faulty=pl.col("label") == POSITIVE,
        flagged=pl.col("prediction") == POSITIVE,
    )
    if not auc:
        return rates(scan.group_by(FINE).len().collect(engine="streaming").rows())
    table = scan.select(*FINE, "score").collect(engine="streaming")
    ones = pl.col("faulty").sum().cast(float)
    ranks = pl.col("score").rank().filter("faulty").sum()
    area = (ranks - ones * (ones + 1) / 2) / ones / (pl.len() - ones)
    areas = [("", table.select(area).item()), *table.group_by("device").agg(area).rows()]
    return rates(table.group_by(FINE).len().rows()) | {f"AUC {name}": a for name, a in areas}


def duckdb(path, auc):
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("set enable_progress_bar = false")
    db.sql(f"""create {"table" if auc else "view"} inspections as
        select light, device, region, age >= 65 as elderly, label = '{POSITIVE}' as faulty,
            prediction = '{POSITIVE}' as flagged, score from '{path}'""")
    cube = db.sql(f"select {', '.join(FINE)}, count(*) from inspections group by all")
    answers = rates(cube.fetchall())
    for name in ("''", "device") if auc else ():
        areas = db.sql(f"""
            select name, sum(ones * (zeros_so_far - zeros / 2)) / sum(ones) / sum(zeros) from (
                select *, sum(zeros) over (partition by name order by score) as zeros_so_far from (
                    select {name} as name, score, sum(faulty::int) as ones,
                        sum((not faulty)::int) as zeros from inspections group by all))
            group by name""")
        answers |= {f"AUC {group}": area for group, area in areas.fetchall()}
    return answers


def pandas(path, auc):
    import pandas as pd
    from sklearn.metrics import accuracy_score, recall_score, roc_auc_score

    table = (pd.read_parquet if path.endswith(".parquet") else pd.read_csv)(path)
    table = table.assign(faulty=table.label == POSITIVE, flagged=table.prediction == POSITIVE)
    answers = {}

    def measure(name, part, with_area):
        answers[f"accuracy {name}"] = accuracy_score(part.faulty, part.flagged)
        if part.faulty.any():
            answers[f"recall {name}"] = recall_score(part.faulty, part.flagged)
        if with_area:
            answers[f"AUC {name}"] = roc_auc_score(part.faulty, part.score)

    needed = ["faulty", "flagged", "score"]
    measure("", table, auc)
    measure("elderly", table.loc[table.age >= 65, needed], False)
    for keys in GROUPINGS:
        for values, part in table.groupby(list(keys))[needed]:
            measure(",".join(values), part, auc and keys == ("device",))
    return answers


if __name__ == "__main__":
    rival = {"polars": polars, "duckdb": duckdb, "pandas": pandas}[sys.argv[1]]
    print(json.dumps(rival(sys.argv[2], sys.argv[3:] == ["auc"])))
