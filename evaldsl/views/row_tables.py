"""Picked rows as tables, with their lines and their cells as the file has them."""

import operator
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os.path import basename
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.report import ImageFile, Table
from evaldsl.binding.columns import column_key
from evaldsl.binding.models import Model
from evaldsl.binding.schema import Schema
from evaldsl.counting.picks import Picks
from evaldsl.data.source import Place
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import ImagePattern
from evaldsl.messages import Message, Text, msg, plural
from evaldsl.views.bound import Heading, table_of
from evaldsl.views.focus import focus_of

Column = int | ir.LabelExpr  # a position in the file, or a label that is worked out

_MOST_COLUMNS = 100
_MOST_KEPT_OUTPUTS = 2  # a score for each class would crowd out all else


class PickedRows(NamedTuple):
    name: Text
    picks: Picks
    columns: Mapping[Text, Column]
    order: Message  # a phrase such as "in file order"
    kept: frozenset[Column] = frozenset()  # the columns that are never hidden


def row_tables(model: Model, listings: Sequence[PickedRows]) -> list[Table]:
    """The cells of them all are fetched together, so no part of the file is read for each."""
    counter = model.schema.counter
    picked = list(dict.fromkeys(row for each in listings for row in each.picks.places))
    shown = (column for each in listings for column in _shown(each).values())
    columns = list(dict.fromkeys([*shown, *model.schema.image_columns]))
    places = counter.locate(picked, model.files[0].first)
    cells = (dict(zip(columns, row, strict=True)) for row in counter.cells(picked, columns))
    found = dict(zip(picked, zip(places, cells, strict=True), strict=True))
    return [_table(model, each, [found[row] for row in each.picks.places]) for each in listings]


def _shown(listing: PickedRows) -> dict[Text, Column]:
    return {
        name: column
        for at, (name, column) in enumerate(listing.columns.items())
        if at < _MOST_COLUMNS or column in listing.kept
    }


def _table(
    model: Model, listing: PickedRows, rows: Sequence[tuple[Place, Mapping[Column, str | None]]]
) -> Table:
    shown, file = _shown(listing), model.files[0].name
    in_parts = any(basename(place.file) != basename(file) for place, _ in rows)
    headings: list[Heading] = [(msg("file"), "text")] if in_parts else []
    headings.append((msg("line"), "line"))
    taken = ("file", "line") if in_parts else ("line",)
    for name in shown:
        # Translators: tells a column of the user's from the report's own of that name.
        headings.append((msg("{name} (column)", name=name) if name in taken else name, "text"))
    cells = (
        (*([place.file] if in_parts else []), place.line, *map(row.get, shown.values()))
        for place, row in rows
    )
    remarks = [_caption(model, listing)]
    if len(listing.columns) > len(shown):
        remarks.append(
            msg(
                "Only the first {listed} of {columns:,} columns are listed.",
                listed=len(shown),
                columns=len(listing.columns),
            )
        )
    table = table_of(listing.name, headings, cells, *remarks, more=listing.picks.total - len(rows))
    kept = [True] * len(taken) + [column in listing.kept for column in shown.values()]
    images = (_image(model.schema, row) for _, row in rows if model.schema.image_columns)
    return table._replace(focus=focus_of(table, kept), images=tuple(images))


def _image(schema: Schema, row: Mapping[Column, str | None]) -> ImageFile:
    pattern: ImagePattern = schema.settings.value("images")
    cells = [(row[column] or "").strip() for column in schema.image_columns]
    name = "".join(map(operator.add, pattern.texts, [*cells, ""]))
    return ImageFile(pattern.folder, name if all(cells) else None)


def _caption(model: Model, listing: PickedRows) -> Message:
    total, file = listing.picks.total, model.files[0].name
    if not total:
        return msg("There is no such row.")
    if model.schema.inputs.by_query:
        # Translators: {order} is a phrase such as "lowest first".
        return plural(
            total,
            "{count:,} query of {file}, {order}.",
            "{count:,} queries of {file}, {order}.",
            file=file,
            order=listing.order,
        )
    if model.schema.times:
        # Translators: {order} is a phrase such as "in file order".
        return plural(
            total,
            "{count:,} line of {file}, {order}.",
            "{count:,} lines of {file}, {order}.",
            file=file,
            order=listing.order,
        )
    # Translators: {order} is a phrase such as "in file order".
    return plural(
        total,
        "{count:,} row of {file}, {order}.",
        "{count:,} rows of {file}, {order}.",
        file=file,
        order=listing.order,
    )


def columns_of(
    model: Model, derived: Mapping[Text, ir.LabelExpr], asked: Mapping[str, Column] | None = None
) -> tuple[dict[Text, Column], frozenset[Column]]:
    """Ids, truth and outputs, then those `asked` for or else the rest; and which are never hidden.

    A shared column comes once.
    """
    schema = model.schema
    ids: tuple[int, ...] = ()
    with suppress(SpecError):
        ids = model.files[0].ids(model.settings)
    columns: dict[Text, Column] = {}
    taken: set[str] = set()

    def add(name: str, column: Column, role: Text | None = None) -> None:
        """With a `role`, the column is listed even if its name is taken."""
        is_taken = column_key(name) in taken
        if column not in columns.values() and (role or not is_taken):
            columns[msg("{name} ({role})", name=name, role=role) if is_taken else name] = column
            taken.add(column_key(name))

    for column in ids:
        add(schema.name_of(column), column)
    with suppress(SpecError):
        for column in model.task.roles() if model.task else ():
            add(schema.name_of(column), column)
    with suppress(SpecError):
        if not model.task:
            add(schema.name_of(schema.truth_column), _as_judged(schema.true_label), msg("truth"))
    for name, label in derived.items():
        if isinstance(name, Message):
            columns[name] = label
        elif isinstance(label, ir.AsLabel) and isinstance(label.column, ir.Column):
            own = schema.name_of(label.column.index) if name == "prediction" else name
            add(own, _as_judged(label), msg("prediction"))
        else:
            # Translators: marks a prediction that the spec works out, beside the file's own.
            add(name, label, msg("by the spec"))
    kept, outputs = frozenset(columns.values()), sorted(model.output_columns())
    # Where several columns could be the id, a person can still use the first.
    names = [] if ids else model.files[0].named_like("id")[:1]
    is_few = len(outputs) <= _MOST_KEPT_OUTPUTS
    for column in outputs if is_few or asked is None else ():
        add(schema.name_of(column), column)
    if asked is not None:
        for column in names:
            add(schema.name_of(column), column)
        for name, each in asked.items():
            add(name, each, msg("column"))
        return columns, frozenset(columns.values())
    for column in (at for file in model.files for at in file.positions[: _MOST_COLUMNS + 1]):
        add(schema.name_of(column), column)
    return columns, kept.union(names, outputs if is_few else ())


def _as_judged(cell: ir.AsLabel) -> Column:
    return cell if cell.renaming else ir.column_of(cell)
