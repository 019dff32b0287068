"""Fits the first page on one sheet of A4, down to its signatures. What gives way is counted."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from evaldsl.base.report import Fact, Findings, ModelReport, Requirement
from evaldsl.base.wrapping import cells_in
from evaldsl.messages import PAUSE, Text, msg, plural
from evaldsl.render import first_page, requirement_lines, wording
from evaldsl.render.first_page import Remark
from evaldsl.render.requirement_lines import Cell, Line

MOST_SIDE_BY_SIDE = 4
SIGNERS_ABREAST = 4

# In CSS pixels, as first_page.css lays them out for print. A letter is taken as wide.
_PAGE_WIDTH, _PAGE_HEIGHT = 790, 1150
_FIXED_PARTS, _SIGNERS, _REMARKS_LINE, _TERMS_HEADING = 200, 112, 80, 48
_SCALES = (1, 0.93, 0.86)
_LINE, _SMALL_LINE, _PADDING, _LETTER = 22.4, 18, 13, 7.1
_MOST_REMARKS, _FEWEST_ROWS = 7, 3


class Row(NamedTuple):
    """A requirement as each model met it, or a model with its worst requirement."""

    number: int
    lines: Sequence[Line]
    requirements: Sequence[Requirement]
    model: ModelReport | None = None
    about_model: Cell = Cell("")


class Layout(NamedTuple):
    kind: Literal["one", "side by side", "one row each"]  # code
    facts: list[Fact]
    finding: Text
    remarks: list[Remark]
    more_remarks: int
    rows: list[Row]
    left_out: Text
    signers: Sequence[Text]
    terms: list[Fact]
    scale: float = 1
    terms_run_over: bool = False


def layout_of(findings: Findings) -> Layout:
    models, remarks = findings.models, first_page.remarks(findings)
    signers: Sequence[Text] | None = findings.cover.signers
    signers = [msg("Signed by")] if signers is None else signers
    shown = remarks if len(remarks) <= _MOST_REMARKS else remarks[: _MOST_REMARKS - 1]
    is_by_model = len(models) > MOST_SIDE_BY_SIDE or any(model.spec for model in models)
    rows = _model_rows(findings) if is_by_model else _requirement_rows(models)
    layout = Layout(
        "one row each" if is_by_model else "side by side" if models[1:] else "one",  # code
        first_page.data_facts(findings),
        first_page.worst_finding(findings),
        shown,
        len(remarks) - len(shown),
        rows,
        "",
        () if findings.verdict == "error" else signers,
        _terms(rows, models),
    )
    return _fitted(layout, findings)


def _requirement_rows(models: Sequence[ModelReport]) -> list[Row]:
    every = zip(*(model.requirements for model in models), strict=True)
    return [
        Row(number, _said_once(list(map(requirement_lines.line_of, each))), each)
        for number, each in enumerate(every, 1)
    ]


def _said_once(lines: list[Line]) -> list[Line]:
    """The rows that every model was measured on stand with the requirement's name."""
    if not lines[1:] or len({line.measured.below for line in lines}) > 1:
        return lines
    name = lines[0].name._replace(more=lines[0].measured.below)
    return [Line(name, limit, measured._replace(below="")) for _, limit, measured in lines]


def _terms(rows: Sequence[Row], models: Sequence[ModelReport]) -> list[Fact]:
    return requirement_lines.glossary((row.requirements[0] for row in rows), models)


def _model_rows(findings: Findings) -> list[Row]:
    rows = []
    own = first_page.own_facts(findings)
    for number, model in enumerate(findings.models, 1):
        if worst := first_page.worst_of(model, findings.strict):
            title = model.cover.title if model.cover.title != findings.cover.title else None
            about = Cell(
                title or model.label,
                wording.joined([title and model.label, own[number - 1]], PAUSE),
            )
            rows.append(Row(number, [requirement_lines.line_of(worst)], [worst], model, about))
    return rows


def met(model: ModelReport, strict: bool) -> Text:
    binding = [each.status for each in model.requirements if wording.counts(each, strict)]
    return msg("{met:,} of {total:,} met", met=binding.count("pass"), total=len(binding))


def shared_limit(row: Row) -> Cell | None:
    """None where it is computed, and comes out differently for the models."""
    limits = {line.limit for line in row.lines}
    return limits.pop() if len(limits) == 1 else None


