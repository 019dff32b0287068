"""The inputs of metrics that need nothing of the model."""

from collections.abc import Sequence
from typing import Self

from evaldsl.base.values import Value
from evaldsl.messages import Message, verbatim
from evaldsl.metrics.cells import ALL_FOUR, NEGATIVES, POSITIVES
from evaldsl.metrics.inputs import Input, Rows


class Size(Input):
    """The number of rows, which needs no truth either."""

    reads = "truth"
    parts = (ALL_FOUR,)

    def __init__(self, n: Value) -> None:
        self.n = n

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(rows.n)

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        return cls(sizes[0])


class Truth(Input):
    """The rows that are truly of one class, and all the others."""

    reads = "truth"
    one_class = True
    parts = (POSITIVES, NEGATIVES)

    def __init__(self, positives: Value, negatives: Value, where: Message) -> None:
        self.positives, self.negatives, self.where = positives, negatives, where

    @classmethod
    def of(cls, rows: Rows) -> "Truth":
        if task := rows.model.sets:
            from evaldsl.metrics.set_counts import truth_of

            return truth_of(rows, task)
        classes = rows.counts(rows.model.true_label())
        inside = classes.get((rows.positive,), 0)
        if not classes:
            return cls(0, 0, rows.where)
        whole = rows.remember((sum, id(classes)), lambda: sum(classes.values()))
        return cls(inside, whole - inside, rows.where)

    @classmethod
    def with_sizes(cls, sizes: Sequence[int]) -> Self:
        return cls(sizes[0], sizes[1], verbatim(""))
