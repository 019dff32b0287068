"""Keeps the words of a requirement, which lowering to terms replaces by what they mean."""

from evaldsl.base.nodes import Node
from evaldsl.base.outline import Phrasing
from evaldsl.checker.names import Names
from evaldsl.syntax import tree


def phrasing_of(statement: tree.Requirement, names: Names) -> Phrasing:
    used = _used_by(statement.condition, names)
    spellings: dict[str, str] = {}
    for name in (name for node in (statement.condition, *used) for name in node.find(tree.Name)):
        word = name.text.rpartition(".")[2]
        if metric := names.registry.find_metric(word.casefold()):
            spellings.setdefault(metric.name, word)
    groupings = statement.each.groupings if statement.each else ()
    return _taken_apart(statement.condition)._replace(
        each=", ".join(each.key.span.words for each in groupings),
        names=tuple((each.name.text, each.value.span.words) for each in used),
        spellings=tuple(spellings.items()),
    )


def _taken_apart(condition: tree.Expr) -> Phrasing:
    match tree.unbracketed(condition):
        case tree.Comparison(operands=sides, signs=signs):
            return Phrasing(tuple(each.span.words for each in sides), signs)
        case tree.Logic(word="and" | "or", operands=operands):
            return Phrasing((condition.span.words,), parts=tuple(map(_taken_apart, operands)))
    return Phrasing((condition.span.words,))


def _used_by(condition: tree.Expr, names: Names) -> list[tree.Let | tree.Slice]:
    used: dict[tree.Let | tree.Slice, None] = {}
    pending: list[Node] = [condition]
    for node in pending:
        for name in node.find(tree.Name):
            declared = names.declared.get(name.key.rpartition(".")[2])
            if isinstance(declared, tree.Let | tree.Slice) and declared not in used:
                used[declared] = None
                pending.append(declared.value)
    return list(used)
