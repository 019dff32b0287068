"""Finds one score column per class, by name and never by position."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.labels import clean_label, natural_order
from evaldsl.binding.columns import File, add_one_of, column_key, listed
from evaldsl.binding.relabelling import renamed
from evaldsl.binding.schema import Schema
from evaldsl.data.roles import class_patterns, squeezed
from evaldsl.ir import rows as ir
from evaldsl.ir.spec import Settings, function_of
from evaldsl.messages import listing, msg

_BARE = "{class}"
_MOST_UNTRUE_CLASSES = 50
# Rounded probabilities may miss 1 by this much for each class.
_SUM_SLACK = 0.005


class ScoreColumns(NamedTuple):
    pattern: str
    numbers: dict[str, ir.AsNumber]  # by class, in the order that breaks ties
    whole: bool  # every class has one

    @property
    def columns(self) -> dict[str, int]:
        return {label: ir.column_of(number) for label, number in self.numbers.items()}

    @property
    def matrix(self) -> ir.ScoreMatrix | None:
        """Where the scores are worked out together."""
        first = next(iter(self.numbers.values())).column
        return first.matrix if isinstance(first, ir.ClassScore) else None


def numbers_in(columns: Collection[int], function: str | None) -> list[ir.AsNumber]:
    cells = tuple(map(ir.Column, columns))
    if function is None:
        return list(map(ir.AsNumber, cells))
    matrix = ir.ScoreMatrix(cells, function)
    return [ir.AsNumber(ir.ClassScore(matrix, place)) for place in range(len(cells))]


def misses_one(probabilities: Collection[ir.NumberExpr]) -> ir.Condition:
    """Whether a row's probabilities fail to add up to 1."""
    slack = min(_SUM_SLACK * len(probabilities), 0.05)
    return ir.holds(abs(ir.calculate("+", *probabilities) - 1), ">", slack)


def score_columns(
    file: File, schema: Schema, settings: Settings, taken: Collection[int]
) -> ScoreColumns | None:
    classes = schema.classes
    given: str | None = settings.value("scores")
    if given and _BARE not in given.casefold():
        from evaldsl.binding.score_cells import score_cells

        if not (given := pattern_of_keys(file, given)):
            return score_cells(file, schema, settings)
    truth = schema.name_of(schema.truth_column)
    readings: dict[str, dict[str, list[int]]] = {}
    for position in file.positions:
        name = file.name_of(position)
        for pattern, label in _as_pattern(given, name) if given else class_patterns(name, truth):
            if label and position not in taken:
                of_pattern = readings.setdefault(pattern, {})
                of_pattern.setdefault(renamed(settings, label), []).append(position)
    found = [
        matched
        for pattern, columns in readings.items()
        if (matched := _matched(pattern, columns, file, schema, settings))
    ]
    if given and not found:
        cause = msg(
            "no column of {file} is {pattern} for any of {labels}",
            file=file.name,
            pattern=quoted(given),
            labels=listed(classes.labels),
        )
        fix = msg("the columns are {columns}", columns=listed(file.source.columns))
        raise SpecError(error("missing-column", cause, fix, settings.span("scores")))
    best = [each for each in found if each.whole] or found
    if len({tuple(each.columns.values()) for each in best}) > 1:
        patterns = [quoted(each.pattern) for each in best]
        cause = msg(
            "the columns {patterns} of {file} could each be the scores",
            patterns=listing(patterns),
            file=file.name,
        )
        fix = add_one_of(f"scores = {pattern}" for pattern in patterns)
        raise SpecError(error("ambiguous-column", cause, fix))
    return best[0] if best else None


def pattern_of_keys(file: File, name: str) -> str | None:
    """A typed file has the keys of a mapping as columns of their own."""
    from evaldsl.binding.score_cells import vector_in

    stem = f"{column_key(name)}."
    has_keys = any(column_key(each).startswith(stem) for each in file.source.columns)
    return f"{name}.{_BARE}" if has_keys and not vector_in(file, name) else None


def _as_pattern(pattern: str, name: str) -> list[tuple[str, str]]:
    before, after = map(re.escape, re.split(r"\{class\}", pattern, flags=re.IGNORECASE))
    found = re.fullmatch(f"{before}(.+){after}", name, re.IGNORECASE | re.DOTALL)
    return [(pattern, clean_label(found[1]))] if found else []


