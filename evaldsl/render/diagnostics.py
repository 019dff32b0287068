"""Mistakes and notes for the terminal, with the place quoted and underlined."""

from collections.abc import Iterable

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.wrapping import fitting
from evaldsl.messages import msg
from evaldsl.render.escaping import visible
from evaldsl.render.terminal import (
    NARROWEST,
    clipped,
    finished,
    hanging,
    paint,
    paragraphs,
    width_of,
)
from evaldsl.render.wording import COLON, place_of

_TAB = "    "


def render_diagnostics(
    diagnostics: Iterable[Diagnostic], *, colour: bool = False, width: int = 100
) -> str:
    width = max(width, NARROWEST)
    found = list(diagnostics)
    blocks = [(_error if each.severity == "error" else _note)(each, width) for each in found]
    errors = sum(each.severity == "error" for each in found)
    if errors > 1:
        blocks.append([paint(msg("{count:,} errors found.", count=errors), "bold")])
    return finished(paragraphs(blocks), colour)


def _error(error: Diagnostic, width: int) -> list[str]:
    label = paint(visible(error.label), "bold", "red") + str(COLON)
    # Messages stay unbroken, as compilers print them, so that a search of the log finds them.
    lines = [label + paint(visible(error.message), "bold")]
    number = str(error.line or "")
    margin = " " * max(len(number), 1)
    if place := place_of(error):
        lines.append(f"{margin}{paint('-->', 'blue')} {visible(place)}")
    if error.excerpt is not None:
        bar = paint(f"{margin} |", "blue")
        before, marked, after = excerpt_parts(error, width - len(margin) - 3)
        lines += [bar, f"{paint(f'{number or margin} |', 'blue')} {before}{marked}{after}"]
        underline = "^" * max(width_of(marked), 1) if error.length else ""
        lines.append(f"{bar} {' ' * width_of(before)}{paint(underline, 'bold', 'red')}")
    return lines + _help(error, f"{margin} {paint('=', 'blue')} ", width)


def _note(note: Diagnostic, width: int) -> list[str]:
    label = paint(visible(note.label), "bold", "yellow" if note.caution else "cyan") + str(COLON)
    lines = [label + visible(note.message)]
    if place := place_of(note):
        line = f" {paint('-->', 'blue')} {visible(place)}"
        room = width - width_of(line) - 2
        if note.excerpt and note.length and room >= 10:
            start = (note.column or 1) - 1
            marked = note.excerpt[start : start + note.length].replace("\t", " ")
            line += "  " + paint(clipped(marked, room), "dim")
        lines.append(line)
    return lines + _help(note, f"  {paint('=', 'blue')} ", width)


def _help(diagnostic: Diagnostic, margin: str, width: int) -> list[str]:
    if not diagnostic.hint:
        return []
    # Translators: the label before the fix for a mistake.
    label = paint(msg("help"), "bold")
    return hanging(f"{margin}{label}{COLON}", diagnostic.hint, width)


def excerpt_parts(diagnostic: Diagnostic, width: int) -> tuple[str, str, str]:
    """What is before the mistake, the mistake and what is after it, cut to `width` in all."""
    line = diagnostic.excerpt or ""
    start = (diagnostic.column or 1) - 1 if diagnostic.length else 0
    end = start + diagnostic.length
    # Escaped as prefixes of one line, since an escape can depend on what precedes it.
    whole, first, last = (visible(line[:stop].replace("\t", _TAB)) for stop in (None, start, end))
    before, marked, after = first, whole[len(first) : len(last)], whole[len(last) :]
    if width_of(whole) < width:
        return before, marked, after
    room = max(width // 4, width - width_of(marked) - min(width_of(after), width // 3) - 1)
    if width_of(before) > room:
        before = "…" + before[len(before) - fitting(before[::-1], room - 1) :]
    rest, room = marked + after, width - width_of(before)
    if width_of(rest) > room:
        rest = rest[: fitting(rest, room - 1)] + "…"
    return before, rest[: len(marked)], rest[len(marked) :]
