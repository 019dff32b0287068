"""Cautions on the data behind a verdict. What a spec only shows is not worth their scan."""

from collections.abc import Sequence

from evaldsl.base.nodes import find_all
from evaldsl.binding.checks import Checks
from evaldsl.binding.planner import Planner
from evaldsl.binding.repeats import RepeatedIds
from evaldsl.binding.schema import Schema
from evaldsl.ir.terms import Measure


def of_judged(schema: Schema, planners: Sequence[Planner]) -> Checks:
    judged = set(find_all(schema.spec.rules, Measure))
    needs = [need for each in planners for need in each.needs if need.binding.use in judged]
    if needs:
        yield from RepeatedIds(schema).checks(dict.fromkeys(need.binding for need in needs))
