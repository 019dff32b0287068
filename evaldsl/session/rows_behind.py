"""The rows behind a metric, as its declaration says."""

from collections.abc import Iterator

from evaldsl.base.report import Table
from evaldsl.binding.metric_rows import Trace
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.scope import Scope
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Pick, Query
from evaldsl.ir.terms import Measure, Use, View
from evaldsl.messages import Text, msg
from evaldsl.metrics import Metric, cells
from evaldsl.metrics.behind import counts_behind
from evaldsl.metrics.parameters import POINTS
from evaldsl.verdict.tracing import Lead
from evaldsl.views.dispatch import draw_unplanned
from evaldsl.views.row_tables import PickedRows, row_tables

_MOST_COLUMNS = 100


def rows_behind(evaluator: Evaluator, lead: Lead, most: int, is_limit: bool) -> Iterator[Table]:
    """`is_limit` says that a requirement is asking, and not a look."""
    measure = lead.measure
    if counts := counts_behind(measure.metric, falls_short=is_limit and lead.floor):
        for count in counts:
            are_mistakes = count.cells is not None and count.cells.top == cells.WRONG
            title = _title("mistakes" if are_mistakes else f"rows({count.name})", lead)
            arguments = (("count", _as_count(measure, count)), ("limit", most))
            yield from draw_unplanned(
                evaluator, title, view_like(evaluator, measure, "rows", arguments), lead.group
            )
    elif measure.metric.reads == "numbers" and measure.metric.behind is None:
        view = view_like(evaluator, measure, "mistakes", (("limit", most),))
        yield from draw_unplanned(evaluator, _title("mistakes", lead), view, lead.group)
    else:
        yield _listed(evaluator.scope(measure, lead.group), lead, most)


def view_like(
    evaluator: Evaluator, use: Use, name: str, arguments: tuple[tuple[str, object], ...]
) -> View:
    """The view of that name, of the same model and rows as `use`."""
    declared = evaluator.bindings.spec.registry.views[name]
    return View(use.span, declared, arguments, None, use.context, name)


def _as_count(measure: Measure, count: Metric) -> Measure:
    """For the same class, and at the same point on the score curve."""
    taken = {each.name for each in (*count.parameters, *POINTS)}
    arguments = tuple((name, value) for name, value in measure.arguments if name in taken)
    return measure.replace(declared=count, arguments=arguments)


def _title(what: str, lead: Lead) -> Text:
    label, group = lead.measure.label, lead.group.label
    if what in (label, f"rows({label})"):
        # Translators: as in "rows(FN) for camera = east".
        return msg("{rows} for {group}", rows=what, group=group) if lead.group.names else what
    if lead.group.names:
        return msg("{rows} behind {result} for {group}", rows=what, result=label, group=group)
    # Translators: as in "rows(FN) behind recall".
    return msg("{rows} behind {result}", rows=what, result=label)


def _listed(scope: Scope, lead: Lead, most: int) -> Table:
    """With the file's own columns, since such a file need have no truth and no prediction."""
    metric = lead.measure.metric
    trace = Trace(scope.binding, lead.group.positive)
    metric.listing(trace, lead.floor, *scope.binding.arguments)
    scope.binding.schema.counter.fetch(trace.queries)
    listing = metric.listing(scope, lead.floor, *scope.binding.arguments)
    schema, files = scope.binding.schema, scope.model.files
    among = (
        [schema.excluded, scope.binding.slice] if metric.reads == "excluded" else [scope.condition]
    )
    picks = schema.counter.ask(
        Query(ir.all_of([*among, listing.only]), reducer=Pick(most, listing.by))
    )
    columns: dict[Text, int] = {}
    for at in (at for file in files for at in file.positions[:_MOST_COLUMNS]):
        columns.setdefault(schema.name_of(at), at)
    return row_tables(
        scope.model, [PickedRows(_title("rows", lead), picks, columns, listing.caption)]
    )[0]
