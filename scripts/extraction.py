"""Finds every message in the source: Python, the HTML templates and the metrics' docstrings."""

import ast
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2 import nodes

from evaldsl.messages.catalogue import Key
from evaldsl.metrics import BUILT_IN

ROOT = Path(__file__).resolve().parent.parent
# Which positional arguments of each function are templates.
TEMPLATES = {"msg": slice(0, 1), "plural": slice(1, 3)}
_TAG = "Translators:"


class Use(NamedTuple):
    """One place where a message is made."""

    path: Path
    line: int
    templates: tuple[str, ...]  # one, or a singular and a plural
    arguments: tuple[str | None, ...] = ()  # their names; None stands for `**more`
    comment: str = ""
    context: str = ""

    @property
    def key(self) -> Key:
        return self.context, self.templates[0]


def in_python(path: Path) -> Iterator[Use]:
    """By the syntax tree, since Babel's own reader misses messages inside others' arguments."""
    source = path.read_text(encoding="utf-8")
    lines = source.split("\n")
    for call in ast.walk(ast.parse(source)):
        match call:
            case ast.Call(func=ast.Name(name) | ast.Attribute(attr=name)) if name in TEMPLATES:
                given = call.args[TEMPLATES[name]]
                if given and all(isinstance(each, ast.Constant) for each in given):
                    templates = tuple(each.value for each in given)
                    named = {each.arg: each.value for each in call.keywords}
                    context = ast.literal_eval(named.pop("context", ast.Constant("")))
                    # The comment may also stand inside the brackets.
                    comment = _comment(lines, call.lineno) or _comment(lines, given[0].lineno)
                    yield Use(path, call.lineno, templates, tuple(named), comment, context)


def in_jinja(path: Path) -> Iterator[Use]:
    source = path.read_text(encoding="utf-8")
    lines = source.split("\n")
    for call in jinja2.Environment().parse(source).find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name in TEMPLATES:
            templates = tuple(each.as_const() for each in call.args[TEMPLATES[call.node.name]])
            named = {each.key: each.value for each in call.kwargs}
            context = named.pop("context", nodes.Const("")).as_const()
            comment = _comment(lines, call.lineno)
            yield Use(path, call.lineno, templates, tuple(named), comment, context)


def in_metric_docstrings() -> Iterator[Use]:
    for metric in BUILT_IN.metrics.values():
        code = metric.formula.__code__
        path, comment = Path(code.co_filename).resolve(), f"help for the metric {metric.name}."
        for template in filter(None, metric.doc):
            yield Use(path, code.co_firstlineno, (template,), (), comment)


def _comment(lines: Sequence[str], line: int) -> str:
    """What follows the tag in the comments right above that line."""
    above = (each.strip() for each in reversed(lines[: line - 1]))
    comments = list(takewhile(lambda each: each.startswith(("#", "{#")), above))
    text = " ".join(each.lstrip("{#").removesuffix("#}").strip() for each in reversed(comments))
    return text.partition(_TAG)[2].strip()


@cache
def uses() -> list[Use]:
    package = ROOT / "evaldsl"
    found = [use for path in package.rglob("*.py") for use in in_python(path)]
    found += (use for path in package.rglob("*.html") for use in in_jinja(path))
    return sorted([*found, *in_metric_docstrings()], key=lambda use: (use.path, use.line))
