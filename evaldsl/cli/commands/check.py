"""`evaldsl check`: judges models against a spec."""

import os
from argparse import Namespace

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.report import Findings
from evaldsl.cli.options import (
    EXIT_STATUSES,
    FORMAT,
    JOBS,
    METRICS,
    MODEL,
    REPORT,
    SCHEDULER,
    SET,
    SPEC_TEXT,
)
from evaldsl.cli.parser import Argument
from evaldsl.cli.running import run_request
from evaldsl.cli.specs import load_spec, overrides, registry_for
from evaldsl.engine.run import Request
from evaldsl.messages import msg
from evaldsl.syntax.document import load_text
from evaldsl.syntax.folders import load_folder

ARGUMENTS = (
    Argument(
        "paths",
        msg(
            "the spec or a folder of specs (unless -e gives it), then the data; "
            "several files are several models, a quoted glob is one"
        ),
        nargs="*",
        metavar="FILE",
    ),
    SPEC_TEXT,
    Argument(
        "--strict",
        msg("warnings count, and a note that weakens an approval withholds it"),
        action="store_true",
    ),
    SET,
    MODEL,
    METRICS,
    FORMAT,
    REPORT,
    JOBS,
    SCHEDULER,
)
EPILOG = EXIT_STATUSES


def run(options: Namespace) -> Findings:
    if options.text is not None:
        document, data = load_text("\n".join(options.text)), options.paths
    elif options.paths:
        spec, *data = options.paths
        document = load_folder(spec) if os.path.isdir(spec) else load_spec(spec)
    else:
        hint = msg("write `evaldsl check SPEC DATA`, or `evaldsl check -e TEXT DATA`")
        raise SpecError(error("usage", msg("there is no spec to check"), hint))
    if second := next((path for path in data if path.lower().endswith(".eval")), None):
        message = msg(
            "{first} and {second} each give a spec, and `check` takes one",
            first="-e" if options.text is not None else options.paths[0],
            second=second,
        )
        hint = msg(
            "name their folder to judge each, or join them by adding `include {path}` to the first",
            path=quoted(second),
        )
        raise SpecError(error("usage", message, hint))
    request = Request(
        document, data, overrides(options), strict=options.strict, registry=registry_for(options)
    )
    return run_request(request, options)
