"""`evaldsl show`: prints values and views, without a verdict."""

from argparse import Namespace

from evaldsl.base.diagnostics import note
from evaldsl.base.report import Findings
from evaldsl.cli.options import FORMAT, JOBS, METRICS, MODEL, REPORT, SCHEDULER, SET
from evaldsl.cli.parser import Argument
from evaldsl.cli.running import run_request
from evaldsl.cli.specs import load_spec, overrides, registry_for
from evaldsl.engine.run import Request
from evaldsl.messages import msg
from evaldsl.syntax import tree
from evaldsl.syntax.document import load_text

ARGUMENTS = (
    Argument("paths", msg("the data, perhaps after a .eval spec"), nargs="*", metavar="FILE"),
    Argument(
        "-e",
        msg("what to show; without it, the summary"),
        dest="text",
        metavar="TEXT",
        action="append",
    ),
    SET,
    MODEL,
    METRICS,
    FORMAT,
    REPORT,
    JOBS,
    SCHEDULER,
)


def run(options: Namespace) -> Findings:
    document, data = load_text("\n".join(options.text or []), looking=True), options.paths
    if data and data[0].lower().endswith(".eval"):
        spec, data = load_spec(data[0], looking=True), data[1:]
        # With -e, the spec lends its settings and names, and the text says what to show.
        lent = (
            each for each in spec.statements if not (options.text and isinstance(each, tree.Show))
        )
        document = spec._replace(
            statements=(*lent, *document.statements),
            mistakes=spec.mistakes + document.mistakes,
            files=spec.files + document.files,
        )
    request = Request(
        document, data, overrides(options), judging=False, registry=registry_for(options)
    )
    findings = run_request(request, options)
    for each in document.statements:
        if isinstance(each, tree.Requirement) and each.span.file is None:
            message = msg("`show` gives no verdict on requirements")
            unjudged = note("not-judged", message, msg("use `evaldsl check`"), each.span)
            return findings._replace(diagnostics=(*findings.diagnostics, unjudged))
    return findings
