"""A spec as it was written."""

from fractions import Fraction

from evaldsl.base.chinese_names import setting_key
from evaldsl.base.diagnostics import Span
from evaldsl.base.nodes import Node


class Expr(Node):
    span: Span


class Number(Expr):
    value: Fraction
    percent: bool
    text: str  # in ASCII, for where it is a label: 007


class String(Expr):
    value: str


class Name(Expr):
    text: str
    quoted: bool = False

    @property
    def key(self) -> str:
        return self.text.casefold()


class SettingName(Name):
    @property
    def key(self) -> str:
        return setting_key(self.text)


class List(Expr):
    items: tuple[Expr, ...]


class Bracketed(Expr):
    inner: Expr


class OfModel(Expr):
    model: Name
    inner: Expr


class Sliced(Expr):
    inner: Expr
    rows: List


class Signed(Expr):
    sign: str
    inner: Expr


class Arithmetic(Expr):
    operands: tuple[Expr, ...]
    signs: tuple[str, ...]


class Comparison(Expr):
    operands: tuple[Expr, ...]
    signs: tuple[str, ...]  # `=` stays apart from `==`, since it also names arguments


class Logic(Expr):
    word: str
    operands: tuple[Expr, ...]


class Membership(Expr):
    inner: Expr
    among: List
    negated: bool


class Contains(Expr):
    inner: Expr
    text: String | Name


class Missing(Expr):
    inner: Expr
    negated: bool


class Grouping(Node):
    span: Span
    key: Expr
    among: List | None
    negated: bool


class Each(Node):
    span: Span
    groupings: tuple[Grouping, ...]
    where: Expr | None


class Call(Expr):
    name: Name
    arguments: tuple[Expr, ...]
    each: Each | None = None


class Statement(Node):
    span: Span


class Requirement(Statement):
    warn: bool
    title: str | None
    condition: Expr
    each: Each | None
    confidence: Expr | None
    written: Span


class Choice(Expr):
    maximize: bool
    objective: Expr
    file: String
    constraints: tuple[Requirement, ...]


class Declaration(Statement):
    """A statement that gives something a name."""

    name: Name


class Setting(Statement):
    name: Name
    value: Expr
    settings: tuple["Setting | Relabel", ...] = ()  # between its braces


class Relabel(Statement):
    name: Name  # the keyword, since between braces it stands among settings
    side: Expr | None
    olds: tuple[Expr, ...]
    new: Expr


class Let(Declaration):
    value: Expr


class Slice(Declaration):
    value: Expr


class Param(Declaration):
    default: Expr | None
    given: tuple[Setting, ...] = ()  # between the braces of the includes that lead to it

    @property
    def is_text(self) -> bool:
        return isinstance(self.default and unbracketed(self.default), String)


class Model(Declaration):
    value: Expr | None
    settings: tuple[Setting | Relabel, ...]


class Broken(Declaration):
    """A declaration with a syntax error. Its name still counts, so its uses raise no more."""


class Exclude(Statement):
    rows: Expr


class Include(Statement):
    file: String
    params: tuple[Setting | Relabel, ...] = ()


class Judge(Statement):
    models: tuple[Name, ...]


class Accept(Statement):
    code: String
    title: String | None
    reason: String


class Waive(Statement):
    title: String
    groups: Expr | None
    until: String
    reason: String
    condition: Requirement | None  # its `while`


class Entry(Node):
    span: Span
    label: str
    value: Expr


class About(Statement):
    name: Name  # the keyword
    entries: tuple[Entry, ...]

    @property
    def braces(self) -> str:
        """On one line."""
        return f"{{ {'; '.join(each.span.words for each in self.entries)} }}"


class Show(Statement):
    items: tuple[Expr, ...]
    each: Each | None
    confidence: Expr | None
    written: Span
    title: str | None = None


def unbracketed(expr: Expr) -> Expr:
    while isinstance(expr, Bracketed):
        expr = expr.inner
    return expr


def label_in(expr: Expr) -> str | None:
    """The label that a string, a plain number, `true` or `false` spells."""
    match unbracketed(expr):
        case String(value=value):
            return value
        case Number(text=text, percent=False):
            return text
        case Signed(sign="-", inner=Number(text=text, percent=False)):
            return "-" + text
        case Name(quoted=False) as name if name.key in ("true", "false"):
            return name.key
    return None


def items_of(expr: Expr) -> tuple[Expr, ...]:
    """One value may stand for a list of one."""
    return expr.items if isinstance(expr, List) else (expr,)
