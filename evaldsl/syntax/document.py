"""Reads spec files and puts each `include` in its place."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from evaldsl.base.addresses import scheme_of
from evaldsl.base.chinese_names import built_in_key
from evaldsl.base.decoding import decode_text
from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, nearest
from evaldsl.base.os_errors import reason_of
from evaldsl.base.working_folder import on_disk, real_path
from evaldsl.messages import msg
from evaldsl.syntax import limits, tree
from evaldsl.syntax.parser import parse, tidy


class Document(NamedTuple):
    """A parsed spec with its includes. It may hold mistakes, which checking reports.

    An `include` stays among the statements only where it failed.
    """

    statements: tuple[tree.Statement, ...]
    mistakes: tuple[Diagnostic, ...] = ()
    file: str | None = None
    text: str = ""
    files: tuple[str, ...] = ()
    members: tuple["Document", ...] | None = None  # of a folder, which has no statements itself


class Store:
    """Where specs are read from: the disk, unless a subclass says otherwise."""

    def resolved(self, path: str) -> str:
        """One name for all the paths that lead to a file."""
        return real_path(path)

    def content(self, path: str, most: int) -> bytes:
        with open(on_disk(path), "rb") as file:
            return file.read(most)

    def files_below(self, folder: str) -> Iterator[str]:
        """Links to folders are not followed. One that cannot be listed might hide a spec."""

        def refuse(problem: OSError) -> None:
            raise SpecError(_unreadable(problem.filename, problem, None))

        for parent, _, names in os.walk(top := on_disk(folder), onerror=refuse):
            yield from (os.path.join(folder + parent.removeprefix(top), name) for name in names)


DISK = Store()


def load_file(path: str, *, looking: bool = False, store: Store = DISK) -> Document:
    return load_text(_read(path, None, store), path, looking=looking, store=store)


def load_text(
    text: str, file: str | None = None, *, looking: bool = False, store: Store = DISK
) -> Document:
    statements: list[tree.Statement] = []
    mistakes: list[Diagnostic] = []
    files = {store.resolved(file): file} if file else {}

    includes: list[tuple[str | None, tree.Include, str]] = []  # from a file, to a file

    def take(text: str, file: str | None, chain: tuple[str, ...]) -> None:
        parsed, found = parse(text, file, looking=looking and len(chain) == len(outermost))
        mistakes.extend(found)
        for statement in parsed:
            if not isinstance(statement, tree.Include):
                statements.append(statement)
                continue
            path = path_in(statement.file)
            try:
                real = store.resolved(path.replace("\0", ""))
                if real in chain:
                    raise _cycle([files[each] for each in chain[chain.index(real) :]], statement)
                if len(chain) > limits.MOST_DEPTH:
                    cause = msg("includes go more than {most:,} deep", most=limits.MOST_DEPTH)
                    raise limits.too_deep(cause, statement.span)
                if real not in files:
                    files[real] = path
                    take(_read(path, statement.file.span, store), path, (*chain, real))
                includes.append((file, statement, files[real]))
            except SpecError as problem:
                mistakes.extend(problem.diagnostics)
                statements.append(statement)

    outermost = tuple(files)
    take(text, file, outermost)
    if any(include.params for _, include, _ in includes):
        from evaldsl.syntax.include_params import hand_over

        mistakes += hand_over(includes, statements)
    return Document(tuple(statements), tuple(mistakes), file, tidy(text), tuple(files.values()))


def path_in(string: tree.String) -> str:
    """The path that a spec names, which is relative to the file that holds it."""
    path = string.value
    if path == "-" or scheme_of(path):
        return path
    joined = os.path.join(os.path.dirname(string.span.file or ""), path)
    # A spec written on Windows should run in CI as well.
    if "\\" in path and os.sep == "/" and not os.path.lexists(on_disk(joined)):
        return joined.replace("\\", "/")
    return joined


def files_of_views(statement: tree.Statement) -> Iterator[tree.String]:
    """As they are written, for what must know them before the spec is checked."""
    for call in statement.find(tree.Call):
        if built_in_key(call.name.key.rpartition(".")[2]) == "unfamiliar":
            yield from call.find(tree.String)


def _cycle(files: list[str], statement: tree.Include) -> SpecError:
    message = msg(
        "the includes go round in a circle: {files}", files=" → ".join([*files, files[0]])
    )
    hint = msg("move what they share into a file that includes neither")
    return SpecError(error("include-cycle", message, hint, statement.span))


def _read(path: str, at: Span | None, store: Store) -> str:
    try:
        content = store.content(path, limits.MOST_BYTES + 1)
    except (OSError, ValueError) as problem:
        raise SpecError(_unreadable(path, problem, at)) from None
    if len(content) > limits.MOST_BYTES:
        raise limits.too_long(path)
    try:
        return decode_text(content)
    except ValueError:
        hint = msg("a spec is a text file, and comes before the data: evaldsl check SPEC DATA")
        raise SpecError(error("syntax", msg("{path} is not text", path=path), hint, at)) from None


def _unreadable(path: str, problem: Exception, at: Span | None) -> Diagnostic:
    if not isinstance(problem, FileNotFoundError):
        message = msg(
            "the spec {path} cannot be read: {cause}", path=path, cause=reason_of(problem)
        )
        return error("file-not-found", message, msg("name a .eval file that you may read"), at)
    folder, name = os.path.split(path)
    above = on_disk(folder or os.curdir)
    names = os.listdir(above) if os.access(above, os.R_OK) else []
    # Notepad adds this ending, and Windows hides it.
    if close := [f"{name}.txt"] if f"{name}.txt" in names else nearest(name, names):
        hint = msg("did you mean {path}?", path=os.path.join(folder, close[0]))
    elif at is None:
        hint = msg("check the path; to give the spec's text instead, use -e")
    else:
        hint = msg("paths are relative to the file that holds them")
    return error("file-not-found", msg("there is no spec {path}", path=path), hint, at)
