"""Writes the samples in specs/tools, each with the tool that it is named after.

specs/make/tools.py tables          needs scikit-learn, pandas, Polars and DuckDB
specs/make/tools.py hugging_face    needs transformers, PyTorch and pandas, and downloads a model
"""

import os
import sys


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


if __name__ == "__main__":
    os.chdir("specs/tools")
    {"tables": tables, "hugging_face": hugging_face}[sys.argv[1]]()
