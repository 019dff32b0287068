"""The specs below a folder, and which of them are judged."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePath

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.limits import check_specs
from evaldsl.base.progress import tracked
from evaldsl.base.working_folder import on_disk
from evaldsl.messages import msg
from evaldsl.syntax import tree
from evaldsl.syntax.document import Document, load_file
from evaldsl.syntax.store import DISK, Store, specs_below


def links_to_specs(folder: str) -> Iterator[str]:
    """The links below it that lead to a folder with other specs, which `specs_below` misses."""
    own = set(map(DISK.resolved, specs_below(folder)))
    for parent, names, _ in os.walk(top := on_disk(folder)):
        for link in (
            os.path.join(folder + parent.removeprefix(top), name) for name in sorted(names)
        ):
            with suppress(SpecError):
                behind = specs_below(link) if os.path.islink(on_disk(link)) else ()
                if not own.issuperset(map(DISK.resolved, behind)):
                    yield link


def load_folder(folder: str) -> Document:
    """Its text is that of all its specs, and is the same from wherever the folder is named."""
    specs = specs_below(folder)
    check_specs(folder, len(specs))
    members = tuple(map(loaded, tracked(specs, msg("reading the specs"))))
    texts = (
        f"# {PurePath(each.files[0]).relative_to(folder).as_posix()}\n{each.text.rstrip()}\n"
        for each in members
    )
    paths = [*(each.files[0] for each in members), *(f for each in members for f in each.files)]
    files: dict[str, str] = {}
    for path in paths:
        files.setdefault(DISK.resolved(path.replace("\0", "")), path)
    return Document((), (), folder, "\n".join(texts), tuple(files.values()), members)


def loaded(path: str, store: Store = DISK) -> Document:
    """A file that cannot be read is a spec with that mistake."""
    try:
        return load_file(path, store=store)
    except SpecError as problem:
        return Document((), problem.diagnostics, path, files=(path,))


def has_require(document: Document) -> bool:
    return any(isinstance(each, tree.Requirement) and not each.warn for each in document.statements)


def whole_among(documents: Collection[Document], store: Store = DISK) -> list[Document]:
    """Those that name their own data, or that no other includes. The others are parts of them.

    A mistake may hide anything, so a spec that does not parse is among them.
    """
    included = {store.resolved(file) for each in documents for file in each.files[1:]}

    def is_whole(document: Document) -> bool:
        has_data = any(
            isinstance(each, tree.Setting)
            and (each.name.key, each.span.file) == ("data", document.file)
            for each in document.statements
        )
        return has_data or store.resolved(document.files[0]) not in included

    return [each for each in documents if each.mistakes or is_whole(each)]


def judged_among(documents: Collection[Document], store: Store = DISK) -> list[Document]:
    return [each for each in whole_among(documents, store) if each.mistakes or has_require(each)]
