"""`:help`."""

from collections.abc import Iterable, Sequence

from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.checker.settings import SETTINGS
from evaldsl.messages import SPACE, Message, Text, joined, listing, msg
from evaldsl.metrics import METRICS, VIEWS, find_metric
from evaldsl.metrics.parameters import Parameter, signature
from evaldsl.render.terminal import Ink, hanging, indented, labelled, paint, paragraphs
from evaldsl.repl.reference import COMMANDS
from evaldsl.syntax.reference import CLAUSES, FUNCTIONS, GROUPINGS, STATEMENTS

_WORDS = {**STATEMENTS, **FUNCTIONS, **GROUPINGS, **CLAUSES}
_WORDS |= {"for": CLAUSES["for each"], "confidence": CLAUSES["at 95% confidence"]}
_LISTS = {
    "metrics": msg("List all metrics."),
    "views": msg("List all views."),
    "settings": msg("List all settings."),
    "statements": msg("List all statements."),
}
_EXAMPLES = (
    ("summary", msg("A first look.")),
    ('positive = "defect"', msg("Name the class of interest.")),
    ("recall[night]", msg("A metric, on some of the rows.")),
    ("n, recall for each camera", msg("A table of groups.")),  # code
    ("require recall >= 90%", msg("Judged at once, and added to the spec.")),
    ("weak_spots", msg("Where the model does worse.")),
)
_BETTER = {"higher": msg("higher"), "lower": msg("lower")}


def topics() -> dict[str, Text]:
    named = (METRICS, VIEWS, SETTINGS, _WORDS, COMMANDS)
    return {**_LISTS, **{name: each.help for table in named for name, each in table.items()}}


def help_lines(topic: str, width: int) -> list[str]:
    key = " ".join(topic.lstrip(":：").casefold().split())
    if not key:
        return _overview(width)
    if key in _LISTS:
        tables = {
            "metrics": METRICS,
            "views": VIEWS,
            "settings": SETTINGS,
            "statements": STATEMENTS,
        }
        return _labelled([(name, each.help) for name, each in tables[key].items()], width, "bold")
    found = []
    if metric := find_metric(key):
        facts: list[tuple[Text, Text]] = []
        if metric.aliases:
            facts.append((msg("also called"), listing(metric.aliases, last="or")))
        if metric.better:
            # Translators: labels "higher" or "lower", whichever is better for a metric.
            facts.append((msg("better"), _BETTER[metric.better]))
        form = signature(metric.name, metric.parameters)
        about = joined(filter(None, [metric.help, metric.details]), SPACE)
        found.append(_entry(form, about, [*facts, *_options(metric.options)], width))
    if view := VIEWS.get(key):
        form = signature(view.name, view.parameters)
        found.append(_entry(form, view.help, _options(view.options), width))
    if setting := SETTINGS.get(key):
        found.append(_entry(f"{key} = {setting.example}", setting.help, [], width))
    for entry in filter(None, (_WORDS.get(key), COMMANDS.get(key))):
        found.append(_entry(entry.example, entry.help, [], width))
    if not found:
        fix = msg("`:help metrics` lists the metrics")
        if close := nearest(key, topics()):
            fix = msg("did you mean `{name}`?", name=close[0])
        cause = msg("there is no help on `{topic}`", topic=topic)
        raise SpecError(error("unknown-name", cause, fix))
    return paragraphs(found)


def _overview(width: int) -> list[str]:
    def section(title: Message, entries: Iterable[tuple[str, Message]]) -> list[str]:
        return [paint(str(title), "bold"), *indented(_labelled(entries, width - 2, "cyan"))]

    commands = ((each.example, each.help) for each in COMMANDS.values())
    more = msg("Tab completes. `:help` also takes {topics}.", topics=listing(_LISTS, last="or"))
    return paragraphs(
        [
            # Translators: the heading over examples of questions.
            section(msg("Ask"), _EXAMPLES),
            section(msg("Commands"), commands),
            hanging("", str(more), width),
        ]
    )


def _options(options: Sequence[Parameter]) -> list[tuple[Text, Text]]:
    examples = [f"{each.name} = {each.example}" for each in options]
    # Translators: labels the optional arguments of a metric or a view.
    return [(msg("may take"), joined(examples))] if options else []


def _entry(form: str, about: Text, facts: Iterable[tuple[Text, Text]], width: int) -> list[str]:
    body = hanging("", str(about), width - 2) + _labelled(facts, width - 2, "dim")
    return hanging("", form, width, "bold") + indented(body)


def _labelled(pairs: Iterable[tuple[Text, Text]], width: int, ink: Ink) -> list[str]:
    return labelled([(str(label), str(text)) for label, text in pairs], width, ink)
