"""Opens a stored record, and refuses one that is not whole. Format 1 must open for ever."""

import json
from functools import partial
from typing import Any, NamedTuple

from evaldsl.base.decoding import decode_text
from evaldsl.base.diagnostics import DataError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.checker.overrides import Overrides
from evaldsl.messages import Message, Text, msg
from evaldsl.records.call import Call
from evaldsl.render.json_report import FORMAT
from evaldsl.version import __version__

HOW_TO_MAKE_ONE = msg("make one with `evaldsl check SPEC DATA --report FILE.json`")
_VERDICTS = ("approved", "rejected", "undecided")
_TEXT_OR_NULL = (str, type(None))
# A list holds the shape of its entries, and `str` as a key stands for every key.
# A key that ends in `?` may be left out.
_SHAPE = {
    "verdict": str,
    "waivers?": [{"requirement": str, "until": str, "reason": str}],
    "models": [{"results": [{}], "shown": [{}]}],
    "record": {
        "version": str,
        "time": str,
        "spec": {"file": _TEXT_OR_NULL, "folder": str, "text": str},
        "options": {
            "data": [str],
            "set": {str: str},
            "model": {str: str},
            "strict": bool,
            "metrics?": [str],
            "functions?": [str],
        },
        "files": [{"path": str, "sha256": _TEXT_OR_NULL}],
        "tables?": [{"model": _TEXT_OR_NULL, "sha256": str}],
    },
}


class Record(NamedTuple):
    report: dict[str, Any]
    version: str
    time: str
    call: Call
    files: dict[str, str | None]  # each one's SHA-256
    tables: dict[str | None, str]  # likewise, of those in memory
    functions: list[str]  # the names of the metrics that were given as functions


def read_record(path: str) -> Record:
    """Raises `DataError` for anything but a whole record of a format that this version knows."""
    report = _read_json(path)
    if not isinstance(report, dict) or type(report.get("format")) is not int:
        raise _refusal(msg("{path} is not a report of evaldsl", path=path))
    if report["format"] > FORMAT:
        message = msg(
            "{path} has format {format}, and evaldsl {version} reads up to {newest}",
            path=path,
            format=report["format"],
            version=__version__,
            newest=FORMAT,
        )
        raise _refusal(message, msg("upgrade evaldsl"))
    if report.get("verdict") == "error":
        message = msg("{path} is the report of a run that failed", path=path)
        raise _refusal(message, msg("mend its errors and check again"))
    if "record" not in report:
        raise _refusal(
            msg("{path} is a report without a record of the files that were judged", path=path)
        )
    misfit = _misfit(report, _SHAPE, "")
    if misfit or report["format"] < 1 or report["verdict"] not in _VERDICTS:
        misfit = misfit or ("format" if report["format"] < 1 else "verdict")
        raise damaged(path, misfit)
    record = report["record"]
    spec, options = record["spec"], record["options"]
    call = Call(
        spec["file"],
        spec["text"],
        spec["folder"],
        tuple(options["data"]),
        Overrides(options["set"], options["model"]),
        options["strict"],
        tuple(options.get("metrics", ())),
    )
    files = {each["path"]: each["sha256"] for each in record["files"]}
    tables = {each["model"]: each["sha256"] for each in record.get("tables", ())}
    functions = options.get("functions", [])
    return Record(report, record["version"], record["time"], call, files, tables, functions)


def damaged(path: str, key: str) -> DataError:
    return _refusal(msg("{path} is damaged: `{key}` is missing or wrong", path=path, key=key))


def _read_json(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            text = decode_text(file.read())
        return json.loads(text, object_pairs_hook=partial(_without_repeats, path))
    except OSError as problem:
        message = msg("{path} cannot be read: {cause}", path=path, cause=reason_of(problem))
        raise DataError(error("file-not-found", message, HOW_TO_MAKE_ONE)) from None
    except (ValueError, RecursionError) as problem:
        raise _not_json(path, str(problem)) from None


def _without_repeats(path: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON parsers disagree on which of two equal keys counts, so neither is trusted."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _not_json(path, msg("a key is given twice"))
    return found


def _misfit(value: Any, shape: Any, at: str) -> str | None:
    """The first place where `value` is not as `shape` says. Further keys are welcome."""
    if not isinstance(shape, list | dict):
        return None if isinstance(value, shape) else at
    if not isinstance(value, list if isinstance(shape, list) else dict):
        return at
    if isinstance(shape, list):
        inner = [(entry, shape[0], f"{at}[{index}]") for index, entry in enumerate(value)]
    else:
        assert isinstance(value, dict)
        shapes = dict.fromkeys(value, shape[str]) if str in shape else _expected(shape, value)
        inner = [(value.get(key, ...), shapes[key], f"{at}.{key}".lstrip(".")) for key in shapes]
    return next(filter(None, (_misfit(*each) for each in inner)), None)


def _expected(shape: dict[str, Any], value: dict[str, Any]) -> dict[str, Any]:
    kept = (key for key in shape if not key.endswith("?") or key[:-1] in value)
    return {key.removesuffix("?"): shape[key] for key in kept}


def _not_json(path: str, cause: Text) -> DataError:
    return _refusal(msg("{path} is not JSON, or is damaged: {cause}", path=path, cause=cause))


def _refusal(message: Message, hint: Message = HOW_TO_MAKE_ONE) -> DataError:
    return DataError(error("bad-record", message, hint))
