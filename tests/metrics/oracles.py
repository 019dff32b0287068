"""Each metric by scikit-learn or a plain loop, on a list of rows. None means undefined."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from sklearn import metrics as sk

CLASSES = ("a", "b", "c")


class Row(NamedTuple):
    truth: object
    prediction: object
    old: object
    p_a: float
    p_b: float
    p_c: float
    amount: int
    site: str
    w: float = 1.0

    def score(self, label):
        return getattr(self, f"p_{label}")


def weight(rows, holds=lambda row: True):
    return sum(row.w for row in rows if holds(row))


def over(top, bottom):
    return top / bottom if bottom else None


def mean(rows, number):
    return over(sum(row.w * number(row) for row in rows), weight(rows))


def nearest_rank(rows, number, share):
    return min(
        number(row)
        for row in rows
        if Fraction(weight(rows, lambda other, row=row: number(other) <= number(row)))
        >= share * Fraction(weight(rows))
    )


def by_sklearn(function, *, defined=lambda rows: True, **options):
    def oracle(rows, _=None):
        if not defined(rows):
            return None
        truth, prediction = [row.truth for row in rows], [row.prediction for row in rows]
        return function(truth, prediction, sample_weight=[row.w for row in rows], **options)

    return oracle


def truths(rows):
    return {row.truth for row in rows}


def predictions(rows):
    return {row.prediction for row in rows}


def of_counts(formula, flags=lambda rows, label: lambda row: row.prediction == label):
    def oracle(rows, label):
        flagged = flags(rows, label)
        if flagged is None:
            return None
        return formula(
            *(
                weight(rows, lambda r, cell=cell: (r.truth == label, flagged(r)) == cell)
                for cell in ((True, True), (True, False), (False, True), (False, False))
            )
        )

    return oracle


def from_score(threshold):
    return lambda rows, label: lambda row: row.score(label) >= threshold


def top(most):
    def flags(rows, label):
        return lambda row: sum(each.score(label) >= row.score(label) for each in rows) <= most

    return flags


def keeping_specificity(rows, label):
    negatives = [row for row in rows if row.truth != label]

    def flagged(row):
        cleared = weight(negatives, lambda each: each.score(label) < row.score(label))
        return cleared >= 0.75 * weight(negatives)

    return flagged if negatives else None


def reaching_recall(rows, label):
    positives = [row for row in rows if row.truth == label]

    def flagged(row):
        caught = weight(positives, lambda each: each.score(label) > row.score(label))
        return caught < 0.75 * weight(positives)

    return flagged if positives else None


def reaching_precision(rows, label):
    def weights_from(lowest):
        flagged = [row for row in rows if row.score(label) >= lowest]
        return weight(flagged, lambda row: row.truth == label), weight(flagged)

    points = [(*weights_from(row.score(label)), row.score(label)) for row in rows]
    precise = [(caught, lowest) for caught, flagged, lowest in points if caught >= 0.75 * flagged]
    return lambda row: bool(precise) and row.score(label) >= max(precise)[1]


def ks(truly, scores, sample_weight):
    fpr, tpr, _ = sk.roc_curve(truly, scores, sample_weight=sample_weight)
    return max(tpr - fpr)


def std(rows, _):
    middle = mean(rows, lambda row: row.amount)
    variance = mean(rows, lambda row: (row.amount - middle) ** 2)
    return math.sqrt(variance * len(rows) / (len(rows) - 1)) if rows[1:] else None


def symmetric_error(row):
    return size(row) and 2 * size(row) / (abs(row.truth) + abs(row.prediction))


def of_ranks(function, needs_negatives):
    def oracle(rows, label):
        truly = [row.truth == label for row in rows]
        if not any(truly) or (needs_negatives and all(truly)):
            return None
        scores = [row.score(label) for row in rows]
        return function(truly, scores, sample_weight=[row.w for row in rows])

    return oracle


auc = of_ranks(sk.roc_auc_score, needs_negatives=True)


def macro_recall(rows, _=None):
    recalls = [
        mean([row for row in rows if row.truth == label], is_right) for label in truths(rows)
    ]
    return np.mean(recalls)


def is_right(row):
    return row.truth == row.prediction


def ece(rows, _):
    gaps = {}
    for row in rows:
        label = max(CLASSES, key=row.score)
        place = math.ceil(row.score(label) * 4)
        gaps[place] = gaps.get(place, 0) + row.w * ((row.truth == label) - row.score(label))
    return sum(map(abs, gaps.values())) / weight(rows)


def in_top_two(row):
    return row.truth != min(CLASSES, key=row.score)


def size(row):
    return abs(row.prediction - row.truth)


def median(rows, _):
    return np.median([size(row) for row in rows for _ in range(round(row.w * 4))])


def averaged(function, average, needs_predictions=False):
    defined = (lambda rows: truths(rows) <= predictions(rows)) if needs_predictions else bool
    return by_sklearn(function, defined=defined, average=average, zero_division=0)


def recall(tp, fn, fp, tn):
    return over(tp, tp + fn)


def precision(tp, fn, fp, tn):
    return over(tp, tp + fp)


OF_ONE_CLASS = {
    "positives": of_counts(lambda tp, fn, fp, tn: tp + fn),
    "negatives": of_counts(lambda tp, fn, fp, tn: fp + tn),
    "prevalence": lambda rows, label: mean(rows, lambda row: row.truth == label),
    "TP": of_counts(lambda tp, fn, fp, tn: tp),
    "FN": of_counts(lambda tp, fn, fp, tn: fn),
    "FP": of_counts(lambda tp, fn, fp, tn: fp),
    "TN": of_counts(lambda tp, fn, fp, tn: tn),
    "alerts": of_counts(lambda tp, fn, fp, tn: tp + fp),
    "precision": of_counts(precision),
    "recall": of_counts(recall),
    "specificity": of_counts(lambda tp, fn, fp, tn: over(tn, tn + fp)),
    "NPV": of_counts(lambda tp, fn, fp, tn: over(tn, tn + fn)),
    "FPR": of_counts(lambda tp, fn, fp, tn: over(fp, tn + fp)),
    "FNR": of_counts(lambda tp, fn, fp, tn: over(fn, tp + fn)),
    "alert_rate": of_counts(lambda tp, fn, fp, tn: over(tp + fp, tp + fn + fp + tn)),
    "F1": of_counts(lambda tp, fn, fp, tn: over(2 * tp, 2 * tp + fp + fn)),
    "Fbeta(beta = 2)": of_counts(lambda tp, fn, fp, tn: over(5 * tp, 5 * tp + 4 * fn + fp)),
    "recall(threshold = 0.5)": of_counts(recall, from_score(0.5)),
    "precision(top = 3)": of_counts(precision, top(3)),
    "recall(specificity = 75%)": of_counts(recall, keeping_specificity),
    "precision(recall = 75%)": of_counts(precision, reaching_recall),
    "FN(precision = 75%)": of_counts(lambda tp, fn, fp, tn: fn, reaching_precision),
    "FP(precision = 75%)": of_counts(lambda tp, fn, fp, tn: fp, reaching_precision),
    "KS": of_ranks(ks, needs_negatives=True),
    "AUC": auc,
    "average_precision": of_ranks(sk.average_precision_score, needs_negatives=False),
}
OF_ALL_CLASSES = {
    "n": lambda rows, _: len(rows),
    "excluded": lambda rows, _: 0,
    "correct": lambda rows, _: weight(rows, is_right),
    "errors": lambda rows, _: weight(rows) - weight(rows, is_right),
    "share(amount > 2)": lambda rows, _: mean(rows, lambda row: row.amount > 2),
    "sum(amount)": lambda rows, _: sum(row.w * row.amount for row in rows),
    "mean(amount)": lambda rows, _: mean(rows, lambda row: row.amount),
    "quantile(amount, 60%)": lambda rows, _: nearest_rank(rows, lambda r: r.amount, Fraction(3, 5)),
    "median(amount)": lambda rows, _: np.median(
        [row.amount for row in rows for _ in range(round(row.w * 4))]
    ),
    "min(amount)": lambda rows, _: min(row.amount for row in rows),
    "max(amount)": lambda rows, _: max(row.amount for row in rows),
    "std(amount)": std,
    "accuracy": lambda rows, _: mean(rows, is_right),
    "error_rate": lambda rows, _: mean(rows, lambda row: not is_right(row)),
    "balanced_accuracy": by_sklearn(
        sk.balanced_accuracy_score, defined=lambda r: len(truths(r)) > 1
    ),
    "MCC": by_sklearn(
        sk.matthews_corrcoef, defined=lambda r: min(len(truths(r)), len(predictions(r))) > 1
    ),
    "kappa": by_sklearn(sk.cohen_kappa_score, defined=lambda rows: len(truths(rows)) > 1),
    "quadratic_kappa": by_sklearn(
        sk.cohen_kappa_score,
        defined=lambda rows: len(truths(rows)) > 1,
        weights="quadratic",
        labels=CLASSES,
    ),
    "macro_precision": averaged(sk.precision_score, "macro", needs_predictions=True),
    "macro_recall": macro_recall,
    "macro_F1": averaged(sk.f1_score, "macro"),
    "weighted_precision": averaged(sk.precision_score, "weighted", needs_predictions=True),
    "weighted_recall": lambda rows, _: mean(rows, is_right),
    "weighted_F1": averaged(sk.f1_score, "weighted"),
    'confused("a", "b")': lambda rows, _: weight(rows, lambda row: row[:2] == ("a", "b")),
    "macro_AUC": lambda rows, _: (
        np.mean([auc(rows, label) for label in truths(rows)]) if len(truths(rows)) > 1 else None
    ),
    "top_k_accuracy(k = 2)": lambda rows, _: mean(rows, in_top_two),
    "brier": lambda rows, _: mean(
        rows, lambda row: sum((row.score(label) - (row.truth == label)) ** 2 for label in CLASSES)
    ),
    "log_loss": lambda rows, _: mean(rows, lambda row: -math.log(row.score(row.truth))),
    "ECE(bins = 4)": ece,
    "broke(before)": lambda rows, _: weight(rows, lambda r: r.old == r.truth != r.prediction),
    "fixed(before)": lambda rows, _: weight(rows, lambda r: r.old != r.truth == r.prediction),
    "agreement(before)": lambda rows, _: mean(rows, lambda row: row.old == row.prediction),
}
OF_NUMBERS = {
    "MAE": by_sklearn(sk.mean_absolute_error),
    "MSE": by_sklearn(sk.mean_squared_error),
    "RMSE": by_sklearn(sk.root_mean_squared_error),
    "R2": by_sklearn(sk.r2_score, defined=lambda rows: len(truths(rows)) > 1),
    "MAPE": by_sklearn(sk.mean_absolute_percentage_error, defined=lambda r: 0 not in truths(r)),
    "WAPE": lambda rows, _: over(mean(rows, size), mean(rows, lambda row: abs(row.truth))),
    "sMAPE": lambda rows, _: mean(rows, symmetric_error),
    "RMSLE": by_sklearn(
        sk.root_mean_squared_log_error, defined=lambda r: min(truths(r) | predictions(r)) > -1
    ),
    "bias": lambda rows, _: mean(rows, lambda row: row.prediction - row.truth),
    "median_error": median,
    "max_error": lambda rows, _: max(map(size, rows)),
    "error_quantile(75%)": lambda rows, _: nearest_rank(rows, size, Fraction(3, 4)),
    "within(0.5)": lambda rows, _: mean(rows, lambda row: size(row) <= 0.5),
}
