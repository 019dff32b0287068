"""The names that a spec declares, and the mistakes found while checking it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, nearest, note
from evaldsl.ir.terms import CANDIDATE, MAJORITY, Term
from evaldsl.messages import listing, msg
from evaldsl.metrics import VIEWS, find_metric
from evaldsl.syntax import limits, tree

Declared = TypeVar("Declared", bound=tree.Declaration)

FUNCTIONS = {
    "abs": (1, 1),
    "sqrt": (1, 1),
    "min": (2, None),
    "max": (2, None),
    "coalesce": (2, None),
}
FOLDS = ("min", "max", "mean", "gap", "ratio")
PERIODS = ("day", "week", "month", "year")


def mistake(code: str, message: str, hint: str | None, at: Span | None) -> SpecError:
    return SpecError(error(code, message, hint, at))


def where_is(span: Span | None, seen_from: Span | None) -> str:
    if span is None:
        return "the command line"
    elsewhere = span.file and (seen_from is None or span.file != seen_from.file)
    return f"line {span.line}" + (f" of {span.file}" if elsewhere else "")


class Names:
    def __init__(self, statements: Iterable[tree.Statement]) -> None:
        self.declared: dict[str, tree.Declaration] = {}
        self.params: dict[str, Term] = {}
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
            message = f"`{name.text}` is already declared on {where_is(earlier.span, name.span)}"
            raise mistake("duplicate", message, "rename or remove one of them", name.span)
        is_model = isinstance(statement, tree.Model)
        if is_model and name.key == CANDIDATE:
            hint = "give its file with `data`, or choose another name"
            raise mistake("duplicate", "`candidate` is the model being judged", hint, name.span)
        if "." in name.text:
            raise mistake("syntax", "a name of your own cannot hold a dot", "use `_`", name.span)
        self.declared[name.key] = statement
        is_value = isinstance(statement, tree.Let | tree.Param)
        if (is_value and (find_metric(name.key) or name.key in VIEWS)) or (
            is_model and name.key == MAJORITY
        ):
            message = f"this spec's `{name.text}` hides the built-in of that name"
            self.report(note("hides-builtin", message, "rename it to use both", name.span))

    def get(self, key: str, kind: type[Declared]) -> Declared | None:
        declared = self.declared.get(key)
        return declared if isinstance(declared, kind) else None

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
            hint = f"name one without quotes: {listing(known, last='or')}"
            raise mistake("type", f"`{name.span.words}` is not a model", hint, name.span)
        if not self.is_model(name.key) and not self.may_be_meant(name.key):
            close = nearest(name.text, known)
            hint = (
                f"did you mean `{close[0]}`?"
                if close
                else f'declare it: model {name.text} = "FILE"'
            )
            raise mistake("unknown-name", f"there is no model `{name.text}`", hint, name.span)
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
            through = f", through {listing(sorted(others))}" if others else ""
            message = f"`{first.name.text}` is defined by itself{through}"
            raise mistake("type", message, "give it another name or definition", first.name.span)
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
