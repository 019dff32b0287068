"""Every change between two checked specs."""

import os
from collections.abc import Hashable, Iterator
from contextlib import suppress
from typing import Any

from evaldsl.base.addresses import scheme_of
from evaldsl.base.changes import Change
from evaldsl.base.diagnostics import Span
from evaldsl.checker.settings import SETTINGS
from evaldsl.diff.acceptances import accepted_for, changed_acceptances
from evaldsl.diff.cautions import Holds
from evaldsl.diff.meaning import meaning
from evaldsl.diff.requirements import changed_requirements
from evaldsl.ir.spec import Choice, ImagePattern, ModelSpec, Setting, Spec
from evaldsl.messages import Message, joined, msg
from evaldsl.syntax.limits import room_to_recurse

# A field or a setting that is not named here makes the comparison unknown when it differs.
_COMPARED = {"settings", "models", "judged", "exclusions", "rules", "accepted"}
_SETTINGS_WITHOUT_EFFECT = {"title", "language"}
_WITHOUT_EFFECT = {"shows", "slices", "notes", "given", "text_params", "cover"}

# The folders of the old and the new spec.
Homes = tuple[str, str]


def changes_between(
    old: Spec, new: Spec, strict: bool = False, homes: Homes = (".", ".")
) -> list[Change]:
    """Unless one is looser or unknown, `new` approves nothing that `old` does not."""
    with room_to_recurse():
        holds = Holds(old, strict)
        return [
            *_settings(old, new, homes),
            *_models(old, new, homes),
            *_exclusions(old, new),
            *changed_requirements(old, new, holds),
            *changed_acceptances(accepted_for(old, None), accepted_for(new, None)),
            *_others(old, new),
        ]


def _settings(old: Spec, new: Spec, homes: Homes) -> Iterator[Change]:
    for name in old.settings | new.settings:
        was, now = old.settings.get(name), new.settings.get(name)
        spans = old.settings.span(name), new.settings.span(name)
        if name == "cautions":
            blocked, blocks = (bool(each and each.value == "block") for each in (was, now))
            if blocks and not blocked:
                yield Change("stricter", "cautions", msg("cautions now block approval"), *spans)
            elif blocked and not blocks:
                yield Change("looser", "cautions", msg("cautions no longer block approval"), *spans)
        elif name not in _SETTINGS_WITHOUT_EFFECT and _differ(was, now, name, homes):
            yield Change("unknown", "setting", _said(was, now, name), *spans)


def _said(was: Setting | None, now: Setting | None, name: str) -> Message:
    first, last = (_statement(each, name) for each in (was, now))
    if not was:
        return msg("`{rule}` was added", rule=last)
    if not now:
        return msg("`{rule}` was removed", rule=first)
    if first == last:
        return msg("`{setting}` is written alike, but means something else", setting=name)
    return msg("`{old}` became `{new}`", old=first, new=last)


def _statement(setting: Setting | None, name: str) -> str:
    if setting is None:
        return ""
    if name == "relabel":
        return "; ".join(each.span.words for each in setting.value)
    # A number may come from a param.
    is_number = type(setting.value) in (int, float)
    written = f"{name} = {setting.value if is_number or not setting.span else setting.span.words}"
    own = "; ".join(_statement(each, inner) for inner, each in setting.own.items())
    return f"{written} {{ {own} }}" if own else written


def _models(old: Spec, new: Spec, homes: Homes) -> Iterator[Change]:
    for key in {**old.models, **new.models}:
        was, now = old.models.get(key), new.models.get(key)
        if not _differ(was, now, key, homes):
            continue
        if not was:
            cause = msg("the model `{model}` was added", model=key)
        elif not now:
            cause = msg("the model `{model}` was removed", model=key)
        else:
            cause = msg("the model `{model}` has another file or other settings", model=key)
        yield Change("unknown", "model", cause, was and was.span, now and now.span)
    # Without `data`, the first one supplies the truth.
    if old.models.keys() == new.models.keys() and [*old.models][:1] != [*new.models][:1]:
        yield Change("unknown", "model", msg("another model is declared first"))
    if old.judged != new.judged:
        first, last = (joined(spec.judged or ["candidate"]) for spec in (old, new))
        cause = msg("the judged models were `{old}`, and are `{new}`", old=first, new=last)
        yield Change("unknown", "model", cause)


def _differ(was: object, now: object, name: str, homes: Homes) -> bool:
    """A path is the same if it names the same file, or the same one beside a copy of the spec."""
    return all(
        _placed(was, name, old_home) != _placed(now, name, new_home)
        for old_home, new_home in {(".", "."), homes}
    )


def _placed(part: Any, name: str, home: str) -> Hashable:
    def moved(path: str) -> str:
        with suppress(ValueError):  # on another drive
            return path if scheme_of(path) else os.path.relpath(path, home)
        return path

    match part:
        case ModelSpec(file=file, settings=settings):
            own = frozenset((key, _placed(each, key, home)) for key, each in settings.items())
            return meaning(part._replace(file=file and moved(file)), "settings"), own
        case Setting(value=Choice() as choice):
            part = part._replace(value=choice.replace(file=moved(choice.file)))
        case Setting(value=ImagePattern() as images):
            part = part._replace(value=images._replace(folder=moved(images.folder)))
        case Setting(value=str(path)) if SETTINGS[name].holds == "path":
            part = part._replace(value=moved(path))
    return meaning(part)


def _exclusions(old: Spec, new: Spec) -> Iterator[Change]:
    before, after = ({meaning(it): it.span for it in spec.exclusions} for spec in (old, new))

    def only_in(these: dict[Hashable, Span], those: dict[Hashable, Span]) -> list[Span]:
        return [span for key, span in these.items() if key not in those]

    for span in only_in(before, after):
        cause = msg("the rows with `{rows}` are no longer left out", rows=span.words)
        yield Change("unknown", "exclude", cause, old=span)
    for span in only_in(after, before):
        cause = msg("the rows with `{rows}` are now left out", rows=span.words)
        yield Change("unknown", "exclude", cause, new=span)


def _others(old: Spec, new: Spec) -> Iterator[Change]:
    for name in old._fields:
        was, now = getattr(old, name), getattr(new, name)
        is_other = name not in _COMPARED | _WITHOUT_EFFECT and was is not now
        if is_other and meaning(was) != meaning(now):
            yield Change("unknown", "other", msg("the spec differs in `{part}`", part=name))