def _fitted(layout: Layout, findings: Findings) -> Layout:
    """First the type shrinks, then the terms run over, and last the safest rows give way."""
    for scale in _SCALES:
        ruler = _Ruler(layout := layout._replace(scale=scale), findings)
        room, table = ruler.room(), sum(map(ruler.row, layout.rows))
        if table + ruler.terms() <= room:
            return layout
    layout = layout._replace(terms_run_over=True)
    if table <= room:
        return layout

    def urgency(row: Row) -> tuple[object, ...]:
        is_met = all(each.status == "pass" for each in row.requirements)
        is_binding = wording.counts(row.requirements[0], findings.strict)
        return is_met, not is_binding, min(map(requirement_lines.severity, row.requirements))

    kept: list[Row] = []
    rest, room = sorted(layout.rows, key=urgency), room - 2 * _LINE
    while rest and ((room := room - ruler.row(rest[0])) >= 0 or len(kept) < _FEWEST_ROWS):
        kept.append(rest.pop(0))
    kept.sort(key=lambda row: row.number)
    terms = _terms(kept, findings.models)
    return layout._replace(rows=kept, terms=terms, left_out=_left_out(rest) if rest else "")


def _left_out(rows: Sequence[Row]) -> Text:
    if rows[0].model:
        unmet = sum(row.model.verdict != "approved" for row in rows if row.model)
        if unmet:
            return msg(
                "The details have {count:,} more, of which {unmet:,} are not approved.",
                count=len(rows),
                unmet=unmet,
            )
        return plural(
            len(rows),
            "The details have {count:,} more, which is approved.",
            "The details have {count:,} more, which are all approved.",
        )
    if unmet := sum(any(each.status != "pass" for each in row.requirements) for row in rows):
        return msg(
            "The details have {count:,} more, of which {unmet:,} did not pass.",
            count=len(rows),
            unmet=unmet,
        )
    return plural(
        len(rows),
        "The details have {count:,} more, which passes.",
        "The details have {count:,} more, which all pass.",
    )


class _Ruler(NamedTuple):
    """Estimates heights on the page, whose type is `layout.scale` of its usual size."""

    layout: Layout
    findings: Findings

    def lines(self, text: Text, share: float, size: float = 1) -> int:
        """How many it takes in that share of the page's width."""
        width = _PAGE_WIDTH / self.layout.scale * share - 14
        return math.ceil(cells_in(str(text)) * _LETTER * size / width)

    def room(self) -> float:
        """What is left for the table's rows and the terms."""
        layout, cover = self.layout, self.findings.cover
        share = 0.55 if cover.about else 1
        lines = 1.55 * self.lines(cover.title or "-", 1, 1.9)
        lines += max(self._pairs(cover.about, 0.41), self._pairs(layout.facts, share))
        lines += self.lines(wording.why(self.findings), 0.95) + self.lines(layout.finding, 0.95)
        remarks = [Fact(each.label, each.text) for each in layout.remarks]
        lines += 1.15 * self._pairs(remarks, 0.93) + bool(remarks) + bool(layout.more_remarks)
        lines += 1.6 * (layout.kind == "side by side")  # code
        signing = math.ceil(len(layout.signers) / SIGNERS_ABREAST) * _SIGNERS + _REMARKS_LINE
        taken = _FIXED_PARTS + lines * _LINE + (signing if layout.signers else 0)
        return _PAGE_HEIGHT / layout.scale - taken

    def terms(self) -> float:
        return _TERMS_HEADING + self._pairs(self.layout.terms, 1, 0.86) * (_SMALL_LINE + 1.5)

    def row(self, row: Row) -> float:
        first = row.lines[0]
        if row.model:
            cells = zip((row.about_model, *first), (0.21, 0.21, 0.14, 0.26), strict=True)
            return max(_LINE + _SMALL_LINE, *(self._cell(*each) for each in cells)) + _PADDING
        if row.lines[1:]:
            share = 0.54 / len(row.lines)
            values = (self._cell(line.measured, share) + _SMALL_LINE for line in row.lines)
            return (
                max(self._cell(first.name, 0.28), self._cell(first.limit, 0.14), *values) + _PADDING
            )
        parts = [line for line, _ in requirement_lines.parts_of(row.requirements[0])]
        lines = [first._replace(measured=Cell("")), *parts] if parts else [first]
        return sum(max(map(self._cell, line, (0.29, 0.18, 0.34))) + _PADDING for line in lines)

    def _cell(self, cell: Cell, share: float) -> float:
        small = sum(self.lines(text, share, 0.86) for text in cell[1:])
        return self.lines(cell.text, share) * _LINE + small * _SMALL_LINE

    def _pairs(self, facts: Sequence[Fact], share: float, size: float = 1) -> int:
        label = 0.15 * self.layout.scale
        return sum(
            max(self.lines(name, label, size), self.lines(text, share - label, size))
            for name, text in facts
        )
