"""Which row of one file goes with which of another: by id, or by position."""

from typing import NamedTuple

from evaldsl.base.diagnostics import DataError, SpecError, error, quoted
from evaldsl.base.parallel import Executor
from evaldsl.base.report import Fact
from evaldsl.binding.columns import File, HeaderError, listed, own_truth
from evaldsl.binding.relabelling import class_cell
from evaldsl.counting.counter import Counter
from evaldsl.data.files import Files
from evaldsl.data.source import Source
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import AsLabel, Column, IsTrue, Not, SameLabel, all_of
from evaldsl.ir.spec import Settings
from evaldsl.messages import Text, listing, msg, plural


def described(source: Source) -> Text:
    return msg("{name} ({description})", name=source.name, description=source.description)


class Paired(NamedTuple):
    file: File
    settings: Settings


class Pairing:
    def __init__(self, files: Files, executor: Executor) -> None:
        self._files, self._executor = files, executor

    def is_known(self, main: Paired, other: Paired) -> bool:
        """Whether two files say which of their rows go together."""
        if main.settings.keys() & {"id", "pair", "query", "layout"}:
            return True
        try:
            return not self._only_numbered(main, other, *self._ids(main, other))
        except SpecError:
            return False

    def join(self, main: Paired, others: list[Paired]) -> tuple[Source, list[Fact], bool]:
        """The joined source, how each file was joined, and whether any was by id."""
        from evaldsl.data.join.joined import Side

        sides, facts, unproven = [], [], []
        for other in others:
            ours, theirs = self._ids(main, other)
            if self._only_numbered(main, other, ours, theirs):
                if self._truths(main, other) is None:
                    raise self._only_numbers(main, other, ours)
                unproven.append((other, ours))
            sides.append(
                Side(other.file.source, ours, tuple(at - other.file.first for at in theirs))
            )
            file, ids = described(other.file.source), listed(map(other.file.name_of, theirs))
            how = (
                msg("{file}, joined by {ids}", file=file, ids=ids)
                if theirs
                else msg("{file}, paired by position", file=file)
            )
            # Translators: labels a second file that is joined to the data.
            facts.append(Fact(msg("with"), how))
        joined = self._files.join(main.file.source, sides)
        for other, ours in unproven:
            truths = zip(self._truths(main, other) or (), (main, other), strict=True)
            a, b = (class_cell(at, side.settings, "truth") for at, side in truths)
            if Counter(joined, self._executor).count(Query(Not(IsTrue(SameLabel(a, b))))):
                raise self._only_numbers(main, other, ours, disagree=True)
        for other, side in zip(others, sides, strict=True):
            if not side.ids:
                self._insist_on_same_order(main, other, joined)
        return joined, facts, any(side.ids for side in sides)

    def _insist_on_same_order(self, main: Paired, other: Paired, joined: Source) -> None:
        """Rows that are paired by position must not have the same ids in another order."""
        from evaldsl.data.join.ids import counts_up, shared_ids

        try:
            ours, theirs = main.file.ids(main.settings), other.file.ids(other.settings)
        except SpecError:
            return
        if not ours or len(ours) != len(theirs):
            return
        own = tuple(at - other.file.first for at in theirs)
        both = ((main.file.source, ours), (other.file.source, own))
        if any(counts_up(source, ids[0], self._executor) for source, ids in both):
            return
        alike = (
            SameLabel(AsLabel(Column(a)), AsLabel(Column(b)))
            for a, b in zip(ours, theirs, strict=True)
        )
        rows = Counter(joined, self._executor).count(Query(Not(all_of(alike))))
        if rows and shared_ids(*both[0], *both[1], self._executor)[0]:
            cause = plural(
                rows,
                "{one} and {other} share ids, but {count:,} row would be paired with another id",
                "{one} and {other} share ids, but {count:,} rows would be paired with another id",
                one=main.file.name,
                other=other.file.name,
            )
            fix = msg('remove `pair = "position"`, so that they are joined by id')
            raise DataError(error("rows-differ", cause, fix))

    def _ids(self, main: Paired, other: Paired) -> tuple[tuple[int, ...], tuple[int, ...]]:
        if "position" in (other.settings.value("pair"), main.settings.value("pair")):
            return (), ()
        ours, theirs = main.file.ids(main.settings), other.file.ids(other.settings)
        if ours and len(ours) == len(theirs):
            return ours, theirs
        if lacking := [side.file.name for side, ids in ((main, ours), (other, theirs)) if not ids]:
            cause = msg(
                "nothing says which row of {other} goes with which of {one}: "
                "no id column was found in {files}",
                one=main.file.name,
                other=other.file.name,
                files=listing(lacking),
            )
        else:
            cause = msg(
                "nothing says which row of {other} goes with which of {one}: "
                "their ids differ in length",
                one=main.file.name,
                other=other.file.name,
            )
        both = [name for name in main.file.source.columns if other.file.has(name)]
        fix = msg(
            'add `id = {name}`, or `pair = "position"` if their rows are in the same order',
            name=next((quoted(name) for name in both if "id" in name.lower()), msg('"COLUMN"')),
        )
        raise HeaderError(error("missing-setting", cause, fix))

    def _only_numbered(
        self, main: Paired, other: Paired, ours: tuple[int, ...], theirs: tuple[int, ...]
    ) -> bool:
        from evaldsl.data.join.ids import counts_up

        return (
            bool(ours)
            and not any(key in side.settings for side in (main, other) for key in ("id", "pair"))
            and counts_up(main.file.source, ours[0], self._executor)
            and counts_up(other.file.source, theirs[0] - other.file.first, self._executor)
        )

    def _truths(self, *sides: Paired) -> list[int] | None:
        found = [own_truth(side.file, side.settings) for side in sides]
        known = [column for column in found if column is not None]
        return known if len(known) == len(found) else None

    def _only_numbers(
        self, main: Paired, other: Paired, ids: tuple[int, ...], disagree: bool = False
    ) -> SpecError:
        name = quoted(main.file.name_of(ids[0]))
        cause = msg(
            "{name} only numbers the rows of {one} and {other}",
            name=name,
            one=main.file.name,
            other=other.file.name,
        )
        if disagree:
            cause = msg("{cause}, and their truths disagree", cause=cause)
        fix = msg(
            'add `pair = "position"` if their rows are in the same order, '
            "or `id = {name}` if it is a real id",
            name=name,
        )
        return SpecError(error("missing-setting", cause, fix))
