"""Choosing what to say about many groups or several models, so that a report stays short."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from evaldsl.base.fact_labels import labelled_facts
from evaldsl.base.formatting import to_float
from evaldsl.base.report import (
    STATUSES_WORST_FIRST,
    TROUBLES,
    Fact,
    LazyResults,
    ModelReport,
    Requirement,
    Result,
    ShownValue,
    Status,
    Table,
)
from evaldsl.messages import Message, Text, joined, listing, msg, plural
from evaldsl.render import explaining, overview, wording
from evaldsl.render.escaping import shortened
from evaldsl.render.limit_first import has_limit_first

LISTED: tuple[Status, ...] = (*TROUBLES, "waived")  # groups with these are named one by one


class Groups(NamedTuple):
    """The results of a `for each`, by status and in their natural order."""

    by_status: dict[Status, Sequence[Result]]
    ungrouped: list[Result]  # the undefined result that follows where no group is left

    @property
    def size(self) -> int:
        return sum(map(len, self.by_status.values()))

    def worst(self, status: Status, most: int) -> list[Result]:
        return _closest(self.by_status[status], most)

    def tally(self) -> Message:
        """`12 groups: 2 fail, 8 pass, 2 skipped`."""
        parts = [
            # Translators: how many groups have a status, as in "2 fail".
            msg("{count:,} {status}", count=len(found), status=wording.status_name(status))
            for status, found in self.by_status.items()
            if found
        ]
        alike = [status for status, found in self.by_status.items() if len(found) == self.size > 1]
        if alike:
            return msg(
                "{count:,} groups: all {status}",
                count=self.size,
                status=wording.status_name(alike[0]),
            )
        return plural(
            self.size, "{count:,} group: {tally}", "{count:,} groups: {tally}", tally=joined(parts)
        )

    def passing(self, condition: str) -> Text:
        """One line for all the groups that pass, naming the closest call."""
        passed = self.by_status["pass"]
        if not passed:
            return ""
        (closest,) = self.worst("pass", 1)
        if len(passed) > 1 and slack(closest) == math.inf:
            return _names(passed)
        details = wording.joined(explaining.explanation(closest, condition))
        text = wording.joined([_name(closest), details], wording.COLON)
        if len(passed) == 1:
            return text
        return msg("{count:,} groups; closest is {group}", count=len(passed), group=text)

    def skipped(self) -> Text:
        """One line for all the groups that `where` left out."""
        skipped = self.by_status["skipped"]
        distinct = skipped.distinct() if isinstance(skipped, LazyResults) else skipped
        reason = skipped[0].reason if skipped else None
        if any(result.reason != reason for result in distinct):
            reason = None
        return wording.with_aside(_names(skipped), reason)


def groups_of(requirement: Requirement) -> Groups | None:
    """None for a requirement that is judged once."""
    statuses, results = STATUSES_WORST_FIRST, requirement.results
    if isinstance(results, LazyResults):
        return Groups({status: results.having(status) for status in statuses}, [])
    grouped = requirement._replace(results=[result for result in results if result.group])
    ungrouped = [result for result in results if not result.group]
    groups = Groups({status: grouped.having(status) for status in statuses}, ungrouped)
    return groups if groups.size else None


def samples(model: ModelReport) -> list[Result]:
    """Each requirement's closest result of each status, which tell what the others have."""
    return [
        result
        for requirement in model.requirements
        for status in STATUSES_WORST_FIRST
        for result in _closest(requirement.having(status), 1)
    ]


def _closest(results: Sequence[Result], most: int) -> list[Result]:
    near = results.closest(most) if isinstance(results, LazyResults) else results
    return heapq.nsmallest(most, near, key=slack)


def slack(result: Result) -> float:
    """How far a result is on the right side of its limit; infinite where that is unknown."""
    if result.value is None:
        return math.inf
    lowest = highest = to_float(result.value)
    confidence = result.confidence
    # Under confidence it is the bound, and not the value, that has to clear the limit.
    if confidence and not confidence.of and result.status != "fail":
        lowest, highest = confidence.bounds
    least = math.inf
    for operator, limit in result.limits:
        above, below = lowest - to_float(limit), to_float(limit) - highest
        distance = {">": above, "<": below, "=": -abs(above), "!": abs(above)}[operator[0]]
        least = min(least, distance)
    return least


