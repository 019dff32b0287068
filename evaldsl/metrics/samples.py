"""Several samples of a subject"""

from fractions import Fraction
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import quoted
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, divide
from evaldsl.messages import plural
from evaldsl.metrics import reasons
from evaldsl.metrics.bounding import OfSubjects
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.parameters import Parameter


class _Subjects(NamedTuple):
    """Those with as many samples and as many passes are of one kind, which is worked out once."""

    kinds: list[tuple[int, int]]
    kind_of: NDArray[Any]
    smallest: str  # the name of one with the fewest samples

    @classmethod
    def of(cls, rows: Rows) -> "_Subjects":
        (subject, right), times = rows.in_order(rows.model.subject(), rows.model.right())
        if not len(right):
            return cls([], np.empty(0, int), "")
        present, codes = np.unique(subject.codes, return_inverse=True)
        samples = np.bincount(codes, times).astype(np.int64)
        passes = np.bincount(codes, right if times is None else right * times).astype(np.int64)
        kinds, kind_of = np.unique(np.stack([samples, passes], 1), axis=0, return_inverse=True)
        smallest = subject.names[present[samples.argmin()]]
        return cls(list(map(tuple, kinds.tolist())), kind_of.ravel(), smallest)

    def chances(self, k: int) -> list[Fraction]:
        return [1 - Fraction(comb(n - passes, k), comb(n, k)) for n, passes in self.kinds]


def _of_each(rows: Rows, k: int) -> NDArray[Any]:
    subjects = _Subjects.of(rows)
    chances: NDArray[Any] = np.array(subjects.chances(k), float)[subjects.kind_of]
    return chances


@metric(
    "share",
    "higher",
    parameters=(Parameter("k", "whole", "3"),),
    weighted=False,
    reads="labels",
    confidence=OfSubjects(_of_each),
)
def pass_at(rows: Rows, k: int) -> Value:
    """The chance that one of k samples of a `subject` is right, averaged over the subjects.

    A subject with n samples, of which w are wrong, has 1 − C(w, k) / C(n, k). Undefined if one has
    fewer than k. Weights never change it.
    """
    subjects = _Subjects.of(rows)
    if subjects.kinds and (fewest := subjects.kinds[0][0]) < k:
        return Undefined(
            plural(
                fewest,
                "the subject {name} has only {count:,} sample{where}, and {k:,} are needed",
                "the subject {name} has only {count:,} samples{where}, and {k:,} are needed",
                name=quoted(subjects.smallest),
                where=rows.where,
                k=k,
            )
        )
    sizes = np.bincount(subjects.kind_of).tolist()
    total = sum(chance * size for chance, size in zip(subjects.chances(k), sizes, strict=True))
    return divide(total, sum(sizes), reasons.no_row(rows.where))
