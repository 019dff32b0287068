"""The view `summary`: a first look at any file, with whatever it allows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, SpecError
from evaldsl.base.fact_labels import label_of
from evaldsl.base.formatting import format_number
from evaldsl.base.labels import NO, YES
from evaldsl.base.report import Table
from evaldsl.base.values import Value, divide
from evaldsl.binding.columns import as_written
from evaldsl.checker.expressions import ExpressionChecker
from evaldsl.checker.names import Names
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.sets import OUTCOMES, ClassOf, CountItems, OutcomeOf
from evaldsl.ir.terms import MAJORITY, Measure
from evaldsl.messages import Message, Text, listing, msg
from evaldsl.metrics.set_counts import ItemConfusion
from evaldsl.syntax import tree
from evaldsl.syntax.document import load_text
from evaldsl.syntax.spellings import Usual
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, cell, table_of
from evaldsl.views.first_rows import KIND_NAMES, MOST_COLUMNS, glances, is_regression, roles_of

_OF_CLASSES = ("n", "accuracy", "balanced_accuracy", "macro_F1", "MCC")
_OF_POSITIVE = ("TP", "FN", "FP", "TN", "precision", "recall", "F1", "AUC", "average_precision")
_OF_NUMBERS = ("n", "MAE", "RMSE", "bias", "R2", "WAPE", "max_error")
_RATES = ("precision", "recall", "F1")
_MOST_CLASSES = 50
_IMBALANCED = 3


# A metric of the model, and then of `majority` if it can be had.
_Line = tuple[Measure, ...]


class _Statistic(NamedTuple):
    """The share or the mean of a column."""

    name: str
    query: Query
    is_share: bool


def summary(rows: ViewRows) -> BoundView:
    model = rows.model
    if model.task:
        items = _items_query(rows)
        return _WithTruth(
            queries=(model.schema.query(), *filter(None, [items])),
            items=items,
            optional_measures=tuple((_written(rows, code),) for code in model.task.summary()),
            classes=None,
            roles=_roles(rows),
        )
    try:
        _ = model.schema.truth_column
    except SpecError as problem:
        if "truth" in model.settings:
            raise
        statistics = tuple(_statistics(rows))
        return _WithoutTruth(
            queries=(model.schema.query(), *(each.query for each in statistics)),
            statistics=statistics,
            why=problem.diagnostics[0],
            roles=_roles(rows),
        )
    lines: tuple[_Line, ...]
    classes = None
    if is_regression(model):
        lines = tuple((rows.measure(name),) for name in _OF_NUMBERS)
    else:
        lines, classes = tuple(_of_classifier(rows)), rows.counts(model.true_label())
    return _WithTruth(
        queries=(model.schema.query(), *filter(None, [classes])),
        optional_measures=lines,
        classes=classes,
        roles=_roles(rows),
    )


def _items_query(rows: ViewRows) -> Query | None:
    if (task := rows.model.sets) is None:
        return None
    try:
        overlap = task.overlap()
    except SpecError:  # the metrics say what is lacking
        return None
    reducer = CountItems(overlap, rows.binding.schema.weight)
    return rows.query(ClassOf(overlap), OutcomeOf(overlap), reducer=reducer)


def _written(rows: ViewRows, code: str) -> Measure:
    """A task's own metric, whatever names the spec has taken, of the view's rows."""
    (show,) = load_text(code, looking=True).statements
    assert isinstance(show, tree.Show)
    measure = ExpressionChecker(Names(())).term(show.items[0], rows.use.context)
    assert isinstance(measure, Measure), code
    return measure.replace(span=rows.use.span, label=code)


def _of_classifier(rows: ViewRows) -> Iterator[_Line]:
    classes = rows.binding.schema.classes
    names = list(_OF_CLASSES)
    if classes.has_positive or len(classes.labels) == 2:
        names += _OF_POSITIVE
    with suppress(SpecError):
        names += ["macro_AUC"] if rows.model.class_scores() and not classes.has_positive else []
    for name in names:
        measure = rows.measure(name)
        majority = measure.replace(context=measure.context.replace(model=MAJORITY))
        try:
            rows.bindings[majority]
        except SpecError:  # a slice may read what `majority` lacks, such as a score
            yield (measure,)
        else:
            yield measure, majority


def _statistics(rows: ViewRows) -> Iterator[_Statistic]:
    roles = roles_of(rows.model)
    wanted = [
        glance
        for glance in glances(rows.model)
        if glance.kind in ("yes/no", "numbers")
        and not glance.is_index
        and roles.get(glance.column) not in ("id", "weight", "count")
    ]
    for glance in wanted[:_MOST_CLASSES]:
        name, column = as_written(glance.name), ir.Column(glance.column)
        if glance.kind == "numbers":
            yield _Statistic(f"mean({name})", rows.sums(ir.AsNumber(column)), is_share=False)
        else:
            tests = (ir.Matches(ir.AsLabel(column), words) for words in (YES, YES | NO))
            yield _Statistic(f"share({name})", rows.counts(*tests), is_share=True)


def _roles(rows: ViewRows) -> Mapping[int, str] | None:
    """None in a group: the columns are the whole file's, and would be the same in each."""
    context = rows.use.context
    return None if context.groups or context.classes else roles_of(rows.model)


