"""`:help`."""

from collections.abc import Sequence

from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.checker.settings import SETTINGS
from evaldsl.messages import listing
from evaldsl.metrics import METRICS, VIEWS, find_metric
from evaldsl.metrics.registry import Parameter, signature
from evaldsl.render.terminal import hanging, indented, labelled, paint, paragraphs
from evaldsl.repl.reference import CLAUSES, COMMANDS, FUNCTIONS, GROUPINGS, STATEMENTS

LISTS = {
    "metrics": {name: each.help for name, each in METRICS.items()},
    "views": {name: each.help for name, each in VIEWS.items()},
    "settings": {name: each.help for name, each in SETTINGS.items()},
    "statements": {name: each.help for name, each in STATEMENTS.items()},
}
_WORDS = {**STATEMENTS, **FUNCTIONS, **GROUPINGS, **CLAUSES}
_WORDS |= {"for": CLAUSES["for each"], "confidence": CLAUSES["at 95% confidence"]}
_EXAMPLES = (
    ("summary", "A first look."),
    ('positive = "defect"', "Name the class of interest."),
    ("recall[night]", "A metric, on some of the rows."),
    ("n, recall for each camera", "A table of groups."),
    ("require recall >= 90%", "Judged at once, and added to the spec."),
    ("weak_spots", "Where the model does worse."),
)


def topics() -> dict[str, str]:
    words = {name: each.help for name, each in (_WORDS | COMMANDS).items()}
    lists = {name: f"List all {name}." for name in LISTS}
    return lists | LISTS["metrics"] | LISTS["views"] | LISTS["settings"] | words


def help_lines(topic: str, width: int) -> list[str]:
    key = " ".join(topic.lstrip(":：").casefold().split())
    if not key:
        return _overview(width)
    if key in LISTS:
        return labelled(list(LISTS[key].items()), width, "bold")
    found = []
    if metric := find_metric(key):
        facts = [
            ("also called", listing(metric.aliases, last="or")),
            ("better", metric.better or ""),
        ]
        form = signature(metric.name, metric.parameters)
        about = f"{metric.help} {metric.details}"
        found.append(_entry(form, about, [*facts, _options(metric.options)], width))
    if view := VIEWS.get(key):
        form = signature(view.name, view.parameters)
        found.append(_entry(form, view.help, [_options(view.options)], width))
    if setting := SETTINGS.get(key):
        found.append(_entry(f"{key} = {setting.example}", setting.help, [], width))
    found += [_entry(*each[key], [], width) for each in (_WORDS, COMMANDS) if key in each]
    if not found:
        close = nearest(key, topics())
        hint = f"did you mean `{close[0]}`?" if close else "`:help metrics` lists the metrics"
        raise SpecError(error("unknown-name", f"there is no help on `{topic}`", hint))
    return paragraphs(found)


def _overview(width: int) -> list[str]:
    more = f"Tab completes. `:help` also takes {listing(LISTS, last='or')}."
    return paragraphs(
        [
            [paint("Ask", "bold"), *indented(labelled(_EXAMPLES, width - 2, "cyan"))],
            [
                paint("Commands", "bold"),
                *indented(labelled([*COMMANDS.values()], width - 2, "cyan")),
            ],
            hanging("", more, width),
        ]
    )


def _options(options: Sequence[Parameter]) -> tuple[str, str]:
    return "may take", ", ".join(f"{each.name} = {each.example}" for each in options)


def _entry(form: str, about: str, facts: Sequence[tuple[str, str]], width: int) -> list[str]:
    known = [fact for fact in facts if fact[1]]
    body = hanging("", about, width - 2) + labelled(known, width - 2, "dim")
    return hanging("", form, width, "bold") + indented(body)
