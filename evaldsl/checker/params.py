"""Gives each param its value: an include's, else the caller's, else its default."""

from collections.abc import Iterator, Mapping

from evaldsl.base.diagnostics import Span, quoted
from evaldsl.base.report import Fact
from evaldsl.checker import overrides
from evaldsl.checker.expressions import ExpressionChecker
from evaldsl.checker.names import Names, mistake, where_is
from evaldsl.ir import terms
from evaldsl.messages import msg
from evaldsl.syntax import tree


def take_params(
    names: Names, expressions: ExpressionChecker, values: Mapping[str, str] | None
) -> dict[str, str]:
    """Returns the caller's other values. With None, params need no values yet."""
    params = [each for each in names.declared.values() if isinstance(each, tree.Param)]
    typed = {name.casefold(): text for name, text in (values or {}).items()}
    offered: dict[tree.Param, list[tree.Expr]] = {}
    for param in params:
        offered[param] = [each.value for each in param.given]
        with names.reporting():
            if param.name.key in typed:
                # Should the text be refused, that is no reason for further mistakes.
                names.params[param.name.key] = terms.Unknown(param.span)
                offered[param].append(overrides.param_value(param, typed[param.name.key]))
                del names.params[param.name.key]
            elif values is not None and not offered[param] and param.default is None:
                raise _no_value(param)
        if offered[param]:
            names.given[param.name.key] = offered[param][0]
    # Only now, since one value may name another param.
    for param, found in offered.items():
        with names.reporting():
            meanings = [_meaning(param, value, names, expressions) for value in found]
            for value, meaning in zip(found, meanings, strict=True):
                if None not in (meaning, meanings[0]) and meaning != meanings[0]:
                    raise _given_twice(param, found[0].span, value.span)
    declared = {param.name.key for param in params}
    return {name: text for name, text in (values or {}).items() if name.casefold() not in declared}


def text_params(names: Names) -> Iterator[Fact]:
    for param in names.declared.values():
        with names.reporting():
            if isinstance(text := names.literal(param.name), tree.String):
                yield Fact(f"param {param.name.text}", quoted(text.value))  # code


def _meaning(
    param: tree.Param, value: tree.Expr, names: Names, expressions: ExpressionChecker
) -> object:
    """None where `lint` cannot know it."""
    text = tree.label_in(literal := names.literal(value))
    if param.is_text and text is None:
        cause = msg("the param `{name}` takes text in quotes", name=param.name.text)
        fix = msg("write {code}", code=quoted(value.span.words))
        raise mistake("type", cause, fix, value.span)
    if not param.is_text and isinstance(literal, tree.String):
        cause = msg(
            "the param `{name}` takes a number, not {text}",
            name=param.name.text,
            text=value.span.words,
        )
        fix = msg(
            'a param is text only if its default is: param {name} = "…"', name=param.name.text
        )
        names.params[param.name.key] = terms.Unknown(param.span)
        raise mistake("type", cause, fix, value.span)
    return text if param.is_text else expressions.constant_of(value)


def _no_value(param: tree.Param) -> Exception:
    name = param.name.text
    cause = msg("the param `{name}` has no value", name=name)
    fix = msg("give it with --set {name}=NUMBER, or write a default: param {name} = …", name=name)
    return mistake("missing-setting", cause, fix, param.name.span)


def _given_twice(param: tree.Param, first: Span, second: Span) -> Exception:
    cause = msg(
        "the param `{name}` is already given as {value} on {place}",
        name=param.name.text,
        value=first.words,
        place=where_is(first, second),
    )
    return mistake("duplicate", cause, msg("a param has one value; remove one of them"), second)
