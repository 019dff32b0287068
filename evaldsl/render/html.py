"""A report to sign: one HTML file that needs no network and no scripts."""

import hashlib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from evaldsl.base.progress import stage
from evaldsl.base.report import Findings, ModelReport, ShownValue, Table
from evaldsl.base.wrapping import cells_in
from evaldsl.messages import Text, listing, msg, plural
from evaldsl.render import (
    explaining,
    first_page,
    folding,
    html_figures,
    overview,
    page_layout,
    requirement_lines,
    tables,
    which_rows,
    wording,
)
from evaldsl.render.diagnostics import excerpt_parts
from evaldsl.render.escaping import safe_in_logs, shortened, visible
from evaldsl.render.thumbnails import Thumbnails
from evaldsl.version import __version__

_MOST_BYTES = 9_500_000
_HASH_DIGITS = 12
_NO_HASH = "\U000f0000"  # of private use
_SLOT = "\N{OBJECT REPLACEMENT CHARACTER}"


def render_html(findings: Findings, *, record: Mapping[str, Any] | None = None) -> str:
    """`record` has the `version`, the `time`, and `files`, each with `path` and `sha256`."""
    record = record or {}
    page = _rendered(
        "page.html",
        findings=findings,
        HASH=_NO_HASH,
        version=record.get("version", __version__),
        time=record.get("time", "").replace("T", " ").replace("Z", " UTC"),
        files=record.get("files") or [{"path": path, "sha256": None} for path in findings.files],
    )
    # Of all that the report says, so that a printed page cannot pass for one of another report.
    digest = hashlib.sha256(page.replace(_NO_HASH, "").encode(errors="backslashreplace"))
    return page.replace(_NO_HASH, digest.hexdigest()[:_HASH_DIGITS])


def render_template(template: str, **context: object) -> str:
    return safe_in_logs(_environment().get_template(template).render(context).strip() + "\n")


def render_fragment(item: Findings | ShownValue | Table) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    if isinstance(item, Findings):
        return _rendered("fragment.html", findings=item, item=None)
    return _rendered("fragment.html", findings=None, item=item)


def _rendered(template: str, **context: object) -> str:
    def page(thumbnails: Thumbnails) -> str:
        return render_template(template, thumbnail=thumbnails.of, **context)

    # The images get the room that the page leaves when it has only placeholders.
    bare = page(none := Thumbnails(room=0))
    if not none.asked:
        return bare
    with stage(msg("making thumbnails")) as advance:
        room = _MOST_BYTES - len(bare.encode())
        return page(Thumbnails(room, lambda asked: advance(asked / none.asked)))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evaldsl.render"),
        autoescape=True,
        finalize=_made_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "wording": wording,
        "folding": folding,
        "overview": overview,
        "signed": first_page,
        "page_layout": page_layout,
        "lines": requirement_lines,
        "which_rows": which_rows,
        "tables": tables,
        "figures": html_figures,
        "explaining": explaining,
        "msg": msg,
        "plural": plural,
        "listing": listing,
        "views_of": _views_of,
        "excerpt_parts": excerpt_parts,
        "SLOT": _SLOT,
        "map": map,
        "zip": zip,
    }
    environment.filters["shortened"] = shortened
    environment.filters["with_code"] = _with_code
    environment.filters["filled_with"] = _filled_with
    environment.tests["table"] = lambda item: isinstance(item, Table)
    environment.filters["css_string"] = _css_string
    environment.filters["upper_first"] = lambda text: str(text)[:1].upper() + str(text)[1:]
    # A date must stay on one line, and a word in one piece unless it would widen the page.
    environment.tests["short"] = lambda text: cells_in(str(text)) <= 12
    environment.tests["prose"] = lambda text: max(map(len, str(text).split()), default=0) <= 24
    return environment


def _made_visible(value: object) -> object:
    """Runs before the escaping of HTML, on all that a template writes."""
    return visible(value) if isinstance(value, Text) and not isinstance(value, Markup) else value


def _css_string(text: Text) -> Markup:
    """No character that could end the string or the style sheet stays as it is."""
    short = shortened(visible(text), 70)
    return Markup('"{}"').format(re.sub(r"""[\\"'<>&]""", lambda it: f"\\{ord(it[0]):06x} ", short))


def _with_code(sentence: Text) -> Markup:
    """Messages quote the spec in backticks. Users' text is in quotes, and keeps its own."""
    pieces = re.findall(r'(?s)`([^`]+)`|(“[^”]*”|"[^"]*"|.[^`“"]*)', visible(sentence))
    return Markup().join(
        Markup("<code>{}</code>").format(code) if code else text for code, text in pieces
    )


def _filled_with(sentence: Text, markup: Markup) -> Markup:
    """The sentence escaped, with `markup` where it was given `SLOT`, so that it holds no tags."""
    return markup.join(visible(sentence).split(_SLOT))


def _views_of(model: ModelReport) -> list[ShownValue | Table]:
    """What the spec shows, with the confusion matrix unless that is among it."""
    views = folding.views_of(model)
    confusion = model.confusion
    if confusion and not any(isinstance(v, Table) and v.rows == confusion.rows for v in views):
        views.append(confusion)
    return views
