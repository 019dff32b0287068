"""What the wrong rows behind a result share. It is a lead from a sample, and judges nothing."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import Error
from evaldsl.base.formatting import format_number
from evaldsl.base.report import Cause, Requirement
from evaldsl.counting.stretches import Budget, collected
from evaldsl.data.source import Reread
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Query
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Fold
from evaldsl.messages import Message, msg
from evaldsl.metrics.behind import counts_behind
from evaldsl.metrics.parameters import THRESHOLD, point_of
from evaldsl.stats.features import Feature, take
from evaldsl.stats.weak_spots import ALPHA, weak_spots
from evaldsl.verdict import tracing
from evaldsl.verdict.tracing import Lead
from evaldsl.views.bound import ViewRows
from evaldsl.views.feature_columns import answers_of, candidates, described_at_a_glance, find_scores
from evaldsl.views.features import answers_among, as_condition, feature, without_restating
from evaldsl.views.trouble import Kind, Trouble, as_wrong, trouble_of

_MOST_REQUIREMENTS, _MOST_IF_WIDE = 4, 2
_MOST_GROUPS = 200  # beyond that, finding the worst one costs more than the search
_MOST_COLUMNS, _MOST_PAIRED = 40, 10
_CELLS_READ, _STRETCHES = 3_000_000, 6
_MOST_JOINED_ROWS = 500_000  # a joined column is read whole or not at all
_SEARCHED = (2_500, 20_000)  # the range of wrong rows in a search, and as many right ones
_CELLS_SEARCHED = 800_000  # of wrong rows, over all the searches of a run
_MOST_NARROW = 15  # columns; in a wider file each stretch and each search costs too much


class SearchFailed(ResourceWarning):
    """A defect in the search. Users only go without the lead, and the tests fail."""


@contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except (Error, Reread, OSError, MemoryError):
        pass  # as of a column that the verdict never read
    except Exception as problem:
        warnings.warn(SearchFailed(repr(problem)), stacklevel=3)


def with_causes(
    evaluator: Evaluator, requirements: Sequence[Requirement], rivals: int
) -> tuple[Requirement, ...]:
    """`rivals` is the number of models in the run, which share the reading."""
    found, rules = list(requirements), evaluator.bindings.spec.rules
    failed = [at for at, each in enumerate(found) if each.status == "fail"]
    failed.sort(key=lambda at: found[at].level == "warn")
    with _harmless():
        traced = {
            at: tracing.of_rule(evaluator, rules[at], found[at])
            for at in failed[:_MOST_REQUIREMENTS]
            if _has_few_groups(evaluator, rules[at])
        }
        leads = {at: its[0] for at, (_, its) in traced.items() if its}
        findings = common_causes(evaluator, list(leads.values()), rivals)
        for (at, lead), finding in zip(leads.items(), findings, strict=True):
            if finding:
                cause = Cause(traced[at][0].group, _placed(finding, lead))
                found[at] = found[at]._replace(cause=cause)
    return tuple(found)


def _has_few_groups(evaluator: Evaluator, rule: Rule) -> bool:
    loops = filter(None, [rule.each, *(fold.each for fold in rule.condition.find(Fold))])
    return all(
        not each.around.groups
        and len(evaluator.members(each, EVERYTHING).is_skipped) <= _MOST_GROUPS
        for each in loops
    )


def _placed(finding: Message, lead: Lead) -> Message:
    if not lead.group.names:
        return finding
    # Translators: {finding} is such as "6 of the 8 misses have …, against 15% of all positives".
    return msg("for {group}, {finding}", group=lead.group.label, finding=finding)


def common_causes(
    evaluator: Evaluator, leads: Sequence[Lead], rivals: int = 1
) -> list[Message | None]:
    """One for each lead, or None where nothing is significant. It raises nothing."""
    with _harmless():
        return _search(evaluator, leads, rivals)
    return [None] * len(leads)


def _troubles(evaluator: Evaluator, lead: Lead) -> Iterator[Trouble]:
    """F1 has two: its misses and its false alarms."""
    measure, metric = lead.measure, lead.measure.metric
    is_too_good = metric.better == ("lower" if lead.floor else "higher")
    is_of_another = evaluator.bindings[measure].model is not evaluator.bindings.judged
    if is_too_good or is_of_another or point_of(measure) not in (None, THRESHOLD):
        return
    parts = [(measure, lead.floor)]
    if not metric.blames_rows:
        point = tuple(each for each in measure.arguments if each[0] == THRESHOLD.name)
        counts = counts_behind(metric, falls_short=True)
        parts = [(measure.replace(declared=each, arguments=point), False) for each in counts]
    own = evaluator.scope(measure, lead.group).condition
    for part, too_low in parts:
        if found := trouble_of(ViewRows(evaluator.bindings, part, lead.group.positive), too_low):
            yield found._replace(among=ir.all_of([own, found.among]))


def _search(evaluator: Evaluator, leads: Sequence[Lead], rivals: int) -> list[Message | None]:
    bindings, schema = evaluator.bindings, evaluator.bindings.schema
    troubles = [list(_troubles(evaluator, lead)) for lead in leads]
    if not any(troubles):
        return [None] * len(leads)
    model, rows = bindings.judged, schema.counter.count(schema.query().replace(times=None))
    find_scores(model)
    columns = candidates(bindings, model)
    if rows > _MOST_JOINED_ROWS:
        columns = [at for at in columns if schema.inputs.file_of(at) == schema.inputs.file_of(0)]
    described = described_at_a_glance(schema, columns[:_MOST_COLUMNS])
    if not described:
        return [None] * len(leads)

    answers = answers_of(model)
    unreadable = {
        name: ir.IsBad(cell) for name, cell in described.items() if isinstance(cell, ir.AsNumber)
    }
    tested = (part for its in troubles for each in its for part in (each.among, each.wrong))
    times = [schema.times] if schema.times else []
    wanted = dict.fromkeys([*described.values(), *unreadable.values(), *answers, *tested, *times])
    # A line of text is parsed whole, however few of its cells are wanted.
    affordable = _CELLS_READ / min(len(schema.counter.source.columns), _MOST_COLUMNS) / rivals
    stretches = _STRETCHES // rivals
    if len(described) > _MOST_NARROW and affordable < rows:
        stretches //= 3
        troubles[_MOST_IF_WIDE:] = ([] for _ in troubles[_MOST_IF_WIDE:])
    budget = Budget(min(affordable / rows, 1), affordable, max(stretches, 1))
    query = Query(schema.included, reducer=Collect(tuple(wanted)))
    cells = dict(zip(wanted, collected(schema.counter, query, budget), strict=True))

    features = [
        feature(name, cells[cell])
        for name, cell in described.items()
        if not (name in unreadable and cells[unreadable[name]].any())
    ]
    told = answers_among(features, [cells[each] for each in answers])
    repeats = cells[schema.times].astype(np.int64) if schema.times else None

    searches = rivals * max(sum(map(len, troubles)), 1)
    most = int(np.clip(_CELLS_SEARCHED / searches / len(described), *_SEARCHED))

    def findings(its: Sequence[Trouble]) -> Iterator[Message]:
        for kind, among, values in its:
            wrong, _ = as_wrong(cells[values][cells[among]])
            own, _ = without_restating(features, told, cells[among], wrong)
            sample = _Sample(cells[among], wrong, repeats, most)
            if finding := sample.finding(kind, own, ALPHA / len(its)):
                is_whole = sample.is_whole and len(cells[among]) == rows
                yield finding if is_whole else msg("{finding} (in a sample)", finding=finding)

    return [next(findings(its), None) for its in troubles]


class _Sample:
    """Wrong and right rows are thinned apart, which keeps rare errors and Fisher's test valid."""

    def __init__(
        self,
        among: NDArray[np.bool_],
        wrong: NDArray[np.bool_],
        repeats: NDArray[np.int64] | None,
        most: int,
    ) -> None:
        own = np.flatnonzero(among)
        (erring, self._errors), (right, self._others) = (
            _thinned(rows, repeats, most) for rows in (own[wrong], own[~wrong])
        )
        self._rows = np.concatenate([erring, right])
        self._wrong = np.arange(len(self._rows)) < len(erring)
        self.is_whole = len(self._rows) == self._errors + self._others

    def finding(self, kind: Kind, features: Sequence[Feature], alpha: float) -> Message | None:
        if not (self._errors > 1 and self._others and features):
            return None
        sampled = [take(each, self._rows) for each in features]
        spots, _ = weak_spots(sampled, self._wrong, alpha, _MOST_PAIRED)
        if not spots:
            return None
        spot = spots[0]
        errors = spot.errors + spot.rest_errors
        inside = self._errors * spot.errors / errors
        inside += self._others * (spot.rows - spot.errors) / (len(self._rows) - errors)
        share = float(f"{inside / (self._errors + self._others):.2g}")
        return _sentence(
            kind,
            some=spot.errors,
            every=errors,
            slice=as_condition(spot.tests),
            share=format_number(share, "share"),
        )


