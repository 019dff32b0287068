"""The line at the foot of the terminal: the data, the positive class and the verdict so far."""

import os

from evaldsl.base.diagnostics import counted
from evaldsl.render.terminal import clipped, width_of
from evaldsl.session.survey import Survey
from evaldsl.session.workspace import State

STYLES = {
    "approved": "bg:ansigreen fg:ansiblack",
    "rejected": "bg:ansired fg:ansiwhite",
    "undecided": "bg:ansiyellow fg:ansiblack",
}
_BETWEEN = " │ "


def toolbar(survey: Survey, state: State, width: int) -> list[tuple[str, str]]:
    """Pairs of a key of `STYLES`, or nothing, and text. The verdict is the last to be cut."""
    verdict = f" {_verdict(state)} "
    facts = [clipped(os.path.basename(survey.name.rstrip("/")), 28) or "no data: use :load FILE"]
    if survey.classes:
        facts.append(f"positive: {clipped(survey.positive or 'not set', 20)}")
    room = width - width_of(verdict) - len(_BETWEEN)
    if survey.rows is not None:
        longer = [facts[0], counted(survey.rows, "row"), *facts[1:]]
        facts = longer if width_of(_BETWEEN.join(longer)) <= room else facts
    left = clipped(_BETWEEN.join(facts), max(room, 2))
    return [("", f" {left} │"), (state.verdict or "", verdict)]


def _verdict(state: State) -> str:
    if state.judged is None or state.verdict is None:
        waiting = any(not each.warn for each in state.draft.requirements)
        return "not judged yet" if waiting else "no requirements"
    models = state.judged.models
    if models[1:]:
        approved = sum(model.verdict == "approved" for model in models)
        return f"{state.verdict.upper()}: {approved} of {len(models)} models pass"
    statuses = [each.status for each in models[0].requirements if each.level == "require"]
    return f"{state.verdict.upper()}: {statuses.count('pass')} of {len(statuses)} pass"
