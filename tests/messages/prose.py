"""Finds English in the source that does not go through the catalogue."""

import ast
import re
import sys
from pathlib import Path

# Code for a spec or a shell is the same in every language.
CODE = frozenset(
    [
        "and",
        "or",
        "not",
        "is",
        "in",
        "missing",
        "for",
        "each",
        "class",
        "where",
        "at",
        "confidence",
        "require",
        "warn",
        "show",
        "exclude",
        "let",
        "slice",
        "param",
        "model",
        "include",
        "judge",
        "on",
        "maximize",
        "minimize",
        "subject",
        "to",
        "by",
        "true",
        "false",
        "evaldsl",
    ]
)
TEMPLATES = {"msg": slice(0, 1), "plural": slice(1, 3)}
# For programmers: what these are given is a pattern, or tells of a fault in calling code.
NOT_WORDING = {"AssertionError", "AttributeError", "TypeError", "compile", "TypeVar", "cast"}
WORDS = re.compile(r"(?<![\w.=-])([A-Za-z][a-z]*),? ([a-z]+)\b(?![=(_.]\S| [=<>])")


def _name(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def _is_prose(text):
    return any(not {one.lower(), other} <= CODE for one, other in WORDS.findall(text))


def faults(path):
    """Each line with a sentence outside `msg` and `plural`, or a template that is no literal."""
    source = Path(path).read_text(encoding="utf-8")
    lines = source.splitlines()

    def visit(node):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.Assert) or (
            isinstance(node, ast.Call) and _name(node) in NOT_WORDING
        ):
            return
        children = [
            child
            for child in ast.iter_child_nodes(node)
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None))
        ]
        if isinstance(node, ast.Call) and _name(node) in TEMPLATES:
            for template in node.args[TEMPLATES[_name(node)]]:
                children.remove(template)
                if not isinstance(template, ast.Constant):
                    yield template.lineno, "a template must be a literal"
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_marked = any("# code" in line for line in lines[node.lineno - 1 : node.end_lineno])
            if _is_prose(node.value) and not is_marked:
                yield node.lineno, node.value
        for child in children:
            yield from visit(child)

    return list(visit(ast.parse(source)))


if __name__ == "__main__":
    for root in map(Path, sys.argv[1:]):
        for path in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            for line, text in faults(path):
                print(f"{path}:{line}: {text!r}")