@dataclass(frozen=True, kw_only=True)
class _WithTruth(BoundView):
    classes: Query | None  # None for a regression, or another task
    roles: Mapping[int, str] | None
    items: Query | None = None  # of several labels or entities, by class and outcome

    def draw(self, at: Drawing) -> list[Table]:
        classes = [_classes(at, self.classes)] if self.classes else []
        classes += [_items_by_class(at, self.items)] if self.items else []
        return [self._metrics(at), *classes, *_columns(at, self.roles)]

    def _metrics(self, at: Drawing) -> Table:
        model, rows = at.rows.model, []
        beside_majority = self.classes is not None and model.name != MAJORITY
        remarks: dict[Message, None] = {}
        for measure, *majority in self.optional_measures:
            try:
                row = [Usual(measure.label), at.value(measure), *[None] * beside_majority]
            except SpecError as problem:
                first = problem.diagnostics[0]
                if first.line is not None:
                    raise
                # A file need not have scores, so their lack is not remarked on.
                if (measure.metric.reads, first.code) != ("scores", "missing-column"):
                    remark = msg(
                        "Some metrics are left out: {cause}; {fix}.",
                        cause=first.cause,
                        fix=first.fix,
                    )
                    remarks[remark] = None
                continue
            if majority and beside_majority:
                with suppress(SpecError):
                    row[2] = at.value(majority[0])
            rows.append(row)
        headings: list[Heading] = [(msg("metric"), "text"), (model.name, "number")]
        if beside_majority:
            headings.append((MAJORITY, "number"))
        return table_of(at.name, headings, rows, *remarks)


@dataclass(frozen=True, kw_only=True)
class _WithoutTruth(BoundView):
    """For a file such as a judge's marks: the shares and means of its columns."""

    statistics: tuple[_Statistic, ...]
    why: Diagnostic
    roles: Mapping[int, str] | None

    def draw(self, at: Drawing) -> list[Table]:
        size = at.total(at.rows.query())
        rows: list[tuple[Text, Value]] = [
            (Usual("n"), size),
            *((each.name, _value(at, each, size)) for each in self.statistics),
        ]
        remarks = []
        if blanks := [name for name, value in rows if cell(value) is None]:
            remarks.append(
                msg("Cells are missing or unreadable for {metrics}.", metrics=listing(blanks))
            )
        remarks.append(
            msg(
                "No metric of a model is shown: {cause}. To have them, {fix}.",
                cause=self.why.cause,
                fix=self.why.fix,
            )
        )
        headings: list[Heading] = [(msg("metric"), "text"), (at.rows.model.name, "number")]
        return [table_of(at.name, headings, rows, *remarks), *_columns(at, self.roles)]


def _value(at: Drawing, statistic: _Statistic, size: Value) -> Value:
    cells = at.cells(statistic.query)
    if statistic.is_share:
        is_whole = all(known for _, known in cells)
        return divide(cells.get((True, True), 0), size) if is_whole else None
    mean = divide(cells.get((), 0.0), size)
    return None if mean != mean else mean


def _classes(at: Drawing, query: Query) -> Table:
    counts = at.cells(query)
    whole = sum(counts.values())
    sizes = {label: counts.get((label,), 0) for label in at.rows.model.labels}
    rows = [(label, size, divide(size, whole)) for label, size in sizes.items()]
    remarks = []
    by_size = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
    if by_size and sizes[most := by_size[-1]] >= _IMBALANCED * sizes[least := by_size[0]]:
        remarks.append(
            msg(
                "{commonest} is {times} times as common as {rarest}, "
                "so accuracy alone says little.",
                commonest=most,
                times=format_number(round(sizes[most] / sizes[least], 1)),
                rarest=least,
            )
        )
    return table_of(
        msg("{view}: classes", view=at.name),
        [(msg("class"), "text"), (msg("rows"), "number"), (msg("share"), "share")],
        rows[:_MOST_CLASSES],
        *remarks,
        more=len(rows[_MOST_CLASSES:]),
    )


def _items_by_class(at: Drawing, query: Query) -> Table:
    cells, rows = at.cells(query), []
    for label in at.rows.binding.schema.classes.ordered(label for label, _ in cells):
        tp, fn, fp = (cells.get((label, outcome), 0) for outcome in OUTCOMES)
        counts = ItemConfusion(tp, fn, fp, label, at.rows.binding.where)
        rows.append((label, tp, fn, fp, *(at.rows.metric(name)(counts).value for name in _RATES)))
    headings: list[Heading] = [(msg("class"), "text")]
    headings += ((name, "number") for name in ("TP", "FN", "FP"))
    headings += ((Usual(name), "share") for name in _RATES)
    title = msg("{view}: classes", view=at.name)
    return table_of(title, headings, rows[:_MOST_CLASSES], more=len(rows[_MOST_CLASSES:]))


def _columns(at: Drawing, roles: Mapping[int, str] | None) -> Iterator[Table]:
    if roles is None:
        return
    model, rows, seen = at.rows.model, [], 0
    for glance in glances(model):
        values, seen = glance.values, glance.rows
        ranged = glance.kind in ("numbers", "dates") and len(values) > 5
        held = glance.extremes() if ranged else listing((value[:30] for value in values), 5)
        # Translators: what an empty column holds.
        kind = KIND_NAMES[glance.kind] if values else msg("nothing")
        rows.append((glance.name, label_of(roles.get(glance.column, "")), kind, held))
    schema, remarks = model.schema, []
    if not schema.times and 0 < seen < schema.counter.total(schema.query()):
        remarks.append(msg("The values are those of the first {rows:,} rows.", rows=seen))
    # Translators: "holds" heads the kind of each column's values.
    names = msg("column"), msg("role"), msg("holds"), msg("values")
    yield table_of(
        msg("{view}: columns", view=at.name),
        [(name, "text") for name in names],
        rows,
        *remarks,
        more=max(0, sum(len(file.positions) for file in model.files) - MOST_COLUMNS),
    )
