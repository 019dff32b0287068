"""Expressions with every name resolved, and slices and models pushed down to the metrics."""

from fractions import Fraction
from typing import TYPE_CHECKING, cast

from evaldsl.base.diagnostics import Span
from evaldsl.base.nodes import Node
from evaldsl.ir.rows import LabelExpr, Written

if TYPE_CHECKING:
    from evaldsl.metrics import Metric, ViewDeclaration

CANDIDATE = "candidate"
MAJORITY = "majority"
LOGIC = ("and", "or", "not")


class Term(Node):
    span: Span


class Constant(Term):
    value: Fraction | float
    percent: bool = False
    param: bool = False  # the caller may change it


class Unknown(Term):
    """A mistake that is already reported, or a param that `lint` has no value for."""


class Arithmetic(Term):
    """Evaluated from left to right, with one sign between each pair of operands."""

    operands: tuple[Term, ...]
    signs: tuple[str, ...]


class Operation(Term):
    name: str  # a function such as abs, or one of LOGIC
    operands: tuple[Term, ...]


class Comparison(Term):
    operands: tuple[Term, ...]
    signs: tuple[str, ...]


class ClassName(Node):
    text: str
    span: Span


class ModelName(Node):
    key: str  # case-folded


class FileName(Node):
    """A file that a view reads beside the data."""

    path: str
    span: Span


class Amount(Node):
    """A number that may be a count or a share, as in `top = 500` and `top = 1%`."""

    value: Fraction
    share: bool


class Grouping(Node):
    """One column of a `for each`. Without a key it is `for each class`."""

    name: str
    key: LabelExpr | None
    model: str | None
    listed: tuple[ClassName, ...] | None
    negated: bool
    span: Span


class Context(Node):
    """The model, rows and groups that the enclosing expressions select."""

    model: str | None = None  # None: the model being judged
    rows: tuple[Written, ...] = ()
    groups: tuple[Grouping, ...] = ()
    classes: Grouping | None = None


class Each(Node):
    groupings: tuple[Grouping, ...]
    around: Context
    where: Term | None

    @property
    def inside(self) -> Context:
        classes = next((each for each in self.groupings if each.key is None), self.around.classes)
        groups = (*self.around.groups, *(each for each in self.groupings if each.key))
        return self.around.replace(groups=groups, classes=classes)


class Use(Term):
    """A metric or a view with its arguments."""

    declared: "Metric | ViewDeclaration"
    arguments: tuple[tuple[str, object], ...]
    positive: ClassName | None
    context: Context
    label: str  # how to name it in a report: `baseline.recall[night]`

    @property
    def name(self) -> str:
        return self.declared.name

    def argument(self, name: str) -> object:
        return dict(self.arguments).get(name)


class Measure(Use):
    @property
    def metric(self) -> "Metric":
        return cast("Metric", self.declared)


class View(Use):
    pass


class Fold(Term):
    name: str
    body: Term
    each: Each


def is_condition(term: Term) -> bool:
    return isinstance(term, Comparison) or (isinstance(term, Operation) and term.name in LOGIC)


def is_constant(term: Term) -> bool:
    return not term.has(Use) and not term.has(Fold)
