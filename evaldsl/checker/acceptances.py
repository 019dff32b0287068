"""Checks each `accept`, so that it names one kind of caution and at most one requirement."""

from collections.abc import Iterable, Sequence

from evaldsl.base.diagnostics import CAUTIONS, nearest, quoted
from evaldsl.checker.names import Names, mistake, where_is
from evaldsl.ir.spec import Acceptance, Rule
from evaldsl.messages import Message, listing, msg
from evaldsl.syntax import tree


def acceptances(
    statements: Iterable[tree.Accept], rules: Sequence[Rule], names: Names
) -> tuple[Acceptance, ...]:
    found: dict[tuple[str, str | None], Acceptance] = {}
    for statement in statements:
        with names.reporting():
            new = _acceptance(statement, rules)
            old = found.setdefault((new.code, new.requirement), new)
            if old is not new:
                place = where_is(old.span, new.span)
                cause = msg("this caution is already accepted on {place}", place=place)
                raise mistake("duplicate", cause, msg("remove one of them"), new.span)
    return tuple(found.values())


def rule_named(title: tree.String, rules: Sequence[Rule]) -> Rule:
    """A requirement without a title goes by its text, as it does in a report."""
    name = title.value.strip()
    match [rule for rule in rules if rule.name == name]:
        case [rule]:
            return rule
        case []:
            cause = msg("no requirement has the title {title}", title=quoted(name))
            close = nearest(name, (rule.name for rule in rules))
            raise mistake("unknown-name", cause, _meant(close) or _titles(rules), title.span)
    cause = msg("several requirements have the title {title}", title=quoted(name))
    raise mistake("duplicate", cause, msg("give each a title of its own"), title.span)


def reason_in(reason: tree.String) -> str:
    if text := reason.value.strip():
        return text
    fix = msg("say why the approval holds all the same")
    raise mistake("type", msg("the reason cannot be empty"), fix, reason.span)


def _acceptance(statement: tree.Accept, rules: Sequence[Rule]) -> Acceptance:
    code, title = statement.code.value, statement.title
    if code not in CAUTIONS:
        cause = msg("{code} is not a caution", code=quoted(code))
        fix = _meant(nearest(code, CAUTIONS, alike=0.8)) or msg(
            "write the code that the report gives in caution[…]; other notes need no `accept`"
        )
        raise mistake("unknown-name", cause, fix, statement.code.span)
    if title is None and CAUTIONS[code] == "requirement":
        cause = msg(
            '{code} is about one requirement, so it needs `for "TITLE"` before `because`',
            code=quoted(code),
        )
        raise mistake("missing-setting", cause, _titles(rules), statement.code.span)
    if title is not None and CAUTIONS[code] == "data":
        cause = msg("{code} cannot be accepted for one requirement alone", code=quoted(code))
        fix = msg("to accept it for all of them, leave out `for` and the title")
        raise mistake("type", cause, fix, title.span)
    reason = reason_in(statement.reason)
    name = None if title is None else rule_named(title, rules).name
    return Acceptance(code, name, reason, statement.span)


def _meant(close: Sequence[str]) -> Message | None:
    return msg("did you mean {name}?", name=quoted(close[0])) if close else None


def _titles(rules: Sequence[Rule]) -> Message:
    if not rules:
        return msg("write the requirement first")
    return msg("the requirements are {titles}", titles=listing(quoted(r.name) for r in rules))
