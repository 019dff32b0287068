"""Checks the declarations of models."""

from collections.abc import Mapping

from evaldsl.base.diagnostics import nearest, quoted
from evaldsl.checker.names import Names, mistake
from evaldsl.ir.spec import ModelSpec, Settings
from evaldsl.ir.terms import CANDIDATE
from evaldsl.messages import listing
from evaldsl.syntax import limits, tree
from evaldsl.syntax.document import path_in

COMBINATIONS = ("any", "all", "vote", "average")
_MOST_MEMBERS = 1_000


def model_spec(model: tree.Model, settings: Settings, names: Names) -> ModelSpec:
    spec = ModelSpec(model.name.text, model.name.span, settings)
    match model.value:
        case None:
            return spec
        case tree.String() as file:
            return spec._replace(file=path_in(file))
        case tree.Call(name=name, arguments=members, each=None) if name.key in COMBINATIONS:
            keys = tuple(names.model(member) for member in members)
            if len(keys) < 2:
                hint = f"write {name.key}(a, b)"
                raise mistake("type", f"`{name.text}` combines two or more models", hint, name.span)
            allowed = ("threshold", "unit") if name.key == "average" else ()
            for key, setting in settings.items():
                if key not in allowed:
                    message = f"a model made by `{name.key}` has no `{key}` of its own"
                    raise mistake("type", message, "set it on the members", setting.span)
            return spec._replace(combination=name.key, members=keys)
    text = model.value.span.words
    hint = (
        f"write a file in quotes, as in {quoted(text)}, or {listing(COMBINATIONS, last='or')}(a, b)"
    )
    raise mistake("type", f"`{text}` is no model", hint, model.value.span)


def with_given_file(models: dict[str, ModelSpec], name: str, file: str) -> None:
    model = models.get(name.casefold())
    if model is None:
        close = nearest(name, [each.name for each in models.values()])
        hint = f"did you mean `{close[0]}`?" if close else f"add `model {name}` to the spec"
        if name.casefold() == CANDIDATE:
            hint = "give the candidate's file after the spec"
        raise mistake(
            "unknown-name", f"--model {name}: the spec declares no such model", hint, None
        )
    if model.file is not None or model.combination:
        hint = f"write just `model {model.name}`, so that the caller may give its file"
        raise mistake("duplicate", f"--model {name} cannot override the spec", hint, model.span)
    models[name.casefold()] = model._replace(file=file)


def check_members(models: Mapping[str, ModelSpec], key: str) -> None:
    """No model may be among its own members, however indirectly."""
    level = [key]
    for _ in range(limits.MOST_DEPTH):
        level = [member for each in level if each in models for member in models[each].members]
        if key in level:
            message = f"`{models[key].name}` is one of its own members"
            raise mistake("type", message, "combine other models", models[key].span)
        if not level or len(level) > _MOST_MEMBERS:
            break
    if level and not any(_reaches_itself(models, each) for each in set(level)):
        message = f"`{models[key].name}` combines more than {_MOST_MEMBERS:,} models, or 100 deep"
        raise limits.TooLarge(message, "combine fewer", models[key].span)


def _reaches_itself(models: Mapping[str, ModelSpec], key: str) -> bool:
    seen: set[str] = set()
    level = {key}
    while level := {m for each in level if each in models for m in models[each].members} - seen:
        seen |= level
    return key in seen
