"""The values of a `show`: one by one, or as a table of groups."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from evaldsl.base.formatting import Style, format_number
from evaldsl.base.report import FEWEST_ROWS, Cell, Confidence, Ratio, ShownValue, Table
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING, Group
from evaldsl.evaluate.partition import Partition
from evaldsl.evaluate.screening import Screening
from evaldsl.ir.linear import linear
from evaldsl.ir.spec import Show
from evaldsl.ir.terms import Constant, Measure, Term, is_condition
from evaldsl.messages import Message, Text, joined, listing, msg, plural
from evaldsl.verdict.working import style_of, unit_of, working, working_under_name

_MOST_REASONS = 3


def plan_value(planner: Planner, show: Show, term: Term, label: str | None) -> None:
    planner.term(term, label)
    if show.confidence and not planner.mistakes:
        from evaldsl.confidence.methods import plan_confidence

        plan_confidence(planner, linear(term), show.each, label)


def _number(evaluator: Evaluator, term: Term, group: Group) -> Value:
    value = evaluator.value(term, group)
    evaluator.seen.clear()
    return int(value) if isinstance(value, bool) else value


def _style(term: Term) -> Style:
    return "number" if is_condition(term) else style_of(term)


def _interval(evaluator: Evaluator, term: Term, level: Fraction, group: Group) -> Confidence:
    from evaldsl.confidence.claims import confidence_of, interval
    from evaldsl.confidence.looks import bounds_for_looks

    quantity, looks = linear(term), evaluator.bindings.spec.looks
    found, shift = bounds_for_looks(evaluator, quantity, group), float(quantity.constant)
    # No approval rests on it, so what would be a caution is only a note.
    notes = evaluator.tallies.notes
    notes.update(
        (each._replace(caution=False), None) for each in found.cautions if each not in notes
    )
    low, high = interval(found.bounds, quantity, looks.alpha(level) / 2)
    return confidence_of(found, level, looks, (low + shift, high + shift))


def shown_value(evaluator: Evaluator, name: str, term: Term, level: Fraction | None) -> ShownValue:
    value, style = _number(evaluator, term, EVERYTHING), _style(term)
    if isinstance(value, Undefined):
        return ShownValue(name, None, value.cause, style=style)
    confidence = _interval(evaluator, term, level, EVERYTHING) if level else None
    if is_condition(term):
        text = working_under_name(evaluator, name, term, EVERYTHING)
    else:
        text = working(evaluator, term, EVERYTHING, style)
    return ShownValue(name, value, None, text, style, confidence)


def constants(shows: Sequence[Show]) -> tuple[ShownValue, ...]:
    """Their values if all are arithmetic on numbers, which needs no data, and otherwise none."""
    values = []
    for show in shows:
        for name, term in show.items:
            if not isinstance(term, Constant) or show.each or show.confidence:
                return ()
            text = joined([format_number(term.value, style := style_of(term))])
            values.append(ShownValue(show.name_of(name), term.value, None, text, style))
    return tuple(values)


def _ratio(evaluator: Evaluator, term: Term, group: Group) -> Ratio | None:
    if not isinstance(term, Measure):
        return None
    reading = evaluator.reading(term, group)
    if reading.shape != "proportion" or isinstance(reading.value, Undefined):
        return None
    return Ratio(reading.top, reading.bottom, reading.rows < FEWEST_ROWS)


def shown_table(evaluator: Evaluator, show: Show, items: Sequence[tuple[str, Term]]) -> Table:
    assert show.each
    members = evaluator.members(show.each, EVERYTHING)
    reasons: dict[Message, None] = {}
    methods: dict[Message, None] = {}

    def cells(name: str, term: Term, group: Group) -> Iterator[Cell]:
        value = _number(evaluator, term, group)
        if isinstance(value, Undefined):
            reason = msg("{metric} is undefined where {reason}.", metric=name, reason=value.cause)
            reasons[reason] = None
            yield from [None] * (3 if show.confidence else 1)
            return
        yield value
        if show.confidence:
            confidence = _interval(evaluator, term, show.confidence, group)
            method, assumes = confidence.method, confidence.assumes
            if assumes:
                method = msg("{method} ({assumptions})", method=method, assumptions=assumes)
            methods[method] = None
            yield from confidence.bounds

    def row(group: Group) -> tuple[Cell, ...]:
        return tuple(cell for item in items for cell in cells(*item, group))

    def ratios(group: Group) -> tuple[Ratio | None, ...]:
        bounds = [None] * (2 if show.confidence else 0)
        found = (each for _, term in items for each in (_ratio(evaluator, term, group), *bounds))
        return (*[None] * len(group.names), *found)

    kept = members.kept
    # Bounds on several metrics rest on how their rows overlap, which no reading tells.
    if show.confidence:
        kinds = Partition.singletons(len(kept))
    else:
        kinds = Screening(evaluator, kept).by_counts([term for _, term in items])
    numbers = [row(group) for group in kept.taken(kinds.firsts)]
    counts = [ratios(group) for group in kept.taken(kinds.firsts)]
    rows = tuple(
        (*[value for _, value in group.names], *numbers[kind])
        for group, kind in zip(kept, kinds.of.tolist(), strict=True)
    )
    names = [grouping.name for grouping in show.each.groupings]
    columns: list[Text] = [*names]
    styles: list[Style] = ["text"] * len(names)
    for name, term in items:
        headings: list[Text] = [name]
        if show.confidence:
            # Translators: headings, over the two ends of a confidence interval.
            headings += msg("{metric} lower", metric=name), msg("{metric} upper", metric=name)
        columns += headings
        styles += [_style(term)] * len(headings)
    remarks = list(reasons)[:_MOST_REASONS]
    units = ((name, unit_of(evaluator, term)) for name, term in items if rows)
    remarks += (
        msg("{metric} is in {unit}.", metric=name, unit=unit) for name, unit in units if unit
    )
    if show.confidence and methods:
        remarks.append(
            msg(
                "Two-sided {level} intervals, by {methods}.",
                level=format_number(show.confidence, "share"),
                methods=listing(methods),
            )
        )
    if members.skipped:
        remarks.append(
            plural(
                len(members.skipped),
                "Skipped {count:,} group: {groups}.",
                "Skipped {count:,} groups: {groups}.",
                groups=members.skipped.labels(5),
            )
        )
    title = show.title or show.written.words
    # The views among the items get tables of their own.
    if not show.title and len(items) < len(show.items):
        title = f"{', '.join(name for name, _ in items)} for each {', '.join(names)}"  # code
    table = Table(title, tuple(columns), rows, tuple(styles), "groups", tuple(remarks))
    if not any(map(any, counts)):
        return table
    return table._replace(counts=tuple(counts[kind] for kind in kinds.of.tolist()))
