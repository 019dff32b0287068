"""Checks the declarations of models."""

from collections.abc import Mapping

from evaldsl.base.diagnostics import nearest, quoted
from evaldsl.base.graphs import reachable
from evaldsl.checker.names import Names, did_you_mean, mistake
from evaldsl.ir.spec import ModelSpec, Settings
from evaldsl.ir.terms import CANDIDATE
from evaldsl.messages import listing, msg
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
                hint = msg("write {code}", code=f"{name.key}(a, b)")  # code
                raise mistake(
                    "type",
                    msg("`{name}` combines two or more models", name=name.text),
                    hint,
                    name.span,
                )
            allowed = ("threshold", "unit") if name.key == "average" else ()
            for key, setting in settings.items():
                if key not in (*allowed, "artifact"):
                    message = msg(
                        "a model made by `{function}` has no `{setting}` of its own",
                        function=name.key,
                        setting=key,
                    )
                    raise mistake("type", message, msg("set it on the members"), setting.span)
            return spec._replace(combination=name.key, members=keys)
    text = model.value.span.words
    hint = msg(
        "write a file in quotes, as in {file}, or {functions}(a, b)",
        file=quoted(text),
        functions=listing(COMBINATIONS, last="or"),
    )
    raise mistake("type", msg("`{code}` is no model", code=text), hint, model.value.span)


def with_given_file(models: dict[str, ModelSpec], name: str, file: str) -> None:
    model = models.get(name.casefold())
    if model is None:
        close = nearest(name, [each.name for each in models.values()])
        hint = did_you_mean(close) or msg("add `model {name}` to the spec", name=name)
        if name.casefold() == CANDIDATE:
            hint = msg("give the candidate's file after the spec")
        raise mistake(
            "unknown-name",
            msg("--model {name}: the spec declares no such model", name=name),
            hint,
            None,
        )
    if model.file is not None or model.combination:
        hint = msg(
            "write just `model {name}`, so that the caller may give its file", name=model.name
        )
        raise mistake(
            "duplicate", msg("--model {name} cannot override the spec", name=name), hint, model.span
        )
    models[name.casefold()] = model._replace(file=file)


def check_members(models: Mapping[str, ModelSpec], key: str) -> None:
    """No model may be among its own members, however indirectly."""
    level = [key]
    for _ in range(limits.MOST_DEPTH):
        level = [member for each in level if each in models for member in models[each].members]
        if key in level:
            message = msg("`{name}` is one of its own members", name=models[key].name)
            raise mistake("type", message, msg("combine other models"), models[key].span)
        if not level or len(level) > _MOST_MEMBERS:
            break
    if level and not any(_reaches_itself(models, each) for each in set(level)):
        message = msg(
            "`{name}` combines more than {most:,} models, or {depth} deep",
            name=models[key].name,
            most=_MOST_MEMBERS,
            depth=limits.MOST_DEPTH,
        )
        raise limits.TooLarge(message, msg("combine fewer"), models[key].span)


def _reaches_itself(models: Mapping[str, ModelSpec], key: str) -> bool:
    def members(each: str) -> tuple[str, ...]:
        return models[each].members if each in models else ()

    return key in reachable(members(key), members)
