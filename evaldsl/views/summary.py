"""The view `summary`: a first look at any file, with whatever it allows."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.formatting import format_number
from evaldsl.base.labels import LOOSELY, NO, YES, natural_order
from evaldsl.base.report import Table
from evaldsl.base.values import Value, divide
from evaldsl.binding.columns import as_written
from evaldsl.binding.models import Model
from evaldsl.counting.row_values import RowValues
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import MAJORITY, Measure
from evaldsl.messages import listing
from evaldsl.metrics import METRICS
from evaldsl.views.inputs import ViewInput, cell, is_regression

_OF_CLASSES = ("accuracy", "balanced_accuracy", "macro_F1", "MCC")
_OF_POSITIVE = ("TP", "FN", "FP", "TN", "precision", "recall", "F1", "AUC", "average_precision")
_OF_NUMBERS = ("MAE", "RMSE", "bias", "R2", "WAPE", "max_error")
_MOST_COLUMNS = 200
_MOST_CLASSES = 50
_IMBALANCED = 3
# What pandas and R call their row numbers. A blank first heading is read as "column 1".
_INDEX = re.compile(r"column 1|Unnamed: 0(\.\d+)*|__index_level_\d+__|level_0|index|\.\.\.1")


def summary(look: ViewInput) -> list[Table]:
    model = look.rows.model
    try:
        _ = model.table.truth_column
    except SpecError as problem:
        if "truth" in model.settings:
            raise
        reason = problem.diagnostics[0]
        return [
            _of_plain_columns(
                look,
                f"No metric of a model is shown: {reason.message}. To have them, {reason.hint}.",
            ),
            *_columns(look),
        ]
    if is_regression(model):
        return [_metrics(look, _OF_NUMBERS, beside_majority=False), *_columns(look)]
    classes = model.table.classes
    names = [
        *_OF_CLASSES,
        *(_OF_POSITIVE if classes.has_positive or len(classes.labels) == 2 else ()),
    ]
    with suppress(SpecError):
        names += ["macro_AUC"] if model.raw_scores() and not classes.has_positive else []
    return [_metrics(look, tuple(names), beside_majority=True), _classes(look), *_columns(look)]


def _measure(look: ViewInput, name: str, model: str | None = None) -> Value:
    use = look.rows.binding.use
    context = use.context.replace(model=model or use.context.model)
    measure = Measure(use.span, name, (), None, context, name)
    return look.evaluator.read(look.evaluator.scope(measure, look.group)).value


def _metrics(look: ViewInput, names: tuple[str, ...], beside_majority: bool) -> Table:
    rows = []
    hints: dict[str, None] = {}
    for name in ("n", *names):
        try:
            row = [name, _measure(look, name)]
        except SpecError as problem:
            first = problem.diagnostics[0]
            # A file need not have scores, but a setting that is wrong is still an error.
            if first.line is not None:
                raise
            if (
                first.code != "missing-column"
                or METRICS[name].formula.__module__ != METRICS["AUC"].formula.__module__
            ):
                hints[f"Some metrics are left out: {first.message}; {first.hint}."] = None
            continue
        if beside_majority:
            row.append(None)
            with suppress(SpecError):
                row[2] = _measure(look, name, MAJORITY)
        rows.append(row)
    columns = ("metric", look.rows.model.name, *([MAJORITY] if beside_majority else []))
    return look.table(
        {name: "number" if at else "text" for at, name in enumerate(columns)}, rows, *hints
    )


def _classes(look: ViewInput) -> Table:
    model = look.rows.model
    counts = look.rows.counts(model.true_label())
    whole = sum(counts.values())
    sizes = {label: counts.get((label,), 0) for label in model.labels}
    rows = [(label, size, divide(size, whole)) for label, size in sizes.items()]
    remarks = []
    by_size = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
    if by_size and sizes[most := by_size[-1]] >= _IMBALANCED * sizes[least := by_size[0]]:
        times = format_number(round(sizes[most] / sizes[least], 1))
        remarks.append(
            f"{most} is {times} times as common as {least}, so accuracy alone says little."
        )
    return look._replace(name=f"{look.name}: classes").table(
        {"class": "text", "rows": "number", "share": "share"},
        rows[:_MOST_CLASSES],
        *remarks,
        more=len(rows[_MOST_CLASSES:]),
    )


def roles_of(model: Model) -> dict[int, str]:
    table, roles = model.table, {}
    with suppress(SpecError):
        if not is_regression(model):
            roles = {next(score.find(ir.Column)).index: "scores" for score in model.raw_scores()}
    finders: dict[str, Callable[..., Iterable[int | None]]] = {
        "truth": lambda: [table.truth_column],
        "prediction": lambda: [model.raw_column("prediction")],
        "score": lambda: [model.raw_column("score")],
        "id": lambda: model.files[0].ids(model.settings),
        **{
            key: lambda key=key: [table.setting_column(key)]
            for key in ("weight", "count", "subject")
        },
    }
    for role, find in finders.items():
        with suppress(SpecError):
            roles |= {at: role for at in find() if at is not None}
    return roles


class ColumnGlance:
    """What a column's first rows hold."""

    def __init__(
        self, model: Model, column: int, first: RowValues, numeric: bool, dated: bool
    ) -> None:
        label = ir.AsLabel(ir.Column(column))
        codes, values = first.labels(label)
        self.column, self.rows = column, len(codes)
        self.name = model.table.name_of(column)
        # Where the second column is numbered too, the first is no different from the rest.
        is_numbered = self.name == "column 1" and "column 2" in model.table.inputs.source.columns
        self.is_index = bool(_INDEX.fullmatch(self.name)) and not is_numbered
        self.values = sorted(
            {text for at in np.unique(codes).tolist() if (text := values[at])}, key=natural_order
        )
        yes_no = bool(self.values) and all(
            LOOSELY.key(value) in YES | NO for value in self.values[:20]
        )
        self.kind = "yes/no" if yes_no else "numbers" if numeric else "dates" if dated else "text"
        self._number, self._first = ir.AsNumber(ir.Column(column), not numeric), first

    def extremes(self) -> str:
        """By value, since `4.8e-05` and `3/1/2026` do not sort as text."""
        label = ir.AsLabel(self._number.column)
        numbers, (codes, texts) = self._first.numbers(self._number), self._first.labels(label)
        ends = (np.nanargmin(numbers), np.nanargmax(numbers))
        return " … ".join(
            f"{numbers[at]:.6g}" if self.kind == "numbers" and numbers[at] % 1 else text
            for at, text in ((at, texts[codes[at]] or "") for at in ends)
        )


