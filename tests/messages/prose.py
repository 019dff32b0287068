"""Finds English in the source that bypasses the catalogue: python -m tests.messages.prose PATH…

It looks for two words in a row, so a word on its own is left to the test with a pseudo-language.
A `# code` comment exempts a line whose text is code, or is never shown.
"""

import ast
import re
import sys
from pathlib import Path

from scripts.extraction import TEMPLATES

# Code for a spec or a shell is the same in every language.
_CODE = """
    and or not is in missing for each class where at confidence require warn show exclude let slice
    param model include judge on maximize minimize subject to by true false evaldsl
"""
CODE = frozenset(_CODE.split())
# What these are given is a pattern or a type, or tells a programmer of a fault in calling code.
_NOT_WORDING = {"compile", "TypeVar", "cast"}
_NOT_WORDING |= {"AssertionError", "AttributeError", "TypeError", "ValueError"}
# Its templates are docstrings, which scripts/extraction.py takes from the registry.
_HELP_FROM_DOCSTRINGS = "metrics/declaration.py"
_TWO_WORDS = re.compile(r"(?<![\w.=-])([A-Za-z][a-z]*),? ([a-z]+)\b(?![=(_.]\S| [=<>])")


def faults(path):
    """Each line with a sentence outside `msg` and `plural`, or a template that is no literal."""
    source = Path(path).read_text(encoding="utf-8")
    lines = source.split("\n")
    needs_literals = not Path(path).as_posix().endswith(_HELP_FROM_DOCSTRINGS)

    def is_exempt(node):
        return any("# code" in line for line in lines[node.lineno - 1 : node.end_lineno])

    def visit(node):
        called = _called(node)
        if called in _NOT_WORDING or isinstance(node, ast.Assert) or _is_docstring(node):
            return
        templates = node.args[TEMPLATES[called]] if called in TEMPLATES else []
        for template in templates:
            if needs_literals and not isinstance(template, ast.Constant):
                yield template.lineno, "a template must be a literal"
        if isinstance(node, ast.Constant) and _is_prose(node.value) and not is_exempt(node):
            yield node.lineno, node.value
        keywords = node.keywords if called in TEMPLATES else []
        contexts = [each for each in keywords if each.arg == "context"]
        annotations = [getattr(node, field, None) for field in ("annotation", "returns")]
        for child in ast.iter_child_nodes(node):
            if child not in (*templates, *contexts, *annotations):
                yield from visit(child)

    return list(visit(ast.parse(source)))


def report(root):
    paths = sorted(root.rglob("*.py")) if root.is_dir() else [root]
    return [f"{path}:{line}: {text!r}" for path in paths for line, text in faults(path)]


def _called(node):
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_prose(value):
    pairs = _TWO_WORDS.findall(value) if isinstance(value, str) else []
    return any(not {one.lower(), other} <= CODE for one, other in pairs)


if __name__ == "__main__":
    for root in sys.argv[1:]:
        for fault in report(Path(root)):
            print(fault)
