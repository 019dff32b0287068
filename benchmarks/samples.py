"""Makes the benchmarks' files from a seed, once, in the user's cache folder."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "evaldsl-benchmarks"
POSITIVE, NEGATIVE = "需要检查", "无需检查"


def sample(form, rows):
    """`form` is a file name such as `plain.csv`. See `_write` for the others."""
    path = FOLDER / f"{rows}-{form}"
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        # A child's peak memory starts from its parent's, so this process must stay small.
        subprocess.run(
            [sys.executable, "-m", "benchmarks.samples", form, str(rows), path], check=True
        )
    return path


def _inspections(rows):
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)

    def drawn(prefix, count):
        return pl.Series([f"{prefix}{at:02}" for at in range(count)]).gather(
            random.integers(count, size=rows)
        )

    def named(flags, yes, no):
        return pl.Series([no, yes]).gather(flags.astype(int))

    faulty, dark = random.random(rows) < 0.1, random.random(rows) < 0.3
    evidence = random.normal(np.where(faulty, 1.6, -2.1), np.where(dark, 1.6, 1.1))
    score = (1 / (1 + np.exp(-evidence))).round(6)
    table = pl.DataFrame(
        {
            "id": np.arange(rows),
            "label": named(faulty, POSITIVE, NEGATIVE),
            "score": score,
            "prediction": named(score >= 0.5, POSITIVE, NEGATIVE),
            "light": named(dark, "night", "day"),
            "device": drawn("cam", 20),
            "region": drawn("region", 50),
            "age": random.integers(18, 91, rows),
        }
    )
    return table, drawn, random


def _write(form, rows, path):
    import polars as pl
    import pyarrow.parquet as pq

    table, drawn, random = _inspections(rows)
    kind = form.partition(".")[0]
    if kind == "wide":
        words = pl.Series(["lens", "scratch", "glare", "dust", "seam", "dent", "blur", "rust"])
        texts = [" ".join(words.gather(random.integers(8, size=40))) for _ in range(1000)]
        notes = pl.Series(texts).gather(random.integers(1000, size=rows))
        extra = {f"feature{at}": random.random(rows).round(4) for at in range(40)}
        table = table.with_columns(note=notes + ", see " + table["id"].cast(str), **extra)
    elif kind == "classes":
        truth, right = drawn("class", 1000), pl.Series(random.random(rows) < 0.8)
        table = table.with_columns(
            label=truth, prediction=truth.zip_with(right, drawn("class", 1000))
        )
    elif kind == "scores":
        label = drawn("class", 1000)
        names = label.unique().sort()
        odds = random.lognormal(size=(len(names), rows))
        odds[names.search_sorted(label).to_numpy(), range(rows)] *= 20
        columns = zip("prob_" + names, (odds / odds.sum(axis=0)).astype("f4"), strict=True)
        table = pl.DataFrame({"label": label, **dict(columns)})
    elif kind == "subjects":
        table = table.with_columns(patient=drawn("P", rows // 10))
    elif kind == "groups":
        table = table.with_columns(region=drawn("shop", 100_000))
    elif kind == "truth":
        table = table.select(id="k" + pl.col("id").cast(str), label="label")
    elif kind in ("shuffled", "baseline"):
        table = table.with_columns(id="k" + pl.col("id").cast(str))
        table = table.sample(fraction=1, shuffle=True, seed=len(kind) + (kind == "baseline"))
        table = table.select("id", "prediction") if kind == "baseline" else table
    if form.endswith(".parquet"):
        arrow = table.to_arrow(compat_level=pl.CompatLevel.oldest())
        if kind == "one-group":
            with pq.ParquetWriter(path, arrow.schema, store_schema=False) as writer:
                writer.write_table(arrow, row_group_size=rows)
        else:
            pq.write_table(arrow, path, store_schema=False)
    elif kind == "parts":
        path.mkdir(exist_ok=True)
        for at, part in enumerate(table.iter_slices(200)):
            part.write_csv(path / f"part-{at:05}.csv")
    elif form.endswith(".jsonl"):
        table.write_ndjson(path)
    elif form.endswith(".gz"):
        with sample("plain.csv", rows).open("rb") as plain, gzip.open(path, "wb", 6) as packed:
            shutil.copyfileobj(plain, packed)
    elif kind == "gb18030":
        path.write_bytes(sample("plain.csv", rows).read_text("utf-8").encode("gb18030"))
    elif kind == "quoted":
        table.write_csv(path, quote_style="always", line_terminator="\r\n")
    else:
        table.write_csv(path, float_precision=6)


if __name__ == "__main__":
    target = Path(sys.argv[3])
    unfinished = target.with_name(f"unfinished-{target.name}")
    _write(sys.argv[1], int(sys.argv[2]), unfinished)
    unfinished.replace(target)
