"""A commented first spec for a file.

Every requirement and every choice is left as a comment, so the unedited spec gives no verdict.
Roles found by name are only reported: setting them would switch off the doubts about them.
"""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, quoted
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.binding.checks import verified
from evaldsl.binding.columns import as_written, column_key
from evaldsl.binding.models import Model
from evaldsl.binding.plan import plan_for_reading
from evaldsl.ir.rows import RowExpr
from evaldsl.ir.spec import Choice
from evaldsl.messages import SEMICOLON, SPACE, Message, joined, listing, msg, plural
from evaldsl.views.first_rows import ColumnGlance, glances, is_regression, roles_of

_MOST_GROUPS = 20
_MOST_SUGGESTIONS = 6
_LONGEST_NAME = 200
_COSTS = re.compile("latency|duration|time|cost|tokens|loss|error|延迟|耗时", re.IGNORECASE)

_Doubts = dict[Diagnostic, None]  # in order, each once


class _Advice(NamedTuple):
    """What suits one kind of file."""

    choices: list[str]  # whole lines
    requirements: list[str]
    per_group: str | None  # a requirement that makes sense in every group
    shown: str | None  # a metric that can be shown before any choice is made
    reads: Sequence[RowExpr] = ()  # the truth and the prediction, where the file has them


def draft(bindings: Bindings, data: str, guesses: Mapping[str, str]) -> str:
    """`guesses` are the settings that were guessed, and not given by the caller."""
    model = bindings.judged
    doubts: _Doubts = {}
    if _works(lambda: model.schema.truth_column, doubts):
        advise = _for_regression if is_regression(model) else _for_classifier
        try:
            advice = advise(model, doubts)
        except SpecError:
            # An empty truth leaves no classes, and it is the emptiness that needs mending.
            if causes := _problems(bindings, [model.schema.true_label]):
                raise DataError(*causes) from None
            raise
    else:
        advice = _for_plain_columns(model)
    doubts |= dict.fromkeys(_problems(bindings, advice.reads))
    # A mistake in a `--set` is the caller's to mend, and does not belong in the spec.
    if mistakes := [each for each in doubts if each.file == "--set"]:
        raise SpecError(*mistakes)
    rows = model.schema.counter.count(model.schema.query())
    sections: list[Iterable[str]] = [
        _comment(
            msg(
                "A first spec from `evaldsl init`. Look with `evaldsl show THIS.eval`, edit, "
                "then judge with `evaldsl check THIS.eval`."
            )
        ),
        _settings(model, data, guesses),
        _guesses(guesses),
        _roles(model, rows),
        *map(_doubt, doubts),
        advice.choices,
        () if "cautions" in model.settings else _blocking(),
        _requirements(advice, rows),
        _groups(model, advice),
        ["show summary"],  # code
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def _problems(bindings: Bindings, reads: Sequence[RowExpr]) -> list[Diagnostic]:
    plan = plan_for_reading(bindings.judged, reads)
    plan.schema.counter.fetch([plan.schema.query(), *plan.queries])
    return verified(plan.schema, plan.checks)


def _comment(text: Message) -> list[str]:
    """The data's own text must not end the comment, nor steer the terminal."""
    safe = "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))
    return [f"# {line}" for line in textwrap.wrap(safe, 96, break_on_hyphens=False, max_lines=8)]


def _blocking() -> list[str]:
    why = msg("Approve nothing while a caution stands. Settle it, or `accept` it with a reason.")
    return [*_comment(why), 'cautions = "block"']  # code


def _doubt(found: Diagnostic) -> list[str]:
    fix = _comment(msg("Help: {fix}.", fix=found.fix)) if found.fix else []
    return [*_comment(msg("Look into this: {cause}.", cause=found.cause)), *fix]


def _is_writable(text: str) -> bool:
    """A string or a name of the language stays on one line."""
    return bool(text) and len(text) <= _LONGEST_NAME and text.replace("\u3000", "").isprintable()


def _settings(model: Model, data: str, but: Collection[str]) -> Iterator[str]:
    if data != "-" and data.isprintable():
        yield from _comment(msg("The path is relative to this spec, wherever you save it."))
        yield f"data = {quoted(data)}"
    else:
        yield from _comment(msg("Name the data on the command line: evaldsl check THIS.eval DATA"))
    for key, setting in model.settings.items():
        implied = key == "count" and "matrix" in model.settings
        if key != "data" and key not in but and not implied:
            yield f"{key} = {_source_of(setting.value)}"


def _guesses(guesses: Mapping[str, str]) -> Iterator[str]:
    if guesses:
        yield from _comment(
            msg("Please confirm: guessed from the column names. Everything below rests on it.")
        )
    for role, name in guesses.items():
        yield "  ".join([f"{role} = {quoted(name)}", *_comment(msg("a guess"))])


def _source_of(value: object) -> str:
    if isinstance(value, Choice):
        return value.span.text
    if isinstance(value, tuple):
        return f"[{', '.join(map(_source_of, value))}]"
    return quoted(value) if isinstance(value, str) else repr(value)


def _roles(model: Model, rows: int) -> list[str]:
    schema, names = model.schema, dict[str, list[str]]()
    for column, role in roles_of(model).items():
        names.setdefault(role, []).append(quoted(schema.name_of(column)))
    size = plural(rows, "The file has {count:,} row.", "The file has {count:,} rows.")
    if not names:
        return _comment(size)
    found = (
        msg("{role} is {columns}", role=role, columns=listing(columns, 4))
        for role, columns in names.items()
    )
    roles = msg("Roles: {roles}.", roles=joined(found, SEMICOLON))
    return [
        *_comment(joined([size, roles], SPACE)),
        *_comment(msg('To change one, set it: truth = "COLUMN"')),
    ]


def _for_classifier(model: Model, doubts: _Doubts) -> _Advice:
    reads = [model.true_label()]
    classes, roles = model.schema.classes, set(roles_of(model).values())
    if "positive" in model.settings:
        _works(lambda: classes.positive, doubts)
    is_binary, has_threshold = len(classes.labels) <= 2, "threshold" in model.settings
    has_scores = "scores" in roles or _has_lone_score(model)
    needs_threshold = has_scores and not roles & {"prediction", "scores"}
    predicts = not (has_threshold or needs_threshold) and _works(model.predicted_label, doubts)
    shown = "accuracy" if predicts else None
    reads += [model.predicted_label()] if predicts else []
    sizes = (f"{quoted(label)} ({classes.rows.get(label, 0):,})" for label in classes.labels)
    choices = _comment(msg("True classes, with their rows: {classes}.", classes=listing(sizes, 10)))
    beats_guessing = "accuracy > majority.accuracy"
    if not (is_binary or has_threshold or needs_threshold):
        requirements = ["accuracy >= 90%", beats_guessing, "recall >= 80% for each class"]
        requirements += ["macro_AUC >= 0.9"] if "scores" in roles else []
        return _Advice(choices, requirements, "accuracy >= 85%", shown, reads)
    choices += _choice_of_positive(model)
    if has_scores and not has_threshold and "prediction" not in roles:
        choices += _choice_of_threshold(needs_threshold)
    requirements = ["recall >= 90% at 95% confidence", "precision >= 80%"]
    requirements += ["AUC >= 0.9"] if has_scores else []
    requirements += [beats_guessing] if is_binary else []
    return _Advice(choices, requirements, "recall >= 85%", shown, reads)


def _has_lone_score(model: Model) -> bool:
    return _works(lambda: model.lone_score(model.labels[0]), {})


def _works(ask: Callable[[], object], doubts: _Doubts) -> bool:
    try:
        ask()
    except SpecError as problem:
        doubts |= dict.fromkeys(problem.diagnostics)
        return False
    return True


def _choice_of_positive(model: Model) -> list[str]:
    classes = model.schema.classes
    if "positive" in model.settings:
        return []
    likely = min(classes.labels, key=lambda label: classes.rows.get(label, 0))
    advice = msg("Your choice: the class that the model is to find. This is the rarest.")
    if classes.has_positive and len(classes.labels) == 2:
        likely = classes.positive
        advice = msg(
            "Your choice: the class that the model is to find. "
            "With these classes this is the default."
        )
    if not _is_writable(likely):
        return _comment(
            msg(
                "Your choice: the class that the model is to find. The rarest, {label}, "
                "cannot be written in a spec: rename it in the file, or use `for each class`.",
                label=quoted(likely),
            )
        )
    return [*_comment(advice), f"# positive = {quoted(likely)}"]


def _choice_of_threshold(is_needed: bool) -> list[str]:
    if is_needed:
        advice = msg(
            "Your choice: the score from which a row counts as positive. There is no default."
        )
    else:
        advice = msg(
            "Your choice: the score from which a row counts as positive. "
            "Without one, the higher score wins."
        )
    chosen = 'threshold = maximize F1 on "validation.csv"'  # code
    return [
        *_comment(advice),
        "# threshold = 0.5",
        *_comment(msg("Or have it chosen on other rows: {setting}", setting=chosen)),
    ]


def _for_regression(model: Model, doubts: _Doubts) -> _Advice:
    shown = "MAE" if _works(model.predicted_number, doubts) else None
    reads = [model.true_number(), *([model.predicted_number()] if shown else [])]
    choices = _comment(
        msg("This looks like a regression. The limits below are in the unit of the truth.")
    )
    if "unit" not in model.settings:
        choices += [*_comment(msg("Your choice: that unit, for the report.")), '# unit = "kg"']
    requirements = ["MAE <= 1", "abs(bias) <= 0.5", "within(2) >= 90% at 95% confidence"]
    return _Advice(choices, [*requirements, "R2 >= 0.8"], "MAE <= 1.5", shown, reads)


def _for_plain_columns(model: Model) -> _Advice:
    requirements = []
    for name, glance in _nameable_columns(model, ("id", "weight", "count", "subject")):
        if glance.kind == "yes/no":
            requirements.append(f"share({name}) >= 90%")
        elif glance.kind == "numbers" and _COSTS.search(name):
            requirements.append(f"quantile({name}, 95%) <= 1000")
        elif glance.kind == "numbers":
            requirements.append(f"mean({name}) >= 1")
    choices = _comment(
        msg("Without a truth, any column can still be gated: share, mean, quantile.")
    )
    return _Advice(choices, requirements[:_MOST_SUGGESTIONS], next(iter(requirements), None), None)


def _nameable_columns(model: Model, but: Collection[str]) -> Iterator[tuple[str, ColumnGlance]]:
    """Each with its name in a spec, except those in the given roles."""
    taken = {column for column, role in roles_of(model).items() if role in but}
    keys = [column_key(name) for name in model.schema.inputs.source.columns]
    for glance in glances(model):
        is_unique = keys.count(column_key(glance.name)) == 1
        is_free = glance.column not in taken and not glance.is_index
        if is_free and is_unique and _is_writable(glance.name):
            name = as_written(glance.name)
            # Python takes a few signs, such as `·`, for letters.
            yield name if re.fullmatch(r"[\w.]+|`.*`", name) else f"`{name}`", glance


def _requirements(advice: _Advice, rows: int) -> Iterator[str]:
    yield from _comment(
        msg(
            "Your choice: what the model must achieve. These limits are only examples, so remove "
            "the # and put in your own. Without a `require`, `check` gives no verdict."
        )
    )
    yield from (f"# require {each}" for each in advice.requirements)
    yield from _comment(msg("A file that lost rows can look complete, so say how many to expect."))
    yield f"# require n >= {rows}"


def _groups(model: Model, advice: _Advice) -> Iterator[str]:
    found = []
    for name, glance in _nameable_columns(model, set(roles_of(model).values())):
        if glance.kind == "dates":
            found.append(f"month({name})")
        elif 2 <= len(glance.values) <= min(_MOST_GROUPS, glance.rows // 2):
            found.append(name)
    # Grouping by the very column that is gated says nothing.
    found = [each for each in found if f"({each})" not in (advice.per_group or "")]
    if found:
        yield from _comment(
            msg("Groups worth a look, since a good overall figure can hide a bad group.")
        )
    for grouping in found[:_MOST_SUGGESTIONS]:
        yield f"show {', '.join(filter(None, ['n', advice.shown]))} for each {grouping}"
        if advice.per_group:
            yield f"# require {advice.per_group} for each {grouping}"
