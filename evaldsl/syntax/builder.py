"""Turns Lark's tree of one statement into ours."""

from fractions import Fraction
from typing import Any

from lark import Token, Tree

from evaldsl.base.diagnostics import Span
from evaldsl.base.labels import clean_label
from evaldsl.messages import msg
from evaldsl.syntax import limits, tree
from evaldsl.syntax.tokens import without_marks

_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!="}
_SHARES = {"%": 100, "‰": 1_000, "ppm": 1_000_000}


class Builder:
    def __init__(self, file: str | None, source: str) -> None:
        self._file, self._source = file, source

    def build(self, node: Tree[Token], depth: int = 0) -> Any:
        kind, span = str(node.data), self._span(node)
        # One bracket opens several levels of the tree, and the parser has counted brackets.
        if depth > limits.MOST_EXPANDED_DEPTH or (
            kind in ("negated", "signed", "sliced") and _run_length(node) > limits.MOST_DEPTH
        ):
            cause = msg("the expression is nested more than {most:,} deep", most=limits.MOST_DEPTH)
            raise limits.too_deep(cause, span)
        tokens = [child for child in node.children if isinstance(child, Token)]
        named = [
            (str(child.data), self.build(child, depth + 1))
            for child in node.children
            if isinstance(child, Tree)
        ]
        return self._statement(kind, span, tokens, named) or self._expression(
            kind, span, tokens, [part for _, part in named]
        )

    def _statement(
        self, kind: str, span: Span, tokens: list[Token], named: list[tuple[str, Any]]
    ) -> Any:
        clauses = {name: part for name, part in named if name in _CLAUSES}
        parts = [part for name, part in named if name not in _CLAUSES]
        names = [self._name(token) for token in tokens if token.type == "NAME"]
        each, confidence = clauses.get("each"), clauses.get("confidence")
        settings = clauses["braces"].items if "braces" in clauses else ()
        title = clauses["title"].value.strip() or None if "title" in clauses else None
        match kind:
            case "setting":
                name = tree.SettingName(names[0].span, names[0].text)
                return tree.Setting(span, name, parts[0], settings)
            case "requirement" | "constraint":
                warn = bool(tokens) and tokens[0].type == "WARN"
                written = parts[0].span.to(span)
                return tree.Requirement(span, warn, title, parts[0], each, confidence, written)
            case "definition":
                return (tree.Let if tokens[0].type == "LET" else tree.Slice)(span, names[0], *parts)
            case "param":
                return tree.Param(span, names[0], parts[0] if parts else None)
            case "exclude":
                return tree.Exclude(span, parts[0])
            case "include":
                # These name params, so 阈值 is not `threshold` here.
                params = (p.replace(name=tree.Name(p.name.span, p.name.text)) for p in settings)
                return tree.Include(span, self._string(tokens[1]), tuple(params))
            case "model":
                return tree.Model(span, names[0], parts[0] if parts else None, settings)
            case "judge":
                return tree.Judge(span, tuple(names))
            case "accept":
                return tree.Accept(span, parts[0], parts[1] if parts[2:] else None, parts[-1])
            case "waive":
                groups, proviso = clauses.get("waived"), clauses.get("proviso")
                return tree.Waive(span, parts[0], groups, parts[1], parts[2], proviso)
            case "relabel":
                olds = 1 + sum(token.type == "COMMA" for token in tokens)
                side = parts.pop(0) if len(parts) > olds + 1 else None
                return tree.Relabel(span, self._name(tokens[0]), side, tuple(parts[:-1]), parts[-1])
            case "about":
                return tree.About(span, self._name(tokens[0]), tuple(parts))
            case "entry":
                label = parts[0].value if isinstance(parts[0], tree.String) else parts[0].text
                return tree.Entry(span, label.strip(), parts[1])
            case "show":
                return parts[0].replace(span=span)
            case "looking":
                return tree.Show(span, tuple(parts), each, confidence, span, title)
            case "each":
                return tree.Each(span, tuple(parts), clauses.get("where"))
            case "call":
                return tree.Call(span, names[0], tuple(parts), each)
        return None

    def _expression(self, kind: str, span: Span, tokens: list[Token], parts: list[Any]) -> Any:
        negated = any(token.type == "NOT" for token in tokens)
        signs = tuple(_SIGNS.get(token, str(token)) for token in tokens)
        match kind:
            case "name":
                return self._name(tokens[0])
            case "number":
                return _number(without_marks(tokens[0].value), span)
            case "string" | "title":
                return self._string(tokens[0])
            case "list" | "braces":
                return tree.List(span, tuple(parts))
            case "where" | "confidence" | "waived" | "proviso":
                return parts[0]
            case "bracketed":
                return tree.Bracketed(span, parts[0])
            case "of_model":
                return tree.OfModel(span, self._name(tokens[0]), parts[0])
            case "sliced":
                return tree.Sliced(span, parts[0], parts[1])
            case "signed":
                return tree.Signed(span, signs[0], parts[0])
            case "sum" | "product":
                return tree.Arithmetic(span, tuple(parts), signs)
            case "comparison":
                return tree.Comparison(span, tuple(parts), signs)
            case "expression" | "conjunction" | "negated":
                return tree.Logic(span, tokens[0].type.lower(), tuple(parts))
            case "membership":
                return tree.Membership(span, parts[0], parts[1], negated)
            case "contains":
                return tree.Contains(span, *parts)
            case "missing":
                return tree.Missing(span, parts[0], negated)
            case "grouping":
                return tree.Grouping(span, parts[0], parts[1] if parts[1:] else None, negated)
            case "choice":
                maximize = tokens[0].type == "MAXIMIZE"
                file = self._string(tokens[2])
                return tree.Choice(span, maximize, parts[0], file, tuple(parts[1:]))
        raise AssertionError(f"the grammar has a rule {kind} that nothing builds")

    def _span(self, node: Tree[Token] | Token) -> Span:
        first = last = node
        while isinstance(first, Tree):
            first = first.children[0]
        while isinstance(last, Tree):
            last = last.children[-1]
        return Span(self._file, self._source, first.start_pos or 0, last.end_pos or 0)

    def _name(self, token: Token) -> tree.Name:
        quoted = token.type == "QUOTED_NAME"
        text = _unquoted(token.value) if quoted else token.value
        return tree.Name(self._span(token), clean_label(text), quoted)

    def _string(self, token: Token) -> tree.String:
        return tree.String(self._span(token), _unquoted(token.value))


