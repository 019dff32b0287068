"""A requirement as a line of the first page: what is measured, the limit, and the value."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.chinese_names import BUILT_IN_NAMES
from evaldsl.base.formatting import to_float
from evaldsl.base.outline import Definition, Outline, Phrasing
from evaldsl.base.report import STATUSES_WORST_FIRST, Fact, ModelReport, Requirement, Result
from evaldsl.base.values import MIRRORED
from evaldsl.messages import PAUSE, SPACE, Text, msg, spoken
from evaldsl.render import explaining, folding, which_rows, wording
from evaldsl.render.escaping import shortened
from evaldsl.render.limit_first import shown_confidence

_SIGNS = {">=": "≥", "<=": "≤", "!=": "≠", "==": "="}
_WORD = re.compile(r'"[^"]*"|\[[^\]]*\]|\w+')
_LONGEST = 160


class Cell(NamedTuple):
    text: Text
    below: Text = ""  # in small print
    more: Text = ""  # likewise


class Line(NamedTuple):
    name: Cell
    limit: Cell
    measured: Cell


def line_of(requirement: Requirement) -> Line:
    """For groups, the line of the worst one."""
    outline, result = outline_of(requirement), decisive(requirement)
    words, subject = outline.phrasing, _in_readers_words(_measured_side(outline.phrasing), outline)
    each = msg("for each {columns}", columns=words.each) if words.each else ""
    has_title = requirement.name != requirement.text
    name = Cell(requirement.name, wording.joined([subject, each], PAUSE))
    name = name if has_title else Cell(subject, each)
    return Line(name, _limit(outline, result), _measured(outline, result))


def parts_of(requirement: Requirement) -> list[tuple[Line, Requirement]]:
    """The lines of an `and` or an `or`, which take their names from the whole."""
    known = outline_of(requirement).definitions
    return [
        (line_of(part._replace(outline=outline_of(part)._replace(definitions=known))), part)
        for part in requirement.parts
    ]


def outline_of(requirement: Requirement) -> Outline:
    return requirement.outline or Outline(Phrasing((requirement.text,)))


def decisive(requirement: Requirement) -> Result:
    """The result that gives the requirement its status."""
    groups = folding.groups_of(requirement)
    worst = groups.worst(requirement.status, 1) if groups else []
    return _measured_first(worst[0] if worst else requirement.results[-1])


def severity(requirement: Requirement) -> tuple[int, float]:
    """Sorts the worst first. Only a share's distance from its limit needs no scale."""
    result = decisive(requirement)
    room = folding.slack(result)
    if result.style != "share" and math.isfinite(room):
        room /= max(abs(to_float(each.value)) for each in result.limits) or 1
    return STATUSES_WORST_FIRST.index(requirement.status), room


def tally(requirement: Requirement) -> Text:
    """How many groups have its status, and how many were not judged."""
    groups = folding.groups_of(requirement)
    if groups is None:
        return ""
    skipped = len(groups.by_status["skipped"])
    left_out = msg("{count:,} skipped", count=skipped) if skipped else ""
    return wording.joined(
        [(skipped < groups.size and folding.brief(requirement)) or "", left_out], PAUSE
    )


def _measured_first(result: Result) -> Result:
    if result.turned is None:
        return result
    return result._replace(value=result.turned[0], limits=result.turned[1])


def _main_side(words: Phrasing) -> int:
    starts_with_a_number = re.fullmatch(r"[-+\d.\s]+(%|％|‰|ppm)?", words.sides[0])
    return int(bool(words.signs) and bool(words.signs[1:] or starts_with_a_number))


def _measured_side(words: Phrasing) -> str:
    return shortened(words.sides[_main_side(words)], _LONGEST)


def _limit(outline: Outline, result: Result) -> Cell:
    words, main = outline.phrasing, _main_side(outline.phrasing)
    others = [
        (MIRRORED[sign], words.sides[at]) if at < main else (sign, words.sides[at + 1])
        for at, sign in enumerate(words.signs)
    ]
    written = _limits((sign, _in_readers_words(side, outline)) for sign, side in others)
    level = result.confidence and explaining.limit_text(result.confidence.level, "share")
    confidence = msg("at {level} confidence", level=level) if level else ""
    if not result.limits or len(others) > len(result.limits):
        return Cell(written or msg("must hold"), confidence)
    values = _limits(
        (sign, _in_unit(explaining.limit_text(limit, result.style, result.value), result, outline))
        for sign, limit in result.limits
    )
    is_computed = any(re.search(r"[^\W\d_]", side.removesuffix("ppm")) for _, side in others)
    source = wording.joined([_in_readers_words(side, outline) for _, side in others], PAUSE)
    return Cell(values, wording.joined([source if is_computed else "", confidence], PAUSE))