def glances(model: Model) -> Iterator[ColumnGlance]:
    table = model.table
    columns = [at for file in model.files for at in file.positions][:_MOST_COLUMNS]
    first = table.counter.first_values(
        [
            reading
            for column in map(ir.Column, columns)
            for reading in (ir.AsLabel(column), ir.AsNumber(column), ir.AsNumber(column, True))
        ]
    )
    for column, numeric, dated in zip(
        columns, table.holds(columns), table.holds(columns, dates=True), strict=True
    ):
        yield ColumnGlance(model, column, first, numeric, dated)


def _columns(look: ViewInput) -> Iterator[Table]:
    if look.group != EVERYTHING:  # it is of the whole file, and would be the same in every group
        return
    model = look.rows.model
    roles, rows, seen = roles_of(model), [], 0
    for glance in () if look.is_rehearsal else glances(model):
        values, seen = glance.values, glance.rows
        ranged = glance.kind in ("numbers", "dates") and len(values) > 5
        held = glance.extremes() if ranged else listing((value[:30] for value in values), 5)
        rows.append(
            (glance.name, roles.get(glance.column, ""), glance.kind if values else "nothing", held)
        )
    everything = sum(len(file.positions) for file in model.files)
    partial = seen and seen < model.table.counter.total(model.table.query())
    yield look._replace(name=f"{look.name}: columns").table(
        dict.fromkeys(("column", "role", "holds", "values"), "text"),
        rows,
        *(
            [f"The values are those of the first {seen:,} rows."]
            if partial and not model.table.times
            else []
        ),
        more=max(0, everything - _MOST_COLUMNS),
    )


def _of_plain_columns(look: ViewInput, remark: str) -> Table:
    """For a file with no truth, such as a judge's marks: the shares and means of its columns."""
    scope, roles = look.rows, roles_of(look.rows.model)
    rows: list[tuple[str, Value]] = [("n", scope.n)]
    for glance in glances(scope.model):
        name, column = as_written(glance.name), ir.Column(glance.column)
        is_bookkeeping = glance.is_index or roles.get(glance.column) in ("id", "weight", "count")
        if is_bookkeeping or len(rows) > _MOST_CLASSES:
            continue
        if glance.kind == "yes/no":
            label = ir.AsLabel(column)
            cells = scope.counts(ir.Matches(label, YES), ir.Matches(label, YES | NO))
            share = divide(cells.get((True, True), 0), sum(cells.values()))
            rows.append((f"share({name})", share if all(known for _, known in cells) else None))
        elif glance.kind == "numbers":
            mean = scope.mean(ir.AsNumber(column))
            rows.append((f"mean({name})", None if mean != mean else mean))
    blanks = [name for name, value in rows if cell(value) is None]
    unusable = [f"Cells are missing or unreadable for {listing(blanks)}."] if blanks else []
    return look.table({"metric": "text", scope.model.name: "number"}, rows, *unusable, remark)
