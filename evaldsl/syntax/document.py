"""Reads spec files and puts each `include` in its place."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from evaldsl.base.addresses import scheme_of
from evaldsl.base.chinese_names import built_in_key
from evaldsl.base.decoding import decode_text
from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error
from evaldsl.base.working_folder import on_disk
from evaldsl.messages import msg
from evaldsl.syntax import limits, tree
from evaldsl.syntax.parser import parse, tidy
from evaldsl.syntax.store import DISK, Store, unreadable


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
        raise SpecError(unreadable(path, problem, at)) from None
    if len(content) > limits.MOST_BYTES:
        raise limits.too_long(path)
    try:
        return decode_text(content)
    except ValueError:
        hint = msg("a spec is a text file, and comes before the data: evaldsl check SPEC DATA")
        raise SpecError(error("syntax", msg("{path} is not text", path=path), hint, at)) from None
