"""An approval lasts only as long as the waivers that it rests on."""

from collections.abc import Iterator, Mapping
from typing import Any

from evaldsl.base import clock
from evaldsl.base.diagnostics import Diagnostic, error
from evaldsl.messages import msg


def expired_waivers(report: Mapping[str, Any], path: str) -> Iterator[Diagnostic]:
    """This only says why. Were `waivers` edited, judging again would still find the failure."""
    for waiver in report.get("waivers", ()):
        if waiver["until"] < clock.today().isoformat():
            cause = msg(
                "{path} rests on a waiver of “{requirement}”, which ended on {day} ({reason})",
                path=path,
                requirement=waiver["requirement"],
                day=waiver["until"],
                reason=waiver["reason"],
            )
            fix = msg("run `evaldsl check` again, on a model that meets the requirement")
            yield error("waiver-expired", cause, fix)
