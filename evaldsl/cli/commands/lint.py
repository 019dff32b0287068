"""`evaldsl lint`: finds every mistake that needs no data."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from evaldsl.base.diagnostics import Diagnostic, SpecError, error
from evaldsl.base.report import Findings
from evaldsl.checker.statements import check
from evaldsl.cli.options import FORMAT, METRICS, REPORT
from evaldsl.cli.parser import Argument
from evaldsl.cli.specs import load_spec, registry_for
from evaldsl.messages import msg
from evaldsl.syntax.document import Document
from evaldsl.syntax.folders import load_folder, whole_among

ARGUMENTS = (
    Argument("paths", msg("specs, or folders of them"), nargs="+", metavar="SPEC"),
    METRICS,
    FORMAT,
    REPORT,
)


def run(options: Namespace) -> Findings:
    found: dict[Diagnostic, None] = {}
    files: list[str] = []
    registry = registry_for(options)
    for path in options.paths:
        with _recording(found):
            for document in _in_folder(path) if os.path.isdir(path) else [load_spec(path)]:
                files += document.files
                with _recording(found):
                    found |= dict.fromkeys(check(document, registry=registry).notes)
    failed = any(each.severity == "error" for each in found)
    return Findings("error" if failed else None, diagnostics=tuple(found), files=tuple(files))


def _in_folder(folder: str) -> list[Document]:
    """A file that is only included may use its includer's names, so it is checked there."""
    if members := load_folder(folder).members:
        return whole_among(members)
    cause = msg("there is no spec below {folder}", folder=folder)
    fix = msg("name the folder of the .eval files, or one of them")
    raise SpecError(error("file-not-found", cause, fix))


@contextmanager
def _recording(found: dict[Diagnostic, None]) -> Iterator[None]:
    try:
        yield
    except SpecError as problem:
        found |= dict.fromkeys(problem.diagnostics)
