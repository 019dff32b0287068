"""The specs below a folder, and which of them are judged."""

from collections.abc import Collection
from pathlib import PurePath

from evaldsl.syntax import tree
from evaldsl.syntax.document import DISK, Document, Store


def specs_below(folder: str, store: Store = DISK) -> list[str]:
    found = (path for path in store.files_below(folder) if path.lower().endswith(".eval"))
    return sorted(found, key=lambda path: PurePath(path).parts)


def judged_among(documents: Collection[Document], store: Store = DISK) -> list[Document]:
    """Those with a `require` that name their own data, or that no other includes.

    A mistake may hide either, so a spec that does not parse is among them.
    """
    included = {store.resolved(file) for each in documents for file in each.files[1:]}

    def is_judged(document: Document) -> bool:
        statements = document.statements
        requires = any(isinstance(each, tree.Requirement) and not each.warn for each in statements)
        has_data = any(
            isinstance(each, tree.Setting)
            and (each.name.key, each.span.file) == ("data", document.file)
            for each in statements
        )
        return requires and (has_data or store.resolved(document.files[0]) not in included)

    return [each for each in documents if each.mistakes or is_judged(each)]
