"""Describes the judged data for the first page of a report. None of it reaches a verdict."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from evaldsl.base.diagnostics import Error, SpecError
from evaldsl.base.formatting import format_number
from evaldsl.base.nodes import find_all
from evaldsl.base.outline import Extent, Sample
from evaldsl.binding.columns import File, column_key
from evaldsl.binding.models import Model
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Largest
from evaldsl.ir.terms import Measure
from evaldsl.messages import Text, listing, msg

_MOST_DATE_COLUMNS = 2
_MOST_SEARCHED_COLUMNS = 200


def sample_of(model: Model, excluded: int, with_extents: bool) -> Sample:
    schema = model.schema
    metrics = [each.metric for each in find_all(schema.spec.rules, Measure)]
    files = filter(None, [*model.files[:1], schema.inputs.labels])
    sample = Sample(
        tuple(dict.fromkeys(map(_with_sheets, files))),
        "queries" if schema.inputs.by_query else "rows",
        excluded,
        tuple(each.span.words for each in schema.spec.exclusions),
    )
    has_classes = any(each.reads in ("labels", "scores") or each.one_class for each in metrics)
    if has_classes and (model.sets or not model.task):
        with suppress(SpecError):  # as where only two models' predictions are compared
            classes = schema.classes
            rows = {label: classes.rows.get(label, 0) for label in classes.labels}
            sample = sample._replace(classes=rows)
            sample = sample._replace(positive=classes.positive if classes.has_positive else None)
    if not with_extents:
        return sample
    is_regression = any(each.reads == "numbers" for each in metrics)
    return sample._replace(extents=tuple(_extents(schema, is_regression)))


def _with_sheets(file: File) -> Text:
    """One workbook may hold several trials."""
    sheets = file.source.sheets
    return msg("{text} ({aside})", text=file.name, aside=listing(sheets)) if sheets else file.name


def _extents(schema: Schema, is_regression: bool) -> Iterator[Extent]:
    if is_regression and (ends := _ends(schema, ir.AsNumber(ir.Column(schema.truth_column)))):
        unit = schema.settings.value("unit", "")
        low, high = (f"{format_number(end)} {unit}".strip() for end in ends)
        yield Extent("truth", schema.name_of(schema.truth_column), low, high)
    for column in _date_columns(schema)[:_MOST_DATE_COLUMNS]:
        # Where it is open which is the day and which the month, no dates beat wrong ones.
        with suppress(Error, OverflowError):
            if ends := _ends(schema, ir.AsNumber(ir.Column(column), dates=True)):
                first, last = (date(1970, 1, 1) + timedelta(microseconds=end) for end in ends)
                yield Extent("dates", schema.name_of(column), str(first), str(last))


def _date_columns(schema: Schema) -> list[int]:
    """Those that the spec names come first."""
    shared = [at for file in schema.inputs.shared for at in file.positions]
    by_name = {column_key(schema.name_of(at)): at for at in shared[:_MOST_SEARCHED_COLUMNS]}
    named = set(map(column_key, schema.spec.column_names()))
    columns = [by_name[key] for key in sorted(by_name, key=lambda key: key not in named)]
    return [at for at in columns if _seems_to_hold_dates(schema, at)]


def _seems_to_hold_dates(schema: Schema, column: int) -> bool:
    """Eight digits are more often an id than a date."""
    with suppress(Error):
        return schema.seems_to_hold([column], True)[0] and not schema.seems_to_hold([column])[0]
    return False


def _ends(schema: Schema, number: ir.NumberExpr) -> tuple[float, float] | None:
    is_known = ir.holds(number, "==", number)
    queries = [schema.query(is_known, reducer=Largest(each)) for each in (-number, number)]
    schema.counter.fetch(queries)
    low, high = (schema.counter[each].as_dict().get(()) for each in queries)
    return None if high is None else (0 - low, high)
