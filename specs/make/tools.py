"""Writes the samples in specs/tools, each with the tool that it is named after.

specs/make/tools.py tables          needs scikit-learn, pandas, Polars and DuckDB
specs/make/tools.py hugging_face    needs transformers, PyTorch and pandas, and downloads a model
specs/make/tools.py spark           needs PySpark and Java
specs/make/tools.py h2o             needs H2O and Java
specs/make/tools.py pycaret         needs PyCaret
specs/make/tools.py tidymodels      needs Rscript, with parsnip and readr
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# A feature and a class for each row. The last row to be scored is on the wrong side.
TRAINING = [(x, int(x > 10) ^ (x in (7, 9, 12, 14))) for x in range(1, 21)]
TEST = [(2, 0), (5, 0), (18, 1), (8, 1)]


def tables():
    import duckdb
    import numpy as np
    import pandas as pd
    import polars as pl
    from sklearn.datasets import make_classification
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split

    x, y = make_classification(60, flip_y=0.2, random_state=1)
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=6, random_state=3)
    model = LogisticRegression().fit(x_train, y_train)
    y_pred, proba = model.predict(x_test), model.predict_proba(x_test).round(3)

    frame = pd.DataFrame({"y_true": y_test, "y_pred": y_pred, "y_score": proba[:, 1]})
    frame.to_csv("sklearn.csv")
    pd.crosstab(frame.y_true, frame.y_pred, margins=True).to_csv("pandas_crosstab.csv")
    pl.DataFrame({"label": y_test, "proba": proba}).write_parquet("polars.parquet")
    duckdb.sql(
        "COPY (SELECT y_true = 1 AS actual, y_pred = 1 AS predicted FROM frame) "
        "TO 'duckdb.parquet' (PARQUET_VERSION v2)"
    )
    np.savetxt("numpy.txt", np.c_[y_test, proba[:, 1]], fmt="%.3e", header="y_true y_score")


def hugging_face():
    import pandas as pd
    from transformers import pipeline

    reviews = pd.DataFrame(
        [
            ("A joy.", "POSITIVE"),
            ("I never once looked at my watch.", "POSITIVE"),
            ("Dull.", "NEGATIVE"),
            ("Great, if you need a nap.", "NEGATIVE"),
        ],
        columns=["text", "gold"],
    )
    model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    classify, texts = pipeline("text-classification", model), list(reviews.text)
    for name, frame in {
        "pipeline.jsonl": reviews.join(pd.DataFrame(classify(texts))),
        "pipeline_all.jsonl": reviews.assign(output=classify(texts, top_k=None)),
    }.items():
        frame.drop(columns="text").to_json(name, orient="records", lines=True, double_precision=4)


def spark():
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.functions import vector_to_array
    from pyspark.ml.linalg import Vectors
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    session = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    training, test = (
        session.createDataFrame([(Vectors.dense(x), y) for x, y in rows], ["features", "label"])
        for rows in (TRAINING, TEST)
    )
    scored = LogisticRegression().fit(training).transform(test).coalesce(1)
    flat = scored.select("label", "prediction", vector_to_array("probability")[1].alias("p1"))
    with tempfile.TemporaryDirectory() as folder:
        scored.write.parquet(f"{folder}/parquet")
        flat.write.csv(f"{folder}/csv", header=True)
        for suffix in ("parquet", "csv"):
            shutil.copy(*Path(folder, suffix).glob("part-*"), f"spark_scored.{suffix}")


def h2o():
    os.environ["DO_NOT_TRACK"] = "1"
    import h2o
    from h2o.backend import H2OLocalServer
    from h2o.estimators import H2OGeneralizedLinearEstimator

    with H2OLocalServer.start(nthreads=1) as server, h2o.connect(server=server):
        training, test = (
            h2o.H2OFrame(rows, column_names=["x", "churn"], column_types=["real", "enum"])
            for rows in (TRAINING, TEST)
        )
        model = H2OGeneralizedLinearEstimator(family="binomial", lambda_=0)
        model.train(y="churn", training_frame=training)
        h2o.export_file(model.predict(test).cbind(test["churn"]), os.path.abspath("h2o.csv"), True)


def pycaret():
    import pandas as pd
    from pycaret.classification import create_model, predict_model, setup

    training, test = (
        pd.DataFrame([(x, ("CH", "MM")[y]) for x, y in rows], columns=["Price", "Purchase"])
        for rows in (TRAINING, TEST)
    )
    setup(training, target="Purchase", session_id=1, n_jobs=1, system_log=False, verbose=False)
    model = create_model("lr", cross_validation=False, verbose=False)
    predict_model(model, test, raw_score=True, verbose=False).to_csv("pycaret.csv", index=False)


def tidymodels():
    def frame(rows):
        x, y = (", ".join(map(str, each)) for each in zip(*rows, strict=True))
        return f'data.frame(x = c({x}), Status = factor(c({y}), 1:0, c("bad", "good")))'

    script = f"""library(parsnip)
    model <- fit(logistic_reg(), Status ~ x, {frame(TRAINING)})
    readr::write_csv(augment(model, {frame([*TEST, (3, "NA")])}), "tidymodels.csv")"""
    subprocess.run(["Rscript", "-e", script], check=True)


if __name__ == "__main__":
    os.chdir("specs/tools")
    globals()[sys.argv[1]]()
