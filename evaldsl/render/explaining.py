"""What all formats say of one result or shown value. Users' text in it is unescaped."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction

from evaldsl.base.formatting import Number, Style, decimal_places, format_number, to_float
from evaldsl.base.outline import Basis
from evaldsl.base.report import Confidence, Result, ShownValue
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.render import which_rows
from evaldsl.render.limit_first import shown_confidence
from evaldsl.render.wording import COLON, joined

_UNDEFINED = msg("undefined")
_LITERAL = re.compile(r"(?<![\w.])(\d{1,30}(?:\.\d{1,30})?|\.\d{1,30}) ?([%％]?)")


def number_text(number: Number | None, style: Style, beside: Number | None = None) -> str:
    if number is None or math.isnan(to_float(number)):
        return str(_UNDEFINED)
    return str(format_number(number, style, beside))


def limit_text(limit: Number, style: Style, value: Number | None = None) -> str:
    """With every decimal if it ends, and else with enough to tell it from the value."""
    return number_text(limit, style, value if decimal_places(limit) is None else limit)


def value_text(result: Result) -> str:
    """The value alone, with enough digits to tell it from the nearest limit."""
    if result.value is None:
        return ""
    return number_text(result.value, result.style, _nearest_limit(result, result.value))


def _nearest_limit(result: Result, number: Number) -> Number | None:
    limits = [limit.value for limit in result.limits]
    return min(limits, key=lambda limit: abs(to_float(limit) - to_float(number)), default=None)


def working_text(result: Result) -> Text:
    return result.working or value_text(result)


def _computed_limit(result: Result, condition: str) -> Text:
    """`must be at least 89%`, where the condition does not give that number itself."""
    written = {
        Fraction(digits) / (100 if percent else 1)
        for digits, percent in _LITERAL.findall(re.sub(r"(?<=\d)_(?=\d)", "", condition))
    }
    if all(abs(limit.value) in written for limit in result.limits):
        return ""
    limits = (
        _limit(operator, number_text(limit, result.style, result.value))
        for operator, limit in result.limits
    )
    # Translators: {limits} is such as "at least 80% and below 90%".
    return msg("must be {limits}", limits=listing(limits))


def _limit(operator: str, limit: str) -> Message:
    return {
        ">=": msg("at least {limit}", limit=limit),
        "<=": msg("at most {limit}", limit=limit),
        ">": msg("above {limit}", limit=limit),
        "<": msg("below {limit}", limit=limit),
        "==": msg("exactly {limit}", limit=limit),
        "!=": msg("other than {limit}", limit=limit),
    }[operator]


def rows_text(result: Result) -> Text:
    """The rows that it rests on, unless they are the very thing that was measured."""
    if result.rows is None or result.counts_rows:
        return ""
    return _of_subjects(plural(result.rows, "{count:,} row", "{count:,} rows"), result)


def _of_subjects(rows: Message, result: Result) -> Message:
    subjects = _subjects(result.confidence)
    return msg("{rows} of {subjects}", rows=rows, subjects=subjects) if subjects else rows


def _subjects(confidence: Confidence | None) -> Text:
    if confidence is None or confidence.subjects is None:
        return ""
    return plural(confidence.subjects, "{count:,} subject", "{count:,} subjects")


def _working_on_rows(result: Result, basis: Basis | None) -> Text:
    working = working_text(result)
    if basis and working and result.rows is not None:
        rows = _of_subjects(which_rows.counted(result.rows, basis), result)
        return msg("{working}, on {sample}", working=working, sample=rows)
    if subjects := _subjects(result.confidence):
        # Translators: {sample} is "280 rows of 29 subjects", or only "29 subjects".
        return msg("{working}, on {sample}", working=working, sample=rows_text(result) or subjects)
    if not working or result.rows is None or result.counts_rows:
        return working
    return plural(
        result.rows, "{working}, on {count:,} row", "{working}, on {count:,} rows", working=working
    )


def _range(low: str, high: str) -> Message:
    return msg("{low} to {high}", low=low, high=high)


def range_text(result: Result) -> Text:
    """`81.2% to 93%`, with enough digits to tell each bound from the limit."""
    if (confidence := shown_confidence(result)) is None:
        return ""
    low, high = (
        number_text(
            bound,
            result.style,
            confidence.limit if confidence.of else _nearest_limit(result, bound),
        )
        for bound in confidence.bounds
    )
    return _range(low, high)


def _bounds_name(confidence: Confidence) -> Message:
    level = limit_text(confidence.level, "share")
    if confidence.of:
        return msg("{level} bounds of {quantity}", level=level, quantity=confidence.of)
    return msg("{level} bounds", level=level)


def _method(confidence: Confidence) -> Message:
    if confidence.exact:
        method = msg("{method}, exact", method=confidence.method)
    else:
        method = msg("{method}, checked by simulation", method=confidence.method)
    if confidence.assumes:
        return msg("{method}; {assumptions}", method=method, assumptions=confidence.assumes)
    return method


def _bounds(result: Result) -> Text:
    if (confidence := shown_confidence(result)) is None:
        return ""
    name, ends, method = _bounds_name(confidence), range_text(result), _method(confidence)
    if confidence.of and confidence.estimate is not None:
        return msg(
            "{bounds}: {range}, observed {value} ({method})",
            bounds=name,
            range=ends,
            value=number_text(confidence.estimate, result.style, confidence.limit),
            method=method,
        )
    return msg("{bounds}: {range} ({method})", bounds=name, range=ends, method=method)


def bracket_keys(results: Iterable[Result]) -> list[Message]:
    """What the brackets in a table of groups hold, said once for all that were bounded alike."""
    keys = (
        msg("{bounds} in brackets ({method})", bounds=_bounds_name(each), method=_method(each))
        for each in filter(None, map(shown_confidence, results))
    )
    return list(dict.fromkeys(keys))


def remarks_text(result: Result, condition: str) -> Text:
    """What a table of groups has no column for."""
    return joined([_computed_limit(result, condition), result.reason, result.margin])


def explanation(result: Result, condition: str, basis: Basis | None = None) -> list[Text]:
    """All that is known about one result, a line at a time. `basis` says which its rows are."""
    first = [_working_on_rows(result, basis), _computed_limit(result, condition)]
    if result.reason:
        lines = [joined(first), _bounds(result), joined([result.reason, result.margin])]
    else:
        lines = [joined([*first, result.margin]), _bounds(result)]
    return [line for line in lines if line]


def shown_text(shown: ShownValue) -> Text:
    """`18/20 = 90%`, with its interval or the reason why it is undefined."""
    if shown.value is None:
        return joined([_UNDEFINED, shown.reason], COLON)
    working = shown.working or number_text(shown.value, shown.style)
    interval = shown.confidence and _interval(shown.confidence, shown.style)
    return joined([working, _subjects(shown.confidence), interval, shown.reason])


def _interval(confidence: Confidence, style: Style) -> Message:
    return msg(
        "{level} interval: {range} ({method})",
        level=limit_text(confidence.level, "share"),
        range=_range(*(number_text(bound, style) for bound in confidence.bounds)),
        method=_method(confidence),
    )
