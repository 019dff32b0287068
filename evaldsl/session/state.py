"""Where a session stands, and what one input came to."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evaldsl.base.report import (
    Cover,
    Findings,
    ModelReport,
    Requirement,
    Table,
    Verdict,
    worst_verdict,
)
from evaldsl.messages import Message
from evaldsl.session.draft import Draft, keys_of
from evaldsl.syntax import tree
from evaldsl.verdict.weighing import verdict_of


class State(NamedTuple):
    draft: Draft
    judged: Findings | None = None  # all of its requirements
    made_by: str = ""  # the input that led here
    before: "State | None" = None

    @property
    def verdict(self) -> Verdict | None:
        return _worst(self.judged.models) if self.judged else None


class Answer(NamedTuple):
    """What one input came to."""

    findings: Findings  # only the requirements and the looks that it asked for
    draft: Draft
    requirements: tuple[tree.Requirement, ...] = ()
    shows: tuple[tree.Show, ...] = ()
    remarks: tuple[Message, ...] = ()
    choices: tuple[Table, ...] = ()
    moved: tuple[Requirement, ...] = ()  # earlier requirements whose status it changed


def only_asked(findings: Findings, draft: Draft, asked: Sequence[tree.Requirement]) -> Findings:
    """With no other requirements, and the verdict of these alone."""
    wanted = [each in asked for each in draft.requirements]
    models = []
    for model in findings.models:
        own = tuple(each for each, keep in zip(model.requirements, wanted, strict=False) if keep)
        model = model._replace(requirements=own)
        models.append(model._replace(verdict=_verdict(model)))
    return findings._replace(verdict=_worst(models), models=tuple(models), cover=Cover())


def _verdict(model: ModelReport) -> Verdict | None:
    required = any(each.level == "require" for each in model.requirements)
    return verdict_of(model.requirements, is_held=model.is_held) if required else None


def _worst(models: Iterable[ModelReport]) -> Verdict | None:
    return worst_verdict(map(_verdict, models))


def moved_results(
    before: State, after: State, asked: Sequence[tree.Requirement]
) -> tuple[Requirement, ...]:
    """The requirements that were not asked for, and whose status is new."""

    def by_key(state: State) -> dict[tuple[str, object], Requirement]:
        models = state.judged.models if state.judged else ()
        return {
            (model.name, keys_of(statement).pop()): (
                found._replace(name=f"{model.name}: {found.name}") if models[1:] else found
            )
            for model in models
            for statement, found in zip(state.draft.requirements, model.requirements, strict=True)
            if statement not in asked
        }

    earlier = by_key(before)
    return tuple(
        found
        for key, found in by_key(after).items()
        if key not in earlier or earlier[key].status != found.status
    )
