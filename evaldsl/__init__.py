"""Say when a model is good enough to ship.

>>> import evaldsl
>>> data = {"truth": [1, 1, 0], "prediction": [1, 0, 0]}
>>> evaldsl.check("positive = 1; require FN <= 1", data).verdict
'approved'
"""

from typing import TYPE_CHECKING

from evaldsl.version import __version__ as __version__

if TYPE_CHECKING:
    from evaldsl.api import Report, Result, Spec, check, load, parse, verify
    from evaldsl.base.diagnostics import DataError, Error, SpecError
    from evaldsl.base.undefined import Undefined
    from evaldsl.metrics.own import metric
    from evaldsl.session import Session

__all__ = [
    "DataError",
    "Error",
    "Report",
    "Result",
    "Session",
    "Spec",
    "SpecError",
    "Undefined",
    "check",
    "load",
    "metric",
    "parse",
    "verify",
]

# Each name is imported on first use, so that the command line and pytest start fast.
_MODULES = dict.fromkeys(__all__, "api") | {
    "DataError": "base.diagnostics",
    "Error": "base.diagnostics",
    "metric": "metrics.own",
    "Session": "session",
    "SpecError": "base.diagnostics",
    "Undefined": "base.undefined",
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any attribute

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module 'evaldsl' has no attribute {name!r}")
        return getattr(import_module(f"evaldsl.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
