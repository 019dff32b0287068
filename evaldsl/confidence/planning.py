"""How many rows each requirement with a confidence needs, worked out before there are any."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.sample_sizes import SampleSize, SampleSizes, Unit
from evaldsl.checker.looks import lone_proportion
from evaldsl.confidence.claims import Claim
from evaldsl.ir import terms
from evaldsl.ir.spec import Rule, Spec
from evaldsl.messages import Message, listing, msg
from evaldsl.metrics import cells
from evaldsl.stats import anytime, more_rows

_UNITS: dict[cells.CellSet | None, Unit] = {
    cells.POSITIVES: "positives",
    cells.NEGATIVES: "negatives",
    cells.FLAGGED: "alerts",
    cells.CLEARED: "cleared",
}


class _Goal(NamedTuple):
    """A limit on one proportion."""

    measure: terms.Measure
    is_floor: bool
    limit: Fraction

    def in_favour(self, rate: Fraction) -> float:
        return float(rate if self.is_floor else 1 - rate)


def sample_sizes(spec: Spec, expected: Iterable[tuple[str, Fraction]]) -> SampleSizes:
    """`expected` gives true rates, by a requirement's title, a metric as written, or its name."""
    rules = [rule for rule in (*spec.rules, *spec.constraints) if rule.confidence]
    if not rules:
        cause = msg("no requirement has a confidence, so there is nothing to plan")
        fix = msg("add one, such as `require recall >= 90% at 95% confidence`")
        raise SpecError(error("no-requirements", cause, fix))
    goals = {rule: goal for rule in spec.rules if rule.confidence and (goal := _goal(rule))}
    rates = _rates(spec, goals, expected)
    sizes = []
    for rule in rules:
        blank = SampleSize(rule.name, rule.level, rule.span.line)
        if reason := _why_not(spec, rule, goals.get(rule)):
            sizes.append(blank._replace(reason=reason))
        else:
            sizes.append(_sized(blank, spec, rule, goals[rule], rates.get(rule)))
    return SampleSizes(tuple(sizes), more_rows.POWER, *spec.looks, spec.notes)


def _goal(rule: Rule) -> _Goal | None:
    assert isinstance(rule.condition, terms.Comparison)
    claim = Claim.of(rule.condition)
    if (lone := lone_proportion(claim.quantity)) is None:
        return None
    measure, factor = lone
    return _Goal(measure, claim.is_floor == (factor > 0), claim.limit / factor)


def _why_not(spec: Spec, rule: Rule, goal: _Goal | None) -> Message | None:
    if rule not in spec.rules:
        return msg("it is judged on the validation rows, at many thresholds")
    if goal is None:
        return msg("only a limit on one proportion can be planned without data")
    if "weight" in spec.settings or goal.measure.argument("weight") is not None:
        return msg("the size depends on the weights; judge a pilot sample to learn it")
    if "subject" in spec.settings:
        return msg(
            "the size depends on how alike a subject's rows are; judge a pilot sample, "
            "or plan without `subject` for one row from each"
        )
    return None


def _rates(
    spec: Spec, goals: Mapping[Rule, _Goal], expected: Iterable[tuple[str, Fraction]]
) -> dict[Rule, Fraction]:
    """Each requirement takes the rate under the most particular of its names."""
    given: dict[str, Fraction] = {}
    names = {
        rule: [
            _key(spec, name) for name in (rule.title, goal.measure.label, goal.measure.name) if name
        ]
        for rule, goal in goals.items()
    }
    for name, rate in expected:
        key = _key(spec, name)
        if key in given:
            cause = msg("{option} {name} is given twice", option="--expect", name=name)
            raise SpecError(error("duplicate", cause, msg("remove one")))
        if not any(key in each for each in names.values()):
            raise _unknown(name, goals.values())
        given[key] = rate
    return {
        rule: given[key] for rule, keys in names.items() for key in reversed(keys) if key in given
    }


def _key(spec: Spec, name: str) -> str:
    metric = spec.registry.find_metric(name)
    return metric.name.casefold() if metric else "".join(name.casefold().split())


def _unknown(name: str, goals: Iterable[_Goal]) -> SpecError:
    cause = msg(
        "--expect {name}: no requirement with a confidence limits this proportion", name=name
    )
    labels = dict.fromkeys(f"`{goal.measure.label}`" for goal in goals)
    fix = msg("only a limit on one proportion can be planned without data")
    if labels:
        fix = msg("give the rate of {names}", names=listing(labels, last="or"))
    return SpecError(error("unknown-name", cause, fix))


def _sized(
    size: SampleSize, spec: Spec, rule: Rule, goal: _Goal, rate: Fraction | None
) -> SampleSize:
    assert rule.confidence
    rows_for, needed_at = more_rows.fresh_sample_rows, more_rows.successes_needed
    if spec.looks.anytime:
        rows_for, needed_at = anytime.anytime_sample_rows, anytime.successes_needed
    limit, alpha = goal.in_favour(goal.limit), spec.looks.alpha(rule.confidence)
    sums = goal.measure.metric.cells
    size = size._replace(
        metric=goal.measure.label,
        unit=_UNITS.get(sums.bottom if sums else None, "rows"),
        per_group=rule.each is not None,
        expected=rate,
        fewest=rows_for(1.0, limit, alpha),
    )
    if limit >= 1:
        return size._replace(reason=msg("no number of rows can show a limit of 0% or 100%"))
    if rate is None:
        reason = msg(
            "give the rate that you expect of `{metric}` with --expect", metric=size.metric
        )
        return size._replace(reason=reason)
    if (hoped := goal.in_favour(rate)) <= limit:
        reason = msg("the expected rate is no better than the limit, so no size would show it")
        return size._replace(reason=reason)
    if (rows := rows_for(hoped, limit, alpha)) is None:
        return size._replace(reason=msg("it would take over a billion rows"))
    at = np.array([float(rows)])
    needed = needed_at(at, limit, alpha)
    power = float(more_rows.power_of(needed, at, hoped)[0])
    return size._replace(size=rows, errors_allowed=rows - int(needed[0]), power=power)
