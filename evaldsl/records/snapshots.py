"""One record, reduced to what a history compares."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple, get_args

from evaldsl.base.formatting import to_float
from evaldsl.base.history import Group, Point, Run, Stage
from evaldsl.base.report import Level, Limit, Status, Verdict, worst_verdict
from evaldsl.base.values import MIRRORED
from evaldsl.messages import Text
from evaldsl.output.report_files import table_name
from evaldsl.records.call import holds_path
from evaldsl.records.conditions import Condition, RecordedSpec
from evaldsl.records.reading import Record, damaged, read_record

Entry = Mapping[str, Any]
ROLES = ("spec", "data", "artifact")

_UPWARDS = re.compile(r"^(\.\./)+")
_LEVELS, _STATUSES, _VERDICTS = get_args(Level), get_args(Status), get_args(Verdict)


class Input(NamedTuple):
    name: Text
    content: str | None  # a hash or the text itself; None where it left no trace


class Judged(NamedTuple):
    model: str
    quantity: str | None
    stage: Stage


class Snapshot(NamedTuple):
    spec: str | None
    run: Run
    inputs: Mapping[str, list[Input]]  # by role
    requirements: list[Judged]


class _WrongKey(Exception):
    """The argument is a key whose value no release has written."""


def snapshots_of(path: str) -> list[Snapshot]:
    """One for each spec. Raises `DataError` for anything but a whole record."""
    record = read_record(path)
    by_spec: dict[str | None, list[Entry]] = {}
    try:
        if _verdict(record.report["models"]) != record.report["verdict"]:
            raise _WrongKey("verdict")
        for model in record.report["models"]:
            by_spec.setdefault(_typed(model, "spec", str | None), []).append(model)
        return [_snapshot(path, record, *each) for each in by_spec.items()]
    except _WrongKey as wrong:
        raise damaged(path, wrong.args[0]) from None


def _snapshot(path: str, record: Record, spec: str | None, models: list[Entry]) -> Snapshot:
    """`spec` is one of a folder's."""
    call = record.call
    is_of_folder = any("specs" in file for file in record.report["record"]["files"])
    written = _recorded_spec("" if is_of_folder else call.text, tuple(call.given.values.items()))
    name = _as_recorded(spec, record) if spec and is_of_folder else call.spec
    return Snapshot(
        name and _anchorless(name),
        Run(path, _time(record.time), record.version, _verdict(models), {}),
        _inputs(record, spec),
        [each for model in models for each in _requirements(model, written)],
    )


def _as_recorded(spec: str, record: Record) -> str:
    """A model names its spec from wherever `check` ran, which a history must not depend on."""
    own = [
        it["path"] for it in record.report["record"]["files"] if spec in _typed(it, "specs", list)
    ]
    names = spec.replace("\\", "/").split("/")[::-1]

    def likeness(path: str) -> list[bool]:
        return list(map(str.__eq__, path.split("/")[::-1], names))

    return max(own, key=likeness, default=spec)


def _verdict(models: list[Entry]) -> Verdict:
    if verdict := worst_verdict(_among(model, "verdict", _VERDICTS) for model in models):
        return verdict
    raise _WrongKey("models")


@lru_cache(maxsize=64)
def _recorded_spec(text: str, given: tuple[tuple[str, str], ...]) -> RecordedSpec:
    return RecordedSpec(text, dict(given))


def _anchorless(path: str) -> str:
    """Without the way up from the record's folder, which says only where that was kept."""
    return _UPWARDS.sub("", path)


def _time(text: str) -> datetime:
    try:
        return datetime.strptime(text, "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=UTC)
    except ValueError:
        raise _WrongKey("record.time") from None


def _inputs(record: Record, spec: str | None) -> dict[str, list[Input]]:
    call = record.call
    inputs: dict[str, list[Input]] = {role: [] for role in ROLES}
    for file in record.report["record"]["files"]:
        if "specs" in file and spec not in _typed(file, "specs", list):
            continue
        path = file["path"]
        # The first release wrote no roles, and had no artifacts.
        is_spec = path == call.spec or path.lower().endswith(".eval")
        role = _among(file, "role", ROLES) if "role" in file else "spec" if is_spec else "data"
        inputs[role].append(Input(_anchorless(path), file["sha256"]))
    inputs["data"] += (Input(table_name(key), it) for key, it in record.tables.items())
    if call.spec is None:
        inputs["spec"].append(Input("-e", call.text))
    for name, text in sorted(call.given.values.items()):
        if not holds_path(name):
            inputs["spec"].append(Input(f"--set {name}", f"{name}={text}"))
    if call.strict:
        inputs["spec"].append(Input("--strict", "--strict"))
    return inputs


def _requirements(model: Entry, spec: RecordedSpec) -> Iterator[Judged]:
    """The results of one requirement follow each other, one for each group."""
    model_name = _typed(model, "name", str)
    current, condition = None, None
    points: dict[Group, Point] = {}
    for result in _typed(model, "results", list):
        key = (result.get("name"), result.get("level"), result.get("line"), result.get("file"))
        group = _group(result)
        if key != current or group in points:
            current, points = key, {}
            name, level = _typed(result, "name", str), _among(result, "level", _LEVELS)
            text = _typed(result, "condition", str | None)
            condition = spec.condition(text or spec.text_of(name, _typed(result, "line", int)))
            percent = bool(result.get("percent", condition and condition.percent))
            stage = Stage(name, text or (condition and condition.text), level, percent, points)
            yield Judged(model_name, condition and condition.quantity, stage)
        points[group] = _point(result, condition)
    if current is None:
        raise _WrongKey("results")


def _group(result: Entry) -> Group:
    group = _typed(result, "group", dict | None) or {}
    if not all(value is None or type(value) is str for value in group.values()):
        raise _WrongKey("group")
    return tuple(group.items())


def _point(result: Entry, condition: Condition | None) -> Point:
    status = _among(result, "status", _STATUSES)
    value = _number(result.get("value", ""), "value")
    if "limits" in result:
        value = _number(result.get("measured", ""), "measured")
        limits = tuple(map(_limit, _typed(result, "limits", dict).items()))
    else:
        limits = condition.limits if condition else ()
        value = None if condition and condition.has_limit_first else value
    if waiver := _typed(result, "waiver", dict | None):
        waiver = {key: _typed(waiver, key, str) for key in ("until", "reason")}
    return Point(status, value, limits or (condition.limits if condition else ()), waiver or None)


def _limit(pair: tuple[str, Any]) -> Limit:
    if pair[0] not in MIRRORED or (value := _number(pair[1], "limits")) is None:
        raise _WrongKey("limits")
    return Limit(pair[0], value)


def _number(value: Any, key: str) -> float | None:
    if value is None:
        return None
    if value in ("inf", "-inf"):
        return float(value)
    if type(value) not in (int, float) or not math.isfinite(to_float(value)):
        raise _WrongKey(key)
    number: float = value
    return number


def _typed(entry: Entry, key: str, kind: Any) -> Any:
    if not isinstance(value := entry.get(key), kind):
        raise _WrongKey(key)
    return value


def _among(entry: Entry, key: str, choices: tuple[str, ...]) -> Any:
    if (value := entry.get(key)) not in choices:
        raise _WrongKey(key)
    return value
