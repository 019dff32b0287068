"""Runs specs in-process, on tables that a test writes down in a line or two."""

import re
from pathlib import Path

from evaldsl.base.diagnostics import Error
from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings, Table
from evaldsl.checker.overrides import Overrides
from evaldsl.data.files import Files
from evaldsl.engine.run import Engine, Request
from evaldsl.messages import Message
from evaldsl.syntax.document import load_text


def write(path, text):
    """A line `3× a,b` stands for three lines."""
    text = re.sub(r"(?m)^(\d+)× (.*\n)", lambda line: line[2] * int(line[1]), text)
    Path(path).write_text(text, encoding="utf-8")
    return str(path)


def run(
    spec, *data, judging=True, strict=False, given=None, partition_bytes=1 << 22, jobs=1, **more
):
    """The findings, with the verdict "error" in place of an exception."""
    executor = Threads(jobs)
    with Files(executor, partition_bytes=partition_bytes) as files:
        try:
            document = load_text(spec, looking=not judging)
            request = Request(
                document, data, given or Overrides(), judging=judging, strict=strict, **more
            )
            return Engine(files, executor).run(request)
        except Error as problem:
            return Findings("error", diagnostics=problem.diagnostics)


def shown(spec, *data, **options):
    """The shown values, and the rows of shown tables."""
    findings = run(spec, *data, judging=False, **options)
    assert findings.verdict is None, findings.diagnostics
    items = findings.models[0].shown
    return [
        list(in_english(item).rows) if isinstance(item, Table) else item.value for item in items
    ]


def in_english(table):
    """The table with each message rendered."""

    def rendered(part):
        if isinstance(part, Message):
            return str(part)
        return tuple(map(rendered, part)) if type(part) is tuple else part

    return table._make(map(rendered, table))


def statuses(findings):
    assert findings.verdict != "error", findings.diagnostics
    return [result.status for model in findings.models for result in model.results]


def codes(findings):
    return [diagnostic.code for diagnostic in findings.diagnostics]
