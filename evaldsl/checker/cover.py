"""`title`, `about` and `signers`: what a report says of itself. None of it is judged."""

from collections.abc import Iterable

from evaldsl.base.diagnostics import quoted
from evaldsl.base.report import Cover, Fact
from evaldsl.checker.names import Names, mistake, where_is
from evaldsl.ir.spec import Settings
from evaldsl.messages import msg
from evaldsl.syntax import tree


def cover_of(settings: Settings, blocks: Iterable[tree.About], names: Names) -> Cover:
    """Several `about` blocks are one list, so that an included spec can start it."""
    first: dict[str, tree.Entry] = {}
    about = []
    for entry in (entry for block in blocks for entry in block.entries):
        with names.reporting():
            earlier = first.setdefault(entry.label.casefold(), entry)
            if earlier is not entry:
                cause = msg(
                    "`{setting}` is already set on {place}",
                    setting=entry.label,
                    place=where_is(earlier.span, entry.span),
                )
                raise mistake("duplicate", cause, msg("remove one of them"), entry.span)
            about.append(Fact(entry.label, _text_of(entry, names)))
    return Cover(settings.value("title"), tuple(about), settings.value("signers"))


def _text_of(entry: tree.Entry, names: Names) -> str:
    if not entry.label:
        cause = msg("an entry of `about` needs a name")
        raise mistake("type", cause, msg("write {code}", code='"Vendor" = "…"'), entry.span)  # code
    match names.literal(entry.value):
        case tree.String(value=text):
            return text.strip()
        case tree.Number(span=span):
            return span.words
    cause = msg("`{setting}` takes text in quotes", setting=entry.label)
    fix = msg("write {code}", code=quoted(entry.value.span.words))
    raise mistake("type", cause, fix, entry.value.span)
