"""The awkward shapes as people would query them by hand: shape_rivals.py RIVAL JOB FILE..."""

import sys


def polars(job, path, truth=None):
    import polars as pl

    accuracy = (pl.col("label") == pl.col("prediction")).mean()
    if job == "groups":
        query = pl.scan_parquet(path).group_by("region").agg(accuracy).select(pl.min("label"))
    elif job == "join":
        query = pl.scan_csv(path).join(pl.scan_csv(truth), on="id").select(accuracy)
    elif job == "parts":
        query = pl.scan_csv(f"{path}/*.csv").select(accuracy)
    else:
        query = pl.scan_ndjson(path).select(accuracy)
    return query.collect(engine="streaming").item()


def duckdb(job, path, truth=None):
    import duckdb

    rows = {
        "groups": f"'{path}' group by region",
        "join": f"'{path}' join '{truth}' using (id)",
        "parts": f"'{path}/*.csv'",
        "lines": f"'{path}'",
    }[job]
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.sql("set enable_progress_bar = false")
    shares = f"select count_if(label = prediction) / count(*) as share from {rows}"
    return db.sql(f"select min(share) from ({shares})").fetchall()[0][0]


def numpy(_job, path):
    import numpy as np
    import pyarrow.parquet as pq

    table = pq.ParquetFile(path).read()
    truth = table["label"].combine_chunks().dictionary_encode()
    codes, total = truth.indices.to_numpy(), 0
    for code, name in enumerate(truth.dictionary.to_pylist()):
        scores, is_true = table[f"prob_{name}"].to_numpy(), codes == code
        others = np.sort(scores[~is_true])
        beaten = sum(np.searchsorted(others, scores[is_true], side) for side in ("left", "right"))
        total += beaten.mean() / (2 * len(others))
    return total / len(truth.dictionary)


if __name__ == "__main__":
    print({"polars": polars, "duckdb": duckdb, "numpy": numpy}[sys.argv[1]](*sys.argv[2:]))
