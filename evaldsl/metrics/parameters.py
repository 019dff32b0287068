"""The arguments that metrics and views take."""

from typing import Literal, NamedTuple

from evaldsl.ir.terms import Use

Kind = Literal[
    "class", "model", "condition", "quantity", "number", "positive", "whole", "share", "amount",
    "distance", "numbers", "text", "cell", "range", "columns", "metric", "file",
]  # fmt: skip


class Parameter(NamedTuple):
    name: str
    kind: Kind
    example: str
    required: bool = True


WEIGHT = Parameter("weight", "quantity", "amount", required=False)
THRESHOLD = Parameter("threshold", "number", "0.4", required=False)
TOP = Parameter("top", "amount", "500", required=False)
AT_SPECIFICITY = Parameter("specificity", "share", "90%", required=False)
AT_RECALL = Parameter("recall", "share", "90%", required=False)
AT_PRECISION = Parameter("precision", "share", "90%", required=False)
CAP = Parameter("cap", "positive", "50", required=False)
RANGE = Parameter("range", "range", "[1, 5]", required=False)
# Each of these names a point on the score curve, so a metric takes at most one.
POINTS = (THRESHOLD, TOP, AT_SPECIFICITY, AT_RECALL, AT_PRECISION)


def column_argument(name: str) -> str:
    """The argument that carries a column to a metric in Python, apart from those such as `top`."""
    return name if name == WEIGHT.name else f"`{name}`"


def point_of(use: Use) -> Parameter | None:
    """The point that it names. All but `THRESHOLD` are picked on the rows that are judged."""
    return next((each for each in POINTS if use.argument(each.name) is not None), None)


def signature(name: str, parameters: tuple[Parameter, ...]) -> str:
    """How a call looks: `Fbeta(beta = 2)`, `confused("丙", "乙")`."""
    spelled = [
        f"{each.name} = {each.example}"
        if each.kind in ("positive", "whole", "text", "range")
        else each.example
        for each in parameters
    ]
    return f"{name}({', '.join(spelled)})" if spelled else name
