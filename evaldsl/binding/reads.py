"""What bound expressions read of the data, from which their checks and their facts follow."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaldsl.base.nodes import Node, find_all
from evaldsl.binding import output_checks, truth_checks
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.checks import Checks
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.models import Model
from evaldsl.binding.planner import Need
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Census, Collect, Pick, Query
from evaldsl.ir.terms import Context, Measure

Cell = ir.AsLabel | ir.AsNumber


class Mention(NamedTuple):
    """An expression as the spec writes it, and the model whose outputs its names mean."""

    model: Model
    expr: ir.RowExpr


class Role(NamedTuple):
    """A column in its role. The truth is no model's."""

    name: str  # truth, prediction, score, or scores where every class has one
    cell: Cell
    model: ColumnModel | None = None

    @property
    def checked(self) -> object:
        """Equal for the roles that have the same checks."""
        if self.name == "scores":
            return self.name, self.model
        return self if self.name == "score" else (self.name, self.cell)


def written_in(context: Context, bindings: Bindings) -> Iterator[Mention]:
    """Its slices and groups as the spec writes them, not yet bound."""
    yield from (Mention(bindings.model(context.model), part) for part in context.rows)
    yield from (
        Mention(bindings.model(each.model), each.key) for each in context.groups if each.key
    )


def models_of(binding: BoundMetric) -> list[Model]:
    named = [each for each in binding.options.values() if isinstance(each, Model)]
    return list(dict.fromkeys(one for model in (binding.model, *named) for one in model.family()))


def _own_parts(binding: BoundMetric, query: Query) -> Iterator[Node]:
    """What a query reads beyond the rows and groups that it is about."""
    if isinstance(binding.use, Measure) and binding.use.metric.reads == "excluded":
        return
    given, pending = (binding.schema.included, binding.slice), [query.where]
    while pending:
        if (condition := pending.pop()) in given:
            continue
        if isinstance(condition, ir.And):
            pending += condition.conditions
        else:
            yield condition
    yield from query.keys[len(binding.keys) :]
    if isinstance(query.reducer, Collect):
        yield from query.reducer.values[len(binding.keys) :]
    elif not isinstance(query.reducer, Pick | Census):
        yield query.reducer


def collects(need: Need) -> bool:
    return any(isinstance(query.reducer, Collect) for query in need.queries)


def _own_arguments(binding: BoundMetric) -> list[ir.RowExpr]:
    """In `mean(score)` the score is a column like any other, and is checked as an argument."""
    if isinstance(binding.use, Measure) and binding.use.metric.reads == "columns":
        return [each for each in binding.options.values() if isinstance(each, ir.RowExpr)]
    return []


def nodes_of(need: Need, skip: Iterable[Node] = ()) -> list[ir.RowExpr]:
    """Those that must have a value in every row."""
    parts = (part for query in need.queries for part in _own_parts(need.binding, query))
    skipped = [*skip, *_own_arguments(need.binding)]
    return list(find_all([*parts, *need.reads], ir.RowExpr, skipped))


def rankings_in(nodes: Iterable[Node]) -> Iterator[Node]:
    """Those that only put the score columns of the classes in order."""
    for node in nodes:
        if isinstance(node, ir.Highest | ir.RankOf) and all(
            isinstance(score, ir.AsNumber) for score in node.numbers
        ):
            yield node


def optional_nodes_of(need: Need) -> list[ir.RowExpr]:
    """Those that may be blank, such as the score that only puts listed rows in order."""
    picks = (query.reducer for query in need.queries if isinstance(query.reducer, Pick))
    return list(find_all([*picks, *need.may_read], ir.RowExpr))


def roles_in(schema: Schema, models: Sequence[Model], nodes: Iterable[Node]) -> Iterator[Role]:
    cells = [
        each
        for each in nodes
        if isinstance(each, ir.AsNumber) or (isinstance(each, ir.AsLabel) and each.is_class)
    ]
    truths = [cell for cell in cells if schema.is_truth(ir.column_of(cell))]
    yield from (Role("truth", cell) for cell in truths)
    is_regression = any(isinstance(cell, ir.AsNumber) for cell in truths)
    for model in (model for model in models if isinstance(model, ColumnModel)):
        roles = model.roles(is_regression)
        for cell in cells:
            if (role := roles.get(cell)) and cell not in truths:
                yield Role(role, cell, model)


def checks_of(schema: Schema, role: Role) -> Checks:
    match role:
        case "truth", ir.AsLabel(), _:
            yield from truth_checks.of_true_labels(schema)
        case "truth", ir.AsNumber() as number, _:
            yield from truth_checks.of_true_numbers(schema, number)
        case "prediction", cell, _:
            yield from output_checks.of_prediction(schema, cell)
        case "score", ir.AsNumber() as number, ColumnModel() as model:
            yield from output_checks.of_score(model, number)
        case "scores", _, ColumnModel() as model:
            yield from output_checks.of_class_scores(model)


def thresholds_in(
    models: Sequence[Model], nodes: Iterable[Node]
) -> Iterator[tuple[Model, ir.Either, ir.NumberExpr, float]]:
    """Each prediction made by a threshold, with its score and the model that the score is of."""
    for node in nodes:
        match node:
            case ir.Either(ir.Compare(">=", score, ir.Fixed(threshold))):
                owners = [model for model in models if is_output_of(model, score)]
                stating = [model for model in owners if model.threshold == ir.Fixed(threshold)]
                yield from ((model, node, score, threshold) for model in stating or owners[:1])


def is_output_of(model: Model, expr: Node) -> bool:
    return model.output_columns().issuperset(column.index for column in expr.find(ir.Column))


def checks_of_probabilities(need: Need, nodes: Sequence[Node]) -> Checks:
    read = [each for each in nodes if isinstance(each, ir.Probability)]
    model = need.binding.model
    by_column: dict[int, list[ir.AsNumber]] = {}
    for cell in find_all(read, ir.AsNumber):
        by_column.setdefault(ir.column_of(cell), []).append(cell)
    yield from (output_checks.of_probability(model.schema, each) for each in by_column.values())
    if read[1:] and (each := model.class_scores()) and len(read) == len(each):
        yield output_checks.of_distribution(each.values())
