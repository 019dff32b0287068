"""What other tools call the built-ins. These are only suggested, never accepted as aliases."""

from evaldsl.messages import msg

OTHER_NAMES = {
    "f1_score": "F1", "f_score": "F1", "acc": "accuracy", "auroc": "AUC", "auprc": "AP",
    "pr_auc": "AP", "count": "n", "support": "positives", "micro_f1": "accuracy",
    "confusion_matrix": "confusion", "median": "quantile", "avg": "mean",
}  # fmt: skip

_DENOMINATORS = msg(
    "this term has several meanings: write `误报率` (FPR) for the share of real negatives that are "
    "flagged, `1 - 精确率` for the share of flagged rows that are wrong, or `错误率` for the share "
    "of all rows that are wrong"
)
# No one built-in can be suggested for these.
AMBIGUOUS = {
    "误检率": _DENOMINATORS,
    "误判率": _DENOMINATORS,
    "精度": msg("this term has two meanings: write `准确率` (accuracy) or `精确率` (precision)"),
}