def _thinned(
    rows: NDArray[np.intp], repeats: NDArray[np.int64] | None, most: int
) -> tuple[Any, int]:
    """A sample of the rows that these lines stand for, and how many those are."""
    ends = np.arange(1, len(rows) + 1) if repeats is None else repeats[rows].cumsum()
    total = int(ends[-1]) if len(rows) else 0
    drawn = np.random.default_rng(0).choice(total, min(total, most), replace=False)
    return rows[np.searchsorted(ends, np.sort(drawn), side="right")], total


def _sentence(kind: Kind, **figures: Any) -> Message:
    # Translators: in these, {slice} is a condition such as `shift == "night"`.
    templates = {
        "missed": msg(
            "{some:,} of the {every:,} misses have {slice}, against {share} of all positives",
            **figures,
        ),
        "missed_of_cleared": msg(
            "{some:,} of the {every:,} misses have {slice}, against {share} of all unflagged rows",
            **figures,
        ),
        "alarms": msg(
            "{some:,} of the {every:,} false alarms have {slice}, against {share} of all negatives",
            **figures,
        ),
        "alarms_of_flagged": msg(
            "{some:,} of the {every:,} false alarms have {slice}, "
            "against {share} of all flagged rows",
            **figures,
        ),
        "errors": msg(
            "{some:,} of the {every:,} errors have {slice}, against {share} of all rows", **figures
        ),
        "large": msg(
            "{some:,} of the {every:,} largest errors have {slice}, against {share} of all rows",
            **figures,
        ),
        "other": msg(
            "{some:,} of the {every:,} rows that count against it have {slice}, "
            "against {share} of all that could",
            **figures,
        ),
    }
    return templates[kind]