def _limits(limits: Iterable[tuple[str, Text]]) -> Text:
    texts = (f"{_SIGNS.get(sign, sign)}\N{NO-BREAK SPACE}{side}" for sign, side in limits)
    return wording.joined((shortened(text, _LONGEST) for text in texts), PAUSE)


def _in_unit(number: str, result: Result, outline: Outline) -> str:
    has_unit = outline.unit and result.style != "share"
    return f"{number}\N{NO-BREAK SPACE}{outline.unit}" if has_unit else number


def _measured(outline: Outline, result: Result) -> Cell:
    group = shortened(wording.group_name(result), 80)
    if result.status == "undefined":
        return Cell("—", wording.joined([group, result.reason], wording.COLON))
    value = _in_unit(explaining.value_text(result), result, outline) if result.limits else ""
    rows: Text = ""
    if result.rows is not None and outline.basis:
        rows = msg("on {rows}", rows=which_rows.counted(result.rows, outline.basis))
    elif result.rows is None or not value:
        rows = _in_readers_words(shortened(result.working or "", 2 * _LONGEST), outline)
        rows = _without_value(rows, value)
    bounds: Text = ""
    if confidence := shown_confidence(result):
        ends = explaining.range_text(result)
        is_difference = confidence.of and not result.turned
        bounds = msg("bounds {range}", range=ends)
        bounds = msg("bounds of the difference {range}", range=ends) if is_difference else bounds
    is_weighted = any(each.is_weighted for each in outline.definitions)
    # Translators: follows "on 40 rows", where not every row counts the same.
    weighted = msg("by weight") if is_weighted else ""
    return Cell(value, wording.joined([group, rows, weighted], PAUSE), bounds)


def _without_value(working: str, value: str) -> str:
    """`28 (FN = 2, FP = 8)` stands under the 28."""
    inner = re.fullmatch(rf"{re.escape(value)} ?[(（](.*)[)）]", working)
    return inner[1] if inner else "" if working == value else working


def _name_of(definition: Definition) -> str:
    """A reader of Chinese gets the textbook's name for a metric that the spec names in English."""
    is_foreign = spoken() == "zh" and definition.written.isascii()
    names = BUILT_IN_NAMES.get(definition.metric, ()) if is_foreign else ()
    return names[0] if names else definition.written or definition.metric


def _in_readers_words(code: str, outline: Outline) -> str:
    names = {
        each.written.casefold(): _name_of(each) for each in outline.definitions if each.written
    }
    return _WORD.sub(lambda word: names.get(word[0].casefold(), word[0]), code)


def glossary(requirements: Iterable[Requirement], models: Sequence[ModelReport]) -> list[Fact]:
    """Each metric, name and slice of the requirements, once."""
    outlines = list(map(outline_of, requirements))
    by_metric: dict[tuple[str, bool], list[Definition]] = {}
    for definition in (each for outline in outlines for each in outline.definitions):
        by_metric.setdefault((definition.metric, definition.is_weighted), []).append(definition)
    names = [
        Fact(name, _in_readers_words(text, outline))
        for outline in outlines
        for name, text in outline.phrasing.names
    ]
    texts = [
        text
        for each in outlines
        for text in (*each.phrasing.sides, *dict(each.phrasing.names).values())
    ]
    words = [
        fact for fact in _bare_words(models) if any(str(fact.subject) in text for text in texts)
    ]
    if any(each.uses_majority for each in outlines):
        names.append(Fact("majority", msg("A model that always predicts the commonest class.")))
    return list(dict.fromkeys([*map(_defined, by_metric.values()), *names, *words]))


def _defined(uses: Sequence[Definition]) -> Fact:
    names = dict.fromkeys([*map(_name_of, uses), *(each.written for each in uses)])
    first, *others = dict.fromkeys(each.denominator for each in uses)
    below: Text = ""
    if first is not None:
        rows = which_rows.named(first._replace(label=None) if others else first)
        below = msg("The denominator is the number of {rows}.", rows=rows)
        if uses[0].is_weighted:
            below = msg("The denominator is the total weight of the {rows}.", rows=rows)
    return Fact(" / ".join(filter(None, names)), wording.joined([uses[0].meaning, below], SPACE))


def _bare_words(models: Sequence[ModelReport]) -> Iterator[Fact]:
    """What `[night]` was found to mean."""
    facts = (fact for model in models for fact in model.reading)
    for subject, text in facts:
        if isinstance(subject, str) and subject.startswith("["):
            yield Fact(subject.strip("[]"), text)
