"""A commented first spec for a file.

Every requirement and every choice is left as a comment, so the unedited spec gives no verdict.
Roles found by name are only reported: setting them would switch off the doubts about them.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.addresses import scheme_of, seen_from
from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, quoted
from evaldsl.base.fact_labels import label_of
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.checks import verified
from evaldsl.binding.models import Model
from evaldsl.binding.plan import plan_for_reading
from evaldsl.data.roles import ROLE_NAMES
from evaldsl.ir.rows import RowExpr
from evaldsl.ir.spec import Choice, ranks_items
from evaldsl.messages import SEMICOLON, SPACE, joined, listing, msg, plural
from evaldsl.scaffold import words
from evaldsl.scaffold.advice import (
    MOST_SUGGESTIONS,
    Advice,
    Doubts,
    for_classifier,
    for_plain_columns,
    for_regression,
    nameable,
    works,
)
from evaldsl.scaffold.contents import Column, Contents
from evaldsl.scaffold.lines import Guess, Offer, comment
from evaldsl.scaffold.task_advice import for_task
from evaldsl.syntax.spellings import Usual
from evaldsl.views.first_rows import is_regression, roles_of

_MOST_GROUPS = 20


class Draft(NamedTuple):
    text: str
    offers: list[Offer]


def draft(
    bindings: Bindings,
    data: str,
    saved_in: str | None,
    guesses: Sequence[Guess],
    obstacles: Sequence[Diagnostic] = (),
) -> Draft:
    """`obstacles` are the errors that an earlier draft's offers ran into."""
    model = bindings.judged
    found, doubts = Contents(model), Doubts()
    is_open = any(not each.statements for each in guesses)
    advice = Advice() if is_open else _advice(bindings, found, doubts)
    doubts |= dict.fromkeys([*_problems(bindings, advice.reads), *obstacles])
    # A mistake in a `--set` is the caller's to mend, and does not belong in the spec.
    if mistakes := [each for each in doubts if each.file == "--set"]:
        raise SpecError(*mistakes)
    rows = model.schema.counter.count(model.schema.query())
    sections: list[Iterable[str]] = [
        comment(
            msg(
                "A first spec from `evaldsl init`. Look with `evaldsl show THIS.eval`, edit, "
                "then judge with `evaldsl check THIS.eval`."
            )
        ),
        _settings(model, data, saved_in),
        _guesses(model, guesses, saved_in),
        # A ranking is judged as a table of queries, whose rows and columns are not the file's.
        () if ranks_items(model.settings) else _roles(model, rows),
        *map(_doubt, {each.cause: each for each in doubts}.values()),
        advice.choices,
        () if "cautions" in model.settings else _blocking(),
        _requirements(advice, rows),
        () if is_open else _groups(found, advice),
        [f"show {advice.overview}"],  # code
    ]
    written = list(filter(None, map(list, sections)))
    text = "\n\n".join("\n".join(map(_as_written, lines)) for lines in written)
    return Draft(
        f"{text}\n", [line for lines in written for line in lines if isinstance(line, Offer)]
    )


def _as_written(line: str) -> str:
    return f"# {Usual(line)}" if isinstance(line, Offer) else str(Usual(line))


def _advice(bindings: Bindings, found: Contents, doubts: Doubts) -> Advice:
    model = found.model
    if advice := for_task(found):
        return advice
    if not works(lambda: model.schema.truth_column, doubts):
        return for_plain_columns(found)
    try:
        return (
            for_regression(model, doubts) if is_regression(model) else for_classifier(found, doubts)
        )
    except SpecError:
        # An empty truth leaves no classes, and it is the emptiness that needs mending.
        if causes := _problems(bindings, [model.schema.true_label]):
            raise DataError(*causes) from None
        raise


def _problems(bindings: Bindings, reads: Sequence[RowExpr]) -> list[Diagnostic]:
    plan = plan_for_reading(bindings.judged, reads)
    plan.schema.counter.fetch([plan.schema.query(), *plan.queries])
    return verified(plan.schema, plan.checks)


def _blocking() -> list[str]:
    why = msg("Approve nothing while a caution stands. Settle it, or `accept` it with a reason.")
    return [*comment(why), 'cautions = "block"']  # code


def _doubt(found: Diagnostic) -> list[str]:
    fix = comment(msg("Help: {fix}.", fix=found.fix)) if found.fix else []
    return [*comment(msg("Look into this: {cause}.", cause=found.cause)), *fix]


