"""Says why an expression cannot stand where a value is meant, and what to write instead."""

import re

from evaldsl.base.chinese_names import BUILT_IN_NAMES
from evaldsl.base.diagnostics import Span, SpecError, nearest
from evaldsl.checker.names import FOLDS, FUNCTIONS, Names, did_you_mean, mistake
from evaldsl.messages import Message, msg
from evaldsl.metrics.other_names import AMBIGUOUS, OTHER_NAMES
from evaldsl.syntax import tree
from evaldsl.syntax.spacing import lacking_space

_FUNCTIONS = (*FUNCTIONS, *FOLDS, "overall")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_ACRONYM = 4
_ASSIGNED = re.compile(r" *=(?!=)")


def not_a_value(expr: tree.Expr) -> SpecError:
    text = expr.span.words
    if isinstance(expr, tree.String):
        hint = msg("a number or a metric goes without quotes, and a title ends in `:`")
        return mistake("type", msg("{text} is text, not a value", text=text), hint, expr.span)
    hint = msg(
        "a condition on rows goes in square brackets after a metric, or in share({code})",
        code=text.strip("[]"),
    )
    return mistake("type", msg("`{code}` is about rows, not a value", code=text), hint, expr.span)


def unknown_name(name: tree.Name, names: Names) -> SpecError:
    text = name.text
    if name.key in _FUNCTIONS:
        cause = msg("`{name}` is a function", name=text)
        hint = msg("write {code}", code=f"{text}(…)")
    elif names.get(name.key, tree.Slice):
        cause = msg("`{name}` is a slice, not a value", name=text)
        hint = msg("a slice goes in square brackets: accuracy[{name}], or share({name})", name=text)
    elif names.is_model(name.key):
        cause = msg("`{name}` is a model, not a value", name=text)
        hint = msg("ask for one of its metrics: {name}.recall", name=text)
    else:
        cause = msg("there is no metric `{name}`", name=text)
        return mistake("unknown-name", cause, _suggestion(name, names), name.span)
    return mistake("type", cause, hint, name.span)


def _suggestion(name: tree.Name, names: Names) -> Message:
    if _looks_like_a_setting(name.span):
        return msg("if this is a setting, the statement above it stops too early")
    if name.key in AMBIGUOUS:
        return AMBIGUOUS[name.key]
    before = name.span.source[: name.span.start].rstrip(" \t")
    if spaced := lacking_space(name.text, may_start=before[-1:] in "\n;；"):
        return spaced
    metrics = [
        word for each in names.registry.metrics.values() for word in (each.name, *each.aliases)
    ]
    chinese = [
        word for words in BUILT_IN_NAMES.values() for word in words if not name.key.isascii()
    ]
    known = [
        *metrics,
        *chinese,
        *names.registry.views,
        *_FUNCTIONS,
        *names.of_kind(tree.Let, tree.Param),
    ]
    other = OTHER_NAMES.get(name.key)
    close = nearest(name.text, known, 20, alike=0.5)
    close = [
        each
        for each in close
        if (
            _is_a_spelling(name.text, each)
            if each in metrics
            else nearest(name.text, [each], 1, 0.7)
        )
    ]
    if hint := did_you_mean([other] if other else close):
        return hint
    if names.inside_let:
        return msg(
            "`let` works on metrics, such as mean({name}); a condition on rows is a `slice`",
            name=name.text,
        )
    return msg(
        "for a column, write mean({name}) or share({name}); your own needs `let {name} = …`",
        name=name.text,
    )


def _is_a_spelling(written: str, known: str) -> bool:
    """One letter makes another acronym, as in MASE, and one word another metric, as in macro_F2."""
    ours, theirs = (_WORD.findall(name.casefold()) for name in (written, known))
    if sorted("".join(ours)) == sorted("".join(theirs)):
        return True
    if len(ours) != len(theirs):
        return len(ours) < len(theirs) and bool(
            nearest("".join(ours), ["".join(theirs)], alike=0.9)
        )
    if known.isupper() or (written.isupper() and len(written) <= _LONGEST_ACRONYM + 1):
        return False
    return all(
        word == other or (len(other) > _LONGEST_ACRONYM and nearest(word, [other], alike=0.7))
        for word, other in zip(ours, theirs, strict=True)
    )


def _looks_like_a_setting(name: Span) -> bool:
    return name.source.endswith("\n", 0, name.start) and bool(
        _ASSIGNED.match(name.source, name.end)
    )
