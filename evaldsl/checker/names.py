"""The names that a spec declares, and the mistakes found while checking it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, nearest, note
from evaldsl.ir.terms import CANDIDATE, MAJORITY, Term
from evaldsl.messages import Message, listing, msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax import limits, tree

Declared = TypeVar("Declared", bound=tree.Declaration)

FUNCTIONS = {
    "abs": (1, 1),
    "sqrt": (1, 1),
    "min": (2, None),
    "max": (2, None),
    "coalesce": (2, None),
}
FOLDS = ("min", "max", "mean", "median", "std", "gap", "ratio")
PERIODS = ("day", "week", "month", "year")
CLOCKS = ("hour", "weekday")
OF_A_ROW = ("log", "len", *CLOCKS)


def mistake(code: str, cause: Message, fix: Message | None, at: Span | None) -> SpecError:
    return SpecError(error(code, cause, fix, at))


def did_you_mean(close: list[str]) -> Message | None:
    return msg("did you mean `{name}`?", name=close[0]) if close else None


def check_arity(name: tree.Name, given: int) -> None:
    least, most = FUNCTIONS.get(name.key, (1, 1))
    if least <= given <= (most or given):
        return
    cause = msg("`{name}` takes two or more values", name=name.text)
    hint = msg("write {code}", code=f"{name.key}(x, y)")  # code
    if most == 1:
        cause = msg("`{name}` takes one value", name=name.text)
        hint = msg("write {code}", code=f"{name.key}(x)")
    elif name.key in FOLDS:
        hint = msg(
            "write {name}(x, y), {name}(recall for each camera), or for a column {name}(x)",
            name=name.key,
        )
    raise mistake("type", cause, hint, name.span)


def where_is(span: Span | None, seen_from: Span | None) -> Message:
    if span is None:
        return msg("the command line")
    if span.file and (seen_from is None or span.file != seen_from.file):
        return msg("line {line} of {file}", line=span.line, file=span.file)
    return msg("line {line}", line=span.line)


class Names:
    def __init__(self, statements: Iterable[tree.Statement], registry: Registry = BUILT_IN) -> None:
        self.registry = registry
        self.declared: dict[str, tree.Declaration] = {}
        self.params: dict[str, Term] = {}
        self.given: dict[str, tree.Expr] = {}  # what takes the place of a param's default
        self.diagnostics: dict[Diagnostic, None] = {}
        self.terms = 0
        self._depth = self._errors = 0
        self._expanding: list[tree.Declaration] = []
        self._lacks_a_file = False
        self._excused: set[str] = set()
        for statement in statements:
            if isinstance(statement, tree.Declaration):
                with self.reporting():
                    self._declare(statement)
            self._lacks_a_file |= isinstance(statement, tree.Include)

    def _declare(self, statement: tree.Declaration) -> None:
        name = statement.name
        if earlier := self.declared.get(name.key):
            message = msg(
                "`{name}` is already declared on {place}",
                name=name.text,
                place=where_is(earlier.span, name.span),
            )
            raise mistake("duplicate", message, msg("rename or remove one of them"), name.span)
        is_model = isinstance(statement, tree.Model)
        if is_model and name.key == CANDIDATE:
            hint = msg("give its file with `data`, or choose another name")
            raise mistake(
                "duplicate", msg("`candidate` is the model being judged"), hint, name.span
            )
        if "." in name.text:
            raise mistake(
                "syntax", msg("a name of your own cannot hold a dot"), msg("use `_`"), name.span
            )
        self.declared[name.key] = statement
        is_value = isinstance(statement, tree.Let | tree.Param)
        if (is_value and self.registry.find(name.key)) or (is_model and name.key == MAJORITY):
            message = msg("this spec's `{name}` hides the built-in of that name", name=name.text)
            self.report(note("hides-builtin", message, msg("rename it to use both"), name.span))

    def get(self, key: str, kind: type[Declared]) -> Declared | None:
        declared = self.declared.get(key)
        return declared if isinstance(declared, kind) else None

    def value_of(self, param: tree.Param) -> tree.Expr | None:
        return self.given.get(param.name.key, param.default)

    def literal(self, expr: tree.Expr) -> tree.Expr:
        """The string that a param of text stands for. Anything else stays as it is."""
        name = tree.unbracketed(expr)
        key = name.key if isinstance(name, tree.Name) and not name.quoted else ""
        if not ((param := self.get(key, tree.Param)) and param.is_text):
            return expr
        with self.expanding(param, expr.span):
            value = self.literal(self.value_of(param) or expr)
        return tree.String(expr.span, tree.label_in(value) or value.span.words)

    def of_kind(self, *kinds: type[tree.Declaration]) -> list[str]:
        return [each.name.text for each in self.declared.values() if isinstance(each, kinds)]

    def excuse(self, key: str) -> None:
        """`cost = FN` lacks its `let`. Once that is said, uses of `cost` are no new mistakes."""
        self._excused.add(key)

    def may_be_meant(self, key: str) -> bool:
        """Whether a mistake that is already reported may be why the name is unknown."""
        return self._lacks_a_file or key in self._excused or bool(self.get(key, tree.Broken))

    def is_model(self, key: str) -> bool:
        return key in (CANDIDATE, MAJORITY) or isinstance(self.declared.get(key), tree.Model)

    def model(self, name: tree.Expr) -> str:
        known = [*self.of_kind(tree.Model), CANDIDATE, MAJORITY]
        if not isinstance(name, tree.Name):
            hint = msg("name one without quotes: {models}", models=listing(known, last="or"))
            raise mistake(
                "type", msg("`{code}` is not a model", code=name.span.words), hint, name.span
            )
        if not self.is_model(name.key) and not self.may_be_meant(name.key):
            hint = did_you_mean(nearest(name.text, known)) or msg(
                'declare it: model {name} = "FILE"', name=name.text
            )
            raise mistake(
                "unknown-name", msg("there is no model `{name}`", name=name.text), hint, name.span
            )
        return name.key

    def report(self, *diagnostics: Diagnostic) -> None:
        for each in diagnostics:
            self._errors += each.severity == "error" and each not in self.diagnostics
            if self._errors <= limits.MOST_MISTAKES:
                self.diagnostics[each] = None

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Records a mistake and goes on, so that one run finds them all."""
        try:
            yield
        except limits.TooLarge:
            raise
        except SpecError as problem:
            self.report(*problem.diagnostics)

    def spend(self, terms: int, at: Span) -> None:
        self.terms += terms
        if self.terms > limits.MOST_TERMS:
            raise limits.too_many_terms(at)
        if self._errors > limits.MOST_MISTAKES:
            raise limits.too_many_mistakes()

    @contextmanager
    def nested(self, at: Span) -> Iterator[None]:
        self.spend(1, at)
        if self._depth >= limits.MOST_EXPANDED_DEPTH:
            cause = msg(
                "with its names expanded, the expression is nested more than {most:,} deep",
                most=limits.MOST_EXPANDED_DEPTH,
            )
            raise limits.too_deep(cause, at)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @property
    def inside_let(self) -> bool:
        return bool(self._expanding) and isinstance(self._expanding[-1], tree.Let)

    def is_expanding(self, declaration: tree.Declaration) -> bool:
        return bool(self._expanding) and self._expanding[-1] is declaration

    @contextmanager
    def expanding(self, declaration: tree.Declaration, at: Span) -> Iterator[None]:
        if any(each is declaration for each in self._expanding):
            circle = self._expanding[self._expanding.index(declaration) :]
            first = min(circle, key=lambda each: each.span.start)
            others = [f"`{each.name.text}`" for each in circle if each is not first]
            name = first.name.text
            message = (
                msg(
                    "`{name}` is defined by itself, through {others}",
                    name=name,
                    others=listing(sorted(others)),
                )
                if others
                else msg("`{name}` is defined by itself", name=name)
            )
            raise mistake(
                "type", message, msg("give it another name or definition"), first.name.span
            )
        if len(self._expanding) >= limits.MOST_DEPTH:
            cause = msg(
                "names refer to other names more than {most:,} deep", most=limits.MOST_DEPTH
            )
            raise limits.too_deep(cause, at)
        self._expanding.append(declaration)
        try:
            yield
        finally:
            self._expanding.pop()
