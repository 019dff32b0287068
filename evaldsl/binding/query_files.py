"""The columns of a ranking: their roles in the file, and what is left once a row is a query."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from evaldsl.base.diagnostics import Diagnostic, Span, error, quoted
from evaldsl.binding.columns import (
    File,
    HeaderError,
    add_one_of,
    add_setting,
    column_in,
    column_key,
    listed,
    naming,
)
from evaldsl.data.retrieval.judging import Judged, JudgedFile
from evaldsl.data.retrieval.reading import Roles
from evaldsl.data.source import Source
from evaldsl.ir.spec import Settings
from evaldsl.messages import Message, Text, msg

_WHOLE_QUERIES = msg(
    "slices, groups and `exclude` pick whole queries; "
    "use a column that is the same in all rows of a query"
)


def is_trec(settings: Settings) -> bool:
    return bool(settings.value("layout") == "trec")


class RoleFinder:
    """`model` is the one in whose braces a lacking setting belongs."""

    def __init__(self, source: Source, settings: Settings, model: str | None = None) -> None:
        self._file, self._settings, self._model = File(source), settings, model

    def of_run(self, grades: bool | None, needs_items: bool, needs_queries: bool) -> Roles:
        """`grades` says whether it must hold them too. With None they are read if it does."""
        if is_trec(self._settings):
            return Roles((0,), (2,), score=4)
        relevant = self._set("relevant") if self._holds("relevant", grades) else None
        if (retrieved := self._set("retrieved")) is not None:
            query = self._query() or (self._rows_named() if needs_queries else ())
            return self._with_others(Roles(query, retrieved=retrieved, relevant=relevant))
        query, score = self._query(), self._file.role("score", self._settings)
        if score is None:
            raise self._lacks("score")
        grade = None
        if relevant is None and self._holds("truth", grades):
            grade = self._grade({*query, score}, bool(grades))
        item = self._item(query, needs_items or grade is None)
        return self._with_others(Roles(query, item, score, grade, relevant=relevant))

    def of_labels(self) -> Roles:
        if is_trec(self._settings):
            return Roles((0,), (2,), grade=3)
        if (relevant := self._set("relevant")) is not None:
            return self._with_others(Roles(self._query() or self._rows_named(), relevant=relevant))
        if not (query := self._query()):
            raise self._lacks("query")
        item = self._item(query, True)
        return self._with_others(Roles(query, item, grade=self._grade({*query, *item}, True)))

    def _holds(self, key: str, grades: bool | None) -> bool:
        if grades is None and key in self._settings:
            return self._file.has(self._settings.value(key))
        return grades is not False

    def _set(self, key: str) -> int | None:
        if key not in self._settings:
            return None
        name, file = self._settings.value(key), self._file
        if not file.has(name) and any(at.startswith(f"{name}.") for at in file.source.columns):
            cause = msg(
                "{name} in {file} is an object, so each of its keys is read as a column",
                name=quoted(name),
                file=file.name,
            )
            fix = msg("save a list: {code}", code='["d7", "d3"], [["d7", 2], ["d3", 1]]')  # code
            raise HeaderError(error("type", cause, fix, self._settings.span(key)))
        return file.role(key, self._settings)

    def _query(self) -> tuple[int, ...]:
        if (column := self._set("query")) is not None:
            return (column,)
        if "retrieved" in self._settings:
            return ()
        if len(named := self._file.named_like("query")) != 1:
            raise self._lacks("query")
        return (named[0],)

    def _rows_named(self) -> tuple[int, ...]:
        """What joins files that have one row for each query."""
        if self._settings.value("pair") == "position":
            return ()
        named = self._file.ids(self._settings) or self._file.named_like("query")[:1]
        if not named:
            raise self._lacks("query")
        return tuple(named)

    def _item(self, query: Collection[int], is_needed: bool) -> tuple[int, ...]:
        settings, file = self._settings, self._file
        found = () if "id" in settings else self._only("id", file.named_like("item"), query)
        found = found or tuple(at for at in file.ids(settings) if at not in query)
        if not found and (is_needed or "id" in settings or settings.value("ties") == "trec"):
            raise self._lacks("id")
        return found

    def _grade(self, taken: Collection[int], is_needed: bool) -> int | None:
        column = self._file.role("truth", self._settings, taken)
        if column is None:
            column = next(iter(self._only("truth", self._file.named_like("grade"), taken)), None)
        if column is None and is_needed:
            raise self._lacks("truth")
        return column

    def _only(self, key: str, named: list[int], taken: Collection[int]) -> tuple[int, ...]:
        free = tuple(at for at in named if at not in taken)
        if free[1:]:
            self._file.refuse_namesakes(free)
            names = list(map(self._file.name_of, free))
            cause = msg(
                "{names} in {file} could each be the `{setting}`",
                names=listed(names),
                file=self._file.name,
                setting=key,
            )
            fix = add_one_of(f"{key} = {quoted(name)}" for name in names)
            raise HeaderError(error("ambiguous-column", cause, fix))
        return free

    def _with_others(self, roles: Roles) -> Roles:
        for column in {roles.score, roles.retrieved} & {roles.grade, roles.relevant} - {None}:
            name = quoted(self._file.name_of(column or 0))
            cause = msg("column {name} cannot both rank the items and grade them", name=name)
            raise HeaderError(error("ambiguous-column", cause, msg("name two different columns")))
        return roles._replace(others=tuple(self._file.positions - roles.wanted.keys()))

    def _lacks(self, key: str) -> HeaderError:
        about: dict[str, Any] = {
            "file": self._file.name,
            "columns": listed(self._file.source.columns),
        }
        cause = {
            "query": msg("no column of {file} names the queries; it has {columns}", **about),
            "id": msg("no column of {file} names the items; it has {columns}", **about),
            "score": msg("no column of {file} scores the items; it has {columns}", **about),
            "truth": msg("no column of {file} grades the items; it has {columns}", **about),
        }[key]
        fix: Message = add_setting(naming(key), self._model)
        if key == "truth":
            fix = msg('{fix}, or `labels = "FILE"` if another file holds it', fix=fix)
        elif key == "score":
            fix = msg("{fix}; the highest score comes first, so a rank is no score", fix=fix)
        return HeaderError(error("missing-column", cause, self._file.reading_fix() or fix))


class QueryFile(File):
    """A file as its table of queries, which lacks the columns that describe items."""

    def __init__(
        self, table: Source, first: int, judged: Judged, own: JudgedFile, doubts: list[Diagnostic]
    ) -> None:
        super().__init__(table, first)
        self.is_retrieved_only, self._doubts = judged.are_retrieved_only, doubts
        self._query = tuple(range(first, first + len(own.roles.query)))
        self.facts: Mapping[Text, Text] = dict(_facts(own))
        names = dict(enumerate(own.source.columns))
        self.of_items = [name for at, name in names.items() if not self.has(name)]
        self.score_name = "" if own.roles.score is None else names[own.roles.score]
        self.has_ties = bool(own.run and own.run.ranks.ties_matter)
        self.lacks_queries = bool((own.own[judged.kept] < 0).any())
        self._has_lists = own.roles.has_lists

    def find(self, name: str, at: Span | None) -> int | None:
        if at is not None and column_key(name) in map(column_key, self.of_items):
            cause = msg(
                "column {name} of {file} describes items, so it would split a query",
                name=quoted(name),
                file=self.name,
            )
            fix = msg("the lists are summed up in `n_retrieved`, `n_relevant` and `relevant_ranks`")
            raise HeaderError(error("type", cause, fix if self._has_lists else _WHOLE_QUERIES, at))
        return super().find(name, at)

    def role(self, role: str, settings: Settings, taken: Collection[int] = ()) -> int | None:
        cause = msg(
            "this needs the `{role}` of one row, and a ranking is judged by whole queries",
            role=role,
        )
        fix = msg(
            "use a metric such as `NDCG(k = 10)`, `MRR` or `recall_at(k = 10)`, "
            "and slice by columns that describe a query"
        )
        raise HeaderError(error("type", cause, fix))

    def ids(self, settings: Settings) -> tuple[int, ...]:
        if self._query:
            return self._query
        if "id" in settings:
            return tuple(column_in([self], at, settings.span("id")) for at in settings.value("id"))
        return tuple(self.named_like("id")[:1])

    def notes(self, settings: Settings) -> list[Diagnostic]:
        return [*(note for note in self.source.notes if note.code != "empty-rows"), *self._doubts]


def _facts(file: JudgedFile) -> Iterator[tuple[str, Message]]:
    roles = file.roles
    columns = {"truth": roles.grade, "score": roles.score, "retrieved": roles.retrieved}
    for key, at in (*columns.items(), ("relevant", roles.relevant)):
        if at is not None:
            yield key, msg("column {name}", name=quoted(file.source.columns[at]))
