"""Fits the first page on one sheet of A4, down to its signatures. What gives way is counted."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

from evaldsl.base.report import Fact, Findings, ModelReport, Requirement
from evaldsl.base.wrapping import cells_in
from evaldsl.messages import PAUSE, Text, msg, plural
from evaldsl.render import first_page, folding, requirement_lines, wording
from evaldsl.render.first_page import Remark
from evaldsl.render.requirement_lines import Cell, Line

_MODELS_ABREAST = 4
SIGNERS_ABREAST = 4

# In CSS pixels, as first_page.css lays them out for print.
_PAGE_WIDTH, _PAGE_HEIGHT = 790, 1150
_FIXED_PARTS, _SIGNERS, _REMARKS_LINE, _TERMS_HEADING = 200, 112, 80, 48
_SCALES = (1, 0.93, 0.86)
_LINE, _SMALL_LINE, _PADDING = 22.4, 18, 13
_LETTER, _WIDE_LETTER = 6.7, 14
_MOST_REMARKS, _FEWEST_ROWS = 7, 3


class Row(NamedTuple):
    """A requirement as each model met it, or a model with its worst requirement."""

    number: int
    lines: Sequence[Line]
    requirements: Sequence[Requirement]
    model: ModelReport | None = None
    about_model: Cell = Cell("")

    @property
    def is_met(self) -> bool:
        return all(each.status == "pass" for each in self.requirements)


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
    terms_overleaf: bool = False


def layout_of(findings: Findings) -> Layout:
    models, remarks = findings.models, first_page.remarks(findings)
    signers: Sequence[Text] | None = findings.cover.signers
    signers = [msg("Signed by")] if signers is None else signers
    shown = remarks if len(remarks) <= _MOST_REMARKS else _of_every_kind(remarks)
    is_by_model = len(models) > _MODELS_ABREAST or any(model.spec for model in models)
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


def _of_every_kind(remarks: Sequence[Remark]) -> list[Remark]:
    """The first few of each, so that many waivers cannot crowd out the one caution.

    A failed warning bears on no verdict, so all but the first give way to the others.
    """
    places: defaultdict[str, Iterator[int]] = defaultdict(count)
    ranks = {each: next(places[each.kind]) for each in remarks}
    urgent = sorted(remarks, key=lambda it: (it.kind == "warning" and ranks[it] > 0, ranks[it]))
    return [each for each in remarks if each in urgent[: _MOST_REMARKS - 1]]


def _requirement_rows(models: Sequence[ModelReport]) -> list[Row]:
    return [
        Row(number, _said_once(list(map(requirement_lines.line_of, each))), each)
        for number, each in enumerate(folding.side_by_side(models), 1)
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
    """First the type shrinks, then the terms go overleaf, and last the safest rows give way.

    Whatever counts and is not met stays above the signatures, even if those then go overleaf.
    """
    for scale in _SCALES:
        ruler = _Ruler(layout := layout._replace(scale=scale), findings)
        room, table = ruler.room(), sum(map(ruler.row, layout.rows))
        if table + ruler.terms() <= room:
            return layout
    if table <= room:
        return layout._replace(terms_overleaf=True)

    def is_binding(row: Row) -> bool:
        return wording.counts(row.requirements[0], findings.strict)

    def urgency(row: Row) -> tuple[bool, bool, bool, tuple[int, float]]:
        skips = any(each.having("skipped") for each in row.requirements)
        worst = min(map(requirement_lines.severity, row.requirements))
        return row.is_met, not is_binding(row), not skips, worst

    def spare(rows: Sequence[Row], with_terms: bool) -> float:
        terms = _Ruler(layout._replace(terms=_terms(rows, findings.models)), findings).terms()
        return room - 2 * _LINE - sum(map(ruler.row, rows)) - terms * with_terms

    rows = sorted(layout.rows, key=urgency)
    kept = max(_FEWEST_ROWS, sum(is_binding(row) and not row.is_met for row in rows))
    # A row that passes may not push the terms off the page, whereas one that fails may.
    while rows[kept:] and spare(rows[: kept + 1], with_terms=rows[kept].is_met) >= 0:
        kept += 1
    shown = sorted(rows[:kept], key=lambda row: row.number)
    return layout._replace(
        rows=shown,
        left_out=_left_out(rows[kept:]) if rows[kept:] else "",
        terms=_terms(shown, findings.models),
        terms_overleaf=spare(shown, with_terms=True) < 0,
    )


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
    if unmet := sum(not row.is_met for row in rows):
        return plural(
            unmet,
            "The details have {more:,} more, which pass but for {count:,} warning.",
            "The details have {more:,} more, which pass but for {count:,} warnings.",
            more=len(rows),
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
        letters = len(text := str(text))
        wide = cells_in(text) - letters
        return math.ceil(((letters - wide) * _LETTER + wide * _WIDE_LETTER) * size / width)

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
