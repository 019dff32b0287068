"""Writes specs/data/breast_cancer.csv: a logistic regression's cross-validated predictions.

The data is Breast Cancer Wisconsin (Diagnostic), by William H. Wolberg, W. Nick Street and
Olvi L. Mangasarian, from the UCI Machine Learning Repository, as scikit-learn ships it.

Run: python specs/make/breast_cancer.py   (needs scikit-learn)
"""

import csv
from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TARGET = Path(__file__).resolve().parent.parent / "data" / "breast_cancer.csv"
KEPT_FEATURES = ("mean radius", "mean texture", "worst concave points")


def main() -> None:
    samples = load_breast_cancer()
    truths = samples.target_names[samples.target]
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_predict(
        model, samples.data, truths == "malignant", cv=folds, method="predict_proba"
    )[:, 1]
    kept = samples.data[:, [list(samples.feature_names).index(name) for name in KEPT_FEATURES]]
    with TARGET.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "truth", "score", *(n.replace(" ", "_") for n in KEPT_FEATURES)])
        for at, (truth, score, features) in enumerate(zip(truths, scores, kept, strict=True), 1):
            writer.writerow([f"s{at:03}", truth, f"{score:.6g}", *features])


if __name__ == "__main__":
    main()
