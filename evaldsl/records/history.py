"""Follows each requirement through stored records. It reads only them, and verifies nothing."""

import os
from collections.abc import Iterable, Sequence

from evaldsl.base.diagnostics import DataError, Diagnostic, error
from evaldsl.base.history import History, Stage, Timeline, Trend
from evaldsl.base.limits import check_records
from evaldsl.base.pairing import Likeness, paired
from evaldsl.base.progress import tracked
from evaldsl.data.paths import files_at
from evaldsl.data.problems import unreadable
from evaldsl.data.storage import Location
from evaldsl.messages import Text, msg
from evaldsl.records.reading import HOW_TO_MAKE_ONE
from evaldsl.records.snapshots import ROLES, Input, Judged, Snapshot, snapshots_of


def _are_known(old: Judged, new: Judged) -> bool:
    """Whether both records tell what is measured, and not only a title."""
    return bool(old.quantity and new.quantity)


# How a requirement is known again, the surest way first. A title that now stands for another
# quantity is not the same requirement, since their values do not compare.
_LIKENESSES: tuple[Likeness[Judged], ...] = (
    Likeness(lambda it: (it.model, it.stage.name, it.stage.level, it.stage.condition)),
    Likeness(lambda it: (it.model, it.quantity, it.stage.name), _are_known),
    Likeness(lambda it: (it.model, it.quantity, it.stage.level), _are_known),
    Likeness(lambda it: (it.model, it.quantity), _are_known),
    Likeness(lambda it: (it.model, it.stage.name), lambda old, new: not _are_known(old, new)),
)


def history_of(names: Iterable[str], *, one_spec: bool = False) -> History:
    """`names` are records, folders of them, or globs."""
    paths, left_out = _records_at(names)
    check_records(len(paths))
    snapshots: list[Snapshot] = []
    for path in tracked(paths, msg("reading the records")):
        try:
            snapshots += snapshots_of(path)
        except DataError as problem:
            left_out += (each._replace(file=path, fix=None) for each in problem.diagnostics)
    if left_out and left_out[-1].fix is None:
        fix = msg("restore each such file, or move it out of the records")
        left_out[-1] = left_out[-1]._replace(fix=fix)
    by_spec: dict[str | None, list[Snapshot]] = {}
    for snapshot in sorted(snapshots, key=lambda each: each.run.time):
        by_spec.setdefault(None if one_spec else snapshot.spec, []).append(snapshot)
    timelines = sorted(map(_timeline, by_spec.values()), key=lambda each: each.spec or "")
    return History(timelines, tuple(left_out))


def pattern_for(name: str) -> str:
    return os.path.join(name, "**", "*.[jJ][sS][oO][nN]") if os.path.isdir(name) else name


def _records_at(names: Iterable[str]) -> tuple[list[str], list[Diagnostic]]:
    paths: dict[str, str] = {}
    problems: list[Diagnostic] = []
    for name in names:
        try:
            found = [file.path for file in files_at(Location(pattern_for(name)))]
        except OSError as fault:
            problems += unreadable(name, fault).diagnostics
            continue
        if not found:
            cause = msg("there is no record at {path}", path=name)
            problems.append(error("file-not-found", cause, HOW_TO_MAKE_ONE)._replace(file=name))
        for path in found:
            paths.setdefault(os.path.realpath(path), path)
    return list(paths.values()), problems


def _timeline(snapshots: Sequence[Snapshot]) -> Timeline:
    runs = []
    for at, snapshot in enumerate(snapshots):
        before = snapshots[at - 1] if at else None
        changed = {
            role: _changed(before.inputs[role], snapshot.inputs[role]) if before else []
            for role in ROLES
        }
        runs.append(snapshot.run._replace(changed=changed))
    return Timeline(snapshots[-1].spec, runs, _trends(snapshots))


def _changed(before: Sequence[Input], after: Sequence[Input]) -> list[Text]:
    """By content, since each release may keep the same file under another name."""
    old, new = [each.content for each in before], [each.content for each in after]
    if old == new and None not in new:
        return []
    known, kept = set(old) - {None}, set(new)
    names = [each.name for each in after if each.content not in known]
    if len(before) > len(after) or not names:
        names += (each.name for each in before if each.content not in kept)
    # Otherwise the same files play other parts, as when the candidate and the baseline swap.
    moved = (now.name for was, now in zip(old, after, strict=False) if was != now.content)
    return list(dict.fromkeys(names or moved)) or [max(before, after, key=len)[-1].name]


def _trends(snapshots: Sequence[Snapshot]) -> list[Trend]:
    """In the order of the latest spec, and then those that it no longer has, the oldest first."""
    latest: list[Judged] = []  # one for each trend, the most recently judged first
    stages: dict[int, dict[int, Stage]] = {}  # by the id of that one, and then by run
    for run, snapshot in enumerate(snapshots):
        pairs = paired(latest, snapshot.requirements, _LIKENESSES)
        latest = [*snapshot.requirements, *(old for old, new in pairs if old and not new)]
        for old, new in pairs:
            if new:
                stages[id(new)] = stages.pop(id(old)) if old else {}
                stages[id(new)][run] = new.stage
    trends = [Trend(each.model, stages[id(each)]) for each in latest]
    current = len(snapshots[-1].requirements)
    return trends[:current] + sorted(trends[current:], key=lambda each: min(each.stages))
