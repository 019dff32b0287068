"""`evaldsl plan`: says how many rows each confidence needs, before there is data."""

import re
import sys
import unicodedata
from argparse import ArgumentTypeError, Namespace
from fractions import Fraction

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import Findings
from evaldsl.checker.statements import check
from evaldsl.cli.options import METRICS, MODEL, SET, SPEC_TEXT, format_among
from evaldsl.cli.parser import Argument
from evaldsl.cli.specs import load_spec, overrides, registry_for
from evaldsl.confidence.planning import sample_sizes
from evaldsl.messages import msg
from evaldsl.output import console
from evaldsl.render.sample_sizes import sizes_json, sizes_text
from evaldsl.syntax.document import load_text
from evaldsl.syntax.limits import room_to_recurse

# The name may hold an equals sign of its own, as in `recall(threshold = 0.4)`.
_EXPECTATION = re.compile(r"\s*(\S.*?)\s*[=＝]([^=＝]*)")
_RATE = re.compile(r"\s*([0-9]{0,9}\.?[0-9]{1,18})\s*(%?)\s*")


def _expectation(text: str) -> tuple[str, Fraction]:
    pair = _EXPECTATION.fullmatch(text)
    number = pair and _RATE.fullmatch(unicodedata.normalize("NFKC", pair[2]))
    if pair and number and (rate := Fraction(number[1]) / (100 if number[2] else 1)) <= 1:
        return pair[1], rate
    raise ArgumentTypeError(
        msg("write a rate from 0% to 100%, as in recall=95%, not {text}", text=repr(text))
    )


ARGUMENTS = (
    Argument("path", msg("the spec (unless -e gives it)"), nargs="?", metavar="SPEC"),
    SPEC_TEXT,
    Argument(
        "--expect",
        msg("the true rate that you expect of a metric, such as recall=95%; repeatable"),
        dest="expected",
        metavar="NAME=RATE",
        type=_expectation,
        action="append",
    ),
    SET,
    MODEL,
    METRICS,
    format_among("text", "json"),
)


def run(options: Namespace) -> Findings | int:
    if (options.path is None) == (options.text is None):
        hint = msg("write `evaldsl plan SPEC --expect recall=95%`, or give the spec with -e")
        raise SpecError(error("usage", msg("`plan` takes one spec, and no data"), hint))
    document = load_text("\n".join(options.text)) if options.text else load_spec(options.path)
    with room_to_recurse():
        spec = check(document, overrides(options), registry_for(options))
        plan = sample_sizes(spec, options.expected or ())
    if options.format == "json":
        return 0 if console.write(sys.stdout, sizes_json(plan)) else console.MISTAKE
    if not console.write(sys.stdout, sizes_text(plan, **console.look_of(sys.stdout))):
        return console.MISTAKE
    return Findings(None, diagnostics=plan.diagnostics)