def _settings(model: Model, data: str, saved_in: str | None) -> Iterator[str]:
    if data != "-" and data.isprintable():
        yield from comment(msg("The path is relative to this spec, wherever you save it."))
        yield f"data = {_path(data, saved_in)}"
    else:
        yield from comment(msg("Name the data on the command line: evaldsl check THIS.eval DATA"))
    for key, setting in model.settings.items():
        span = model.settings.span(key)
        implied = key == "count" and "matrix" in model.settings
        if key == "data" or implied or not span or span.file != "--set":
            continue
        code = _path(setting.value, saved_in) if key == "labels" else span.text
        if isinstance(setting.value, Choice):
            path = setting.value.file
            code = code.replace(quoted(path), _path(path, saved_in))
        yield f"{key} = {code}"


def _path(path: str, saved_in: str | None) -> str:
    if saved_in and path != "-" and not (scheme_of(path) or os.path.isabs(path)):
        path = seen_from(saved_in, path)
    return quoted(path)


def _guesses(model: Model, guesses: Sequence[Guess], saved_in: str | None) -> Iterator[str]:
    if any(each.statements for each in guesses):
        yield from comment(msg("Please confirm each guess. Everything below rests on them."))
    for each in guesses:
        yield from comment(each.why)
        for line in each.statements:
            if line.startswith("labels = "):  # code
                line = f"labels = {_path(model.settings.value('labels'), saved_in)}"
            yield "  ".join([line, *comment(msg("a guess"))])


def _roles(model: Model, rows: int) -> list[str]:
    schema, names = model.schema, dict[str, list[str]]()
    for column, role in roles_of(model).items():
        names.setdefault(role, []).append(quoted(schema.name_of(column)))
    size = plural(rows, "The file has {count:,} row.", "The file has {count:,} rows.")
    if not names:
        return comment(size)
    found = (
        msg("{role} is {columns}", role=label_of(role), columns=listing(columns, 4))
        for role, columns in names.items()
    )
    roles = msg("Roles: {roles}.", roles=joined(found, SEMICOLON))
    return [
        *comment(joined([size, roles], SPACE)),
        *comment(msg('To change one, set it: truth = "COLUMN"')),
    ]


def _requirements(advice: Advice, rows: int) -> Iterator[str]:
    # Alone, a limit on the rows would approve any model.
    if not advice.requirements:
        yield from comment(msg("Without a `require`, `check` gives no verdict."))
        return
    yield from comment(
        msg(
            "Your choice: what the model must achieve. These limits are only examples, so remove "
            "the # and put in your own. Without a `require`, `check` gives no verdict."
        )
    )
    yield from (Offer(f"require {each}") for each in advice.requirements)
    yield from comment(msg("A file that lost rows can look complete, so say how many to expect."))
    yield Offer(f"require n >= {rows}")


def _is_a_group(column: Column) -> bool:
    """What the model wrote, or what follows from it, must not pick the rows that judge it."""
    of_the_answer = (
        words.is_of_a_model,
        words.is_an_answer,
        words.is_about_a_row,
        words.is_no_group,
    )
    if any(is_such(column.name) for is_such in of_the_answer) or column.is_named(*ROLE_NAMES):
        return False
    is_few = 2 <= len(column.values) <= min(_MOST_GROUPS, column.rows // 2)
    is_plain = not (column.has_blanks or column.is_measured or column.lists)
    return is_plain and (is_few or column.kind == "dates")


def _groups(found: Contents, advice: Advice) -> Iterator[str]:
    # Sheets that are read as one table may be different tests, and the first rows show only one.
    names = ["sheet"] if isinstance(found.settings.value("sheet"), tuple) else []
    names += [
        f"month({name})" if column.kind == "dates" else name
        for name, column in nameable(found)
        if name not in names and _is_a_group(column)
    ]
    # Grouping by the very column that is gated says nothing.
    names = [each for each in names if f"({each})" not in (advice.per_group or "")]
    if names:
        yield from comment(
            msg("Groups worth a look, since a good overall figure can hide a bad group.")
        )
    for grouping in names[:MOST_SUGGESTIONS]:
        yield f"show {', '.join(filter(None, ['n', advice.shown]))} for each {grouping}"
        if advice.per_group:
            yield Offer(f"require {advice.per_group} for each {grouping}")
