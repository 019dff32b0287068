"""The spec that a command line names, and the values that it gives to it."""

from argparse import Namespace

from evaldsl.base.addresses import DATA_SUFFIXES
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.checker.overrides import Overrides
from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax.document import Document, load_file


def load_spec(path: str, looking: bool = False) -> Document:
    if path.lower().endswith(DATA_SUFFIXES):
        message = msg("{path} looks like data, not a spec", path=path)
        hint = msg(
            "the spec comes first: `evaldsl check SPEC DATA`, or `evaldsl check -e TEXT DATA`"
        )
        raise SpecError(error("usage", message, hint))
    return load_file(path, looking=looking)


def registry_for(options: Namespace) -> Registry:
    if not options.metrics:
        return BUILT_IN
    from evaldsl.metrics.own import registry_from

    return registry_from(options.metrics)


def overrides(options: Namespace) -> Overrides:
    return Overrides(dict(options.values), dict(options.models))
