"""A threshold that is chosen on the judged rows makes them look better than new rows will."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, note, quoted
from evaldsl.base.parallel import Executor
from evaldsl.binding.columns import File, column_in
from evaldsl.binding.models import Model
from evaldsl.data.files import Files
from evaldsl.data.folders import same_content
from evaldsl.data.join.ids import counts_up, shared_ids
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query, Sum
from evaldsl.ir.spec import Choice, Settings
from evaldsl.messages import listing, msg, plural

_HINT = msg("choose on rows that are kept apart from the test set, such as a validation split")


def refuse_overlap(
    choice: Choice,
    validation: File,
    judged: list[File],
    settings: Settings,
    files: Files,
    executor: Executor,
) -> bool:
    """Raises if the files share rows. Returns whether ids or subjects could have shown it."""
    for file in judged:
        if _same_bytes(validation, file, files):
            raise same_rows(choice, file)
    checked = False
    for role, ours, file, theirs in _keys(validation, judged, settings, executor):
        checked = True
        theirs = tuple(at - file.first for at in theirs)
        shared, examples = shared_ids(validation.source, ours, file.source, theirs, executor)
        if shared:
            cause = msg(
                "{validation} shares {keys} with {judged}, such as {examples}",
                validation=validation.name,
                keys=plural(shared, "{count:,} id", "{count:,} ids")
                if role == "id"
                else plural(shared, "{count:,} subject", "{count:,} subjects"),
                judged=file.name,
                examples=listing(map(quoted, examples), 5),
            )
            raise SpecError(error("leakage", cause, _HINT, choice.span))
    return checked


def same_rows(choice: Choice, judged: File) -> SpecError:
    cause = msg(
        "the threshold would be chosen on the judged data: "
        "{validation} holds the same rows as {judged}",
        validation=choice.file,
        judged=judged.name,
    )
    return SpecError(error("leakage", cause, _HINT, choice.span))


def unchecked(choice: Choice) -> Diagnostic:
    cause = msg(
        "without real ids, it cannot be checked that {validation} shares no rows with "
        "the judged data",
        validation=choice.file,
    )
    fix = msg("give both files an id column, or set `subject`")
    return note("overlap-unchecked", cause, fix, choice.span)


def _same_bytes(one: File, other: File, files: Files) -> bool:
    ours, theirs = files.locations(one.source), files.locations(other.source)
    if one.source is other.source:
        return True
    # Two sheets of one workbook are different rows.
    if one.source.description != other.source.description or not ours or len(ours) != len(theirs):
        return False
    return all(map(same_content, ours, theirs))


def _keys(
    validation: File, judged: list[File], settings: Settings, executor: Executor
) -> Iterator[tuple[Literal["subject", "id"], tuple[int, ...], File, tuple[int, ...]]]:
    if "subject" in settings:
        name, at = settings.value("subject"), settings.span("subject")
        column = column_in(judged, name, at)
        file = next(file for file in judged if column in file.positions)
        yield "subject", (column_in([validation], name, at),), file, (column,)
    ours: tuple[int, ...] = ()
    theirs: tuple[int, ...] = ()
    with suppress(SpecError):
        ours, theirs = validation.ids(settings), judged[0].ids(settings)
    if ours and len(ours) == len(theirs):
        pairs = ((validation, ours[0]), (judged[0], theirs[0]))
        if ours[1:] or not all(
            counts_up(file.source, at - file.first, executor) for file, at in pairs
        ):
            yield "id", ours, judged[0], theirs


def fingerprint_queries(model: Model) -> list[Query]:
    """Sums that the same rows share, in whatever order and format they are saved."""
    schema = model.schema
    label = schema.classes.labels[0] if model.sets else schema.classes.positive
    score, truly = model.score(label), model.truly(label)
    powers = (ir.Fixed(1.0), score, score * score)
    return [
        schema.query(where, (), Sum(power)) for where in (truly, ir.Not(truly)) for power in powers
    ]


def fingerprint(model: Model) -> list[float]:
    return [
        sum(model.schema.counter[query].as_dict().values()) for query in fingerprint_queries(model)
    ]


def alike(one: list[float], other: list[float]) -> bool:
    """Loose enough to know a copy that was saved as float32."""
    return all(math.isclose(a, b, rel_tol=1e-7) for a, b in zip(one, other, strict=True))