_CLAUSES = ("title", "each", "where", "confidence", "braces", "waived", "proviso")


def _run_length(node: Tree[Token]) -> int:
    """How many of the same rule sit directly inside each other, as in `not not not x`."""
    length = 0
    inner: Any = node
    while isinstance(inner, Tree) and inner.data == node.data and length <= limits.MOST_DEPTH:
        length += 1
        inner = inner.children[0 if node.data == "sliced" else -1]
    return length


def _unquoted(text: str) -> str:
    return text[1:-1].replace(text[-1] * 2, text[-1])


def _number(text: str, span: Span) -> tree.Number:
    unit = next((each for each in _SHARES if text.lower().endswith(each)), "")
    written = text[: len(text) - len(unit)].rstrip().replace("_", "")
    digits, _, exponent = written.lower().partition("e")
    if len(digits.replace(".", "")) > limits.MOST_DIGITS:
        message = msg("the number has more than {most} digits", most=limits.MOST_DIGITS)
        raise limits.TooLarge(message, msg("round it"), span)
    power = exponent.lstrip("+-").lstrip("0") or "0"
    if len(power) > 3 or int(power) > limits.MOST_EXPONENT:
        message = msg("the exponent is beyond ±{most}", most=limits.MOST_EXPONENT)
        raise limits.TooLarge(message, msg("write the number that is meant"), span)
    value = Fraction(digits) * Fraction(10) ** (-int(power) if "-" in exponent else int(power))
    return tree.Number(span, value / _SHARES.get(unit, 1), bool(unit), written)
