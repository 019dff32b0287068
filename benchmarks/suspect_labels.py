"""How many of `suspect_labels`' rows are really mislabelled, and how many of those it finds.

Labels of scikit-learn's own data sets are changed at random. The scores come from a logistic
regression that is trained on the changed labels, and applied out of fold.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

import evaldsl

SEEDS = 5


def trial(features, truth, share, seed):
    """The rows that are listed, those that were changed, and those that are both."""
    random, classes = np.random.default_rng(seed), truth.max() + 1
    changed = random.random(len(truth)) < share
    given = np.where(changed, (truth + random.integers(1, classes, len(truth))) % classes, truth)
    model = LogisticRegression(C=0.1, max_iter=500)
    folds = list(np.array_split(random.permutation(len(truth)), 5))
    splits = [(np.setdiff1d(np.arange(len(truth)), fold), fold) for fold in folds]
    scores = cross_val_predict(model, features, given, cv=splits, method="predict_proba")
    table = {"id": np.arange(len(truth)), "truth": given}
    table |= {f"p_{label}": scores[:, label] for label in range(classes)}
    session = evaldsl.Session(table)
    report = session.run('scores = "p_{class}"; suspect_labels(limit = 10000)').to_dict()
    listed = [int(row[1]) for row in report["models"][0]["shown"][0]["rows"]]
    session.close()
    return len(listed), changed.sum(), changed[listed].sum()


def main():
    print("| Data | Labels changed | Rows listed | Precision | Recall |\n|---|--:|--:|--:|--:|")
    for name, load in (("Digits", load_digits), ("Breast cancer", load_breast_cancer)):
        features, truth = load(return_X_y=True)
        for share in (0, 0.05, 0.2):
            trials = [trial(scale(features), truth, share, seed) for seed in range(SEEDS)]
            listed, changed, both = np.sum(trials, axis=0)
            rates = f"{both / listed:.0%} | {both / changed:.0%}" if changed else "– | –"
            print(f"| {name} | {share:.0%} | {listed / SEEDS / len(truth):.1%} | {rates} |")


if __name__ == "__main__":
    main()
