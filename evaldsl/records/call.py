"""A `check` as it was asked for, in a form that can be asked again from another folder."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from evaldsl.base.chinese_names import setting_key
from evaldsl.base.diagnostics import quoted
from evaldsl.base.working_folder import on_disk, real_path
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.settings import SETTINGS
from evaldsl.data.paths import base_depth, files_at
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request
from evaldsl.messages import msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.records.inputs import STDIN
from evaldsl.syntax.document import load_file, load_text
from evaldsl.syntax.folders import load_folder

IN_MEMORY = msg("a table in memory")

# Tables in memory, by the case-folded name of their model. That of the data itself is None.
Tables = Mapping[str | None, object]
NO_TABLES: Tables = {}


class Call(NamedTuple):
    spec: str | None  # None where only the text was given
    text: str
    folder: str  # where the paths in such a text start from
    data: tuple[str, ...]
    given: Overrides
    strict: bool
    metrics: tuple[str, ...] = ()  # the files of Python, which only the caller may have run
    registry: Registry = BUILT_IN
    tables: Tables = NO_TABLES  # in place of `data` and of the files in `given`

    @classmethod
    def of(cls, request: Request) -> "Call":
        spec, folder = request.document.file, "."
        if spec is not None and Location(spec).kind() not in ("file", "folder"):
            # A pipe cannot be read again, so its text stands in for it.
            folder, spec = os.path.dirname(spec), None
        data = tuple(each for each in request.data if isinstance(each, str))
        tables: dict[str | None, object] = (
            {None: request.first} if request.data and not data else {}
        )
        tables.update(request.tables.items())
        files = {
            key: it for key, it in request.given.models.items() if key.casefold() not in tables
        }
        given, registry = request.given._replace(models=files), request.registry
        text = request.document.text
        return cls(
            spec, text, folder, data, given, request.strict, registry.files, registry, tables
        )

    def request(self) -> Request:
        """Reads the spec as it is now."""
        if self.spec is not None:
            document = (load_folder if os.path.isdir(on_disk(self.spec)) else load_file)(self.spec)
        elif self.folder == ".":
            document = load_text(self.text)
        else:
            document = load_text(self.text, os.path.join(self.folder, "-e"))
            document = document._replace(file=None, files=document.files[1:])
        data = (self.tables[None],) if None in self.tables else self.data
        tables = {model: table for model, table in self.tables.items() if model is not None}
        models = {**self.given.models, **dict.fromkeys(tables, str(IN_MEMORY))}
        given = self.given._replace(models=models)
        return Request(document, data, given, tables, strict=self.strict, registry=self.registry)

    def seen_from(self, home: str) -> "Call":
        """The same call for someone whose current folder is `home`."""
        values = {
            name: _path_setting(text, home) if holds_path(name) else text
            for name, text in self.given.values.items()
        }
        models = {name: _data_from(home, file) for name, file in self.given.models.items()}
        return self._replace(
            spec=self.spec and path_from(home, self.spec),
            folder=path_from(home, self.folder) if self.spec is None else ".",
            data=tuple(_data_from(home, each) for each in self.data),
            given=Overrides(values, models),
            metrics=tuple(path_from(home, each) for each in self.metrics),
        )


def path_from(home: str, path: str) -> str:
    """A relative path that keeps the links in `path`, since where they lead may change."""
    real_home, whole = Path(real_path(home)), Path(Location(path).absolute().path)
    for folder in (whole, *whole.parents):
        real = Path(os.path.realpath(folder))
        # Below a link, `..` is not the folder that it seems to be.
        if folder.name == ".." or real_home.is_relative_to(real):
            whole = real / whole.relative_to(folder)
            break
    if whole.anchor != real_home.anchor:
        return whole.as_posix()
    return Path(os.path.relpath(whole, real_home)).as_posix()


def _data_from(home: str, name: str) -> str:
    given = Location.parse(name)
    if name == STDIN or not given.is_local:
        return name
    name = given.path
    names, depth = given.parsed.parts, base_depth(given)
    if depth == len(names):
        path = path_from(home, name)
        return f"./{path}" if path == STDIN else path
    folder = path_from(home, os.path.join("", *names[:depth], ""))
    return "/".join([glob.escape(folder), *names[depth:]])


def holds_path(name: str) -> bool:
    key = setting_key(name)
    return key in SETTINGS and SETTINGS[key].holds == "path"


def _path_setting(text: str, home: str) -> str:
    if text.startswith(('"', "“")):
        return quoted(_data_from(home, text.strip()[1:-1].replace('""', '"')))
    # A param may have the name of such a setting, and then its value is no path.
    given = Location.parse(text)
    return _data_from(home, text) if files_at(given) or given.kind() == "folder" else text
