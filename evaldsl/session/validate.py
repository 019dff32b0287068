"""Tries new declarations on the data, so that a misspelling is told where it is made."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from evaldsl.base.diagnostics import Diagnostic, Error, SpecError, counted
from evaldsl.base.report import ShownValue, Table
from evaldsl.binding.columns import column_in
from evaldsl.binding.models import Model
from evaldsl.checker.settings import SETTINGS
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.session.draft import Draft
from evaldsl.session.preload import load_columns
from evaldsl.session.runner import Runner
from evaldsl.syntax import tree
from evaldsl.syntax.document import load_text

_NAMES_A_REMEDY = re.compile(rf"\b(?:{'|'.join(SETTINGS)}) = |`(?:exclude|classes|threshold)\b")


class Vetted(NamedTuple):
    notes: list[Diagnostic]
    remarks: list[str]  # what the declarations came to: "night: 250 rows"
    choices: list[Table]


def vet(runner: Runner, draft: Draft, new: Sequence[tree.Statement]) -> Vetted:
    """Raises for what `new` gets wrong. What a later setting can mend is only a note."""
    vetted = Vetted([], [], [])

    def attempt(trial: Callable[[], None]) -> bool:
        try:
            trial()
        except Error as problem:
            wrong = [each for each in problem.diagnostics if not _can_wait(each, draft, new)]
            if wrong:
                raise type(problem)(*wrong) from None
            vetted.notes.extend(each._replace(severity="note") for each in problem.diagnostics)
            return False
        return True

    def try_columns() -> None:
        runner.explore(draft.request(()), load_and_try, choosing=False)

    def load_and_try(evaluator: Evaluator) -> None:
        load_columns(evaluator.bindings.judged, runner.advance)
        _try_all(evaluator, new)

    if attempt(try_columns):
        attempt(lambda: _count(runner, draft, new, vetted))
    return vetted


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
    if problem.code in ("file-not-found", "leakage"):
        return False
    if is_within(problem, new):
        return problem.code == "missing-setting"
    return is_within(problem, draft.statements) or bool(_NAMES_A_REMEDY.search(problem.hint or ""))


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
            binder.table.counter.total(binder.table.query())


def _try_setting(model: Model, key: str) -> None:
    table, settings = model.table, model.settings
    if key == "positive":
        _ = table.classes.positive
    elif key == "classes":
        doubts = table.classes.doubts_about_truth(table.described(table.truth_column))
        if wrong := [each for each in doubts if each.severity == "error"]:
            raise SpecError(*wrong)
    elif key == "id":
        model.files[0].ids(settings)
    elif key == "threshold" and model.threshold is not None:
        model.raw_label()
    elif key == "scores":
        model.scores()
    elif key in settings and SETTINGS[key].holds == "column":
        column_in(model.files, settings.value(key), settings.span(key))


def _count(runner: Runner, draft: Draft, new: Sequence[tree.Statement], vetted: Vetted) -> None:
    """Counts the rows of new slices and exclusions, and makes new choices of a threshold."""
    asked = {f"n[{each.name.text}]": each.name.text for each in new if isinstance(each, tree.Slice)}
    if any(isinstance(each, tree.Exclude) for each in new):
        asked["excluded"] = "excluded"
    chooses = any(each.has(tree.Choice) for each in new)
    if not asked and not chooses:
        return
    looks = load_text(", ".join(asked) or "n", looking=True).statements
    findings = runner.run(draft.request(each for each in looks if isinstance(each, tree.Show)))
    vetted.notes.extend(findings.diagnostics)
    vetted.choices.extend(each.choice for each in findings.models if chooses and each.choice)
    for name, shown in zip(asked.values(), findings.models[0].shown, strict=False):
        if isinstance(shown, ShownValue):
            vetted.remarks.append(f"{name}: {counted(int(shown.value or 0), 'row')}")
