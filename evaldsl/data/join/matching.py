"""Which row of one file belongs to each row of another. Every row needs exactly one partner."""

import numpy as np

from evaldsl.base.diagnostics import DataError
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Rows
from evaldsl.data.join.ids import Ids
from evaldsl.data.join.index import index_in
from evaldsl.data.problems import problem
from evaldsl.messages import SEMICOLON, Message, joined, listing, msg, plural


def match_by_position(ours: Ids, theirs: Ids) -> Rows:
    if len(ours.values) != len(theirs.values):
        cause = plural(
            len(ours.values),
            "{file} has {count:,} row but {other} has {rows:,}, "
            "so they cannot be paired by position",
            "{file} has {count:,} rows but {other} has {rows:,}, "
            "so they cannot be paired by position",
            file=ours.source.name,
            other=theirs.source.name,
            rows=len(theirs.values),
        )
        fix = msg("give both files the same rows in the same order, or an id column")
        raise problem("rows-differ", cause, fix, theirs.source.name)
    return np.arange(len(ours.values))


def match_by_id(ours: Ids, theirs: Ids, executor: Executor) -> Rows:
    for ids in (ours, theirs):
        _refuse_blanks(ids)
    rows = index_in(ours.values, theirs.values, executor)
    # An id is found at its first row. So if each row is found once, neither file repeats one.
    is_found = np.zeros(len(theirs.values) + 1, bool)
    is_found[rows] = True
    if len(rows) == len(theirs.values) and is_found[:-1].all():
        return rows
    for ids in (ours, theirs):
        _refuse_repeats(ids, index_in(ids.values, ids.values, executor))
    raise _rows_differ(ours, np.flatnonzero(rows < 0), theirs, np.flatnonzero(~is_found[:-1]))


def _id_name(ids: Ids) -> Message:
    return listing(f"`{ids.source.columns[column]}`" for column in ids.columns)


def _refuse_blanks(ids: Ids) -> None:
    if ids.values.null_count:
        place = ids.place(int(np.argmax(arrays.nulls_of(ids.values))))
        cause = plural(
            ids.values.null_count,
            "the id {id} is missing in {count:,} row of {file}, first on line {line}",
            "the id {id} is missing in {count:,} rows of {file}, first on line {line}",
            id=_id_name(ids),
            file=ids.source.name,
            line=place.line,
        )
        raise problem("missing-value", cause, msg("give every row an id"), *place)


def _refuse_repeats(ids: Ids, codes: Rows) -> None:
    times = np.bincount(codes)
    if times.max(initial=0) < 2:
        return
    rows = (times[codes] > 1).nonzero()[0]
    firsts = rows[np.sort(np.unique(codes[rows], return_index=True)[1])]
    first, second = map(ids.place, rows[codes[rows] == codes[rows[0]]][:2].tolist())
    earlier = msg("line {line}", line=first.line)
    if first.file != second.file:
        earlier = msg("line {line} of {file}", line=first.line, file=first.file)
    cause = plural(
        len(firsts),
        "{file} repeats {count:,} id in {id}: {examples} "
        "(the first is on {place} and again on line {line})",
        "{file} repeats {count:,} ids in {id}: {examples} "
        "(the first is on {place} and again on line {line})",
        file=ids.source.name,
        id=_id_name(ids),
        examples=ids.quoted_examples(firsts),
        place=earlier,
        line=second.line,
    )
    fix = msg('remove the repeats, or name all the columns that tell rows apart: id = ["a", "b"]')
    raise problem("duplicate-id", cause, fix, *second)


def _rows_differ(ours: Ids, only_ours: Rows, theirs: Ids, only_theirs: Rows) -> DataError:
    sides = [(ours, only_ours, theirs), (theirs, only_theirs, ours)]
    sides = [side for side in sides if len(side[1])]
    lacks = (
        plural(
            len(rows),
            "{other} lacks {count:,} id of {file}: {examples}",
            "{other} lacks {count:,} ids of {file}: {examples}",
            other=other.source.name,
            file=ids.source.name,
            examples=ids.quoted_examples(rows),
        )
        for ids, rows, other in sides
    )
    fix = msg(
        "both files must cover the same rows; a row left out could be one that the model misses"
    )
    if len(only_ours) == len(ours.values):
        fix = msg(
            "no id is in both: check that {id} is the id, and is spelt alike", id=_id_name(ours)
        )
    place = sides[0][0].place(int(sides[0][1][0]))
    return problem("rows-differ", joined(lacks, SEMICOLON), fix, *place)
