"""Which rows a requirement rests on, how few they are, and what its metrics mean."""

from collections.abc import Iterable, Iterator

from evaldsl.base.outline import Basis, Definition, FewRows, Outline, Phrasing, RowKind
from evaldsl.base.report import FEWEST_ROWS, Requirement
from evaldsl.binding.models import Majority
from evaldsl.evaluate.evaluator import Evaluator, Seen
from evaldsl.evaluate.groups import EVERYTHING, Group, Groups
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Measure
from evaldsl.metrics import Metric, cells
from evaldsl.metrics.bounding import FromCounts
from evaldsl.metrics.matrix import ByClass, Confusion, Matrix
from evaldsl.metrics.ranking import Ranking
from evaldsl.verdict.one_group import GroupJudge
from evaldsl.verdict.working import unit_of

_MOST_PARTS = 6
_ANY_CLASS = "\0"  # no label holds this
_KINDS: dict[cells.CellSet | None, RowKind] = {
    cells.POSITIVES: "positives",
    cells.NEGATIVES: "negatives",
    cells.FLAGGED: "flagged",
    cells.CLEARED: "cleared",
}


class Thinnest:
    """Finds the reading that rests on the fewest rows, among those of every group."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self.found: FewRows | None = None
        self._rank = (FEWEST_ROWS, "")

    def add(self, seen: Iterable[Seen], alike: Groups) -> None:
        """Of the first of these groups. They agree in their rows, but not in their classes."""
        for each in seen:
            measure, reading = each.measure, each.reading
            if measure.metric.is_size or measure.metric.reads == "excluded":
                continue
            if reading.rows < FEWEST_ROWS:
                scope = self._evaluator.scope(measure, each.group)
                kind = "items" if reading.of_items else _kind_of(scope, measure.metric)
                self._offer(reading.rows, _basis(scope, kind), measure, each.group)
            if reading.shape == "plain" and _hangs_on_classes(measure.metric):
                others = alike if each.group == alike[0] else each.alike
                for group in others or [each.group]:
                    self._add_scarce(measure, group)

    def _add_scarce(self, measure: Measure, group: Group) -> None:
        scope = self._evaluator.scope(measure, group)
        for rows, kind, label in _scarce(scope, measure):
            if 0 < rows <= self._rank[0]:
                basis = _basis(scope, "rows")._replace(kind=kind, label=label)
                self._offer(rows, basis, measure, group, repr((group, basis)))

    def _offer(
        self, rows: int, basis: Basis, measure: Measure, group: Group, tie: str = ""
    ) -> None:
        """`tie` keeps the choice the same, in whichever order the groups come."""
        if rows and (rows, tie) < self._rank:
            self._rank = rows, tie
            is_grouped = measure.context.groups or measure.context.classes
            self.found = FewRows(int(rows), basis, group.label if is_grouped else None)


def _hangs_on_classes(metric: Metric) -> bool:
    is_of_all = metric.takes in (Matrix, ByClass) and (metric.averages or metric.unit == "number")
    return bool(is_of_all) or metric.takes in (Ranking, Confusion)


def _scarce(scope: Scope, measure: Measure) -> Iterator[tuple[int, RowKind, str]]:
    """The classes whose few rows can decide a metric of many rows, as one positive does an AUC."""
    metric = measure.metric
    if metric.takes is Ranking:
        score, truly = scope.model.score(scope.positive), scope.model.truly(scope.positive)
        sides: dict[RowKind, ir.Condition] = {"positives": truly, "negatives": ir.Not(truly)}
        for kind, only in sides.items():
            (scores, *_), times, _ = scope.kept(score, only=only)
            yield len(scores) if times is None else int(times.sum()), kind, scope.positive
    elif scope.weight is not None or scope.option("point") or scope.model.task:
        return
    elif metric.takes is Confusion:
        yield Confusion.of(scope).positives, "positives", scope.positive
    else:
        truly_of = Matrix.of(scope).truly
        for label, rows in truly_of.items():
            if rows * len(truly_of) < FEWEST_ROWS:  # each class has only its share of the say
                yield rows, "positives", label


def _kind_of(scope: Scope, metric: Metric) -> RowKind:
    if scope.model.schema.inputs.by_query:
        return "queries"
    if scope.model.sets and scope.model.settings.value("entities"):
        return "rows"
    if metric.cells and metric.cells.bottom:
        return _KINDS.get(metric.cells.bottom, "rows")
    if metric.about in (cells.POSITIVES, cells.NEGATIVES):
        return _KINDS[metric.about]
    if isinstance(metric.confidence, FromCounts) and metric.confidence.of_share:
        return "involved"
    return "eligible" if metric.unit == "count" and metric.parameters else "rows"


def _basis(scope: Scope, kind: RowKind) -> Basis:
    is_of_a_class = kind in _KINDS.values() or kind == "involved"
    where = ", ".join(row.span.words for row in scope.binding.use.context.rows)
    return Basis(kind, scope.positive if is_of_a_class else None, where)


def _basis_in_any_group(
    evaluator: Evaluator, measure: Measure, kind: RowKind | None = None
) -> Basis:
    binding = evaluator.bindings[measure]
    group = Group((None,) * len(binding.keys), positive=_ANY_CLASS)
    scope = evaluator.scope(measure, group)
    basis = _basis(scope, kind or _kind_of(scope, measure.metric))
    return basis._replace(label=None) if basis.label == _ANY_CLASS else basis


def outline_of(evaluator: Evaluator, rule: Rule, few_rows: FewRows | None) -> Outline:
    measures = list(rule.condition.find(Measure))
    judged = [each for each in measures if not each.metric.is_size]
    bases = {each: _basis_in_any_group(evaluator, each) for each in judged}
    sides = rule.condition.operands if isinstance(rule.condition, terms.Comparison) else ()
    return Outline(
        rule.phrasing,
        bases[measures[0]] if measures[:1] == judged[:1] != [] else None,
        next(filter(None, (unit_of(evaluator, side) for side in sides)), None),
        tuple(
            definition
            for each in measures
            for definition in _definitions(evaluator, each, bases.get(each), rule.phrasing)
        ),
        few_rows,
        any(isinstance(evaluator.bindings[each].model, Majority) for each in measures),
    )


def _definitions(
    evaluator: Evaluator, measure: Measure, basis: Basis | None, words: Phrasing
) -> Iterator[Definition]:
    metric, is_weighted = measure.metric, evaluator.bindings[measure].weight is not None

    def defined(metric: Metric, denominator: Basis | None) -> Definition:
        written = dict(words.spellings).get(metric.name, "")
        return Definition(written, metric.name, metric.help, denominator, is_weighted)

    basis = basis and basis._replace(where="")
    yield defined(metric, basis if metric.cells and metric.cells.bottom else None)
    for part in metric.made_of:
        kind = _KINDS.get(part.cells.bottom) if part.cells else None
        yield defined(part, kind and _basis_in_any_group(evaluator, measure, kind))


def parts_of(evaluator: Evaluator, rule: Rule) -> tuple[Requirement, ...]:
    """Each comparison of a short `and` or `or` without groups, judged as if it stood alone."""
    words, conditions = rule.phrasing.parts, getattr(rule.condition, "operands", ())
    is_flat = all(isinstance(each, terms.Comparison) for each in conditions)
    if rule.each or not is_flat or not 0 < len(words) == len(conditions) <= _MOST_PARTS:
        return ()
    parts = []
    for phrasing, condition in zip(words, conditions, strict=True):
        part = rule.replace(title=None, condition=condition, phrasing=phrasing)
        result, text = GroupJudge(evaluator, part).judge(EVERYTHING).result, condition.span.words
        found = Requirement(text, text, rule.level, rule.span.file, rule.span.line, (result,))
        parts.append(found._replace(outline=outline_of(evaluator, part, None)))
    return tuple(parts)
