"""The line at the foot of the terminal: the data, the positive class and the verdict so far."""

import os

from evaldsl.messages import Message, msg, plural
from evaldsl.render.terminal import clipped, width_of
from evaldsl.render.wording import headline, verdict_name
from evaldsl.session import State, Survey

STYLES = {
    "approved": "bg:ansigreen fg:ansiblack",  # code
    "rejected": "bg:ansired fg:ansiwhite",  # code
    "undecided": "bg:ansiyellow fg:ansiblack",  # code
}
_BETWEEN = " │ "


def toolbar(survey: Survey, state: State, width: int) -> list[tuple[str, str]]:
    """Pairs of a key of `STYLES`, or nothing, and text. The verdict is the last to be cut."""
    verdict = f" {_verdict(state)} "
    name = clipped(os.path.basename(survey.name.rstrip("/")), 28)
    facts = [name or str(msg("no data: use :load FILE"))]
    if survey.classes:
        positive = msg("positive: not set")
        if survey.positive:
            positive = msg("positive: {label}", label=clipped(survey.positive, 20))
        facts.append(str(positive))
    room = width - width_of(verdict) - len(_BETWEEN)
    if survey.rows is not None:
        longer = [facts[0], str(plural(survey.rows, "{count:,} row", "{count:,} rows")), *facts[1:]]
        facts = longer if width_of(_BETWEEN.join(longer)) <= room else facts
    left = clipped(_BETWEEN.join(facts), max(room, 2))
    return [("", f" {left} │"), (state.verdict or "", verdict)]


def _verdict(state: State) -> Message:
    if state.judged is None or state.verdict is None:
        return msg("not judged yet") if state.draft.has_require else msg("no requirements")
    models, verdict = (
        state.judged.models,
        headline(state.judged, verdict_name(state.verdict).upper()),
    )
    if models[1:]:
        approved = sum(model.verdict == "approved" for model in models)
        return msg(
            "{verdict}: {passed} of {models} models pass",
            verdict=verdict,
            passed=approved,
            models=len(models),
        )
    statuses = [each.status for each in models[0].requirements if each.level == "require"]
    # Translators: counts requirements.
    return msg(
        "{verdict}: {passed} of {total} pass",
        verdict=verdict,
        passed=statuses.count("pass"),
        total=len(statuses),
    )
