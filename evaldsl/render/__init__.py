"""Findings as text, in a file per format. Each format is imported only when it is asked for."""

from importlib import import_module

from evaldsl.base.report import Findings

_RENDERERS = {
    "text": ("text", "render_whole"),
    "json": ("json_report", "render_json"),
    "junit": ("junit", "render_junit"),
    "markdown": ("markdown", "render_markdown"),
    "github": ("github", "render_github"),
    "html": ("html", "render_html"),
}
FORMATS = tuple(_RENDERERS)


def render(findings: Findings, format: str) -> str:
    """The whole report, diagnostics included, without colour and ending in a newline."""
    if format not in _RENDERERS:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    module, function = _RENDERERS[format]
    report: str = getattr(import_module(f"{__name__}.{module}"), function)(findings)
    return report
