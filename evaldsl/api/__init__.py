"""The Python interface. `evaldsl.__all__` says which of these names are public."""

from evaldsl.api.errors import Diagnostic
from evaldsl.api.judging import Spec, check, load, parse, verify
from evaldsl.api.report import Report, Result

__all__ = ["Diagnostic", "Report", "Result", "Spec", "check", "load", "parse", "verify"]
