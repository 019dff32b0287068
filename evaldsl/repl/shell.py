"""One input at a time, wherever it comes from. No mistake and no Ctrl-C gets past it."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from evaldsl.base.diagnostics import Error
from evaldsl.base.report import Table
from evaldsl.messages import msg, prefer
from evaldsl.output.console import internal, showing_progress
from evaldsl.repl.screen import Screen
from evaldsl.session import Answer, State, Survey, Workspace
from evaldsl.syntax import tree

Outcome = TypeVar("Outcome")


class LastTable(NamedTuple):
    shown: Table
    whole: Callable[[], Table]


class Shell:
    def __init__(self, workspace: Workspace, screen: Screen) -> None:
        self.workspace, self.screen = workspace, screen
        self.last_result: Answer | None = None
        self.last_table: LastTable | None = None
        self.survey = Survey()
        self.is_done = False
        self.saved: frozenset[str] = frozenset()  # what was typed, as of the last `:save`

    @property
    def typed(self) -> frozenset[str]:
        """The statements of the spec that came from no file."""
        spans = (each.span for each in self.workspace.draft.statements)
        return frozenset(span.words for span in spans if span.file is None)

    def attempt(self, work: Callable[[], object]) -> bool:
        """Whether it worked. If not, that has been said, and all is as it was."""
        state, before = self.workspace.state, (self.last_result, self.last_table, self.survey)
        try:
            work()
            return True
        except (Exception, KeyboardInterrupt) as problem:
            self.workspace.restore(state)
            self.last_result, self.last_table, self.survey = before
            if isinstance(problem, Error):
                self.screen.diagnostics(problem.diagnostics)
            elif isinstance(problem, KeyboardInterrupt) and self.screen.is_conversation:
                self.screen.say(msg("Interrupted. Nothing has changed."), "yellow")
            elif isinstance(problem, KeyboardInterrupt) or os.environ.get("EVALDSL_TRACEBACK"):
                raise
            else:
                self.screen.diagnostics([internal(problem)])
            return False
        finally:
            prefer(self.workspace.draft.language)

    def working(self, work: Callable[[], Outcome]) -> Outcome:
        """With a progress bar, which is gone before anything is printed."""
        with showing_progress():
            return work()

    def start(self, data: str | None, spec: str | None) -> None:
        self.change(partial(self.workspace.start, data, spec))

    def run(self, text: str) -> None:
        # Piped statements are judged on the data of the command line, as a spec would be.
        self.change(partial(self.workspace.run, text, not self.screen.is_conversation))

    def change(self, work: Callable[[], Answer], loads: bool = False) -> None:
        before, earlier = self.workspace.state, self.survey
        answer = self.working(work)
        if loads or (
            self.screen.is_conversation and _reading(before) != _reading(self.workspace.state)
        ):
            self.look_around()
        if self.survey.files and (loads or self.survey.files[:1] != earlier.files[:1]):
            self.screen.forget_notes()
            self.screen.survey(self.survey)
        self.screen.answer(answer)
        self.remember(answer)

    def look_around(self) -> None:
        self.survey = self.working(self.workspace.survey)

    def remember(self, answer: Answer) -> None:
        models = answer.findings.models
        if any(model.requirements or model.shown for model in models):
            self.last_result = answer
        shown = [item for model in models for item in model.shown if isinstance(item, Table)]
        if shown:
            self.last_table = LastTable(shown[-1], partial(self.workspace.whole_table, answer))
        elif answer.choices:
            self.last_table = LastTable(answer.choices[-1], lambda: answer.choices[-1])


def _reading(state: State) -> object:
    """All that decides how the data is read."""
    kinds = tree.Setting | tree.Model | tree.Judge | tree.Exclude | tree.Relabel
    return state.draft.data, [each for each in state.draft.statements if isinstance(each, kinds)]
