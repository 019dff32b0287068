"""What a declaration of a metric holds."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

from evaldsl.base.formatting import Style

Formula = TypeVar("Formula", bound=Callable[..., Any])
Kind = Literal[
    "class", "model", "condition", "quantity", "number", "positive", "whole", "share", "amount",
    "distance", "numbers", "text", "cell",
]  # fmt: skip
# A count grows with the data; "target" is in the unit of a regression's truth.
Unit = Literal["count", "share", "number", "target", "target²"]


class Parameter(NamedTuple):
    name: str
    kind: Kind
    example: str
    required: bool = True


WEIGHT = Parameter("weight", "quantity", "amount", required=False)
THRESHOLD = Parameter("threshold", "number", "0.4", required=False)
# Each of these names a point on the score curve, so a metric takes at most one.
POINTS = (
    THRESHOLD,
    Parameter("top", "amount", "500", required=False),
    Parameter("specificity", "share", "90%", required=False),
    Parameter("recall", "share", "90%", required=False),
)


class Metric(NamedTuple):
    name: str
    formula: Callable[..., Any]
    takes: Any  # the type of the formula's first argument
    unit: Unit
    range: tuple[float, float]
    better: Literal["higher", "lower"] | None
    aliases: tuple[str, ...]
    parameters: tuple[Parameter, ...]  # may be given by position
    options: tuple[Parameter, ...]  # only by name
    one_class: bool  # treats one class as positive and the rest as negative
    counts: str | None  # the noun for what it counts, for margins: "miss"
    spares: str | None  # the noun for the rest of a proportion's rows
    of_nothing: bool  # 0 on an empty slice, where others are undefined
    of_predicted: bool  # a proportion whose denominator moves with the predictions

    @property
    def help(self) -> str:
        return (self.formula.__doc__ or "").strip().partition("\n")[0]

    @property
    def details(self) -> str:
        return " ".join((self.formula.__doc__ or "").strip().partition("\n")[2].split())

    @property
    def style(self) -> Style:
        return "share" if self.unit == "share" else "number"


METRICS: dict[str, Metric] = {}
_BY_KEY: dict[str, Metric] = {}
_RANGES: dict[Unit, tuple[float, float]] = {"share": (0, 1), "number": (-math.inf, math.inf)}


def metric(
    unit: Unit,
    better: Literal["higher", "lower"] | None = None,
    *,
    name: str | None = None,
    range: tuple[float, float] | None = None,
    aliases: tuple[str, ...] = (),
    parameters: tuple[Parameter, ...] = (),
    counts: str | None = None,
    spares: str | None = None,
    one_class: bool = False,
    weighted: bool = True,
    of_nothing: bool = False,
    of_predicted: bool = False,
) -> Callable[[Formula], Formula]:
    """Declares a metric. Its first argument's type says what it needs from the data."""

    def declare(formula: Formula) -> Formula:
        takes = next(iter(formula.__annotations__.values()))
        declared = Metric(
            name or formula.__name__,
            formula,
            takes,
            unit,
            range or _RANGES.get(unit, (0, math.inf)),
            better,
            aliases,
            parameters,
            (*getattr(takes, "options", ()), *([WEIGHT] if weighted else [])),
            one_class or getattr(takes, "one_class", False),
            counts,
            spares,
            of_nothing,
            of_predicted,
        )
        METRICS[declared.name] = declared
        _BY_KEY.update({word.casefold(): declared for word in (declared.name, *aliases)})
        return formula

    return declare


def find_metric(name: str) -> Metric | None:
    return _BY_KEY.get(name.casefold())


def signature(name: str, parameters: tuple[Parameter, ...]) -> str:
    """How a call looks: `Fbeta(beta = 2)`, `confused("丙", "乙")`."""
    spelled = [
        f"{each.name} = {each.example}"
        if each.kind in ("positive", "whole", "text")
        else each.example
        for each in parameters
    ]
    return f"{name}({', '.join(spelled)})" if spelled else name
