"""`evaldsl verify`: checks that a recorded approval is still true."""

from argparse import Namespace

from evaldsl.base.report import Findings
from evaldsl.cli.options import FORMAT, JOBS, METRICS
from evaldsl.cli.parser import Argument
from evaldsl.cli.running import run_request
from evaldsl.records.verify import verify

ARGUMENTS = (Argument("record", metavar="REPORT.json"), METRICS, FORMAT, JOBS)


def run(options: Namespace) -> Findings:
    return verify(
        options.record, lambda request: run_request(request, options), options.metrics or ()
    )
