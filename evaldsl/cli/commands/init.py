"""`evaldsl init`: prints a commented first spec for a file."""

import sys
from argparse import Namespace

from evaldsl.base.report import Findings
from evaldsl.cli.options import JOBS, SET
from evaldsl.cli.parser import Argument
from evaldsl.cli.running import engine_for
from evaldsl.cli.specs import overrides
from evaldsl.engine.first_spec import first_spec
from evaldsl.output import console

ARGUMENTS = (Argument("data", metavar="DATA"), SET, JOBS)


def run(options: Namespace) -> Findings | int:
    with engine_for(options) as engine:
        text = first_spec(engine, options.data, overrides(options))
    return 0 if console.write(sys.stdout, text) else Findings("error")
