"""What the first page of the HTML report says, so that a signer need not turn it."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from evaldsl.base.diagnostics import Diagnostic
from evaldsl.base.outline import Basis, FewRows, Sample
from evaldsl.base.report import Fact, Findings, ModelReport, Requirement
from evaldsl.messages import PAUSE, Message, Text, listing, msg, plural
from evaldsl.render import which_rows, wording
from evaldsl.render.escaping import shortened
from evaldsl.render.requirement_lines import decisive, line_of, severity

_MOST_CLASSES = 6

# Their own messages point at a line of a file or of the spec, which is the author's concern.
_IN_PLAIN_WORDS = {
    "empty-rows": msg("the data has empty rows, which were skipped and may stand for failures"),
    "model-picks-rows": msg("the model's own output has a say in what it is tested on"),
    "no-header": msg("a line that looks like data was taken for the header, and not judged"),
    "open-waiver": msg("its waiver sets no limit, and so excuses any value"),
    "stray-quotes": msg("a stray quote in the data may have swallowed rows"),
}
_KINDS = {
    "error": msg("Error"),
    "waiver": msg("Waiver"),
    "caution": msg("Caution"),
    "accepted": msg("Accepted caution"),
    "few": msg("Few rows"),
    "warning": msg("Warning"),
}


class Remark(NamedTuple):
    kind: Literal["error", "waiver", "caution", "accepted", "few", "warning"]
    text: Text

    @property
    def label(self) -> Message:
        return _KINDS[self.kind]


def headline(findings: Findings, verdict: Text) -> Text:
    """An approval that a few rows could overturn says so, even where no caution does."""
    is_plain = findings.verdict == "approved" and not wording.is_qualified(findings)
    if is_plain and any(_few_rows(findings)):
        return msg("{verdict}, on few rows", verdict=verdict)
    return wording.headline(findings, verdict)


def is_qualified(findings: Findings) -> bool:
    return wording.is_qualified(findings) or any(_few_rows(findings))


def worst_of(model: ModelReport, strict: bool) -> Requirement | None:
    binding = [each for each in model.requirements if wording.counts(each, strict)]
    return min(binding, key=severity, default=None)


def worst_finding(findings: Findings) -> Text:
    """Where all is met, the closest call."""
    worst = [(model, worst_of(model, findings.strict)) for model in findings.models]
    found = [(model, each) for model, each in worst if each]
    if not found:
        return ""
    model, requirement = min(found, key=lambda pair: severity(pair[1]))
    text = wording.joined([wording.owner(findings, model), _finding(requirement)], wording.COLON)
    if requirement.status != "pass":
        return msg("Worst finding: {finding}.", finding=text)
    is_measured = math.isfinite(severity(requirement)[1])
    return msg("Closest to its limit: {finding}.", finding=text) if is_measured else ""


def _finding(requirement: Requirement) -> Text:
    failed = [each for each in requirement.parts if each.status == requirement.status]
    requirement = failed[0] if failed else requirement
    (name, limit, measured), result = line_of(requirement), decisive(requirement)
    subject: Text = msg("“{name}”", name=name.text)
    subject = wording.with_aside(subject, shortened(wording.group_name(result), 80))
    if result.status == "undefined":
        return msg(
            "{subject} has no value, because {reason}", subject=subject, reason=result.reason
        )
    if not measured.text:
        return wording.joined([subject, wording.status_name(result.status)], wording.COLON)
    text = msg(
        "{subject} measures {value}, and must be {limit}",
        subject=subject,
        value=measured.text,
        limit=limit.text,
    )
    if result.status == "inconclusive":
        return wording.joined([text, msg("the data is too little to be sure")])
    return wording.joined([text, None if result.confidence else result.margin])


def remarks(findings: Findings) -> list[Remark]:
    """All that qualifies the verdict, the weightiest first."""
    errors = [each for each in findings.diagnostics if each.severity == "error"]
    found = [Remark("error", _said(each, [each.file or ""])) for each in errors]
    found += [
        Remark("waiver", _about([each.requirement], wording.waiver_text(each)))
        for each in findings.waivers
    ]
    few = dict(_few_rows(findings, of_any=True))
    told = set()
    for each in (*findings.cautions, *findings.accepted):
        thin = [key for key in few if each.code == "small-group" and key[0] in each.requirements]
        told.update(thin)
        texts = [_with_reason(few[key], each) for key in thin] or [_said(each, each.requirements)]
        found += (Remark("caution" if each.caution else "accepted", text) for text in texts)
    found += (Remark("few", text) for key, text in _few_rows(findings) if key not in told)
    found += (
        Remark(
            "warning",
            wording.joined([wording.owner(findings, model), _finding(each)], wording.COLON),
        )
        for model in findings.models
        for each in model.requirements
        if not wording.counts(each, findings.strict) and each.status not in ("pass", "waived")
    )
    return list(dict.fromkeys(found))


def _said(diagnostic: Diagnostic, about: Sequence[str]) -> Text:
    plain = _IN_PLAIN_WORDS.get(diagnostic.code)
    return _about(about, _with_reason(plain, diagnostic) if plain else diagnostic.cause)


def _with_reason(text: Text, caution: Diagnostic) -> Text:
    reason = caution.accepted and msg("accepted because “{reason}”", reason=caution.accepted)
    return wording.joined([text, reason])


def _about(names: Sequence[str], text: Text) -> Text:
    quoted = [msg("“{name}”", name=shortened(name, 60)) for name in names if name]
    return wording.joined([listing(quoted, 3) if quoted else "", text], wording.COLON)


def _few_rows(
    findings: Findings, of_any: bool = False
) -> Iterator[tuple[tuple[str, str | None], Text]]:
    """By requirement and spec, for the model with the fewest: those behind an approval."""
    fewest: dict[tuple[str, str | None], FewRows] = {}
    for model in findings.models:
        for each in model.requirements:
            few, key = each.few_rows, (each.name, model.spec)
            upholds = model.verdict == "approved" and wording.counts(each, findings.strict)
            if few and (upholds or of_any):
                fewest[key] = min(fewest.get(key, few), few, key=lambda it: it.rows)
    for (name, spec), few in sorted(fewest.items(), key=lambda each: each[1].rows):
        rows = which_rows.fewest(few)
        text = msg("“{name}” rests on only {rows}", name=shortened(name, 60), rows=rows)
        yield (name, spec), wording.joined([spec, text], wording.COLON)


def data_facts(findings: Findings) -> list[Fact]:
    """Those that hold for every model. The table has the rest."""
    every = [_facts_of(model) for model in findings.models]
    shared = [fact for fact in every[0] if all(fact in facts for facts in every)]
    files = dict.fromkeys(file for model in findings.models for file in model.sample.files)
    shared = [*([Fact(msg("Data"), listing(files, 4))] if files else []), *shared]
    given = listing((f"{subject}={text}" for subject, text in findings.given), 6)
    return [*shared, *([Fact(wording.GIVEN, given)] if findings.given else [])]


def own_facts(findings: Findings) -> list[Text]:
    """For each model, the size and the threshold unless all share them."""

    def threshold(model: ModelReport) -> Text:
        return "" if model.threshold is None else msg("threshold {value}", value=model.threshold)

    columns = [list(map(fact, findings.models)) for fact in (size_of, threshold)]
    differing = [column for column in columns if len(set(column)) > 1]
    places = range(len(findings.models))
    return [wording.joined([each[at] for each in differing], PAUSE) for at in places]


def _facts_of(model: ModelReport) -> list[Fact]:
    sample = model.sample
    artifact = next((text for subject, text in model.reading if subject == "artifact"), "")
    facts = [
        Fact(msg("Model file"), artifact),
        Fact(msg("Size"), size_of(model)),
        Fact(msg("Excluded"), _exclusions(sample)),
        Fact(msg("True classes"), _classes(sample)),
        Fact(msg("Threshold"), "" if model.threshold is None else str(model.threshold)),
    ]
    for of, column, first, last in sample.extents:
        ends = first if first == last else msg("{low} to {high}", low=first, high=last)
        subject = msg("Dates") if of == "dates" else msg("True values")
        facts.append(Fact(subject, wording.with_aside(ends, shortened(column, 40))))
    return [fact for fact in facts if fact.text]


def size_of(model: ModelReport) -> Text:
    rows, excluded = which_rows.counted(model.rows, Basis(model.sample.kind)), model.sample.excluded
    if not excluded:
        return rows
    return plural(
        excluded,
        "{rows}, after {count:,} was excluded",
        "{rows}, after {count:,} were excluded",
        rows=rows,
    )


def _exclusions(sample: Sample) -> Text:
    conditions = [shortened(each, 80) for each in sample.exclusions]
    return listing(conditions, 3, "or") if sample.excluded and conditions else ""


def _classes(sample: Sample) -> Text:
    """Of many, the commonest and the rarest."""
    classes, positive = sample.classes, sample.positive

    def named(label: str) -> Text:
        name = shortened(label, 30)
        if label == positive:
            return msg("{label} {rows:,} (the positive class)", label=name, rows=classes[label])
        return f"{name}\N{NO-BREAK SPACE}{classes[label]:,}"

    if len(classes) <= _MOST_CLASSES:
        return wording.joined(map(named, classes), PAUSE)
    most, least = (pick(classes, key=classes.__getitem__) for pick in (max, min))
    text = msg(
        "{count:,} classes, from {commonest} down to {rarest}",
        count=len(classes),
        commonest=named(most),
        rarest=named(least),
    )
    is_unnamed = positive is not None and positive not in (most, least)
    return wording.joined([text, named(positive) if positive and is_unnamed else ""])
