"""Plans and draws the values and views of a `show`."""

from collections.abc import Iterator, Sequence
from importlib import import_module

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import ShownValue, Table
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.planner import Need, Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.ir.spec import Rule, Show
from evaldsl.ir.terms import View
from evaldsl.messages import Text, msg
from evaldsl.views.bound import BoundView, Drawing, ViewRows
from evaldsl.views.shown_values import plan_value, shown_table, shown_value

# Each view is bound by the function of its name, in a module that is imported only when it is
# shown, since most runs show none.
_MODULES = {
    "summary": "summary", "confusion": "matrices", "top_confusions": "matrices", "sweep": "sweep",
    "roc": "curves", "pr_curve": "curves", "calibration": "fits", "residuals": "fits",
    "mistakes": "listing", "rows": "listing", "weak_spots": "weak_spots",
    "explanation": "explanation", "suspect_labels": "suspect_labels", "unfamiliar": "unfamiliar",
}  # fmt: skip
_MOST_GROUPS = 100


def bind_view(rows: ViewRows) -> BoundView:
    """Raises the spec's mistakes. It counts nothing."""
    name = rows.use.name
    bound: BoundView = getattr(import_module(f"evaldsl.views.{_MODULES[name]}"), name)(rows)
    return bound


def plan_view(planner: Planner, view: View, label: str | None) -> None:
    """Hands the planner all that `draw` will read, or raises the view's mistakes."""
    rows = ViewRows(planner.bindings, view, label)
    bound = bind_view(rows)
    is_named = view.positive or view.context.classes
    asks_positive = view.declared.one_class and bound.needs_class and not is_named
    queries = (*bound.queries, rows.query())
    planner.needs.append(Need(rows.binding, queries, asks_positive, bound.reads, bound.may_read))
    for measure in bound.measures:
        planner.measure(measure, label)
    for series in bound.optional_measures:
        try:
            for measure in series:
                planner.measure(measure, label)
        except SpecError as problem:
            if problem.diagnostics[0].line is not None:
                raise


def plan_show(planner: Planner, show: Show) -> None:
    def plan(label: str | None) -> None:
        for _, term in show.items:
            if isinstance(term, View):
                with planner.mistakes.recording(term.span):
                    plan_view(planner, term, label)
            else:
                plan_value(planner, show, term, label)

    planner.over_groups(show.each, None, plan)


def draw(evaluator: Evaluator, name: Text, view: View, group: Group) -> list[Table]:
    return _draw_all(evaluator, view, [(name, group)], ())


def draw_unplanned(evaluator: Evaluator, name: Text, view: View, group: Group) -> list[Table]:
    """For a view that only the results call for. It takes a scan of its own."""
    planner = Planner(evaluator.bindings, Mistakes())
    plan_view(planner, view, group.positive)
    evaluator.bindings.schema.counter.fetch(planner.queries)
    return draw(evaluator, name, view, group)


def _draw_all(
    evaluator: Evaluator, view: View, groups: Sequence[tuple[Text, Group]], rules: Sequence[Rule]
) -> list[Table]:
    if not groups:
        return []
    drawings = [
        Drawing(name, ViewRows(evaluator.bindings, view, group.positive), evaluator, group, rules)
        for name, group in groups
    ]
    bound = {rows: bind_view(rows) for rows in dict.fromkeys(at.rows for at in drawings)}
    drawn = bound[drawings[0].rows].draw_all([(bound[at.rows], at) for at in drawings])
    found = []
    for at, tables in zip(drawings, drawn, strict=True):
        if at.total(at.rows.query()):
            found += tables
        else:
            # "No row is wrong" would be true, and misleading.
            remark = msg("There is no row{where}.", where=at.rows.binding.where)
            found.append(tables[0]._replace(remarks=(remark,), plot=None))
    return found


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
                groups = _titled_groups(evaluator, show, show.name_of(name))
                yield from _draw_all(evaluator, term, groups, rules)
            elif not show.each:
                value = shown_value(evaluator, name, term, show.confidence)
                yield value._replace(name=show.name_of(name))


def _titled_groups(evaluator: Evaluator, show: Show, name: str) -> list[tuple[Text, Group]]:
    if show.each is None:
        return [(name, EVERYTHING)]
    groups = [group for group, skipped in evaluator.members(show.each, EVERYTHING) if not skipped]
    if len(groups) > _MOST_GROUPS:
        cause = msg(
            "this would draw the view {times:,} times; the most is {most}",
            times=len(groups),
            most=_MOST_GROUPS,
        )
        raise SpecError(error("limit", cause, msg("keep fewer groups with `in` or `where`")))
    return [(msg("{view} for {group}", view=name, group=each.label), each) for each in groups]
