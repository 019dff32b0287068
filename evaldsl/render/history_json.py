"""A history as JSON, with every record and every group."""

import math
from typing import Any

from evaldsl.base.formatting import Number
from evaldsl.base.history import Group, History, Timeline, Trend
from evaldsl.base.report import Findings
from evaldsl.render.json_report import dumps, to_dict


def history_json(history: History) -> str:
    """It has the keys of every JSON report, so that one reader also takes an error's."""
    report = to_dict(Findings("error" if history.left_out else None, (), history.left_out))
    return dumps(report | {"history": [_timeline(each) for each in history.timelines]})


def _timeline(timeline: Timeline) -> dict[str, Any]:
    records = [
        {
            "record": run.record,
            "time": f"{run.time:%Y-%m-%dT%H:%M:%SZ}",
            "version": run.version,
            "verdict": run.verdict,
            "changed": {role: list(map(str, names)) for role, names in run.changed.items()},
        }
        for run in timeline.runs
    ]
    requirements = [
        {
            "model": trend.model,
            "name": trend.latest.name,
            "group": dict(group) or None,
            "points": points,
        }
        for trend in timeline.trends
        for group, points in _by_group(trend, records).items()
    ]
    return {"spec": timeline.spec, "records": records, "requirements": requirements}


def _by_group(trend: Trend, records: list[dict[str, Any]]) -> dict[Group, list[dict[str, Any]]]:
    found: dict[Group, list[dict[str, Any]]] = {}
    for at, stage in trend.stages.items():
        shared = {key: records[at][key] for key in ("record", "time")}
        shared |= {"condition": stage.condition, "level": stage.level}
        for group, point in stage.points.items():
            own = {
                "value": _number(point.value),
                "limits": {operator: _number(limit) for operator, limit in point.limits},
                "status": point.status,
                "waiver": point.waiver,
            }
            found.setdefault(group, []).append(shared | own)
    return found


def _number(number: Number | None) -> Number | str | None:
    return str(number) if isinstance(number, float) and math.isinf(number) else number
