"""What each command does."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, note, quoted
from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check as check_spec
from evaldsl.cli.arguments import DATA_SUFFIXES
from evaldsl.data.files import Files
from evaldsl.engine.run import Engine, Request
from evaldsl.output import console
from evaldsl.syntax import tree
from evaldsl.syntax.document import Document, load_file, load_text


@contextmanager
def _engine(options: argparse.Namespace) -> Iterator[Engine]:
    threads, progress, cluster = Threads(options.jobs), None, None
    with Files(threads) as files, ExitStack() as stack:

        def spread_files() -> list[str]:
            spread = (each.source for each in engine.counters if each.executor is cluster)
            return [str(path) for source in spread for path in files.paths(source)]

        if console.is_terminal(sys.stderr):
            from evaldsl.output.progress import progress_bar

            progress = stack.enter_context(progress_bar(sys.stderr))
        if options.scheduler is not None:
            from evaldsl.engine.cluster import connect

            cluster = stack.enter_context(connect(options.scheduler, spread_files))
        engine = Engine(files, threads, progress, cluster)
        yield engine


def _run(request: Request, options: argparse.Namespace) -> Findings:
    reporting = options.reports.around(request) if options.reports else nullcontext()
    with reporting, _engine(options) as engine:
        return engine.run(request)


def _given(options: argparse.Namespace) -> Overrides:
    return Overrides(dict(options.values), dict(options.models))


def check(options: argparse.Namespace) -> Findings:
    if options.text is not None:
        document, data = load_text("\n".join(options.text)), options.paths
    elif options.paths:
        document, data = _load_spec(options.paths[0]), options.paths[1:]
    else:
        hint = "write `evaldsl check SPEC DATA`, or `evaldsl check -e TEXT DATA`"
        raise SpecError(error("usage", "there is no spec to check", hint))
    if second := next((path for path in data if path.lower().endswith(".eval")), None):
        first = "-e" if options.text is not None else options.paths[0]
        message = f"{first} and {second} each give a spec, and `check` takes one"
        hint = f"leave one out, or join them by adding `include {quoted(second)}` to the first"
        raise SpecError(error("usage", message, hint))
    return _run(Request(document, data, _given(options), strict=options.strict), options)


def _load_spec(path: str, looking: bool = False) -> Document:
    if path.lower().endswith(DATA_SUFFIXES):
        hint = "the spec comes first: `evaldsl check SPEC DATA`, or `evaldsl check -e TEXT DATA`"
        raise SpecError(error("usage", f"{path} looks like data, not a spec", hint))
    return load_file(path, looking=looking)


def show(options: argparse.Namespace) -> Findings:
    document, data = load_text("\n".join(options.text or []), looking=True), options.paths
    if data and data[0].lower().endswith(".eval"):
        spec, data = _load_spec(data[0], looking=True), data[1:]
        # With -e, the spec lends its settings and names, and the text says what to show.
        lent = (
            each for each in spec.statements if not (options.text and isinstance(each, tree.Show))
        )
        document = spec._replace(
            statements=(*lent, *document.statements),
            mistakes=spec.mistakes + document.mistakes,
            files=spec.files + document.files,
        )
    findings = _run(Request(document, data, _given(options), judging=False), options)
    typed = (
        each
        for each in document.statements
        if isinstance(each, tree.Requirement) and each.span.file is None
    )
    unjudged = [
        note(
            "not-judged",
            "`show` gives no verdict on requirements",
            "use `evaldsl check`",
            each.span,
        )
        for each in typed
    ]
    return findings._replace(diagnostics=(*findings.diagnostics, *unjudged[:1]))


def lint(options: argparse.Namespace) -> Findings:
    found: dict[Diagnostic, None] = {}
    files: list[str] = []
    for path in options.paths:
        try:
            document = _load_spec(path)
            files += document.files
            found |= dict.fromkeys(check_spec(document).notes)
        except SpecError as problem:
            found |= dict.fromkeys(problem.diagnostics)
    failed = any(each.severity == "error" for each in found)
    return Findings("error" if failed else None, diagnostics=tuple(found), files=tuple(files))


def verify(options: argparse.Namespace) -> Findings:
    from evaldsl.records.verify import verify as verify_record

    return verify_record(options.record, lambda request: _run(request, options))


def init(options: argparse.Namespace) -> Findings | int:
    from evaldsl.engine.first_spec import first_spec

    with _engine(options) as engine:
        text = first_spec(engine, options.data, _given(options))
    return 0 if console.write(sys.stdout, text) else Findings("error")


def repl(options: argparse.Namespace) -> int:
    from evaldsl.repl import run

    return run(options.data, options.spec, _given(options), options.jobs)
