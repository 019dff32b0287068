"""`85% <= recall` is bounded as left minus right, but people want the bounds of recall."""

import re

from evaldsl.base.report import Confidence, Result

_MARK = re.compile(r""""[^"]*"|'[^']*'|“[^”]*”|`[^`]*`|[()\[\]]| [-+] """)
_OPPOSITE = {" + ": " - ", " - ": " + "}


def has_limit_first(result: Result) -> bool:
    """Its `value` is then the limit, and no measurement."""
    return result.value is not None and not result.limits


def upright(result: Result) -> Confidence | None:
    found = result.confidence
    if not (found and found.of and found.of.startswith("-") and has_limit_first(result)):
        return found
    low, high = found.bounds
    return found._replace(
        bounds=(0 - high, 0 - low),  # never -0.0
        of=_negated(found.of),
        estimate=found.estimate and -found.estimate,
        limit=found.limit and -found.limit,
    )


def _negated(words: str) -> str:
    """`-a + b[x - 1 > 0]` gives `a - b[x - 1 > 0]`."""
    depth = 0

    def flip(mark: re.Match[str]) -> str:
        nonlocal depth
        depth += (mark[0] in ("(", "[")) - (mark[0] in (")", "]"))
        return mark[0] if depth else _OPPOSITE.get(mark[0], mark[0])

    return _MARK.sub(flip, words[1:])
