"""Checks `relabel` statements."""

from collections.abc import Sequence

from evaldsl.base.diagnostics import quoted
from evaldsl.base.labels import Matching, clean_label
from evaldsl.checker.names import mistake, where_is
from evaldsl.ir.spec import Relabel
from evaldsl.messages import msg
from evaldsl.syntax import tree

SIDES = ("truth", "prediction")


def relabel_of(statement: tree.Relabel, earlier: Sequence[Relabel], matching: Matching) -> Relabel:
    side = _side(statement.side)
    olds = tuple(None if _is_missing(old) else _label(old) for old in statement.olds)
    if None in olds and side != "prediction":
        cause = msg("only a missing prediction can be given a label")
        fix = msg(
            "write `relabel prediction missing as {label}`; a missing truth is to be filled in, "
            "or left out with `exclude truth is missing`",
            label='"none"',
        )
        raise mistake("type", cause, fix, statement.olds[olds.index(None)].span)
    rivals = (each for each in earlier if each.side == side or None in (each.side, side))
    taken = {old and matching.key(old): each for each in rivals for old in each.olds}
    for old, written in zip(olds, statement.olds, strict=True):
        if other := taken.get(old and matching.key(old)):
            cause = msg(
                "{label} is already relabelled on {place}",
                label=written.span.words,
                place=where_is(other.span, statement.span),
            )
            raise mistake("duplicate", cause, msg("remove one of them"), written.span)
    return Relabel(side, olds, _label(statement.new), statement.new.span)


def _side(word: tree.Expr | None) -> str | None:
    if word is None:
        return None
    if isinstance(word, tree.Name) and not word.quoted and word.key in SIDES:
        return word.key
    cause = msg("`{word}` is neither `truth` nor `prediction`", word=word.span.words)
    fix = msg("name one of those two sides, or none; between labels, put a comma")
    raise mistake("syntax", cause, fix, word.span)


def _is_missing(expr: tree.Expr) -> bool:
    return isinstance(expr, tree.Name) and not expr.quoted and expr.key == "missing"


def _label(expr: tree.Expr) -> str:
    if _is_missing(expr):
        cause = msg("`relabel` cannot make a label missing")
        raise mistake("type", cause, msg("list it in `missing = […]`"), expr.span)
    if (text := tree.label_in(expr)) is None:
        fix = msg("write {code}", code=quoted(expr.span.words))
        raise mistake("type", msg("`relabel` takes labels in quotes"), fix, expr.span)
    if not (label := clean_label(text)):
        fix = msg("for a blank prediction, write `missing` without quotes")
        raise mistake("type", msg("a label cannot be empty"), fix, expr.span)
    return label
