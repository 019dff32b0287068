"""Follows each requirement through stored records. It reads only them, and verifies nothing."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence

from evaldsl.base.diagnostics import DataError, Diagnostic, error
from evaldsl.base.history import History, Stage, Timeline, Trend
from evaldsl.base.limits import check_records
from evaldsl.base.progress import tracked
from evaldsl.data.paths import files_at
from evaldsl.data.problems import unreadable
from evaldsl.data.storage import Location
from evaldsl.messages import Text, msg
from evaldsl.records.reading import HOW_TO_MAKE_ONE
from evaldsl.records.snapshots import ROLES, Input, Judged, Snapshot, snapshots_of

# How a requirement is known again, the surest way first. A title that now stands for another
# quantity is not the same requirement, since their values do not compare.
_LIKENESSES: tuple[Callable[[Judged], Hashable], ...] = (
    lambda each: (each.stage.name, each.stage.level, each.stage.condition),
    lambda each: each.quantity and (each.quantity, each.stage.name),
    lambda each: each.quantity and (each.quantity, each.stage.level),
    lambda each: each.quantity,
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
    runs, follower = [], _Follower()
    for at, snapshot in enumerate(snapshots):
        before = snapshots[at - 1] if at else None
        changed = {
            role: _changed(before.inputs[role], snapshot.inputs[role]) if before else []
            for role in ROLES
        }
        runs.append(snapshot.run._replace(changed=changed))
        follower.take(at, snapshot.requirements)
    return Timeline(snapshots[-1].spec, runs, follower.trends())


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


class _Follower:
    def __init__(self) -> None:
        self._stages: list[dict[int, Stage]] = []
        self._last: list[Judged] = []
        self._by_model: dict[str, list[int]] = {}  # the trends, the most recently judged first
        self._current: list[int] = []

    def take(self, run: int, requirements: Sequence[Judged]) -> None:
        self._current = []
        for model in dict.fromkeys(each.model for each in requirements):
            own = [each for each in requirements if each.model == model]
            earlier = self._by_model.get(model, [])
            matches = self._matched(own, earlier)
            for at, judged in enumerate(own):
                if at not in matches:
                    matches[at] = len(self._stages)
                    self._stages.append({})
                    self._last.append(judged)
                self._stages[matches[at]][run] = judged.stage
                self._last[matches[at]] = judged
            taken = [matches[at] for at in range(len(own))]
            self._by_model[model] = list(dict.fromkeys([*taken, *earlier]))
            self._current += taken

    def trends(self) -> list[Trend]:
        """In the order of the latest spec, and then those that it no longer has."""
        order = dict.fromkeys([*self._current, *range(len(self._stages))])
        return [Trend(self._last[at].model, self._stages[at]) for at in order]

    def _matched(self, own: Sequence[Judged], earlier: Sequence[int]) -> dict[int, int]:
        matches: dict[int, int] = {}
        free = dict.fromkeys(earlier)
        for likeness in (*_LIKENESSES, _title):
            by_key: dict[Hashable, list[int]] = {}
            for each in free:
                by_key.setdefault(likeness(self._last[each]), []).append(each)
            for at, judged in enumerate(own):
                alike = (each for each in by_key.get(likeness(judged) or (), ()) if each in free)
                if likeness is _title and judged.quantity:
                    alike = (each for each in alike if not self._last[each].quantity)
                if at not in matches and (trend := next(alike, None)) is not None:
                    matches[at] = trend
                    del free[trend]
        return matches


def _title(judged: Judged) -> Hashable:
    """The last resort, where it is all that one of the two records tells."""
    return (judged.stage.name,)
