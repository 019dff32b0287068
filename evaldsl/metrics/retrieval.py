"""Ranking"""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.values import Value, divide, provided
from evaldsl.ir.rows import Condition, NumberExpr, QueryMeasure, calculate, holds
from evaldsl.messages import Message, msg
from evaldsl.metrics import nouns
from evaldsl.metrics.bounding import FROM_COUNTS, OfMean
from evaldsl.metrics.columns import share
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.listings import Listing, most_extreme
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.readings import Reading, count

_K = (Parameter("k", "whole", "10"),)
_ANY_K = (_K[0]._replace(required=False),)


@runtime_checkable
class RanksItems(Protocol):
    """The task of a model whose rows are queries."""

    def of_query(self, measure: QueryMeasure, k: int | None, at_best: bool) -> NumberExpr: ...

    def retrieved(self) -> NumberExpr: ...

    def is_empty(self) -> Condition | None:
        """Whether a query has nothing relevant. None once the spec says what to do with those."""


def _task(rows: Rows) -> RanksItems:
    if isinstance(task := rows.model.task, RanksItems):
        return task
    cause = msg("this is a metric of rankings, and the spec does not say what the queries are")
    fix = msg(
        'add `query = "COLUMN"` if each row is an item, `retrieved` and `relevant` for columns '
        'of lists, or `layout = "trec"`'
    )
    raise SpecError(error("missing-setting", cause, fix))


def _of_query(measure: QueryMeasure, rows: Rows, k: int | None = None) -> NumberExpr:
    return _task(rows).of_query(measure, k, rows.option("is_baseline"))


def _unless_empty(rows: Rows, value: Value) -> Value:
    if (is_empty := _task(rows).is_empty()) is None:
        return value
    return provided(rows.counts(is_empty).get((True,), 0) == 0, value, _nothing_relevant(rows))


def _nothing_relevant(rows: Rows) -> Message:
    return msg(
        'a query{where} has nothing relevant; set `empty_queries` to "skip" or "zero"',
        where=rows.where,
    )


def _mean_of(of_query: Callable[..., NumberExpr]) -> dict[str, Any]:
    """What is declared of a mean of this value."""
    return {
        "on_arrays": True,
        "confidence": OfMean(of_query),
        "reads": "scores",
        "behind": lambda rows, floor, *k: most_extreme(rows, floor, of_query(rows, *k)),
    }


_ndcg, _recall = partial(_of_query, "NDCG"), partial(_of_query, "recall")
_average_precision = partial(_of_query, "average_precision")
_reciprocal_rank, _found = partial(_of_query, "reciprocal_rank"), partial(_of_query, "found")


def _precision(rows: Rows, k: int) -> NumberExpr:
    return _found(rows, k) / k


def _judged(rows: Rows, k: int) -> NumberExpr:
    seen = calculate("max", calculate("min", _task(rows).retrieved(), k), 1)
    return _of_query("graded", rows, k) / seen


def _missed(rows: Rows, floor: bool, k: int) -> Listing:
    if floor:
        caption = msg("with nothing relevant down to rank {k:,}", k=k)
        return Listing(caption, holds(_found(rows, k), "==", 0))
    caption = msg("with something relevant down to rank {k:,}", k=k)
    return Listing(caption, holds(_found(rows, k), ">", 0))


@metric(
    "count", weighted=False, of_nothing=True, confidence=FROM_COUNTS, reads="truth", rate="share(…)"
)
def queries(rows: Rows) -> Reading:
    """The number of queries that the means are over. Weights never change it."""
    _task(rows)
    return count(rows.n)


@metric("number", "higher", range=(0, 1), parameters=_ANY_K, **_mean_of(_ndcg))
def NDCG(rows: Rows, k: int | None = None) -> Value:
    """Discounted gain as a share of the most that a query allows, averaged over queries.

    An item adds its grade, divided by log2(rank + 1). With `k`, only the first k count.
    """
    return _unless_empty(rows, rows.mean(_ndcg(rows, k)))


@metric("number", "higher", range=(0, 1), parameters=_ANY_K, **_mean_of(_average_precision))
def MAP(rows: Rows, k: int | None = None) -> Value:
    """The precision at each relevant item, averaged over those items and then over queries.

    One that is not retrieved, or comes after the first `k`, counts as 0.
    """
    return _unless_empty(rows, rows.mean(_average_precision(rows, k)))


@metric("number", "higher", range=(0, 1), parameters=_ANY_K, **_mean_of(_reciprocal_rank))
def MRR(rows: Rows, k: int | None = None) -> Value:
    """1 divided by the rank of the first relevant item, averaged over queries.

    A query counts as 0 if it has none, or none among the first `k`.
    """
    return _unless_empty(rows, rows.mean(_reciprocal_rank(rows, k)))


@metric("share", "higher", parameters=_K, **_mean_of(_precision))
def precision_at(rows: Rows, k: int) -> Value:
    """Share of the first k places that hold a relevant item, averaged over queries.

    It divides by k even where fewer items were retrieved.
    """
    return _unless_empty(rows, divide(rows.mean(_found(rows, k)), k))


@metric("share", "higher", parameters=_K, **_mean_of(_recall))
def recall_at(rows: Rows, k: int) -> Value:
    """Share of a query's relevant items that are among its first k, averaged over queries."""
    return _unless_empty(rows, rows.mean(_recall(rows, k)))


@metric(
    "share",
    "higher",
    parameters=_K,
    confidence=FROM_COUNTS,
    reads="scores",
    counts=nouns.QUERY_WITH_HIT,
    behind=_missed,
)
def hit_rate(rows: Rows, k: int) -> Reading:
    """Share of the queries that have a relevant item among their first k."""
    reading = share(rows, holds(_found(rows, k), ">", 0))
    return reading._replace(value=_unless_empty(rows, reading.value))


@metric("share", "higher", parameters=_K, **_mean_of(_judged))
def judged(rows: Rows, k: int) -> Value:
    """Share of a query's first k items that have a grade, averaged over queries.

    Where it is low, the other metrics take many items for not relevant that nobody has looked at.
    """
    return rows.mean(_judged(rows, k))
