"""Finds English in what the product printed, apart from code and users' own text."""

import json
import re
from functools import cache
from html import unescape
from pathlib import Path

import pytest

from evaldsl.checker.settings import SETTINGS
from evaldsl.cli.commands import PURPOSES
from evaldsl.metrics import BUILT_IN
from evaldsl.render import FORMATS
from evaldsl.repl.reference import COMMANDS
from evaldsl.syntax import reference
from evaldsl.syntax.keywords import KEYWORDS

_WORD = re.compile(r"(?<![\w…])[A-Za-z]{2,}(?![\w…])")
_SAME_IN_EVERY_LANGUAGE = """
    evaldsl candidate majority
    any all vote average  clopper pearson
    html md xml csv tsv json jsonl lines parquet arrow xlsx eval utf gb sha
"""
# An option, or the code of a diagnostic.
_CODE = re.compile(r"(?<![\w-])--?[a-z][a-z-]*|(?<=[а-я一-鿿])\[[a-z-]+\]")
_FOR_PROGRAMS = {"verdict", "code", "status", "severity", "group", "subject"}
_FOR_PROGRAMS |= {"name", "columns", "rows"}  # of a table
_BIN = r"(?m)^\S+ to < \S+$"
_MARKUP = {
    "html": r'(?s)<style>.*?</style>|<[^>]*?aria-label="([^"]*)"[^>]*>|<[^>]*>',
    "junit": r'<[^>]*?message="([^"]*)"[^>]*>|<[^>]*>',
    "markdown": r"<br>|&nbsp;|```text",
    "github": r"(?m)^::\w+ .*?title=|%[0-9A-F]{2}",
}


def words(text):
    return {word.lower() for word in _WORD.findall(text)}


@cache
def code_words():
    declared = [*BUILT_IN.metrics.values(), *BUILT_IN.views.values()]
    tables = (reference.STATEMENTS, reference.FUNCTIONS, reference.GROUPINGS, reference.CLAUSES)
    code = [_SAME_IN_EVERY_LANGUAGE, *KEYWORDS, *SETTINGS, *PURPOSES, *COMMANDS, *FORMATS]
    code += (name for table in (*tables, reference.ROW_FUNCTIONS) for name in table)
    code += (choice for setting in SETTINGS.values() for choice in setting.choices)
    code += (each.name for each in declared)
    code += (alias for metric in BUILT_IN.metrics.values() for alias in metric.aliases)
    code += (each.name for it in declared for each in (*it.parameters, *it.options))
    return words(" ".join(code))


def english(output, *typed):
    """The lines with words that are neither code nor from the user's input, and those words."""
    files = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "out"]
    own = [*typed, str(Path.cwd()), *map(str, files)]
    own += (path.read_text(encoding="utf-8", errors="ignore") for path in files)
    known = code_words() | words(" ".join(own))
    found = {line: words(_CODE.sub(" ", line)) - known for line in output.splitlines()}
    return "\n".join(f"{sorted(left)} in: {line.strip()}" for line, left in found.items() if left)


def assert_no_english(output, *typed):
    if leaks := english(output, *typed):
        pytest.fail(f"not translated:\n{leaks}", pytrace=False)


def read_by_people(report, format):
    if format == "json":
        return re.sub(_BIN, "", "\n".join(strings(json.loads(report))))
    if format == "markdown":
        report = report.replace("\\_", "_")
    if format in _MARKUP:
        return unescape(
            re.sub(
                _MARKUP[format],
                lambda tag: f" {tag[tag.lastindex] if tag.lastindex else ''} ",
                report,
            )
        )
    return report


def strings(value):
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in _FOR_PROGRAMS]
    if isinstance(value, list):
        return [text for each in value for text in strings(each)]
    return [value] if isinstance(value, str) and value not in ("inf", "-inf") else []


def without_comments(spec):
    """They are English, and would excuse the same words in a report."""
    return re.sub(r"(?m)(^| )#.*", "", spec)
