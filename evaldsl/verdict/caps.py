"""Requirements that hold only because errors count up to a cap."""

from typing import Any

from evaldsl.base.diagnostics import Diagnostic, caution
from evaldsl.evaluate.groups import Groups
from evaldsl.ir.spec import Rule
from evaldsl.ir.terms import Each, Measure, Term
from evaldsl.messages import msg
from evaldsl.metrics.parameters import CAP


def has_cap(term: Term) -> bool:
    return any(each.argument(CAP.name) for each in term.find(Measure))


def uncapped(term: Any) -> Any:
    if isinstance(term, Measure):
        return term.replace(arguments=tuple(each for each in term.arguments if each[0] != CAP.name))
    return term if isinstance(term, Each) else term.rebuilt(uncapped)


def capped_caution(rule: Rule, groups: Groups) -> Diagnostic:
    cause = msg("this holds only because of the cap: with errors counted in full, it would fail")
    if rule.each:
        cause = msg(
            "for {groups}, this holds only because of the cap: with errors counted in full, "
            "it would fail",
            groups=groups.labels(3),
        )
    fix = msg("look at the largest errors, and raise the cap if their size matters")
    return caution("capped", cause, fix, rule.condition.span)
