"""A draft as the text of a spec that is to live in a given folder."""

import re
from contextlib import suppress

from evaldsl.base.addresses import seen_from
from evaldsl.base.diagnostics import Error, quoted
from evaldsl.checker.settings import SETTINGS
from evaldsl.data.storage import Location
from evaldsl.session.draft import Draft
from evaldsl.syntax import tree
from evaldsl.syntax.document import files_of_views, load_file, path_in

_LINE_START = re.compile(r"\n[ \t]*(?=\S)")
_SECTIONS: tuple[tuple[type[tree.Statement], ...], ...] = (
    (tree.Include,),
    (tree.Setting, tree.Relabel, tree.About),
    (tree.Param,),
    (tree.Model, tree.Judge),
    (tree.Slice, tree.Let, tree.Exclude),
    (tree.Requirement, tree.Waive, tree.Accept),
    (tree.Show,),
)


def spec_text(draft: Draft, folder: str) -> str:
    """Data that has no lasting path, such as a table in memory, is left for the caller to give."""
    lines: list[tuple[type[tree.Statement], str]] = []
    if (data := draft.data_path) is not None:
        lines.append((tree.Setting, f"data = {_path(folder, data)}"))
    homes = _standing_includes(draft, folder)
    for statement in sorted(draft.statements, key=_order_of_settings):
        if statement not in homes:
            lines.append((type(statement), _LINE_START.sub("\n    ", _spelled(statement, folder))))
        elif isinstance(statement, tree.Requirement):
            # Where its requirements stood, so that the results keep their order.
            lines.append((tree.Requirement, homes[statement]))
    lines += [
        (tree.Include, each) for each in homes.values() if (tree.Requirement, each) not in lines
    ]
    sections = (
        "".join(f"{line}\n" for kind, line in dict.fromkeys(lines) if kind in kinds)
        for kinds in _SECTIONS
    )
    return "\n".join(filter(None, sections))


def _order_of_settings(statement: tree.Statement) -> int:
    return (
        list(SETTINGS).index(statement.name.key)
        if isinstance(statement, tree.Setting)
        else len(SETTINGS)
    )


def _standing_includes(draft: Draft, folder: str) -> dict[tree.Statement, str]:
    """The statements that an `include` still gives unchanged, each with that `include`.

    Any other file's are written out.
    """
    homes: dict[tree.Statement, str] = {}
    kept = {_as_declared(each): each for each in draft.statements}
    for path in draft.includes:
        with suppress(Error):
            document = load_file(path)
            own = [kept.get(_as_declared(each)) for each in document.statements]
            if not document.mistakes and all(own):
                params = (each for each in own if isinstance(each, tree.Param))
                given = (value for each in params for value in each.given)
                values = dict.fromkeys(
                    v.span.words for v in given if v.span.file not in document.files
                )
                line = f"include {_path(folder, path)}"
                line += f" {{ {'; '.join(values)} }}" if values else ""
                homes = dict.fromkeys(filter(None, own), line) | homes
    return homes


def _as_declared(statement: tree.Statement) -> tree.Statement:
    return statement.replace(given=()) if isinstance(statement, tree.Param) else statement


def _spelled(statement: tree.Statement, folder: str) -> str:
    """From its parts where the caller may have given one of them."""
    match statement:
        case tree.Setting(name=name, value=value, settings=settings):
            word = name.key if name.text.isascii() else name.text
            text = f"{word} = {_rebased(value, folder, SETTINGS[name.key].holds == 'path')}"
            return text + _braces(settings, folder)
        case tree.About(name=name):
            return f"{name.text} {statement.braces}"
        case tree.Param(name=name, default=default, given=given):
            default = given[0].value if given else default
            return f"param {name.span.words}" + (f" = {default.span.words}" if default else "")
        case tree.Model(name=name, value=value, settings=settings):
            text = f"model {name.span.words}"
            text += f" = {_rebased(value, folder, is_path=True)}" if value else ""
            return text + _braces(settings, folder)
    span, pieces = statement.span, list[str]()
    for file in sorted(files_of_views(statement), key=lambda each: each.span.start):
        pieces += span._replace(end=file.span.start).text, _path(folder, path_in(file))
        span = span._replace(start=file.span.end)
    return "".join([*pieces, span.text])


def _braces(settings: tuple[tree.Statement, ...], folder: str) -> str:
    inside = "; ".join(_spelled(each, folder) for each in settings)
    return f" {{ {inside} }}" if settings else ""


def _rebased(value: tree.Expr, folder: str, is_path: bool) -> str:
    if isinstance(value, tree.String) and is_path:
        return _path(folder, path_in(value))
    if isinstance(value, tree.Choice):
        whole, file = value.span, value.file.span
        before, after = whole._replace(end=file.start), whole._replace(start=file.end)
        return before.text + _path(folder, path_in(value.file)) + after.text
    return value.span.text


def _path(folder: str, path: str) -> str:
    location = Location.parse(path)
    is_file = location.is_local and path != "-"
    return quoted(seen_from(folder, location.path) if is_file else str(location))
