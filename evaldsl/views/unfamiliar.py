"""The view `unfamiliar`: rows that are unlike any in the training file, column by column."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import Style, format_number
from evaldsl.base.labels import natural_order
from evaldsl.base.report import FEWEST_ROWS, Ratio, Table
from evaldsl.base.values import Value, divide
from evaldsl.binding.columns import File, listed, own_truth
from evaldsl.binding.relabelling import class_cell
from evaldsl.counting.counter import Counter
from evaldsl.data.join.ids import counts_up, shared_ids
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Census, Largest, Query, Reducer, Sum
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of
from evaldsl.views.feature_columns import find_scores
from evaldsl.views.first_rows import is_regression
from evaldsl.views.outcomes import absolute_error, wrong_rows

_FEW_VALUES = 10  # so few numbers are codes, as of machines, and not a quantity
_MOST_NAMED = 3
# Translators: stands for an empty cell among a column's values.
_BLANK = msg("(missing)")
_NO_IDS = msg("To learn whether the files share rows, set `id` to a column that both have.")


class _Pair(NamedTuple):
    """One column in both files."""

    name: str
    ours: ir.AsLabel
    theirs: ir.AsLabel


class _Test(NamedTuple):
    name: str
    is_new: ir.Condition
    label: ir.AsLabel | None  # whose new values are named
    what: Message | None = None  # otherwise


def unfamiliar(rows: ViewRows) -> BoundView:
    model, training = rows.model, rows.binding.schema.inputs.of_views[rows.option("file").path]
    loss: ir.NumberExpr
    if regression := is_regression(model):
        loss = absolute_error(model)
    else:
        loss = ir.Indicator(wrong_rows(model))
        find_scores(model)
    queries = (rows.query(), rows.query(reducer=Sum(loss)))
    return _Unfamiliar(queries=queries, training=training, loss=loss, regression=regression)


@dataclass(frozen=True, kw_only=True)
class _Unfamiliar(BoundView):
    training: Counter
    loss: ir.NumberExpr
    regression: bool

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        first, rows = groups[0][0], groups[0][1].rows
        tests, skipped = _tests(rows, first.training, list(first._pairs(rows)))
        remarks = list(_shared_ids(rows, first.training))
        if not tests and remarks == [_NO_IDS]:
            file = first.training.source
            cause = msg("{file} has no column to compare with the data", file=file.name)
            fix = msg("the columns are {columns}", columns=listed(file.columns))
            raise SpecError(error("missing-column", cause, fix, rows.option("file").span))
        if skipped:
            remarks.append(
                msg(
                    "Not compared, since nearly every row or day has its own value: {columns}.",
                    columns=listing(skipped, 12),
                )
            )
        rows.binding.schema.counter.fetch(
            view._query(at, test, reducer)
            for view, at in groups
            for test in tests
            for reducer in (COUNT, Sum(view.loss))
        )
        return [[view._table(at, tests, remarks)] for view, at in groups]

    def _pairs(self, rows: ViewRows) -> Iterator[_Pair]:
        schema, file = rows.binding.schema, File(self.training.source)
        has_classes = not self.regression and not rows.model.task
        if has_classes and (truth := own_truth(file, schema.settings)) is not None:
            theirs = class_cell(truth, schema.settings, "truth")
            yield _Pair(schema.name_of(schema.truth_column), schema.true_label, theirs)
        taken = set(rows.bindings.binder.role_columns)
        if self.regression:
            taken.discard(schema.truth_column)
        for at in (at for each in rows.model.files for at in each.positions if at not in taken):
            with suppress(SpecError):  # the name of several columns
                other = file.find(schema.name_of(at), None)
                if other is not None and schema.name_of(at):
                    labels = (ir.AsLabel(ir.Column(each)) for each in (at, other))
                    yield _Pair(schema.name_of(at), *labels)

    def _query(self, at: Drawing, test: _Test, reducer: Reducer) -> Query:
        among = at.evaluator.scope(at.rows.use, at.group).condition
        keys = (test.label,) if test.label and reducer == COUNT else ()
        return at.rows.binding.schema.query(ir.all_of([among, test.is_new]), keys, reducer)

    def _table(self, at: Drawing, tests: Sequence[_Test], remarks: Sequence[Message]) -> Table:
        counter, (size, loss) = at.rows.binding.schema.counter, map(at.total, self.queries)
        found = []
        for test in tests:
            values = counter[self._query(at, test, COUNT)].as_dict()
            if rows := sum(values.values()):
                own = sum(counter[self._query(at, test, Sum(self.loss))].as_dict().values())
                found.append((test, values, rows, own))
        found.sort(key=lambda each: (-each[3], -each[2]))
        lines: list[list[Value]] = []
        counts = []
        for test, values, rows, own in found:
            sides = ((own, rows), (loss - own, size - rows))
            if not self.regression:
                sides = ((round(own), rows), (round(loss - own), size - rows))
                ratios = (
                    Ratio(*each, each[1] < FEWEST_ROWS) if each[1] else None for each in sides
                )
                counts.append((None, None, None, *ratios))
            what = test.what or _named(values)
            lines.append([test.name, what, rows, *(divide(*each) for each in sides)])
        file = self.training.source.name
        summary = plural(
            len(tests),
            "{count:,} column was compared with {file}: {columns}.",
            "{count:,} columns were compared with {file}: {columns}.",
            file=file,
            columns=listing((test.name for test in tests), 12),
        )
        said = [summary] if tests else []
        said += [msg("No row has a value there that is new.")] if tests and not found else []
        table = table_of(at.name, _headings(self.regression), lines, *said, *remarks)
        return table._replace(counts=tuple(counts))


def _headings(regression: bool) -> list[Heading]:
    style: Style = "number" if regression else "share"
    return [
        (msg("column"), "text"),
        # Translators: a heading, over the values that the training file lacks.
        (msg("new values"), "text"),
        (msg("rows"), "number"),
        ("MAE" if regression else msg("error rate"), style),
        (msg("in the rest"), style),
    ]


def _named(values: dict[tuple[str | None], int]) -> Text:
    ordered = sorted(values, key=lambda key: (-values[key], natural_order(key[0] or "")))
    return listing((value or _BLANK for (value,) in ordered), _MOST_NAMED)


def _tests(
    rows: ViewRows, training: Counter, pairs: Sequence[_Pair]
) -> tuple[list[_Test], list[str]]:
    """With the names of the columns that cannot be compared."""
    if not pairs:
        return [], []
    censuses = [Query(reducer=Census(ir.AsNumber(pair.theirs.column))) for pair in pairs]
    dates = [ir.AsNumber(pair.theirs.column, dates=True) for pair in pairs]
    training.fetch(censuses)
    first = training.first_values([*dates, *(pair.theirs for pair in pairs)])
    quantities, labels, skipped = [], [], []
    for at, pair in enumerate(pairs):
        distinct = len(set(first.labels(pair.theirs).values))
        readable, unreadable = training[censuses[at]]
        is_numeric, dated = readable > unreadable, first.census(dates[at])
        is_date = not is_numeric and dated[0] > dated[1]
        if pair.ours.is_class or (distinct <= _FEW_VALUES and not is_date):
            labels.append(pair)
        elif is_numeric:
            quantities.append(pair)
        elif is_date or distinct > first.size / 2:
            skipped.append(pair.name)
        else:
            labels.append(pair)
    training.fetch(
        [*map(_values, labels), *(query for each in quantities for query in _ends(each))]
    )
    tests = [_of_labels(rows, training, pair) for pair in labels]
    return tests + [_of_numbers(training, pair) for pair in quantities], skipped


def _values(pair: _Pair) -> Query:
    return Query(keys=(pair.theirs,))


def _ends(pair: _Pair) -> list[Query]:
    number = ir.AsNumber(pair.theirs.column)
    is_known = ir.holds(number, "==", number)
    return [Query(is_known, reducer=Largest(each)) for each in (-number, number)]


def _of_labels(rows: ViewRows, training: Counter, pair: _Pair) -> _Test:
    matching = rows.binding.schema.matching_of(pair.ours)
    seen = [value for (value,) in training[_values(pair)].as_dict()]
    keys = frozenset(matching.key(value) for value in seen if value is not None)
    is_new = ir.IsTrue(ir.Not(ir.Matches(pair.ours, keys, matching)))
    is_blank = ir.NEVER if None in seen else ir.IsMissing(pair.ours)
    return _Test(pair.name, ir.any_of([is_new, is_blank]), pair.ours)


def _of_numbers(training: Counter, pair: _Pair) -> _Test:
    negated, high = (training[query].as_dict()[()] for query in _ends(pair))
    number, low = ir.AsNumber(pair.ours.column), -negated
    is_new = ir.IsTrue(ir.any_of([ir.holds(number, "<", low), ir.holds(number, ">", high)]))
    what = msg("outside {low} to {high}", low=format_number(low), high=format_number(high))
    return _Test(pair.name, is_new, None, what)


def _shared_ids(rows: ViewRows, training: Counter) -> Iterator[Message]:
    """Of the whole files. Row numbers are no ids."""
    data, other, executor = rows.model.files[0], File(training.source), training.executor
    try:
        ours = [at - data.first for at in data.ids(rows.model.settings)]
        theirs = other.ids(rows.model.settings)
    except SpecError:
        ours, theirs = [], ()
    sides = ((data.source, ours), (other.source, theirs))
    if (
        not ours
        or len(ours) != len(theirs)
        or (not ours[1:] and all(counts_up(source, ids[0], executor) for source, ids in sides))
    ):
        yield _NO_IDS
        return
    shared, examples = shared_ids(*sides[0], *sides[1], executor)
    if not shared:
        yield msg("No id is in both files.")
        return
    yield plural(
        shared,
        "{count:,} id is in both files: {ids}. A model looks too good on rows that it learnt from.",
        "{count:,} ids are in both files, such as {ids}. "
        "A model looks too good on rows that it learnt from.",
        ids=listing(map(quoted, examples), 5),
    )
