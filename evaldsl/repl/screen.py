"""Everything that the REPL prints."""

import sys
from collections.abc import Callable, Iterable, Iterator

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.fact_labels import labelled_facts
from evaldsl.base.report import Fact, Findings, ModelReport, Table
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.output import console
from evaldsl.render import wording
from evaldsl.render.overview import detailed
from evaldsl.render.terminal import Ink, finished, hanging, labelled, paint, paragraphs
from evaldsl.render.text import headline_lines, render_text
from evaldsl.render.text_requirements import comparison_lines, requirements_lines
from evaldsl.render.text_shown import shown_lines
from evaldsl.session import Answer, Survey

_ROLES = ("truth", "prediction", "score", "scores", "id", "weight", "count", "subject")


class Screen:
    def __init__(self, is_conversation: bool) -> None:
        """Without a person to talk to, it prints results and leaves out confirmations."""
        self.is_conversation = is_conversation
        self.ask: Callable[[Message], bool] | None = None
        self.delivered = True
        self._last_was_block: bool | None = None
        self._said: set[object] = set()

    @property
    def width(self) -> int:
        return console.width_of(sys.stdout)

    def lines(self, lines: Iterable[str]) -> None:
        """Users' text in them must be visible already."""
        self._write(finished(lines, console.has_colour(sys.stdout)))

    def say(self, text: Text, *inks: Ink) -> None:
        self.lines(hanging("", text, self.width, *inks))

    def confirm(self, text: Text) -> None:
        if self.is_conversation:
            self.say(text, "dim")

    def tables(self, tables: Iterable[Table]) -> None:
        self.lines(shown_lines(tables, self.width))

    def diagnostics(self, diagnostics: Iterable[Diagnostic]) -> None:
        """A note is given once, or it would follow every question."""
        fresh = [
            each
            for each in diagnostics
            if each.severity == "error" or self._is_news((each.code, each.cause, each.excerpt))
        ]
        console.print_diagnostics(fresh)

    def forget_notes(self) -> None:
        self._said.clear()

    def answer(self, answer: Answer) -> None:
        models = answer.findings.models
        blocks = [shown_lines(answer.choices, self.width)]
        if models[1:] and answer.requirements:
            blocks.append(comparison_lines(models, False, self.width))
        blocks += [self._model_lines(model, bool(models[1:])) for model in detailed(models)]
        self.lines(paragraphs(blocks))
        for fact in (fact for model in models for fact in model.reading):
            if _is_about_a_slice(fact) and self._is_news(fact):
                # Translators: as in `[night] means light == "night"`.
                self.confirm(msg("{slice} means {meaning}", slice=fact.subject, meaning=fact.text))
        for remark in answer.remarks:
            self.confirm(remark)
        if answer.moved:
            moved = requirements_lines(answer.moved, False, None, self.width)
            self.lines(["", paint(msg("This changes an earlier result:"), "bold"), *moved])
        self.diagnostics(answer.findings.diagnostics)

    def report(self, findings: Findings) -> None:
        self._write(render_text(findings, **console.look_of(sys.stdout)))
        self.forget_notes()
        self.diagnostics(findings.diagnostics)

    def verdict(self, findings: Findings) -> None:
        self.lines(["", *headline_lines(findings, self.width)])

    def survey(self, survey: Survey) -> None:
        self.lines(labelled(labelled_facts(_facts(survey)), self.width, "dim"))

    def _model_lines(self, model: ModelReport, is_one_of_several: bool) -> list[str]:
        listed = [
            each for each in model.requirements if not is_one_of_several or each.status != "pass"
        ]
        lines = paragraphs(
            [
                requirements_lines(listed, False, None, self.width),
                shown_lines(model.shown, self.width),
            ]
        )
        if lines and is_one_of_several:
            return hanging("", wording.model_heading(model.name), self.width, "bold") + lines
        return lines

    def _is_news(self, what: object) -> bool:
        is_new = what not in self._said
        self._said.add(what)
        return is_new

    def _write(self, text: str) -> None:
        # A prompt sets answers apart. Without one, a blank line does so for the longer ones.
        is_block = text.count("\n") > 1
        if text and not self.is_conversation:
            is_apart = self._last_was_block is not None and (is_block or self._last_was_block)
            text = "\n" * (is_apart and not text.startswith("\n")) + text
            self._last_was_block = is_block
        self.delivered &= console.write(sys.stdout, text)


def _is_about_a_slice(fact: Fact) -> bool:
    """The subject of such a fact is code, as in `[night]`."""
    return isinstance(fact.subject, str) and fact.subject.startswith("[")


def _facts(survey: Survey) -> Iterator[Fact]:
    yield from survey.files
    if survey.rows is not None:
        yield Fact(msg("rows"), f"{survey.rows:,}")
    has_scores = any(each.role in ("score", "scores") for each in survey.columns)
    for role in _ROLES:
        if names := [each.name for each in survey.columns if each.role == role]:
            yield Fact(
                role, plural(len(names), "column {names}", "columns {names}", names=listing(names))
            )
        elif survey.columns and (role == "truth" or (role == "prediction" and not has_scores)):
            yield Fact(role, msg('not found; name its column with {setting} = "…"', setting=role))
    if survey.classes:
        sizes = (
            plural(rows, "{label} ({count:,} row)", "{label} ({count:,} rows)", label=label)
            for label, rows in survey.classes
        )
        yield Fact("classes", listing(sizes, 6))
        yield Fact("positive", survey.positive or msg('not set; name it with positive = "…"'))
    if others := [each.name for each in survey.columns if not each.role]:
        # Translators: labels the columns that have no role.
        yield Fact(msg("to slice by"), listing(others, 12))
