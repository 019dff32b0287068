"""The spec so far. A draft never changes, so an input that fails leaves nothing behind."""

import os
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, Self

from evaldsl.base.chinese_names import setting_key
from evaldsl.base.diagnostics import Span, quoted
from evaldsl.checker import overrides
from evaldsl.checker.language import language_of
from evaldsl.checker.names import Names
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.settings import SETTINGS
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax import tree
from evaldsl.syntax.document import Document, files_of_views, path_in


class Draft(NamedTuple):
    statements: tuple[tree.Statement, ...] = ()
    data: object | None = None  # a path or a table, in place of the setting `data`
    given: Overrides = Overrides()  # holds for a spec file, however often that is read
    waiting: Overrides = Overrides()  # the part of it that no declaration has taken yet
    includes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # the specs that were read
    registry: Registry = BUILT_IN

    @property
    def requirements(self) -> list[tree.Requirement]:
        return [each for each in self.statements if isinstance(each, tree.Requirement)]

    @property
    def has_require(self) -> bool:
        return any(not each.warn for each in self.requirements)

    @property
    def language(self) -> str | None:
        return language_of(self.statements, self.waiting)

    @property
    def has_data(self) -> bool:
        judges = any(isinstance(each, tree.Judge) for each in self.statements)
        return self.data is not None or self.setting("data") is not None or judges

    @property
    def data_path(self) -> str | None:
        """Of the data that was loaded, unless it is a table or a stream, which do not last."""
        if not isinstance(self.data, str | os.PathLike):
            return None
        path = str(os.fspath(self.data))
        return None if path == "-" or Location.parse(path).kind() == "pipe" else path

    @property
    def names_its_data(self) -> bool:
        """Whether the spec, once saved, can be judged without being given data."""
        return self.has_data and (self.data is None or self.data_path is not None)

    def paths(self) -> Iterator[str]:
        """Of its specs and its data, whether or not a run has opened them."""
        yield from filter(None, [*self.files, self.data_path])
        of_files = [key for key, each in SETTINGS.items() if each.holds == "path"]
        for statement in self.statements:
            yield from (path_in(choice.file) for choice in statement.find(tree.Choice))
            yield from map(path_in, files_of_views(statement))
            names_a_file = isinstance(statement, tree.Model) or is_setting(statement, *of_files)
            if names_a_file and isinstance(value := getattr(statement, "value", None), tree.String):
                yield path_in(value)

    def setting(self, key: str) -> tree.Setting | None:
        settings = (each for each in self.statements if isinstance(each, tree.Setting))
        return next((each for each in settings if each.name.key == key), None)

    def request(self, shows: Iterable[tree.Show] | None = None, judging: bool = False) -> Request:
        """With `shows` in place of its own, if any are given."""
        statements = self.statements
        if shows is not None:
            statements = (*(each for each in statements if not isinstance(each, tree.Show)), *shows)
        data = () if self.data is None else (self.data,)
        document = Document(statements, files=self.files)
        return Request(document, data, judging=judging, is_draft=True, registry=self.registry)

    def with_data(self, data: object) -> Self:
        others = tuple(each for each in self.statements if not is_setting(each, "data"))
        return self._replace(statements=others, data=data)

    def with_given_settings(self) -> Self:
        """Takes in each `--set` that names a setting. A param of that name has had it by now."""
        values, names = self.waiting.values, Names(())
        taken = {name: text for name, text in values.items() if setting_key(name) in SETTINGS}
        rest = {name: text for name, text in values.items() if name not in taken}
        draft = self._replace(waiting=self.waiting._replace(values=rest))
        return draft.extended(overrides.setting(*each, names, {}) for each in taken.items())

    def without_files(self, paths: Iterable[str]) -> Self:
        """A spec that is read again may have lost a line, which must not linger here."""
        again = set(map(os.path.realpath, paths))
        return self._replace(
            statements=tuple(
                each
                for each in self.statements
                if each.span.file is None or os.path.realpath(each.span.file) not in again
            )
        )

    def extended(self, statements: Iterable[tree.Statement]) -> Self:
        """A later setting or name replaces the earlier. Within files, twice stays a mistake."""
        kept, data = list(self.statements), self.data
        values, files = dict(self.waiting.values), dict(self.waiting.models)
        from_files: set[tree.Statement] = set()
        for written in statements:
            statement = _given_to(written, values, files)
            if written.span.file:
                statement = _given_to(written, dict(self.given.values), dict(self.given.models))
            keys = keys_of(statement)
            rivals = [
                at
                for at, each in enumerate(kept)
                if not keys.isdisjoint(keys_of(each))
                and not (statement.span.file and each in from_files)
            ]
            for at in reversed(rivals):
                del kept[at]
            kept.insert(rivals[0] if rivals else len(kept), statement)
            if statement.span.file:
                from_files.add(statement)
            if is_setting(statement, "data"):
                data = None
        return self._replace(statements=tuple(kept), data=data, waiting=Overrides(values, files))


def is_setting(statement: tree.Statement, *keys: str) -> bool:
    return isinstance(statement, tree.Setting) and statement.name.key in keys


def keys_of(statement: tree.Statement) -> set[Hashable]:
    """Statements that share a key replace each other. A title is no key, so no limit is lost."""
    match statement:
        case tree.Setting(name=name):
            return {("setting", name.key)}
        case tree.About():
            return {("setting", "about")}
        case tree.Declaration(name=name):
            return {("name", name.key)}
        case tree.Relabel(side=side, olds=olds):
            labels = frozenset(map(tree.label_in, olds))
            return {("relabel", side and side.span.words.casefold(), labels)}
        case tree.Judge(models=models):
            return {("judge", name.key) for name in models}
        case tree.Accept(code=code, title=title):
            return {("accept", code.value, title and title.value)}
        case tree.Waive(title=title, groups=groups):
            return {("waive", title.value.strip(), groups and groups.span.words)}
    return {("text", statement.span.words)}


def _given_to(
    statement: tree.Statement, values: dict[str, str], files: dict[str, str]
) -> tree.Statement:
    """The declaration with the caller's value written into it, which is then used up."""
    # What an include gives stays, so the caller's value waits, for checking to compare the two.
    if isinstance(statement, tree.Param) and not statement.given:
        for name in [name for name in values if name.casefold() == statement.name.key]:
            value = overrides.param_value(statement, values.pop(name))
            statement = statement.replace(default=value)
    elif isinstance(statement, tree.Model) and statement.value is None:
        for name in [name for name in files if name.casefold() == statement.name.key]:
            path = files.pop(name)
            written = Span("--model", quoted(path), 0, len(quoted(path)))
            statement = statement.replace(value=tree.String(written, path))
    return statement
