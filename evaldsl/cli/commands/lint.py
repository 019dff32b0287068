"""`evaldsl lint`: finds every mistake that needs no data."""

from argparse import Namespace

from evaldsl.base.diagnostics import Diagnostic, SpecError
from evaldsl.base.report import Findings
from evaldsl.checker.statements import check
from evaldsl.cli.options import FORMAT, METRICS, REPORT
from evaldsl.cli.parser import Argument
from evaldsl.cli.specs import load_spec, registry_for

ARGUMENTS = (Argument("paths", nargs="+", metavar="SPEC"), METRICS, FORMAT, REPORT)


def run(options: Namespace) -> Findings:
    found: dict[Diagnostic, None] = {}
    files: list[str] = []
    registry = registry_for(options)
    for path in options.paths:
        try:
            document = load_spec(path)
            files += document.files
            found |= dict.fromkeys(check(document, registry=registry).notes)
        except SpecError as problem:
            found |= dict.fromkeys(problem.diagnostics)
    failed = any(each.severity == "error" for each in found)
    return Findings("error" if failed else None, diagnostics=tuple(found), files=tuple(files))
