"""How the data was read, for the head of a report."""

from collections.abc import Iterable, Sequence

from evaldsl.base.diagnostics import quoted
from evaldsl.base.formatting import in_full
from evaldsl.base.nodes import Node
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import listed
from evaldsl.binding.models import Combination, Majority, Model
from evaldsl.binding.reads import Role, is_output_of, roles_in, thresholds_in
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.messages import Text, msg

# By the setting or the bare word that each is about. The key None holds those of no one model.
Facts = dict[str | None, dict[Text, Text]]


def add_facts(facts: Facts, schema: Schema, models: Sequence[Model], nodes: Sequence[Node]) -> None:
    """Of the truth and the outputs among the nodes."""

    def add(model: Model | None, subject: Text, text: Text) -> None:
        facts.setdefault(model.name if model else None, {})[subject] = text

    for combination in (model for model in models if isinstance(model, Combination)):
        # Translators: labels the models that a combination such as any(a, b) is made of.
        add(combination, msg("made of"), combination.written)
    for role in roles_in(schema, models, nodes):
        add(role.model, role.name, _of_role(schema, role))
        if role.name == "score" and role.model and role.model.scored:
            add_positive(facts, schema)
    for model, flag, _, threshold in thresholds_in(models, nodes):
        if model.threshold == ir.Fixed(threshold):
            text = msg(
                "{label} where the score is at least {threshold}",
                label=flag.yes,
                threshold=in_full(threshold),
            )
            add(model, "prediction", text)
    for model, how in _predictions(models, nodes):
        add(model, "prediction", how)
    if any(isinstance(node, ir.Either) for node in nodes):
        add_positive(facts, schema)


def add_positive(facts: Facts, schema: Schema) -> None:
    if not schema.classes.has_positive:
        return
    text: Text = schema.classes.positive
    if "positive" not in schema.settings:
        text = msg("{label} (by default)", label=text)
    facts.setdefault(None, {})["positive"] = text


def _of_role(schema: Schema, role: Role) -> Text:
    text = _columns_of(schema, role)
    if function := next((each.function for each in role.cell.find(ir.ScoreMatrix)), None):
        # Translators: {function} is softmax or sigmoid.
        return msg("{function} of {columns}", function=function, columns=text)
    return text


def _columns_of(schema: Schema, role: Role) -> Text:
    column = ir.column_of(role.cell)
    of_classes = role.model and role.model.known_class_columns
    if of_classes and role.name == "scores":
        if not isinstance(matrix := of_classes.matrix, ir.ListedScores):
            return msg("columns {pattern}", pattern=quoted(of_classes.pattern))
        if matrix.ordered:
            order = listed(matrix.names)
            return msg(
                "{column}, in the order {order}", column=schema.described(column), order=order
            )
    for label, at in of_classes.columns.items() if of_classes and role.name == "score" else ():
        if at == column:
            return msg("{column}, for {label}", column=schema.described(column), label=label)
    return schema.described(column)


def _predictions(models: Sequence[Model], nodes: Sequence[Node]) -> Iterable[tuple[Model, Text]]:
    for node in (node for node in nodes if isinstance(node, ir.Highest | ir.FixedLabel)):
        for model in models:
            match node, model:
                case ir.Highest(), ColumnModel() if is_output_of(model, node):
                    yield model, msg("the class with the highest score")
                case ir.FixedLabel(label), Majority():
                    yield model, msg("always {label}", label=label)
