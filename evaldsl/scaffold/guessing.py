"""The order of the guesses. Each sees the file as the ones before it have it read."""

from collections.abc import Callable

from evaldsl.binding.bound_metrics import Bindings
from evaldsl.scaffold import ranking_guesses as ranking
from evaldsl.scaffold import reading_guesses as reading
from evaldsl.scaffold import role_guesses as roles
from evaldsl.scaffold import task_guesses as tasks
from evaldsl.scaffold.contents import Contents
from evaldsl.scaffold.lines import Guess

_Step = Callable[[Contents], Guess | None]


def _unless(step: _Step, *settings: str) -> _Step:
    return lambda found: None if found.settings.keys() & settings else step(found)


_RANKING = ("query", "retrieved", "relevant", "layout")
_NO_LABELS = ("correct", "matrix", *_RANKING)
_TASKS = ("multilabel", "entities", *_NO_LABELS)
_STEPS: tuple[_Step, ...] = (
    _unless(reading.trec_alone, "labels", *_RANKING),
    _unless(reading.blanks, "layout"),
    _unless(reading.matrix, "layout"),
    _unless(reading.no_header, *_RANKING),
    _unless(ranking.ranked_lists, *_TASKS),
    _unless(ranking.lone_run, *_TASKS),
    _unless(tasks.column_per_class, "entities", *_NO_LABELS),
    _unless(roles.by_name, *_NO_LABELS),
    _unless(roles.pipeline, *_TASKS),
    _unless(tasks.pass_fail, *_TASKS),
    _unless(roles.by_labels, *_NO_LABELS),
    _unless(roles.by_amounts, *_TASKS),
    _unless(roles.labels_and_score, *_TASKS),
    _unless(roles.undecided_pair, *_NO_LABELS),
    _unless(tasks.sets, *_TASKS),
    _unless(tasks.token_rows, *_TASKS),
    _unless(tasks.score_per_label, "scores", *_NO_LABELS),
    _unless(roles.scores, "entities", *_NO_LABELS),
    roles.synonyms,
    _unless(roles.subject, "count", "subject", "matrix", *_RANKING),
)


def guess_before_labels(bindings: Bindings) -> Guess | None:
    """A ranked run does not pair with its labels row by row, so it has to be known first."""
    found = Contents(bindings.judged)
    if found.settings.keys() & _TASKS:
        return None
    return reading.trec_layout(found) or ranking.ranked_run(found)


def next_guess(start: int, bindings: Bindings) -> tuple[Guess, int] | None:
    """The first guess from that step on, and the step to go on from."""
    found = Contents(bindings.judged)
    for at, step in enumerate(_STEPS[start:], start):
        if made := step(found):
            return made, at + 1 if made.statements else len(_STEPS)
    return None
