"""`evaldsl init`: prints a commented first spec for a file, or saves it."""

import os
import sys
from argparse import Namespace

from evaldsl.base.addresses import DATA_SUFFIXES
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.base.report import Findings
from evaldsl.cli.options import JOBS, SET
from evaldsl.cli.parser import Argument
from evaldsl.cli.running import engine_for
from evaldsl.cli.specs import overrides
from evaldsl.engine.first_spec import first_spec
from evaldsl.messages import msg
from evaldsl.output import console
from evaldsl.output.saving import input_at

_OUTPUT = Argument("--output", msg("save the spec as this new file, in UTF-8"), metavar="FILE")
ARGUMENTS = (Argument("data", metavar="DATA"), _OUTPUT, SET, JOBS)


def run(options: Namespace) -> Findings | int:
    path = options.output
    if path is not None:
        _check_name(path, options.data)
    with engine_for(options) as engine:
        folder = None if path is None else os.path.dirname(path)
        text = first_spec(engine, options.data, overrides(options), folder)
    if path is not None:
        _save(path, text)
        text = f"{msg('Saved {file}. Confirm its guesses, and put in your limits.', file=path)}\n"
    return 0 if console.write(sys.stdout, text) else Findings("error")


def _check_name(path: str, data: str) -> None:
    if os.path.lexists(path):
        cause = msg("{file} exists already, and `init` overwrites nothing", file=path)
        raise SpecError(error("usage", cause, msg("give --output another name")))
    if path.lower().endswith(DATA_SUFFIXES) or input_at(path, [data]):
        cause = msg("{file} would be taken for data", file=path)
        fix = msg("give --output a name that ends in .eval, outside the folder of the data's parts")
        raise SpecError(error("usage", cause, fix))


def _save(path: str, text: str) -> None:
    try:
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as problem:
        cause = msg("cannot write {file}: {reason}", file=path, reason=reason_of(problem))
        raise SpecError(error("usage", cause, msg("give --output another name"))) from None
