"""Tries new declarations on the data, so that a misspelling is told where it is made."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, Error, SpecError
from evaldsl.base.report import ShownValue, Table
from evaldsl.binding import class_checks
from evaldsl.binding.columns import column_in
from evaldsl.binding.models import Model
from evaldsl.checker.settings import SETTINGS
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.messages import Message, plural
from evaldsl.session.draft import Draft
from evaldsl.session.preload import load_columns
from evaldsl.session.runner import Runner
from evaldsl.syntax import tree
from evaldsl.syntax.document import load_text

# Faults in a file that `sheet`, `id`, `missing` or `exclude` can mend.
_MENDABLE = ("missing-setting", "duplicate-id", "missing-value", "bad-number")


class Validation(NamedTuple):
    notes: list[Diagnostic]
    remarks: list[Message]  # what the declarations came to: "night: 250 rows"
    choices: list[Table]


def validate(runner: Runner, draft: Draft, new: Sequence[tree.Statement]) -> Validation:
    """Raises for what `new` gets wrong. What a later setting can mend is only a note."""
    found = Validation([], [], [])

    def attempt(trial: Callable[[], None]) -> bool:
        try:
            trial()
        except Error as problem:
            wrong = [each for each in problem.diagnostics if not _can_wait(each, draft, new)]
            if wrong:
                raise type(problem)(*wrong) from None
            found.notes.extend(each._replace(severity="note") for each in problem.diagnostics)
            return False
        return True

    def try_columns() -> None:
        runner.inspect(draft.request(())._replace(choosing=False), load_and_try)

    def load_and_try(evaluator: Evaluator) -> None:
        load_columns(evaluator.bindings.judged)
        _try_all(evaluator, new)

    if attempt(try_columns):
        attempt(lambda: _count(runner, draft, new, found))
    return found


def is_within(diagnostic: Diagnostic, statements: Iterable[tree.Statement]) -> bool:
    if diagnostic.excerpt is None or diagnostic.line is None:
        return False
    return any(
        span.file == diagnostic.file
        and 0 <= diagnostic.line - span.line <= span.text.count("\n")
        and span.source.split("\n")[diagnostic.line - 1] == diagnostic.excerpt
        for span in (each.span for each in statements)
    )


def _can_wait(problem: Diagnostic, draft: Draft, new: Sequence[tree.Statement]) -> bool:
    if problem.code in ("file-not-found", "leakage", "changed"):
        return False
    if is_within(problem, new):
        return problem.code == "missing-setting"
    if is_within(problem, draft.statements):
        return True
    if problem.file is None:
        # With no place in a file, it is about what the columns mean, which settings decide.
        return problem.excerpt is None and problem.code != "type"
    # A text file that goes bad at some line may only need its `encoding` named.
    return problem.code in _MENDABLE or (problem.code == "bad-file" and problem.line is not None)


def _try_all(evaluator: Evaluator, new: Sequence[tree.Statement]) -> None:
    binder, judged = evaluator.bindings.binder, evaluator.bindings.judged
    for statement in new:
        if isinstance(statement, tree.Setting):
            _try_setting(judged, statement.name.key)
        elif isinstance(statement, tree.Model) and (statement.value or statement.settings):
            model = binder.model(statement.name.key)
            for setting in statement.settings:
                _try_setting(model, setting.name.key)
            # Only a scan shows whether two files have the same rows.
            binder.schema.counter.count(binder.schema.query())


def _try_setting(model: Model, key: str) -> None:
    schema, settings = model.schema, model.settings
    if schema.inputs.by_query and key not in ("weight", "subject"):
        return  # opening the files has found the columns of a ranking
    if model.sets and key in ("truth", "prediction", "threshold", "classes"):
        # A pattern needs `classes`, which may be the next line to be typed.
        if key == "threshold":
            model.scores()
        elif "classes" in settings and "truth" in settings:
            _ = model.sets.overlap() if key == "prediction" else schema.classes
    elif key == "positive":
        _ = schema.classes.positive
    elif key == "classes":
        doubts = class_checks.of_truth(schema.classes, schema.described(schema.truth_column))
        if wrong := [each for each in doubts if each.severity == "error"]:
            raise SpecError(*wrong)
    elif key == "id":
        model.files[0].ids(settings)
    elif key == "threshold" and model.threshold is not None:
        model.prediction()
    elif key == "scores":
        model.scores()
    elif key in settings and SETTINGS[key].holds == "column":
        column_in(model.files, settings.value(key), settings.span(key))


def _count(runner: Runner, draft: Draft, new: Sequence[tree.Statement], found: Validation) -> None:
    """Counts the rows of new slices and exclusions, and makes new choices of a threshold."""
    asked = {f"n[{each.name.text}]": each.name.text for each in new if isinstance(each, tree.Slice)}
    if any(isinstance(each, tree.Exclude) for each in new):
        asked["excluded"] = "excluded"
    chooses = any(each.has(tree.Choice) for each in new)
    if not asked and not chooses:
        return
    looks = load_text(", ".join(asked) or "n", looking=True).statements
    findings = runner.run(draft.request(each for each in looks if isinstance(each, tree.Show)))
    found.notes.extend(findings.diagnostics)
    found.choices.extend(each.choice for each in findings.models if chooses and each.choice)
    for name, shown in zip(asked.values(), findings.models[0].shown, strict=False):
        if isinstance(shown, ShownValue):
            rows = int(shown.value or 0)
            found.remarks.append(
                plural(rows, "{name}: {count:,} row", "{name}: {count:,} rows", name=name)
            )
