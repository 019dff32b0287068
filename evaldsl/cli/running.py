"""An engine set up as the options ask: threads, a progress bar, a cluster and report files."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings
from evaldsl.data.files import Files
from evaldsl.data.storage import Location
from evaldsl.engine.run import Engine, Request
from evaldsl.output import console


def run_request(request: Request, options: Namespace) -> Findings:
    reporting = options.reports.around(request) if options.reports else nullcontext()
    with reporting, engine_for(options) as engine:
        return engine.run(request)


@contextmanager
def engine_for(options: Namespace) -> Iterator[Engine]:
    threads, progress, cluster = Threads(options.jobs), None, None
    with Files(threads) as files, ExitStack() as stack:

        def spread_files() -> list[Location]:
            spread = (each.source for each in engine.counters if each.executor is cluster)
            return [file for source in spread for file in files.locations(source)]

        if console.is_terminal(sys.stderr):
            from evaldsl.output.progress import progress_bar

            progress = stack.enter_context(progress_bar(sys.stderr))
        if options.scheduler is not None:
            from evaldsl.engine.cluster import connect

            cluster = stack.enter_context(connect(options.scheduler, spread_files))
        engine = Engine(files, threads, progress, cluster)
        yield engine
