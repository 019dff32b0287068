"""What other tools call the built-ins. These are only suggested, never accepted as aliases."""

OTHER_NAMES = {
    "f1_score": "F1", "f_score": "F1", "acc": "accuracy", "auroc": "AUC", "auprc": "AP",
    "pr_auc": "AP", "count": "n", "support": "positives", "micro_f1": "accuracy",
    "confusion_matrix": "confusion", "median": "quantile", "avg": "mean",
}  # fmt: skip
