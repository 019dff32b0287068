"""Keeps the Chinese catalogue in step with the source. docs/translating.md shows how it is used.

  renew [FILE…]    add new messages to the .po files, and drop those that are gone
  missing [FILE…]  print what is untranslated, each with an id, its place and its comment
  list [FILE…]     print every message, with its translation
  fill             read lines of "ID translation" from standard input into the .po files
  check [FILE…]    print the translations whose arguments do not match

A FILE is named as its package is, such as `binding`. With none, all are meant.
"""

import hashlib
import json
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from io import BytesIO
from pathlib import Path
from string import Formatter
from typing import NamedTuple

from babel.messages.catalog import Catalog
from babel.messages.pofile import generate_po, read_po

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from evaldsl.messages.catalogue import Key
from scripts.extraction import ROOT, Use, uses

PACKAGE = ROOT / "evaldsl"
FOLDER = PACKAGE / "messages" / "zh"
# No dates or versions, so that a file changes only with its messages.
_HEADER = r"""msgid ""
msgstr ""
"Language: zh_Hans\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=1; plural=0;\n"

"""


class Entry(NamedTuple):
    """A template with all its uses."""

    uses: Sequence[Use]

    @property
    def key(self) -> Key:
        return self.uses[0].key

    @property
    def templates(self) -> tuple[str, ...]:
        return self.uses[0].templates

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(self.key).encode()).hexdigest()[:8]

    @property
    def file(self) -> str:
        """Its package, or `common` if several use it."""
        packages = {Path(use.path.relative_to(PACKAGE).parts[0]).stem for use in self.uses}
        return packages.pop() if len(packages) == 1 else "common"

    @property
    def comments(self) -> list[str]:
        return list(dict.fromkeys(use.comment for use in self.uses if use.comment))


class Stored(NamedTuple):
    file: str
    translation: str


def entries_of(found: Iterable[Use]) -> list[Entry]:
    by_key = defaultdict(list)
    for use in found:
        by_key[use.key].append(use)
    return [Entry(each) for each in by_key.values()]


def stored_in(folder: Path) -> dict[Key, Stored]:
    """Every entry that has a translation."""
    found = {}
    for path in sorted(folder.glob("*.po")):
        for each in read_po(BytesIO(path.read_bytes()), abort_invalid=True):
            key, said = (
                (each.id[0], each.string[0]) if each.pluralizable else (each.id, each.string)
            )
            if key and said:
                found[each.context or "", key] = Stored(path.stem, said)
    return found


def renew(
    entries: Sequence[Entry], files: Collection[str], filled: dict[Key, str], folder: Path
) -> None:
    """Rewrites those files, and any that a translation moves to or from with its message."""
    stored, files = stored_in(folder), set(files)
    said = {key: each.translation for key, each in stored.items()} | filled
    moves = [{each.file, stored[each.key].file} for each in entries if each.key in stored]
    while more := {file for move in moves if move & files for file in move} - files:
        files |= more
    for file in files:
        path = folder / f"{file}.po"
        if own := [each for each in entries if each.file == file]:
            path.write_text(_po(own, said), encoding="utf-8", newline="\n")
        else:
            path.unlink(missing_ok=True)


def _po(entries: Iterable[Entry], said: dict[Key, str]) -> str:
    catalogue = Catalog(locale="zh_Hans")
    for each in entries:
        text, is_plural = said.get(each.key, ""), len(each.templates) > 1
        catalogue.add(
            each.templates if is_plural else each.templates[0],
            (text,) if is_plural else text,
            locations=[(use.path.relative_to(ROOT).as_posix(), None) for use in each.uses],
            auto_comments=each.comments,
            context=each.key[0] or None,
        ).flags.clear()  # Babel takes "95% of" for a placeholder of the % operator
    lines = generate_po(catalogue, width=0, omit_header=True, include_lineno=False)
    return _HEADER + "".join(lines).rstrip() + "\n"


def mismatch(entry: Entry, translation: str) -> str | None:
    """What is wrong with its arguments. `{count}` may stand in any plural."""
    try:
        given = _fields(translation)
    except ValueError as problem:
        return str(problem)
    needed, is_plural = _fields(entry.templates[-1]), len(entry.templates) > 1
    allowed = needed | _fields(entry.templates[0]) | ({"{count:,}"} if is_plural else set())
    faults = [f"lacks {each}" for each in sorted(needed - given)]
    faults += (f"has no argument {each}" for each in sorted(given - allowed))
    return ", ".join(faults) or None


def _fields(template: str) -> set[str]:
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(template)
        if name is not None
    }


def mismatches(entries: Iterable[Entry], stored: dict[Key, Stored]) -> list[str]:
    return [
        f"{each.id} {stored[each.key].translation}: {fault}"
        for each in entries
        if each.key in stored and (fault := mismatch(each, stored[each.key].translation))
    ]


def fill(entries: Sequence[Entry], lines: Iterable[str], folder: Path) -> list[str]:
    """Stores the sound lines, and returns what is wrong with the others."""
    by_id, filled, faults = {each.id: each for each in entries}, {}, []
    for line in filter(str.strip, lines):
        id, _, text = line.strip().partition(" ")
        text = _unquoted(text.strip())
        if id not in by_id or not text:
            faults.append(f"{line.strip()}: not the id of a message and a translation")
        elif fault := mismatch(by_id[id], text):
            faults.append(f"{line.strip()}: {fault}")
        else:
            filled[by_id[id].key] = text
    renew(entries, {each.file for each in entries if each.key in filled}, filled, folder)
    return faults


def _quoted(text: str) -> str:
    """As a JSON string, where a bare line would lose something."""
    is_bare = text == text.strip() and "\n" not in text and not text.startswith('"')
    return text if is_bare else json.dumps(text, ensure_ascii=False)


def _unquoted(text: str) -> str:
    try:
        return json.loads(text) if text.startswith('"') else text
    except ValueError:
        return text


def listed(entries: Iterable[Entry], stored: dict[Key, Stored]) -> Iterable[str]:
    above = None
    for each in entries:
        first = each.uses[0]
        if first.path != above:
            yield f"\n== {first.path.relative_to(ROOT).as_posix()}"
        above = first.path
        remarks = [*filter(None, [first.context and f"context: {first.context}"]), *each.comments]
        english = "  |  ".join(map(_quoted, each.templates))
        yield "  # ".join([f"{each.id} :{first.line} {english}", *remarks])
        if each.key in stored:
            yield f"    {_quoted(stored[each.key].translation)}"


def main() -> int:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("renew", "missing", "list", "fill", "check"))
    parser.add_argument("files", nargs="*", metavar="FILE")
    options = parser.parse_args()
    for stream in (sys.stdin, sys.stdout):
        stream.reconfigure(encoding="utf-8")
    entries, stored = entries_of(uses()), stored_in(FOLDER)
    every = {each.file for each in entries} | {path.stem for path in FOLDER.glob("*.po")}
    files = set(options.files) or every
    if files - every:
        parser.error(f"choose files from {' '.join(sorted(every))}")
    chosen, faults = [each for each in entries if each.file in files], []
    match options.command:
        case "renew":
            renew(entries, files, {}, FOLDER)
        case "missing":
            faults = list(listed((each for each in chosen if each.key not in stored), stored))
        case "list":
            print(*listed(chosen, stored), sep="\n")
        case "fill":
            faults = fill(entries, sys.stdin, FOLDER)
        case "check":
            faults = mismatches(chosen, stored)
    sys.stdout.writelines(f"{each}\n" for each in faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
