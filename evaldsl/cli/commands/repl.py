"""`evaldsl repl`: explores a file interactively."""

from argparse import Namespace

from evaldsl import repl
from evaldsl.base.progress import watched_by
from evaldsl.cli.options import JOBS, METRICS, MODEL, SET
from evaldsl.cli.parser import Argument
from evaldsl.cli.specs import overrides, registry_for
from evaldsl.messages import msg

ARGUMENTS = (
    Argument("data", nargs="?", metavar="DATA"),
    Argument("--spec", msg("a spec to start from"), metavar="SPEC"),
    SET,
    MODEL,
    METRICS,
    JOBS,
)


def run(options: Namespace) -> int:
    with watched_by(None):  # no bar may be drawn over the prompt, so each entry starts its own
        return repl.run(
            options.data, options.spec, overrides(options), options.jobs, registry_for(options)
        )
