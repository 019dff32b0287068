"""An engine set up as the options ask: threads, a cluster and report files."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings
from evaldsl.data.files import Files
from evaldsl.data.storage import Location
from evaldsl.engine.run import Engine, Request


def run_request(request: Request, options: Namespace) -> Findings:
    reporting = options.reports.around(request) if options.reports else nullcontext()
    with reporting, engine_for(options) as engine:
        is_signed = bool(request.judging and options.reports and options.reports.has_html)
        return engine.run(request._replace(with_extents=is_signed))


@contextmanager
def engine_for(options: Namespace) -> Iterator[Engine]:
    threads, cluster = Threads(options.jobs), None
    with Files(threads) as files, ExitStack() as stack:

        def spread_files() -> list[Location]:
            spread = (each.source for each in engine.counters if each.executor is cluster)
            return [file for source in spread for file in files.locations(source)]

        if options.scheduler is not None:
            from evaldsl.engine.cluster import connect

            cluster = stack.enter_context(connect(options.scheduler, spread_files))
        engine = Engine(files, threads, cluster)
        yield engine
