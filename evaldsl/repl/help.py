"""`:help`."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from evaldsl.base.chinese_names import built_in_key, setting_key
from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.checker.settings import SETTINGS
from evaldsl.messages import SPACE, Message, Text, joined, listing, msg
from evaldsl.metrics import Registry
from evaldsl.metrics.parameters import Parameter, signature
from evaldsl.render.terminal import hanging, indented, labelled, paint, paragraphs
from evaldsl.repl.reference import COMMANDS
from evaldsl.syntax import spellings
from evaldsl.syntax.reference import CLAUSES, FUNCTIONS, GROUPINGS, ROW_FUNCTIONS, STATEMENTS

_WORDS = {**STATEMENTS, **FUNCTIONS, **GROUPINGS, **ROW_FUNCTIONS, **CLAUSES}
_WORDS |= {"for": CLAUSES["for each"], "confidence": CLAUSES["at 95% confidence"]}
_IN_ENGLISH = {words[0].split()[0]: name for name, words in spellings.WORDS.items()}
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


class _Explained(Protocol):
    @property
    def help(self) -> Text: ...


def topics(registry: Registry) -> dict[str, Text]:
    named: tuple[Mapping[str, _Explained], ...] = (
        registry.metrics,
        registry.views,
        SETTINGS,
        _WORDS,
        COMMANDS,
    )
    every = {name: each.help for table in named for name, each in table.items()}
    in_chinese = {
        word.split()[0]: table[name].help
        for table, chinese in _tables(registry).values()
        for name in table
        for word in chinese.get(name, ())
    }
    return {**_LISTS, **every, **in_chinese}


def _tables(
    registry: Registry,
) -> dict[str, tuple[Mapping[str, _Explained], Mapping[str, tuple[str, ...]]]]:
    """Each with the Chinese names of its entries."""
    return {
        "metrics": (registry.metrics, spellings.BUILT_INS),
        "views": (registry.views, spellings.BUILT_INS),
        "settings": (SETTINGS, spellings.SETTINGS),
        "statements": (STATEMENTS, spellings.WORDS),
        "clauses": (CLAUSES, spellings.WORDS),
    }


def help_lines(topic: str, width: int, registry: Registry) -> list[str]:
    key = " ".join(topic.lstrip(":：").casefold().split())
    if not key:
        return _overview(width)
    if key in _LISTS:
        table, chinese = _tables(registry)[key]
        listed = [
            (_heading(name, chinese.get(name, ())), each.help) for name, each in table.items()
        ]
        return labelled(listed, width, "bold")
    found = []
    if metric := registry.find_metric(key):
        facts = _also_called(*metric.aliases, *spellings.BUILT_INS.get(metric.name, ()))
        if metric.better:
            # Translators: labels "higher" or "lower", whichever is better for a metric.
            facts.append((msg("better"), _BETTER[metric.better]))
        form = signature(metric.name, metric.parameters)
        about = joined(filter(None, [metric.help, metric.details]), SPACE)
        found.append(_entry(form, about, [*facts, *_options(metric.options)], width))
    if view := registry.views.get(built_in_key(key)):
        form = signature(view.name, view.parameters)
        facts = _also_called(*spellings.BUILT_INS.get(view.name, ()))
        found.append(_entry(form, view.help, [*facts, *_options(view.options)], width))
    if setting := SETTINGS.get(name := setting_key(key)):
        facts = _also_called(*spellings.SETTINGS.get(name, ()))
        found.append(_entry(f"{name} = {setting.example}", setting.help, facts, width))
    if word := _WORDS.get(name := _IN_ENGLISH.get(key.split()[0], key)):
        facts = _also_called(*spellings.WORDS.get(name, ()))
        found.append(_entry(word.example, word.help, facts, width))
    if command := COMMANDS.get(key):
        found.append(_entry(command.example, command.help, [], width))
    if not found:
        fix = msg("`:help metrics` lists the metrics")
        if close := nearest(key, topics(registry)):
            fix = msg("did you mean `{name}`?", name=close[0])
        cause = msg("there is no help on `{topic}`", topic=topic)
        raise SpecError(error("unknown-name", cause, fix))
    return paragraphs(found)


def _overview(width: int) -> list[str]:
    def section(title: Message, entries: Sequence[tuple[str, Message]]) -> list[str]:
        return [paint(title, "bold"), *indented(labelled(entries, width - 2, "cyan"))]

    examples = [(str(spellings.Usual(code)), about) for code, about in _EXAMPLES]
    commands = [(each.example, each.help) for each in COMMANDS.values()]
    more = msg("Tab completes. `:help` also takes {topics}.", topics=listing(_LISTS, last="or"))
    return paragraphs(
        [
            # Translators: the heading over examples of questions.
            section(msg("Ask"), examples),
            section(msg("Commands"), commands),
            hanging("", more, width),
        ]
    )


def _heading(name: str, chinese: tuple[str, ...]) -> str:
    """A Chinese reader gets both names, since hints and examples use the English."""
    usual = spellings.usual_first(name, chinese)[0]
    return name if usual == name else f"{usual} {name}"


def _also_called(*names: str) -> list[tuple[Text, Text]]:
    return [(msg("also called"), listing(names, last="or"))] if names else []


def _options(options: Sequence[Parameter]) -> list[tuple[Text, Text]]:
    examples = [f"{each.name} = {each.example}" for each in options]
    # Translators: labels the optional arguments of a metric or a view.
    return [(msg("may take"), joined(examples))] if options else []


def _entry(form: str, about: Text, facts: Sequence[tuple[Text, Text]], width: int) -> list[str]:
    body = hanging("", about, width - 2) + labelled(facts, width - 2, "dim")
    return hanging("", form, width, "bold") + indented(body)
