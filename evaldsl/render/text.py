"""The report for the terminal. Whatever is not empty ends in a newline."""

from evaldsl.base.report import Cover, Findings, ModelReport, Requirement
from evaldsl.messages import msg
from evaldsl.render import folding, overview, wording
from evaldsl.render.diagnostics import render_diagnostics
from evaldsl.render.terminal import (
    GAP,
    NARROWEST,
    clipped,
    finished,
    hanging,
    indented,
    labelled,
    paint,
    paragraphs,
)
from evaldsl.render.text_requirements import comparison_lines, requirements_lines, verdict_label
from evaldsl.render.text_shown import shown_lines


def render_whole(findings: Findings) -> str:
    parts = [render_text(findings), render_diagnostics(findings.diagnostics)]
    return "\n".join(filter(None, parts)) or f"{wording.why(findings) or wording.NOTHING_FOUND}\n"


def render_text(findings: Findings, *, colour: bool = False, width: int = 100) -> str:
    """Everything but the diagnostics."""
    if not findings.models and findings.verdict in (None, "error"):
        return ""
    width = max(width, NARROWEST)
    blocks = [_cover_lines(findings.cover, width)]
    if findings.verdict:
        blocks.append(headline_lines(findings, width))
    if len(findings.models) == 1 and not findings.models[0].spec:
        [model] = findings.models
        blocks.append(
            requirements_lines(model.requirements, findings.strict, findings.spec_file, width)
        )
        blocks.append(shown_lines(folding.views_of(model), width))
    else:
        if any(model.requirements for model in findings.models):
            blocks.append(comparison_lines(findings.models, findings.strict, width))
        detailed = overview.detailed(findings.models)
        blocks += [_model_lines(model, findings, width) for model in detailed]
        if len(detailed) < len(findings.models):
            blocks += [
                _waivers_lines(findings, width),
                hanging("", overview.LEFT_OUT, width, "dim"),
            ]
    if any(model.rows or model.reading for model in findings.models):
        blocks.append(_reading_lines(findings, width))
    return finished(paragraphs(blocks), colour)


def _cover_lines(cover: Cover, width: int) -> list[str]:
    title = hanging("", cover.title, width, "bold") if cover.title else []
    return title + labelled(cover.about, width, "dim")


def headline_lines(findings: Findings, width: int) -> list[str]:
    label, why = verdict_label(findings.verdict), wording.why(findings)
    if not wording.is_qualified(findings):
        return hanging(label + GAP, why, width)
    return [str(wording.headline(findings, label)), *hanging("", why, width)]


def render_requirement(
    requirement: Requirement, *, colour: bool = False, width: int = 100, strict: bool = False
) -> str:
    lines = requirements_lines([requirement], strict, None, max(width, NARROWEST))
    return finished(lines, colour)


def render_reading(model: ModelReport, *, colour: bool = False, width: int = 100) -> str:
    return finished(labelled(folding.facts_of(model), max(width, NARROWEST), "dim"), colour)


def _model_lines(model: ModelReport, findings: Findings, width: int) -> list[str]:
    """What the table of models has no room for: what did not pass, and what the spec shows."""
    inner = width - len(GAP)
    troubled = [each for each in model.requirements if each.status != "pass"]
    blocks = [
        requirements_lines(troubled, findings.strict, findings.spec_file, inner),
        shown_lines(folding.views_of(model), inner),
    ]
    if wording.held_by_notes(model, findings.strict):
        blocks.insert(0, hanging("", wording.why_model(model, findings.strict), inner))
    body = indented(paragraphs(blocks))
    return hanging("", wording.heading_of(model), width, "bold") + body if body else []


def _waivers_lines(findings: Findings, width: int) -> list[str]:
    texts = ((each.requirement, wording.waiver_text(each)) for each in findings.waivers)
    return [
        line for text in texts for line in hanging("", wording.joined(text, wording.COLON), width)
    ]


def _reading_lines(findings: Findings, width: int) -> list[str]:
    shared, own = folding.brief_readings(findings.models)
    inner = width - len(GAP)
    lines = labelled(shared, inner, "dim")
    for name, facts in own:
        lines.append(
            clipped(name if findings.models[0].spec else msg("model {name}", name=name), inner)
        )
        lines += indented(labelled(facts, inner - len(GAP), "dim"))
    blocks = [[paint(wording.HOW_READ, "bold"), *indented(lines)]]
    if findings.given:
        given = labelled(findings.given, inner, "dim")
        blocks.append([paint(wording.GIVEN, "bold"), *indented(given)])
    return paragraphs(blocks)
