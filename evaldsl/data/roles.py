"""Which column names suggest which role."""

import re
from collections.abc import Iterator, Sequence

from evaldsl.base.labels import clean_label

# Each role has ranks, and a later rank counts only where no earlier one matches. A new name goes
# in a new last rank, so that it never makes an old spec ambiguous.
ROLE_NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "truth": ((
        "truth", "y_true", "true_label", "true_class", "ground_truth", "gold", "label",
        "label_value", "target", "actual", "obs", "y",
        "真实标签", "真实类别", "真实值", "实际值", "真实", "标签",
    ),),
    "prediction": ((
        "prediction", "predictions", "predicted", "pred", "predict", "y_pred", "pred_label",
        "predicted_label", "prediction_label", "pred_class", "predicted_class", "yhat", "forecast",
        "预测标签", "预测类别", "预测值", "预测结果", "预测",
    ),),
    "score": ((
        "score", "y_score", "y_prob", "prob", "proba", "probability", "pred_score",
        "预测概率", "评分", "分数",
    ), ("y_proba",)),
    "id": (
        ("id", "row_id", "sample_id", "image_id", "entity_id", "filename",
         "编号", "样本编号", "文件名"),
        ("index", "序号"),
    ),
}  # fmt: skip
# These have a role only in a ranking.
RANKING_NAMES: dict[str, tuple[tuple[str, ...], ...]] = {
    "query": (("query_id", "qid", "topic_id", "查询编号"), ("query", "topic", "查询")),
    "item": (("doc_id", "document_id", "docno", "item_id", "corpus_id", "passage_id", "pid",
              "文档编号"),),
    "grade": (("relevance", "relevant", "is_relevant", "rel", "grade", "相关度", "相关性"),),
}  # fmt: skip
# These usually hold the probability of whichever class was predicted.
CONFIDENCE_NAMES = ("confidence", "prediction_score", "置信度")
# These usually hold the scores of all classes, in one cell.
VECTOR_NAMES = ("scores", "probs", "probabilities", "probability", "logits")

_PREFIXES = (
    "", "p", "prob", "proba", "probs", "probability", "probabilities", "pred", ".pred", "score",
    "scores", "confidence", "prediction_score", "pred_prob", "y_prob", "y_score", "logit", "logits",
    "概率", "y_proba",
)  # fmt: skip
_SUFFIXES = ("prob", "proba", "probability", "score", "概率", "的概率")


def squeezed(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def named_like(role: str, columns: Sequence[str]) -> list[int]:
    squeezed_columns = [squeezed(column) for column in columns]
    for rank in RANKING_NAMES.get(role) or ROLE_NAMES[role]:
        names = set(map(squeezed, rank))
        found = [at for at, column in enumerate(squeezed_columns) if column in names]
        if found := [at for at in found if not _is_one_of_a_family(columns[at], columns)]:
            return found
    return []


def _is_one_of_a_family(column: str, columns: Sequence[str]) -> bool:
    """Beside `prob_b`, `prob_a` is the score of the class a, and no way to write `proba`."""
    stem = re.fullmatch(r"(.+[\s_.-])[^\W_]", column)
    return stem is not None and any(
        other != column and other.startswith(stem[1]) for other in columns
    )


def is_confidence(column: str) -> bool:
    return squeezed(column) in map(squeezed, CONFIDENCE_NAMES)


def class_patterns(column: str, truth: str) -> Iterator[tuple[str, str]]:
    """Each way to read the name as one class's score: the pattern, and the class."""
    lowered = column.lower()
    for prefix in (*_PREFIXES, f"{truth.lower()}_probabilities"):  # Ludwig
        if lowered.startswith(prefix):
            rest = column[len(prefix) :]
            if prefix and (inside := re.fullmatch(r"[(\[](.+)[)\]]", rest)):
                yield f"{prefix}{rest[0]}{{class}}{rest[-1]}", clean_label(inside[1])
            yield f"{prefix}{{class}}", clean_label(rest)
            if prefix and rest[:1] in tuple("_.-: "):
                yield f"{prefix}{rest[0]}{{class}}", clean_label(rest[1:])
    for suffix in _SUFFIXES:
        if lowered.endswith(suffix):
            rest = column[: -len(suffix)]
            joint = rest[-1:] if rest[-1:] in tuple("_.- ") else ""
            yield f"{{class}}{joint}{suffix}", clean_label(rest.removesuffix(joint))
