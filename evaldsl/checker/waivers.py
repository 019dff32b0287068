"""Checks each `waive`, and hands it to the one `require` that it names."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date

from evaldsl.base import clock
from evaldsl.base.diagnostics import Diagnostic, SpecError, nearest, note, quoted
from evaldsl.base.labels import clean_label
from evaldsl.checker.acceptances import reason_in, rule_named
from evaldsl.checker.date_literals import day_of
from evaldsl.checker.expressions import ExpressionChecker
from evaldsl.checker.names import Names, did_you_mean, mistake
from evaldsl.ir import terms
from evaldsl.ir.spec import Among, GroupTest, Joined, Rule, Waiver
from evaldsl.messages import listing, msg
from evaldsl.syntax import tree

# Checks a `while` inside the groups of that requirement.
WhileOf = Callable[[tree.Requirement, Rule], Rule]


def with_waivers(
    rules: Sequence[Rule],
    statements: Iterable[tree.Waive],
    names: Names,
    expressions: ExpressionChecker,
    while_of: WhileOf,
) -> tuple[Rule, ...]:
    found: dict[Rule, list[Waiver]] = {rule: [] for rule in rules}
    today = clock.today()
    for statement in statements:
        with names.reporting():
            rule, picked = _required(statement.title, rules), statement.groups
            until = _last_day(statement.until)
            waiver = Waiver(
                _Groups(rule, expressions).test(picked) if picked else None,
                picked.span.words if picked else None,
                until,
                reason_in(statement.reason),
                while_of(statement.condition, rule) if statement.condition else None,
                until < today,
                statement.span,
            )
            found[rule].append(waiver)
            if waiver.is_expired:
                names.report(_expired(rule, waiver))
    return tuple(rule.replace(waivers=tuple(found[rule])) for rule in rules)


def _required(title: tree.String, rules: Sequence[Rule]) -> Rule:
    required = [rule for rule in rules if rule.level == "require"]
    name = title.value.strip()
    if {rule.level for rule in rules if rule.name == name} == {"warn"}:
        cause = msg("{title} is a `warn`, and only a `require` can be waived", title=quoted(name))
        raise mistake("unknown-name", cause, msg("remove the waiver"), title.span)
    return rule_named(title, required)


def _last_day(until: tree.String) -> date:
    if day := day_of(until.value):
        return day
    cause = msg("{text} is no day", text=until.span.words)
    raise mistake("type", cause, msg('write the year first, as in "2026-01-31"'), until.span)


def _expired(rule: Rule, waiver: Waiver) -> Diagnostic:
    cause = msg(
        "the waiver of “{requirement}” ended on {day}, so it excuses nothing",
        requirement=rule.name,
        day=waiver.until.isoformat(),
    )
    fix = msg("meet the requirement and remove the waiver, or have a later day agreed")
    return note("waiver-expired", cause, fix, waiver.span)


class _Groups:
    """A waiver's `for`. It picks among whole results, so it cannot read any other column."""

    def __init__(self, rule: Rule, expressions: ExpressionChecker) -> None:
        self._rule, self._expressions = rule, expressions
        self._groupings = rule.each.groupings if rule.each else ()

    def test(self, expr: tree.Expr) -> GroupTest:
        if not self._groupings:
            cause = msg("{title} has no `for each`, so no groups", title=quoted(self._rule.name))
            fix = msg("judge it `for each` group, or leave out `for` to waive all of it")
            raise mistake("unknown-name", cause, fix, expr.span)
        match tree.unbracketed(expr):
            case tree.Logic(word=word, operands=operands):
                return Joined(word, tuple(map(self.test, operands)))
            case tree.Comparison(operands=(left, right), signs=("==" | "=" | "!=" as sign,)):
                if tree.label_in(left) is not None:
                    left, right = right, left
                return self._among(left, [self._label(right)], sign == "!=")
            case tree.Membership(inner=inner, among=among, negated=negated) if among.items:
                return self._among(inner, map(self._label, among.items), negated)
            case tree.Missing(inner=inner, negated=negated):
                return self._among(inner, [None], negated)
        raise self._not_a_test(expr)

    def _among(self, key: tree.Expr, values: Iterable[str | None], negated: bool) -> GroupTest:
        among = Among(self._grouping(tree.unbracketed(key)).name, frozenset(values))
        return Joined("not", (among,)) if negated else among

    def _grouping(self, key: tree.Expr) -> terms.Grouping:
        name = key.text if isinstance(key, tree.Name) else key.span.words
        for grouping in self._groupings:
            if _squeezed(grouping.name) == _squeezed(name):
                return grouping
        known = [grouping.name for grouping in self._groupings]
        cause = msg(
            "{title} is not judged for each `{name}`", title=quoted(self._rule.name), name=name
        )
        fix = did_you_mean(nearest(name, known)) or msg(
            "a waiver's `for` can name only {groups}", groups=listing(f"`{k}`" for k in known)
        )
        raise mistake("unknown-name", cause, fix, key.span)

    def _label(self, expr: tree.Expr) -> str:
        if tree.label_in(expr) is None and self._expressions.rows.is_constant(expr):
            value = self._expressions.constant_of(expr) or 0
            return clean_label(str(int(value) if value % 1 == 0 else float(value)))
        return self._expressions.arguments.class_name(expr).text

    def _not_a_test(self, expr: tree.Expr) -> SpecError:
        name = self._groupings[0].span.words
        cause = msg("`{code}` does not name groups", code=expr.span.words)
        fix = msg('write {name} == "…", or {name} in ["…", "…"]', name=name)
        return mistake("type", cause, fix, expr.span)


def _squeezed(name: str) -> str:
    """`bins(age,[18])` is `bins(age, [18])`."""
    return re.sub(r"\s*([(),\[\]])\s*", r"\1", name).casefold()
