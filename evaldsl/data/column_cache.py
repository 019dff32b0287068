"""A source that caches its converted columns, so that a session's next scan reads nothing."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

from evaldsl.data.arrays import Array
from evaldsl.data.cells.label_lists import narrowed
from evaldsl.data.cells.lists import Lists
from evaldsl.data.source import (
    Dates,
    Evidence,
    Frame,
    Labels,
    Numbers,
    Partition,
    Place,
    Source,
    Wanted,
)
from evaldsl.messages import msg


class _FrameCache:
    """What is known of one frame."""

    def __init__(self, frame: Frame) -> None:
        self.rows, self.offset = frame.rows, frame.offset
        self.answers: dict[Hashable, tuple[Any, Evidence]] = {}


class ColumnCache:
    # Translators: completes "… cannot be spread over a cluster".
    local_because = msg("columns kept in memory")

    def __init__(self, source: Source) -> None:
        self.name, self.columns = source.name, source.columns
        self.description, self.notes = source.description, source.notes
        self.sheets = source.sheets
        self._source = source
        self._partitions: list[Partition] | None = None
        self._frames: dict[tuple[int, int], _FrameCache] = {}
        self._frame_counts: dict[int, int] = {}

    def partitions(self) -> Iterator[Partition]:
        if self._partitions is not None:
            yield from self._partitions
            return
        found = []
        for partition in self._source.partitions():
            found.append(partition)
            yield partition
        self._partitions = found

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        return partial(self._read, self._source.reader(wanted))

    def review(self, evidence: Evidence) -> None:
        self._source.review(evidence)

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        return self._source.locate(partition, rows, column)

    def _read(
        self, read: Callable[[Partition], Iterator[Frame]], partition: Partition
    ) -> Iterator[Frame]:
        live = _LiveFrames(partial(read, partition))
        for place in count():
            if (partition.number, place) not in self._frames:
                frame = None if partition.number in self._frame_counts else live.at(place)
                if frame is None:
                    self._frame_counts[partition.number] = place
                    return
                self._frames[partition.number, place] = _FrameCache(frame)
            yield _CachedFrame(self._frames[partition.number, place], partial(live.at, place))


class _LiveFrames:
    """A partition's frames, read only as far as some answer is not yet known."""

    def __init__(self, begin: Callable[[], Iterator[Frame]]) -> None:
        self._begin = begin
        self._frames: Iterator[Frame] | None = None
        self._place = -1
        self._frame: Frame | None = None

    def at(self, place: int) -> Frame | None:
        if self._frames is None or place < self._place:
            self._frames, self._place = self._begin(), -1
        while self._place < place:
            self._frame = next(self._frames, None)
            self._place += 1
        return self._frame


class _CachedFrame:
    def __init__(self, cache: _FrameCache, live: Callable[[], Any]) -> None:
        self.rows, self.offset = cache.rows, cache.offset
        self._answers = cache.answers
        self._live = live
        self._seen: set[Hashable] = set()

    def labels(self, column: int) -> Labels:
        labels: Labels = self._recall(("labels", column), lambda f: narrowed(f.labels(column)))
        return labels

    def numbers(self, column: int) -> Numbers:
        numbers: Numbers = self._recall(("numbers", column), lambda f: f.numbers(column))
        return numbers

    def dates(self, column: int) -> Dates:
        dates: Dates = self._recall(("dates", column), lambda f: f.dates(column))
        return dates

    def lists(self, column: int) -> Lists:
        lists: Lists = self._recall(("lists", column), lambda f: f.lists(column))
        return lists

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        return frozenset(self._recall((keys, column), lambda f: f.search(column, keys)))

    def text(self, column: int, rows: Sequence[int]) -> list[str | None]:
        return list(self._live().text(column, rows)) if len(rows) else []

    def all_text(self, column: int) -> Array:
        return self._live().all_text(column)

    def ids(self, column: int) -> Array:
        return self._live().ids(column)

    def evidence(self) -> Evidence:
        return frozenset(self._seen)

    def _recall(self, question: Hashable, ask: Callable[[Frame], Any]) -> Any:
        if question not in self._answers:
            frame = self._live()
            before = frame.evidence()
            self._answers[question] = ask(frame), frame.evidence() - before
        answer, evidence = self._answers[question]
        self._seen |= evidence
        return answer
