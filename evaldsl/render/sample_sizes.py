"""The output of `evaldsl plan`, as text and as JSON."""

from collections.abc import Iterator

from evaldsl.base.formatting import format_number
from evaldsl.base.report import Findings
from evaldsl.base.sample_sizes import SampleSize, SampleSizes, Unit
from evaldsl.messages import Message, Text, msg, plural
from evaldsl.render.json_report import dumps, to_dict
from evaldsl.render.terminal import GAP, NARROWEST, finished, hanging, paragraphs


def sizes_json(plan: SampleSizes) -> str:
    """It has the keys of every JSON report, so that one reader also takes an error's."""
    requirements = [
        each._asdict()
        | {
            "expected": None if each.expected is None else float(each.expected),
            "reason": each.reason and str(each.reason),
        }
        for each in plan.requirements
    ]
    found = {"power": plan.power, "attempts": plan.attempts, "anytime": plan.anytime}
    report = to_dict(Findings(None, diagnostics=plan.diagnostics))
    return dumps(report | {"plan": found | {"requirements": requirements}})


def sizes_text(plan: SampleSizes, *, colour: bool = False, width: int = 100) -> str:
    width = max(width, NARROWEST)
    blocks = [
        hanging("", each.name, width, "bold")
        + [line for said in _sentences(each) for line in hanging(GAP, said, width)]
        for each in plan.requirements
    ]
    blocks.append([line for said in _remarks(plan) for line in hanging("", said, width)])
    return finished(paragraphs(blocks), colour)


def _sentences(size: SampleSize) -> Iterator[Text]:
    if size.reason:
        yield msg("Not planned: {reason}.", reason=size.reason)
    if size.unit is None:
        return
    if size.size is not None and size.expected is not None and size.power is not None:
        sample = _sample(size.size, size.unit)
        # Translators: {sample} is a number with its noun, such as "203 positives".
        yield (
            msg("Collect {sample} for each group.", sample=sample)
            if size.per_group
            else msg("Collect {sample}.", sample=sample)
        )
        yield plural(
            size.errors_allowed or 0,
            "It passes with up to {count:,} error among them: a chance of {power} if "
            "{metric} is truly {rate}.",
            "It passes with up to {count:,} errors among them: a chance of {power} if "
            "{metric} is truly {rate}.",
            power=format_number(round(size.power, 3), "share"),
            metric=size.metric,
            rate=format_number(size.expected, "share"),
        )
    if size.fewest is not None:
        yield msg("Even a flawless result takes {sample}.", sample=_sample(size.fewest, size.unit))


def _sample(count: int, unit: Unit) -> Message:
    return {
        "rows": plural(count, "{count:,} row", "{count:,} rows"),
        "positives": plural(count, "{count:,} positive", "{count:,} positives"),
        "negatives": plural(count, "{count:,} negative", "{count:,} negatives"),
        "alerts": plural(count, "{count:,} alert", "{count:,} alerts"),
        "cleared": plural(count, "{count:,} cleared row", "{count:,} cleared rows"),
    }[unit]


def _remarks(plan: SampleSizes) -> Iterator[Message]:
    sized = [each for each in plan.requirements if each.size is not None]
    if sized:
        yield msg(
            "From each size up, the chance of a pass stays at {power} or more.",
            power=format_number(plan.power, "share"),
        )
    if sized[1:] or any(each.per_group for each in sized):
        yield msg("That is for one requirement or group; the chance that all pass is lower.")
    if plan.attempts > 1:
        yield msg("The sizes allow for {count:,} attempts.", count=plan.attempts)
    if plan.anytime:
        yield msg("The sizes allow for `anytime`, so the model may also pass sooner.")
