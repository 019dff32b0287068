"""Writes docs/metrics.md from the registry. Run: .venv/bin/python scripts/metric_reference.py"""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaldsl.base.chinese_names import BUILT_IN_NAMES
from evaldsl.metrics import BUILT_IN, FAMILIES, Metric, declared_in
from evaldsl.metrics.parameters import POINTS, Parameter, signature

PAGE = Path(__file__).resolve().parent.parent / "docs" / "metrics.md"

_OPENING = """\
# Metrics and views

<!-- Written by scripts/metric_reference.py from evaldsl/metrics/. Edit those, not this page. -->

Names ignore letter case. A metric marked ◆ sets one class against all the others: the `positive`
class, the class in its first argument as in `recall("乙")`, or the class of `for each class`.
Every metric is [undefined](language.md#undefined-values) on no rows, unless it says otherwise.
[Statistics](statistics.md) covers confidence, and [Definitions](definitions.md) where libraries disagree.

## Named arguments

These change one use of a metric. The tables below say which metric takes which; *point* stands
for any one of the first four.

| Argument | Meaning |
|---|---|
| `recall(threshold = 0.4)` | Flags the rows whose score is at least this. |
| `precision(top = 500)`, `recall(top = 1%)` | Flags at most this many of the highest scores. Tied rows go in together or not at all. |
| `recall(precision = 90%)` | Uses the threshold that catches the most at this precision or better, and flags no row if none reaches it. |
| `recall(specificity = 90%)` | Uses the lowest threshold that keeps this specificity on the same rows. |
| `precision(recall = 90%)` | Uses the highest threshold that reaches this recall on the same rows. |
| `FN(weight = amount)` | Adds up this column where it would count rows. |"""  # noqa: E501

_VIEWS = """\
## Views

`show` prints these. Each takes a slice, a model and `for each` as a metric does:
`show baseline.confusion[night]`, `show confusion for each camera`. `limit = 50` sets how many rows
a listing has."""


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [[cell.replace("|", "\\|") for cell in row] for row in (header, *rows)]
    head, *body = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body])


def _code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def _call(name: str, parameters: tuple[Parameter, ...], one_class: bool) -> str:
    is_optional = bool(parameters) and not any(each.required for each in parameters)
    return _code([name] * is_optional + [signature(name, parameters)]) + " ◆" * one_class


def _options(options: tuple[Parameter, ...]) -> str:
    if set(POINTS) <= set(options):
        rest = _code(each.name for each in options if each not in POINTS)
        return ", ".join(filter(None, ["*point*", rest]))
    return _code(each.name for each in options)


def _bound(value: float) -> str:
    return (f"{value:g}" if math.isfinite(value) else "∞" if value > 0 else "-∞").replace("-", "−")


def _row(metric: Metric) -> list[str]:
    meaning = [metric.help, metric.details, "It is 0 on no rows." * metric.of_nothing]
    return [
        _call(metric.name, metric.parameters, metric.one_class),
        " ".join(map(str, filter(None, meaning))),
        " to ".join(map(_bound, metric.range)),
        metric.better or "",
        _options(metric.options),
        _code((*metric.aliases, *BUILT_IN_NAMES[metric.name])),
    ]


def _sections() -> Iterator[str]:
    yield _OPENING
    for family in FAMILIES:
        yield f"## {family.__doc__}"
        header = ["Metric", "Meaning", "Range", "Better", "Named arguments", "Aliases"]
        yield _table(header, map(_row, declared_in(family)))
    yield _VIEWS
    yield _table(
        ["View", "Shows", "Named arguments", "Aliases"],
        (
            [
                _call(view.name, view.parameters, view.one_class),
                str(view.help),
                _options(view.options),
                _code(BUILT_IN_NAMES[view.name]),
            ]
            for view in BUILT_IN.views.values()
        ),
    )


def page() -> str:
    return "\n\n".join(_sections()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
