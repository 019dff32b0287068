"""`evaldsl init`: opens the file, guesses how to read it, and has `scaffold` draft a spec."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from evaldsl.base.diagnostics import Diagnostic, Error
from evaldsl.binding.bound_metrics import Bindings
from evaldsl.checker.overrides import Overrides
from evaldsl.data.problems import NeedsSetting
from evaldsl.engine.run import Engine, Request
from evaldsl.messages import msg
from evaldsl.scaffold.first_spec import Draft, draft
from evaldsl.scaffold.guessing import guess_before_labels, next_guess
from evaldsl.scaffold.lines import Guess
from evaldsl.syntax.document import load_text

_Outcome = TypeVar("_Outcome")


def first_spec(engine: Engine, data: str, given: Overrides, saved_in: str | None = None) -> str:
    """`saved_in` is the spec's folder, if known. Raises `evaldsl.Error` for an unreadable file."""
    drafter = _Drafter(engine, data, given)
    drafter.guess()
    made = drafter.draft(saved_in)
    # What stands in the way of the offered lines is better said now than found later.
    if made.offers and (obstacles := drafter.obstacles(made.offers)):
        made = drafter.draft(saved_in, obstacles)
    return made.text


class _Drafter:
    def __init__(self, engine: Engine, data: str, given: Overrides) -> None:
        self._engine, self._data, self._given = engine, data, given
        self._guesses: list[Guess] = []

    def guess(self) -> None:
        if "labels" in self._given.values:
            self._guess_before_labels()
        step = opened = 0
        while True:
            try:
                found = self._inspect(partial(next_guess, step))
            except NeedsSetting as need:
                if any(need.setting in each.statements for each in self._guesses):
                    raise
                why = msg("To read the file at all: {cause}.", cause=need.diagnostics[0].cause)
                self._guesses.append(Guess(why, (need.setting,)))
                opened = len(self._guesses)
                continue
            except Error:
                if len(self._guesses) == opened:
                    raise
                self._guesses.pop()  # the file cannot be read that way
                continue
            if found is None:
                return
            self._guesses.append(found[0])
            step = found[1]

    def _guess_before_labels(self) -> None:
        values = {key: text for key, text in self._given.values.items() if key != "labels"}
        alone = _Drafter(self._engine, self._data, Overrides(values))
        with suppress(Error):  # it comes up again, with the labels
            self._guesses += filter(None, [alone._inspect(guess_before_labels)])

    def draft(self, saved_in: str | None, obstacles: Sequence[Diagnostic] = ()) -> Draft:
        return self._inspect(
            lambda bindings: draft(bindings, self._data, saved_in, self._guesses, obstacles)
        )

    def obstacles(self, offers: Iterable[str]) -> Sequence[Diagnostic]:
        try:
            findings = self._engine.run(self._request(offers)._replace(judging=True, is_draft=True))
        except Error as problem:
            return problem.diagnostics
        return [each for each in findings.diagnostics if each.severity == "error"]

    def _request(self, more: Iterable[str] = ()) -> Request:
        lines = [*(line for each in self._guesses for line in each.statements), *more]
        document = load_text("\n".join(lines))
        return Request(document, [self._data], self._given, judging=False, choosing=False)

    def _inspect(self, work: Callable[[Bindings], _Outcome]) -> _Outcome:
        return self._engine.inspect(self._request(), lambda found: work(found.bindings))
