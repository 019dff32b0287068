"""Metrics that users write in Python, as declarations like those of the built-ins."""

import inspect
import math
import traceback
from collections.abc import Callable, Iterable
from numbers import Integral, Number, Real
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, as_decimals
from evaldsl.messages import Message, msg
from evaldsl.metrics import BUILT_IN, Registry, declaration, reasons
from evaldsl.metrics.bounding import Refusal
from evaldsl.metrics.declaration import Better, Metric
from evaldsl.metrics.inputs import Coded, Rows
from evaldsl.metrics.parameters import column_argument

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "_evaldsl_metric"
_MOST_EXPANDED_ROWS = 50_000_000
_UNKNOWN = Refusal(
    msg("nothing is known of how a metric in Python varies"),
    msg("write it with `let` from counts, or as `mean(…, range = [0, 100])` of a number per row"),
)


class _Options(NamedTuple):
    name: str
    better: Better | None
    columns: tuple[str, ...]


@overload
def metric(function: Function, /) -> Function: ...
@overload
def metric(
    *, better: Better | None = None, name: str | None = None
) -> Callable[[Function], Function]: ...
def metric(
    function: Any = None, /, *, better: Better | None = None, name: str | None = None
) -> Any:
    """Marks a function as a metric, for `metrics=[…]` or `--metrics`. It registers nothing.

    Each parameter without a default names a role or a column, and is given a NumPy array of the
    rows in scope. `better` is "higher" or "lower".
    """
    if better not in (None, "higher", "lower"):
        raise ValueError(f'better is "higher" or "lower", not {better!r}')

    def mark(function: Function) -> Function:
        called = name or function.__name__
        if not called.isidentifier():
            raise ValueError(f"a spec could not call {called!r}; give the metric a name=")
        every = inspect.signature(function).parameters.values()
        needed = [each for each in every if each.default is each.empty]
        if not needed or any(
            each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in needed
        ):
            raise TypeError(f"{called} must take its columns by name, as in (truth, prediction)")
        setattr(function, _MARK, _Options(called, better, tuple(each.name for each in needed)))
        return function

    return mark if function is None else mark(function)


def is_marked(value: object) -> bool:
    return isinstance(inspect.getattr_static(value, _MARK, None), _Options)


def registry_with(functions: Iterable[Callable[..., Any]], files: tuple[str, ...] = ()) -> Registry:
    own: dict[str, Metric] = {}
    for function in dict.fromkeys(functions):
        if not is_marked(function):
            raise TypeError(f"{function!r} is no metric; decorate it with @evaldsl.metric")
        declared = _declared(function, getattr(function, _MARK))
        if own.setdefault(declared.name.casefold(), declared) is not declared:
            cause = msg("two metrics in Python are named `{name}`", name=declared.name)
            raise SpecError(error("duplicate", cause, msg("rename one of them")))
    return BUILT_IN.with_own(own.values(), files)


def registry_from(files: Iterable[str]) -> Registry:
    """Runs each file, for the metrics that it holds or imports."""
    from runpy import run_path

    paths, functions = tuple(dict.fromkeys(files)), []
    for path in paths:
        try:
            open(path, "rb").close()  # a folder would be run as a package
        except OSError as problem:
            reason = reason_of(problem)
            cause = msg("{path} cannot be read: {cause}", path=path, cause=reason)
            raise SpecError(error("file-not-found", cause, msg("check the path"))) from None
        try:
            found = list(filter(is_marked, run_path(path).values()))
        except (Exception, SystemExit) as problem:  # exiting with 0 would be an approval
            cause = msg("{path} raised {problem}", path=path, problem=_described(problem, path))
            raise SpecError(error("metric-failed", cause, msg("mend that file"))) from problem
        if not found:
            cause = msg("{path} has no metric", path=path)
            raise SpecError(error("usage", cause, msg("put `@evaldsl.metric` above a function")))
        functions += found
    return registry_with(functions, paths)


def _declared(function: Callable[..., Any], options: _Options) -> Metric:
    def formula(rows: Rows) -> Value:
        if "weight" in rows.model.settings and "weight" not in options.columns:
            cause = msg("`{name}` would ignore the `weight`", name=options.name)
            raise SpecError(error("type", cause, msg("give the function a parameter `weight`")))
        values = (rows.option(column_argument(name)) for name in options.columns)
        columns, times = rows.in_order(*values)
        if times is not None and times.sum() > _MOST_EXPANDED_ROWS:
            cause = msg(
                "`{name}` takes every row, and the counts stand for more than {most:,}",
                name=options.name,
                most=_MOST_EXPANDED_ROWS,
            )
            raise SpecError(error("limit", cause, msg("write it with `let` from counts and sums")))
        arrays = [_array(column, times) for column in columns]
        if not len(arrays[0]):
            return Undefined(reasons.no_row(rows.where))
        try:
            result = function(**dict(zip(options.columns, arrays, strict=True)))
        except (Exception, SystemExit) as problem:
            file = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "")
            cause = msg(
                "`{name}`{where} raised {problem}",
                name=options.name,
                where=rows.where,
                problem=_described(problem, file),
            )
            fix = msg("mend the function; it is given NumPy arrays, with the classes as text")
            raise SpecError(error("metric-failed", cause, fix)) from problem
        return _value(result, options.name)

    formula.__doc__ = inspect.getdoc(function)
    return declaration.metric(
        "number",
        options.better,
        name=options.name,
        weighted=False,
        confidence=_UNKNOWN,
        reads="arrays",
        columns=options.columns,
    )(formula)


class _Texts(np.ndarray[Any, Any]):
    """NumPy lets `truth == 1` be false on every row, which would count no mistake at all."""

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == self._comparable(other)

    def __ne__(self, other: object) -> Any:
        return np.asarray(self) != self._comparable(other)

    def _comparable(self, other: object) -> object:
        is_number = isinstance(other, Number) or np.asarray(other).dtype.kind in "biuf"
        if is_number and self.size and isinstance(self.flat[0], str):
            raise TypeError('this column holds text, so compare it with text, such as "1"')
        return other

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


def _array(column: Any, times: NDArray[Any] | None) -> NDArray[Any]:
    if isinstance(column, Coded):
        codes = column.codes if times is None else np.repeat(column.codes, times)
        used, places = np.unique(codes, return_inverse=True)
        return np.array([column.names[at] for at in used.tolist()], object)[places].view(_Texts)
    values: NDArray[Any] = column if column.dtype == bool else as_decimals(column).astype(float)
    return values if times is None else np.repeat(values, times)


def _value(result: object, name: str) -> Value:
    if isinstance(result, np.ndarray) and not result.ndim:
        result = result.item()
    if isinstance(result, Integral):
        return int(result)
    if not isinstance(result, Real):
        cause = msg("`{name}` returned a {type}", name=name, type=type(result).__name__)
        raise SpecError(error("metric-failed", cause, msg("return one number")))
    if not math.isfinite(number := float(result)):
        return Undefined(msg("`{name}` returned {number}", name=name, number=str(number)))
    return number


def _described(problem: BaseException, file: str) -> Message:
    text = f"{type(problem).__name__}: {problem}".removesuffix(": ")
    lines = [at.lineno for at in traceback.extract_tb(problem.__traceback__) if at.filename == file]
    if not lines:
        return msg("“{error}”", error=text)
    return msg("“{error}” on line {line} of {file}", error=text, line=lines[-1], file=file)