def _name(result: Result) -> str:
    return shortened(wording.group_name(result), 120)


def _names(results: Sequence[Result], most: int = 6) -> str:
    """`camera = a, b and 7 more`."""
    if not results:
        return ""
    keys = list(results[0].group or ())
    names = []
    for result in results[:most]:
        values = (shortened(wording.group_value(v), 40) for v in (result.group or {}).values())
        names.append(" / ".join(values))
    more = len(results) - len(names)
    listed = (
        msg("{items} and {more:,} more", items=joined(names), more=more) if more else listing(names)
    )
    return f"{' / '.join(keys)} = {listed}"


def summary_lines(requirement: Requirement, most: int) -> list[Text]:
    """A requirement's results as plain lines, with at most `most` groups of each kind."""
    groups = groups_of(requirement)
    single = requirement.results if groups is None else groups.ungrouped
    lines = [line for result in single for line in explaining.explanation(result, requirement.text)]
    if requirement.cause:
        lines.insert(0, requirement.cause.finding)
    lines += map(wording.waiver_text, requirement.waivers)
    if groups is None:
        return lines
    lines.append(groups.tally())
    for status in LISTED:
        label = wording.status_name(status)
        for result in groups.worst(status, most):
            details = wording.joined(explaining.explanation(result, requirement.text))
            lines.append(wording.joined([label, _name(result), details], wording.COLON))
        if (more := len(groups.by_status[status]) - most) > 0:
            lines.append(joined([label, wording.and_more(more)], wording.COLON))
    folded: dict[Status, Text] = {
        "pass": groups.passing(requirement.text),
        "skipped": groups.skipped(),
    }
    return lines + [
        joined([wording.status_name(status), text], wording.COLON)
        for status, text in folded.items()
        if text
    ]


def brief(requirement: Requirement) -> Text:
    """What fits beside the status in a table of models: `60%`, or `2 of 12 groups`."""
    groups = groups_of(requirement)
    if groups is None:
        measured = (each for each in requirement.results if not has_limit_first(each))
        return next(map(explaining.value_text, measured), "")
    judged = groups.size - len(groups.by_status["skipped"])
    alike = len(groups.by_status[requirement.status])
    if alike == judged:
        return plural(judged, "{count:,} group", "{count:,} groups")
    return plural(judged, "{some:,} of {count:,} group", "{some:,} of {count:,} groups", some=alike)


def views_of(model: ModelReport) -> list[ShownValue | Table]:
    """What the spec shows, after the table of a chosen threshold."""
    return [model.choice, *model.shown] if model.choice else list(model.shown)


def side_by_side(models: Sequence[ModelReport]) -> list[tuple[Requirement, ...]]:
    """Each requirement as every model met it. All judged models are held to the same ones."""
    return list(zip(*(model.requirements for model in models), strict=False))


def brief_readings(
    models: Sequence[ModelReport],
) -> tuple[list[Fact], list[tuple[str, list[Fact]]]]:
    """As `readings`, but those of many models take one line for each subject."""
    shared, own = readings(models)
    if len(overview.detailed(models)) == len(models):
        return shared, own
    return [*shared, *overview.folded_facts(own)], []


def facts_of(model: ModelReport) -> list[Fact]:
    """How the data was read, with the rows and the threshold."""
    facts = [Fact(msg("rows"), f"{model.rows:,}"), *model.reading]
    if model.threshold is not None:
        facts.append(Fact("threshold", str(model.threshold)))
    return labelled_facts(facts)


def readings(models: Sequence[ModelReport]) -> tuple[list[Fact], list[tuple[str, list[Fact]]]]:
    """The facts that all models share, and by label those of each model that has others."""
    every = [facts_of(model) for model in models]
    common = set.intersection(*map(set, every)) if every else set()
    own = [
        (model.label, [fact for fact in facts if fact not in common])
        for model, facts in zip(models, every, strict=True)
    ]
    shared = [fact for facts in every[:1] for fact in facts if fact in common]
    return shared, [(name, facts) for name, facts in own if facts]
