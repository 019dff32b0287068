"""Takes the values between an include's braces to the params that they are for."""

from collections.abc import Sequence

from evaldsl.base.diagnostics import Diagnostic, error, nearest
from evaldsl.base.graphs import reachable
from evaldsl.messages import listing, msg
from evaldsl.syntax import tree

# The file that holds an include, the include, and the file that it names.
Link = tuple[str | None, tree.Include, str]


def hand_over(links: Sequence[Link], statements: list[tree.Statement]) -> list[Diagnostic]:
    """Changes the params among the statements, and returns the mistakes."""
    mistakes = []
    for _, include, file in links:
        reached = _reached_from(file, links) if include.params else set()
        params = {
            each.name.key: (at, each)
            for at, each in enumerate(statements)
            if isinstance(each, tree.Param | tree.Broken) and each.span.file in reached
        }
        for given in include.params:
            if isinstance(given, tree.Relabel) or given.settings or given.has(tree.Choice):
                cause = msg("the braces of an `include` take only values for params")
                fix = msg("move it out of the braces")
                mistakes.append(error("type", cause, fix, given.span))
            elif given.name.key not in params:
                known = [param.name.text for _, param in params.values()]
                mistakes.append(_no_such_param(given.name, include, known))
            elif isinstance(param := statements[at := params[given.name.key][0]], tree.Param):
                statements[at] = param.replace(given=(*param.given, given))
    return mistakes


def _reached_from(file: str, links: Sequence[Link]) -> set[str]:
    return reachable([file], lambda each: (to for origin, _, to in links if origin == each))


def _no_such_param(name: tree.Name, include: tree.Include, known: list[str]) -> Diagnostic:
    cause = msg("{file} has no param `{name}`", file=include.file.value, name=name.text)
    fix = msg("declare it there: param {name}", name=name.text)
    if close := nearest(name.text, known):
        fix = msg("did you mean `{name}`?", name=close[0])
    elif known:
        fix = msg("its params are {params}", params=listing(known))
    return error("unknown-name", cause, fix, name.span)
