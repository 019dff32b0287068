"""Draws the values and views of a `show`."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import ShownValue, Table
from evaldsl.binding.planner import Mistakes, Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir.spec import Rule, Show
from evaldsl.ir.terms import View
from evaldsl.views.inputs import ViewInput
from evaldsl.views.shown_values import plan_value, shown_table, shown_value

# Each is imported only when it is shown, since most runs show none.
_MODULES = {
    "summary": "summary", "confusion": "matrices", "top_confusions": "matrices", "sweep": "curves",
    "roc": "curves", "pr_curve": "curves", "calibration": "fits", "residuals": "fits",
    "mistakes": "listing", "rows": "listing", "weak_spots": "causes", "explanation": "causes",
}  # fmt: skip
_MOST_GROUPS = 100


def draw(
    evaluator: Evaluator, name: str, view: View, group: Group, rules: Sequence[Rule] = ()
) -> list[Table]:
    drawer = getattr(import_module(f"evaldsl.views.{_MODULES[view.name]}"), view.name)
    rows = evaluator.scope(view, group)
    tables: list[Table] = drawer(ViewInput(name, rows, evaluator, group, rules))
    if rows.n or not tables:
        return tables
    # "No row is wrong" would be true, and misleading.
    return [tables[0]._replace(remarks=(f"There is no row{rows.where}.",), plot=None)]


def plan_show(planner: Planner, show: Show) -> None:
    def plan(group: Group) -> None:
        for name, term in show.items:
            if not isinstance(term, View):
                plan_value(planner, show, term, group)
                continue
            with planner.mistakes.recording(term.span):
                draw(planner, name, term, group)

    planner.over_groups(show.each, EVERYTHING, plan)


def shown(
    evaluator: Evaluator, show: Show, rules: Sequence[Rule], mistakes: Mistakes
) -> Iterator[ShownValue | Table]:
    plain = [(name, term) for name, term in show.items if not isinstance(term, View)]
    if show.each and plain:
        with mistakes.recording(show.written):
            yield shown_table(evaluator, show, plain)
    for name, term in show.items:
        with mistakes.recording(term.span):
            if isinstance(term, View):
                for group in _groups(evaluator, show):
                    yield from draw(
                        evaluator, f"{name} for {group}" if show.each else name, term, group, rules
                    )
            elif not show.each:
                yield shown_value(evaluator, name, term, show.confidence)


def _groups(evaluator: Evaluator, show: Show) -> list[Group]:
    if show.each is None:
        return [EVERYTHING]
    groups = [group for group, skipped in evaluator.members(show.each, EVERYTHING) if not skipped]
    if len(groups) > _MOST_GROUPS:
        message = f"this would draw the view {len(groups):,} times; the most is {_MOST_GROUPS}"
        raise SpecError(error("limit", message, "keep fewer groups with `in` or `where`"))
    return groups
