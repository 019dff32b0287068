"""What `diff` found: its wording for every format, and its text for the terminal."""

from collections import Counter
from itertools import groupby

from evaldsl.base.changes import Change, Diff, Effect
from evaldsl.messages import SPACE, Message, Text, joined, msg, plural
from evaldsl.render import wording
from evaldsl.render.terminal import (
    GAP,
    NARROWEST,
    Ink,
    finished,
    hanging,
    padded,
    paint,
    paragraphs,
    width_of,
)

# Translators: how a spec compares with its earlier version.
NAMES: dict[Effect, Message] = {
    "looser": msg("looser"),
    "unknown": msg("unknown"),
    "stricter": msg("stricter"),
    "same": msg("same"),
}
_INKS: dict[Effect, Ink] = {"looser": "red", "unknown": "yellow"}


def summary(diff: Diff) -> Message:
    count = Counter(each.effect for each in diff.changes)[diff.comparison]
    if diff.comparison == "looser":
        said = plural(
            count,
            "{count:,} change can approve a model that {old} did not.",
            "{count:,} changes can approve a model that {old} did not.",
            old=diff.against,
        )
    elif diff.comparison == "unknown":
        said = plural(
            count,
            "{count:,} change needs review: it might approve a model that {old} did not.",
            "{count:,} changes need review: they might approve a model that {old} did not.",
            old=diff.against,
        )
    elif diff.comparison == "stricter":
        said = msg("Nothing is approved that {old} did not approve.", old=diff.against)
    else:
        said = msg("Every verdict is as it was in {old}.", old=diff.against)
    if len(diff.specs) < 2:
        return said
    return joined([said, msg("{count:,} specs were compared.", count=len(diff.specs))], SPACE)


def names_specs(diff: Diff) -> bool:
    """A spec that is gone has no line to point to, so it is named even as a folder's only one."""
    return len(diff.specs) > 1 or any(each.code == "spec" for each in diff.changes)


def title_of(change: Change) -> str:
    """Without a title a requirement goes by its text, which some sentences hold already."""
    return "" if change.is_spelled_out else change.requirement or ""


def place_of(change: Change, with_spec: bool = False) -> Text:
    """`with_spec` adds the spec that includes the file."""
    if (span := change.new or change.old) is None:
        return change.spec if with_spec else ""
    place: Text = f"{span.file}:{span.line}"
    if not change.new:
        place = msg("was at {place}", place=place)
    if with_spec and span.file != change.spec:
        return msg("{place}, for {spec}", place=place, spec=change.spec)
    return place


def changes_text(diff: Diff, *, colour: bool = False, width: int = 100) -> str:
    width = max(width, NARROWEST)
    verdict = paint(str(NAMES[diff.comparison]).upper(), "bold", _ink(diff.comparison))
    blocks = [hanging(verdict + GAP, summary(diff), width)]
    column = max((width_of(str(NAMES[each.effect])) for each in diff.changes), default=0)
    is_named = names_specs(diff)
    for spec, changes in groupby(diff.changes, lambda each: each.spec):
        lines = hanging("", spec, width, "bold") if is_named else []
        for change in changes:
            label = padded(paint(NAMES[change.effect], _ink(change.effect)), column) + GAP
            head = wording.joined([title_of(change), change.cause], wording.COLON)
            lines += hanging(label, head, width)
            if place := place_of(change):
                lines += hanging(" " * width_of(label), place, width, "dim")
        blocks.append(lines)
    return finished(paragraphs(blocks), colour)


def _ink(effect: Effect) -> Ink:
    return _INKS.get(effect, "green")