def _matched(
    pattern: str,
    readings: dict[str, list[int]],
    file: File,
    schema: Schema,
    settings: Settings,
) -> ScoreColumns | None:
    classes = schema.classes
    key = classes.matching.key
    exact = {key(label): label for label in classes.labels}
    # `prob_no_defect` may stand for "no defect", but `p_1` is no `p` + "_1".
    loose = {squeezed(label): label for label in classes.labels if re.search(r"\w[ _-]\w", label)}
    columns: dict[str, int] = {}
    others: dict[str, int] = {}
    for text, positions in readings.items():
        label = exact.get(key(text)) or (loose.get(squeezed(text)) if text[0].isalnum() else None)
        if label is None:
            others[text] = positions[0]
        elif label in columns or positions[1:]:
            cause = msg(
                "{file} has two score columns for the class {label}",
                file=file.name,
                label=quoted(label),
            )
            raise SpecError(error("ambiguous-column", cause, msg("rename or remove one of them")))
        else:
            columns[label] = positions[0]
    given = "scores" in settings
    whole = len(columns) == len(classes.labels)
    if not columns or not (given or whole or pattern != _BARE):
        return None
    if not given and not all(schema.holds(list(columns.values()))):
        return None
    if whole and others and len(columns) > 1:
        untrue = _untrue_classes(pattern, columns, others, schema, settings)
        if untrue and "classes" in settings:
            cause = msg(
                "{file} also has scores for {labels}, which `classes` does not list",
                file=file.name,
                labels=listed(untrue),
            )
            fix = msg("list every class that the model can predict")
            raise SpecError(error("unknown-class", cause, fix, settings.span("classes")))
        columns |= untrue
    if pattern == _BARE and not given and not _are_scores(columns, file, schema):
        return None
    ordered = {label: columns[label] for label in sorted(columns, key=natural_order)}
    whole, function = whole and len(columns) > 1, function_of(settings.value("scores"))
    if function == "softmax" and not whole:
        cause = msg(
            "`softmax` needs a logit for each class, and {file} has them only for {labels}",
            file=file.name,
            labels=listed(columns),
        )
        fix = msg("save them all; a single logit takes `sigmoid`")
        raise SpecError(error("missing-column", cause, fix, settings.span("scores")))
    numbers = dict(zip(ordered, numbers_in(ordered.values(), function), strict=True))
    return ScoreColumns(pattern, numbers, whole)


def _are_scores(columns: Mapping[str, int], file: File, schema: Schema) -> bool:
    """Columns named just like the classes may as well be features 0, 1, 2, or the truth again."""
    numbers = {label: ir.AsNumber(ir.Column(at)) for label, at in columns.items()}
    truth, matching = schema.true_label, schema.classes.matching

    def truly(label: str) -> ir.NumberExpr:
        return ir.Indicator(ir.Matches(truth, frozenset({matching.key(label)}), matching))

    unlike = ir.any_of(ir.holds(number, "!=", truly(label)) for label, number in numbers.items())
    asked = [schema.query(misses_one(numbers.values())), schema.query(unlike)]
    schema.counter.fetch(asked)
    not_probabilities, unlike_truth = map(schema.counter.total, asked)
    if not unlike_truth and file.named_like("score"):
        return False
    if not unlike_truth:
        cause = msg(
            "the columns {columns} of {file} are 1 for the true class and 0 for the others, "
            "so they look like the truth and not like scores",
            columns=listed(columns),
            file=file.name,
        )
        fix = msg(
            'if the model is that good, add `scores = "{{class}}"`; '
            "else name its `score` or `prediction`"
        )
        raise SpecError(error("ambiguous-column", cause, fix))
    in_doubt = all(label.isdigit() for label in columns) or bool(file.named_like("score"))
    return not (in_doubt and not_probabilities)


def _untrue_classes(
    pattern: str,
    columns: Mapping[str, int],
    others: Mapping[str, int],
    schema: Schema,
    settings: Settings,
) -> dict[str, int]:
    """A class that no row truly has can still be predicted, so its score must take part."""

    def add_up(more: Iterable[int]) -> bool:
        numbers = [ir.AsNumber(ir.Column(at)) for at in (*columns.values(), *more)]
        return not schema.counter.count(schema.query(misses_one(numbers)))

    are_logits = function_of(settings.value("scores")) is not None
    if not are_logits and add_up(()):
        return {}
    if all(label.isdigit() for label in columns):
        others, evident = {text: at for text, at in others.items() if text.isdigit()}, True
    else:
        distinctive = "scores" in settings or bool(re.search(r"[^\w{}]|_", pattern))
        evident = distinctive and pattern != _BARE
    numeric = schema.holds(list(others.values()))
    others = {text: at for (text, at), ok in zip(others.items(), numeric, strict=True) if ok}
    if evident and (are_logits or "classes" not in settings):
        return dict(others)
    # The names prove nothing, so it takes probabilities that add up only with these columns.
    numbers = {text: ir.AsNumber(ir.Column(at)) for text, at in others.items()}
    outside = {
        text: schema.query(ir.holds(abs(number - 0.5), ">", 0.5))
        for text, number in numbers.items()
    }
    schema.counter.fetch(outside.values())
    likely = {text: at for text, at in others.items() if not schema.counter.total(outside[text])}
    alone = [{text: at} for text, at in likely.items()][:_MOST_UNTRUE_CLASSES]
    return next((more for more in (likely, *alone) if more and add_up(more.values())), {})
