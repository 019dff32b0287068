"""What could come next, as a plain function of the text before the cursor."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evaldsl.base.diagnostics import quoted
from evaldsl.render.escaping import visible
from evaldsl.repl import offers
from evaldsl.repl.help import topics
from evaldsl.repl.offers import Offer
from evaldsl.repl.places import Place
from evaldsl.repl.reference import COMMANDS
from evaldsl.repl.vocabulary import Vocabulary
from evaldsl.syntax.splitting import split
from evaldsl.syntax.tokens import Token, half_typed

_MOST = 200
_COMMAND = re.compile(r"\s*[:：](\S*)(?:\s+(.*))?")
_NUMBER = re.compile(r"[\d.]+")


class Suggestion(NamedTuple):
    text: str
    replaces: int  # how many characters before the cursor
    help: str


def complete(text: str, known: Vocabulary) -> list[Suggestion]:
    if command := _COMMAND.fullmatch(text.rpartition("\n")[2]):
        return _for_command(command[1], command[2], known)
    tokens = half_typed(text)
    last = tokens[-1] if tokens and tokens[-1].end == len(text) else None
    if last and last.kind in ("comment", "string"):
        return []
    typed = tokens.pop().text if last and last.kind in ("name", "number", "open") else ""
    if last and last.kind == "name" and tokens and _runs_into(tokens[-1], last):
        typed = tokens.pop().text + typed
    head = text[: len(text) - len(typed)]
    # The word in hand decides whether a new line goes on with the statement before it.
    start = max(
        each.start for each in split(text if typed else f"{head}x") if each.start <= len(head)
    )
    before = [each for each in tokens if each.start >= start and each.kind != "comment"]
    is_open = last is not None and last.kind == "open"
    place = Place(before, typed[1:] if is_open else typed, known)
    found: Iterable[Offer] = place.offers()
    if is_open:
        found = _in_quotes(found, typed[0], known)
    elif last and last.kind == "number":
        found = (each for each in found if each.text[0] in '"`' or each.is_value)
        found = (each for each in found if not _NUMBER.fullmatch(each.word))
    elif "." in typed and place.is_model(typed.rpartition(".")[0]):
        typed = typed.rpartition(".")[2]
        return _matching(offers.metrics(known, views=place.is_look), typed, len(typed))
    return _matching(found, place.typed, len(typed))


def _runs_into(first: Token, second: Token) -> bool:
    """`3号线` is a number and a name to the tokenizer, and one value to whoever types it."""
    return first.kind == "number" and first.end == second.start


def _for_command(name: str, argument: str | None, known: Vocabulary) -> list[Suggestion]:
    if argument is None:
        found = (
            Offer(key, key + " " * (each.suffix is not None), each.help)
            for key, each in COMMANDS.items()
        )
        return _matching(found, name, len(name))
    if name == "help":
        found = (Offer(key, key, about) for key, about in topics(known.registry).items())
        return _matching(found, argument, len(argument))
    suffix = COMMANDS[name].suffix if name in COMMANDS else None
    if suffix is None:
        return []
    typed = argument.removeprefix('"')
    return _matching(offers.paths(typed, typed != argument, suffix), typed, len(argument))


def _in_quotes(found: Iterable[Offer], quote: str, known: Vocabulary) -> Iterator[Offer]:
    names = {each.name for each in known.columns}
    for offer in found:
        if quote == "`":
            if offer.word in names:
                yield offer._replace(text=f"`{offer.word.replace('`', '``')}`")
        elif '"' in offer.text:
            yield offer
        elif offer.is_value:
            yield offer._replace(text=quoted(offer.word))


def _matching(found: Iterable[Offer], typed: str, replaces: int) -> list[Suggestion]:
    """Those that start with what is typed, and then those that hold it further in."""
    key = typed.casefold()
    is_telling = len(key) > 2 or not key.isascii()
    ranked: dict[str, tuple[int, Offer]] = {}
    for offer in found:
        at = offer.word.casefold().find(key)
        if (at == 0 or (at > 0 and is_telling)) and (key or not offer.is_alias):
            rank = 0 if len(offer.word) == len(key) else 1 if at == 0 else 2
            ranked.setdefault(offer.text, (rank, offer))
    best = (offer for _, offer in sorted(ranked.values(), key=lambda each: each[0]))
    # A value with control codes would act on the terminal once it stood in the input line.
    safe = (offer for offer in best if visible(offer.text) == offer.text)
    pairs = zip(safe, range(_MOST), strict=False)
    return [Suggestion(offer.text, replaces, visible(offer.help)) for offer, _ in pairs]
