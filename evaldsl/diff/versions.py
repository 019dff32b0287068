"""Finds the two versions of each spec, in files, in folders or at a git commit."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.changes import WORST_FIRST, Change, Diff, worst
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.checker.overrides import Overrides, shared_among
from evaldsl.checker.statements import check
from evaldsl.diff.revision import Revision
from evaldsl.diff.specs import Homes, changes_between
from evaldsl.ir.spec import Spec
from evaldsl.messages import msg
from evaldsl.metrics import Registry
from evaldsl.syntax.document import Document, load_file
from evaldsl.syntax.folders import judged_among, loaded
from evaldsl.syntax.store import DISK, Store, specs_below

_Documents = dict[str, Document]  # by a name that both versions share
_GONE = Change("looser", "spec", msg("this spec was deleted, or is no longer judged"))
_NEW = Change("stricter", "spec", msg("this spec is new"))


class Call(NamedTuple):
    """What `check` would be given, which holds for both versions."""

    values: dict[str, str]
    registry: Registry
    strict: bool

    def checker(self, documents: Iterable[Document]) -> Callable[[Document], Spec]:
        """A param may be new, or belong to another spec of the folder."""
        share_of = shared_among(documents, Overrides(self.values))
        return lambda document: check(document, share_of(document), self.registry)


def between_paths(old: str, new: str, call: Call) -> Diff:
    """Two specs, or two folders."""
    if os.path.isdir(old) != os.path.isdir(new):
        file, folder = sorted((old, new), key=os.path.isdir)
        cause = msg("{folder} is a folder, and {file} is not", folder=folder, file=file)
        raise SpecError(error("usage", cause, msg("give two specs, or two folders")))
    if os.path.isdir(new):
        olds, news = (
            {os.path.relpath(path, root): it for path, it in _gates(root, DISK).items()}
            for root in (old, new)
        )
        return _compared(olds, news, call, old, (old, new))
    olds, news = {new: load_file(old)}, {new: load_file(new)}
    # The caller named the old one too, so its mistakes are the caller's to see.
    call.checker([olds[new], news[new]])(olds[new])
    homes = os.path.dirname(old) or ".", os.path.dirname(new) or "."
    return _compared(olds, news, call, old, homes)


def against_ref(paths: Sequence[str], ref: str, call: Call) -> Diff:
    olds: _Documents = {}
    news: _Documents = {}
    revision = Revision(ref, paths[0])
    for path in paths:
        revision.require_inside(path)
        if revision.is_folder(path):
            olds |= _gates(path, revision)
        elif revision.has(path):
            olds[path] = loaded(path, revision)
        if os.path.isdir(path):
            news |= _gates(path, DISK)
        elif os.path.exists(path) or not revision.has(path):
            news[path] = load_file(path)
    olds, news = ({os.path.normpath(k): v for k, v in each.items()} for each in (olds, news))
    return _compared(olds, news, call, ref, (".", "."), list(_metrics(call.registry, revision)))


def _gates(folder: str, store: Store) -> _Documents:
    documents = [loaded(path, store) for path in specs_below(folder, store)]
    return {each.files[0]: each for each in judged_among(documents, store)}


def _compared(
    olds: _Documents,
    news: _Documents,
    call: Call,
    against: str,
    homes: Homes,
    others: Sequence[Change] = (),
) -> Diff:
    if not olds and not news:
        cause = msg("there is no spec with a `require` to compare")
        raise SpecError(error("no-requirements", cause, msg("check the path")))
    checked = call.checker([*olds.values(), *news.values()])
    specs = {name: checked(document) for name, document in news.items()}
    paths = {name: it.files[0] for name, it in (olds | news).items()}
    added = {name: spec for name, spec in specs.items() if name not in olds}
    found: dict[str, list[Change]] = {name: [] for name in specs}
    for name, document in olds.items():
        try:
            old = checked(document)
        except SpecError as problem:
            found[name] = [_unreadable(problem) if name in specs else _GONE]
            continue
        if name in specs:
            found[name] = changes_between(old, specs[name], call.strict, homes)
        elif moved := next((n for n, it in added.items() if not changes_between(old, it)), None):
            del added[moved]  # it was only renamed
        else:
            found[name] = [_GONE]
    for name in added:
        found[name] = [_NEW]
    names = sorted(found, key=lambda name: (_rank(found[name]), name))
    changes = (
        change._replace(spec=paths[name])
        for name in names
        for change in sorted(found[name], key=lambda each: _rank([each]))
    )
    return Diff((*others, *changes), tuple(paths[name] for name in names), against)


def _rank(changes: Sequence[Change]) -> int:
    return WORST_FIRST.index(worst(each.effect for each in changes))


def _unreadable(problem: SpecError) -> Change:
    mistake = next(each for each in problem.diagnostics if each.severity == "error")
    cause = msg("the old version cannot be compared: {cause}", cause=mistake.cause)
    return Change("unknown", "spec", cause)


def _metrics(registry: Registry, revision: Revision) -> Iterator[Change]:
    """Both versions are checked against today's Python, and the old one is never run."""
    for path in registry.files:
        if revision.differs(path):
            yield Change(
                "unknown", "metrics", msg("the metrics in {path} changed", path=path), spec=path
            )
