"""Which caution a stricter requirement might lift.

Where cautions block, that would approve a model which the old spec held back.
"""

from collections.abc import Sequence
from fractions import Fraction

from evaldsl.base.changes import Change
from evaldsl.base.nodes import Node, find_all
from evaldsl.base.values import compare
from evaldsl.binding.role_doubts import is_count_name
from evaldsl.diff.limits import Move
from evaldsl.diff.meaning import Link, links
from evaldsl.ir import rows, terms
from evaldsl.ir.spec import Rule, Spec
from evaldsl.messages import msg
from evaldsl.metrics.cells import ALL_FOUR, CLEARED, FLAGGED, CellSet
from evaldsl.verdict.caps import has_cap

_TRIVIAL = "trivial-model-passes"


def unless_it_lifts(change: Change, code: str | None) -> Change:
    if change.effect != "stricter" or code is None:
        return change
    cause = msg(
        "{change}; that asks more, but could also lift the blocking caution `{code}`",
        change=change.cause,
        code=code,
    )
    return change._replace(effect="unknown", cause=cause)


class Holds:
    """The cautions by which the old spec withholds approval. Each method gives one, or None."""

    def __init__(self, old: Spec, strict: bool) -> None:
        self._spec, self._strict = old, strict
        self._blocks = strict or old.settings.value("cautions") == "block"
        required = [rule for rule in old.rules if rule.level == "require"]
        self._required = {rule.name for rule in required}
        self._read = _reads_like_a_count(old.rules)
        predicts = any(each.metric.reads == "labels" for each in find_all(required, terms.Measure))
        # A model that always gives one answer has rows on one side of the matrix alone.
        self._trivial_models = [
            side
            for side in (FLAGGED, CLEARED)
            if predicts and not any(_rules_out(rule, side) for rule in required)
        ]

    def lifted_by_adding(self, rule: Rule) -> str | None:
        return self.lifted_by_requiring(rule) or self.lifted_by_reading(rule)

    def lifted_by_reading(self, statement: Node) -> str | None:
        is_new = not _reads_like_a_count([statement]) <= self._read
        return self.standing("count-ignored") if is_new else None

    def lifted_by_requiring(self, rule: Rule) -> str | None:
        is_open = rule.level == "require" and self._trivial_models
        return self.standing(_TRIVIAL) if is_open else None

    def lifted_by_bounding(self, old: Rule) -> str | None:
        small = None if old.confidence else self.standing("small-group", old)
        fixed = None if old.confidence else self._cannot_fail(old, old.condition)
        return small or fixed or self._capped(old) or self.lifted_by_requiring(old)

    def lifted_by_tightening(self, old: Rule, move: Move) -> str | None:
        if code := self.lifted_by_limit(old, move) or self._capped(old):
            return code
        is_alike = not old.confidence and all(
            (outcome := _outcome(move.old, side)) is not None
            and outcome == _outcome(move.new, side)
            for side in self._trivial_models
        )
        return None if is_alike else self.lifted_by_requiring(old)

    def lifted_by_limit(self, old: Rule, move: Move) -> str | None:
        return self._cannot_fail(old, *move.old[::2])

    def lifted_by_handing_over(self, old: Rule) -> str | None:
        """Any of a waiver's cautions might be, so one stands for them all."""
        is_open = any(each.condition is None for each in old.waivers)
        return ("open-waiver" if is_open else "small-group") if self._blocks else None

    def _cannot_fail(self, old: Rule, *sides: terms.Term) -> str | None:
        metrics = (each.metric for each in find_all(sides, terms.Measure))
        counts = any(each.unit == "count" and not each.is_size for each in metrics)
        return self.standing("cannot-fail", old) if counts else None

    def _capped(self, old: Rule) -> str | None:
        """It is raised only on a pass, which may become a failure that is waived."""
        return self.standing("capped", old) if old.waivers and has_cap(old.condition) else None

    def standing(self, code: str, rule: Rule | None = None) -> str | None:
        counts = self._blocks and (rule is None or rule.name in self._required or self._strict)
        accepted = {(each.code, each.requirement) for each in self._spec.accepted}
        return code if counts and (code, rule and rule.name) not in accepted else None


def _reads_like_a_count(statements: Sequence[Node]) -> set[str]:
    """What would make a column of counts pass for one in use, or the rows for measurements."""
    columns = (each.name for each in find_all(statements, rows.ColumnName))
    found = {name for name in columns if is_count_name(name.rpartition(".")[2])}
    found |= {each.text for each in find_all(statements, rows.Word) if each.text.isdecimal()}
    return found | {each.metric.reads for each in find_all(statements, terms.Measure)} & {"numbers"}


def _rules_out(rule: Rule, side: CellSet) -> bool:
    if not isinstance(rule.condition, terms.Comparison):
        return False
    # Under `for each class`, or with a class named, the sides are those of another matrix.
    return any(
        _outcome(link, side) is False and not (use.positive or use.context.classes)
        for link in links(rule.condition)
        for use in link[0].find(terms.Measure)
    )


def _outcome(link: Link, side: CellSet) -> bool | None:
    """Whether a model with all its rows on that side can meet it. None if that takes data."""
    measure, sign, limit = link
    if not (isinstance(measure, terms.Measure) and isinstance(limit, terms.Constant)):
        return None
    sums = measure.metric.cells
    if measure.arguments or measure.context.model or not (sums and sums.bottom):
        return None
    if not sums.bottom <= ALL_FOUR:
        return None
    top, bottom = sums.top & side, sums.bottom & side
    if not bottom:
        return False
    return bool(compare(sign, Fraction(bool(top)), limit.value)) if top in (bottom, set()) else None
