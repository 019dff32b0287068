"""Counts at many thresholds at once, from scores that are sorted only once."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.values import Value, as_floats
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir import sets
from evaldsl.ir.queries import Count, Keep, Query, Sum
from evaldsl.messages import msg
from evaldsl.metrics.inputs import Cells, KeptRows, Key
from evaldsl.metrics.ranking import Ranked, distinct_in_sorted
from evaldsl.stats.sorting import sort

# Small enough that every array of a long expression stays in the processor's cache.
_CHUNK = 1 << 15


class _Run(NamedTuple):
    """Rows that count under one key where flagged and under another where not."""

    flagged: Key | None
    cleared: Key | None
    scores: Ranked


def _flag_in(query: Query) -> ir.Compare | None:
    flags = [each for each in query.find(ir.Compare) if isinstance(each.right, ir.Pending)]
    if flags[1:] or (
        flags and (query.reducer.has(ir.Pending) or not isinstance(query.reducer, Count | Sum))
    ):
        cause = msg("this cannot be worked out for every threshold at once")
        fix = msg("use counts and rates of the positive class")
        if query.has(sets.Overlap):
            fix = msg("use the counts and rates of a label, or their micro or macro average")
        raise SpecError(error("type", cause, fix))
    return flags[0] if flags else None


def scannable(query: Query) -> Query:
    """The query itself, or one that keeps the scores under both outcomes of the threshold."""
    if isinstance(query.reducer, sets.CountItems) and (kept_items := _of_items(query)):
        return kept_items
    if (flag := _flag_in(query)) is None:
        return query

    def decided(outcome: ir.Condition) -> list[Any]:
        def change(expr: Any) -> Any:
            return outcome if expr == flag else expr.rebuilt(change)

        return [change(expr) for expr in (ir.IsTrue(query.where), *query.keys)]

    flagged, cleared = decided(ir.ALWAYS), decided(ir.NEVER)
    reducer = query.reducer
    factors = (reducer.number, reducer.weight) if isinstance(reducer, Sum) else ()
    kept = Keep((flag.left, *(each for each in (query.times, *factors) if each)))
    return Query(ir.any_of([flagged[0], cleared[0]]), (*flagged, *cleared), kept, query.times)


def _every_label(overlap: sets.Overlap) -> sets.ScoreOf | None:
    """The score of each label in each row, if those from an open threshold up are predicted."""
    said = overlap.prediction
    if not (isinstance(said, sets.Flagged) and said.has(ir.Pending)):
        return None
    scores = tuple(each.left for each in said.conditions if isinstance(each, ir.Compare))
    every = overlap.replace(prediction=said.replace(conditions=(ir.ALWAYS,) * len(scores)))
    return sets.ScoreOf(every, said.labels, scores)


def _of_items(query: Query) -> Query | None:
    """As `scannable`, where each label of a row is flagged or cleared by itself."""
    reducer = query.reducer
    assert isinstance(reducer, sets.CountItems)
    if (score := _every_label(reducer.overlap)) is None:
        return None
    every = score.overlap
    flagged = [k.replace(overlap=every) if isinstance(k, sets.OfItem) else k for k in query.keys]
    missed = sets.IfCleared(every)
    cleared = [missed if isinstance(key, sets.OutcomeOf) else key for key in flagged]
    kept = sets.KeepItems((score, *filter(None, [query.times, reducer.weight])), every)
    found = Query(query.where, (ir.ALWAYS, *flagged, missed, *cleared), kept, query.times)
    return None if found.has(ir.Pending) else found


class Swept(Tallies):
    """The tallies at one threshold, exactly, or at an array of them."""

    def __init__(self, inner: Tallies, thresholds: Any) -> None:
        super().__init__(inner.schema)
        self._inner, self._thresholds = inner, thresholds

    def cells(self, query: Query, group: Key) -> Cells:
        if (query, group) not in self.memory:
            runs = self._runs(query, len(group))
            found = (
                self._inner.cells(query, group)
                if runs is None
                else self._added(runs.get(group, []))
            )
            self.memory[query, group] = found
        return self.memory[query, group]  # type: ignore[no-any-return]

    def kept(self, query: Query, group: Key) -> tuple[NDArray[Any], ...]:
        return self._inner.kept(query, group)

    def whole(self, query: Query) -> Any:
        def fixed(expr: Any) -> Any:
            is_threshold = isinstance(expr, ir.Pending)
            return ir.Fixed(float(self._thresholds)) if is_threshold else expr.rebuilt(fixed)

        return self.schema.counter.ask(fixed(query))

    def _added(self, runs: list[_Run]) -> Cells:
        cells: dict[Key, Value] = {}
        for run in runs:
            reached = run.scores.at_least(self._thresholds)
            reached = reached.astype(float) if np.ndim(reached) else reached.item()
            for key, weight in ((run.flagged, reached), (run.cleared, run.scores.total - reached)):
                if key is not None:
                    cells[key] = cells.get(key, 0) + weight
        return cells

    def _runs(self, query: Query, depth: int) -> dict[Key, list[_Run]] | None:
        memory = self._inner.memory
        if (Swept, query, depth) not in memory:
            kept = scannable(query)
            memory[Swept, query, depth] = (
                None if kept is query else self._sorted(query, kept, depth)
            )
        return memory[Swept, query, depth]  # type: ignore[no-any-return]

    def _sorted(self, query: Query, kept: Query, depth: int) -> dict[Key, list[_Run]]:
        runs: dict[Key, list[_Run]] = {}
        half = len(query.keys) + 1
        for key in self._inner.spans(kept):
            scores, *factors = self._inner.kept(kept, key)
            weights = np.prod(factors, axis=0, dtype=float) if factors else None
            if weights is not None and len(factors) == 1 and query.times:
                weights = weights.astype(np.int64)
            flagged, cleared = (
                side[1 + depth :] if side[0] else None for side in (key[:half], key[half:])
            )
            run = _Run(flagged, cleared, Ranked(KeptRows((scores,), None, weights)))
            runs.setdefault(key[1 : 1 + depth], []).append(run)
        return runs


def scores_query(bindings: Bindings) -> Query:
    schema, task = bindings.schema, bindings.judged.sets
    if task and (of_labels := _every_label(task.overlap(ir.Pending()))):
        return schema.query(reducer=sets.KeepItems((of_labels,), of_labels.overlap))
    score = bindings.judged.score(schema.classes.positive)
    return schema.query(reducer=Keep((score, *filter(None, [schema.times]))))


def candidates(evaluator: Evaluator) -> NDArray[Any]:
    """Every distinct score, ascending."""
    scores = evaluator.tallies.kept(scores_query(evaluator.bindings), ())[0]
    sort(scores)
    return distinct_in_sorted(scores)


def at_threshold(evaluator: Evaluator, thresholds: Any) -> Evaluator:
    return Evaluator(evaluator.bindings, Swept(evaluator.tallies, thresholds), evaluator)


def over_thresholds(
    evaluator: Evaluator, thresholds: NDArray[Any], work: Callable[[Evaluator], list[Value]]
) -> list[NDArray[Any]]:
    """Each of the values that `work` gives, as floats, one for each threshold."""

    def chunks() -> Iterator[list[NDArray[Any]]]:
        for start in range(0, len(thresholds), _CHUNK):
            some = thresholds[start : start + _CHUNK]
            with np.errstate(all="ignore"):
                yield [
                    np.broadcast_to(as_floats(value), len(some))
                    for value in work(at_threshold(evaluator, some))
                ]

    return [np.concatenate(parts) for parts in zip(*chunks(), strict=True)]
