"""The result of binding: all that one scan must count, and all that the data must meet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError
from evaldsl.base.nodes import Node, find_all, having
from evaldsl.binding import (
    cell_guards,
    condition_checks,
    coverage,
    doubts,
    list_checks,
    output_checks,
    reads,
    truth_checks,
)
from evaldsl.binding.binder import Binder
from evaldsl.binding.bound_metrics import Bindings, BoundMetric
from evaldsl.binding.checks import Check, Checks, Guard, queries_of
from evaldsl.binding.facts import Facts, add_facts, add_positive
from evaldsl.binding.models import Model
from evaldsl.binding.planner import Need, Planner
from evaldsl.binding.reads import Mention
from evaldsl.binding.row_binder import role_of
from evaldsl.binding.schema import Schema
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.ir.terms import Context, Each, Measure
from evaldsl.messages import Text

if TYPE_CHECKING:
    from evaldsl.binding.relabel_checks import Relabelled


class Plan(NamedTuple):
    schema: Schema
    queries: tuple[Query, ...]
    checks: tuple[Check | Guard, ...]
    facts: Mapping[str | None, Mapping[Text, Text]]  # as in `facts.Facts`
    notes: tuple[Diagnostic, ...]
    groupings: Mapping[Query, Each]  # which `for each` to blame for too many groups
    # The columns that are read as numbers and also tested with `is missing`.
    numbers: Mapping[int, ir.AsNumber]
    relabelled: "Relabelled | None" = None


def plan_of(
    whole: Binder, binder: Binder, planners: Sequence[Planner], extras: Sequence[Planner]
) -> Plan:
    """`whole` binds the exclusions, and `binder` the rows that they leave.

    `extras` plan what a report adds unasked. That may not fail a run, so it gets no checks.
    """
    found = _Derivation(binder.schema)
    if binder is not whole:
        found.exclusions(whole, _measured(binder, planners))
    for planner in planners:
        for each, query in planner.groupings.items():
            found.grouping(each, query, planner)
        for need in dict.fromkeys(planner.needs):
            found.need(need, planner.bindings)
        found.checks += planner.checks
    found.checks += doubts.of_metrics(binder.schema, planners)
    return found.plan([*planners, *extras], binder.usable_models())


def plan_for_reading(model: Model, exprs: Sequence[ir.RowExpr]) -> Plan:
    """What any metric of these outputs would check."""
    found = _Derivation(model.schema)
    models, nodes = [*model.family()], [*find_all(exprs, ir.RowExpr)]
    found.outputs(models, nodes)
    found.single_scores(models, [*find_all(exprs, ir.RowExpr, reads.rankings_in(nodes))])
    return found.plan([], models)


def _measured(binder: Binder, planners: Sequence[Planner]) -> set[int]:
    required = set(find_all(binder.spec.rules, Measure))
    bound = {need.binding for planner in planners for need in planner.needs}
    return {at for each in bound if each.use in required for at in coverage.measured_columns(each)}


class _Derivation:
    """Gathers the checks, facts and notes that follow from bound expressions."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.checks: list[Check | Guard] = []
        self._facts: Facts = {}
        self._notes: list[Diagnostic] = []
        self._numbers: dict[ir.AsNumber, None] = {}
        self._class_scores: set[ir.RowExpr] = set()  # which are checked together
        self._optional: dict[reads.Role, None] = {}  # read where they may be blank
        self._tested: set[int] = set()
        self._keys: dict[ir.RowExpr, Each] = {}
        # For each slice, and the whole that it is part of: the rows that its metrics are about.
        self._about: dict[tuple[Span, ir.Condition, ir.Condition], list[ir.Condition]] = {}
        self._seen: set[object] = set()

    def _is_new(self, *key: object) -> bool:
        size = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > size

    # What the spec writes

    def exclusions(self, whole: Binder, measured: set[int]) -> None:
        for (written, model), condition in whole.exclusions().items():
            self._written(whole, Mention(model, written))
            if whole.reads_output(condition):
                self._notes.append(coverage.exclusion_reads_output(written.span))
            else:
                self._notes += coverage.exclusion_drops_blanks(
                    self._schema, condition, measured, written.span
                )

    def _written(self, binder: Binder, use: Mention) -> None:
        if not self._is_new(use):
            return
        model, written = use
        bound = binder.rows.bound(written, model)
        self.checks += condition_checks.values_occur(binder.rows, written, model)
        self._numbers.update((each, None) for each in bound.find(ir.AsNumber) if not each.lenient)
        for test in written.find(ir.IsMissing):
            self._tested.update(at.index for at in binder.rows.bound(test, model).find(ir.Column))
        if model.sets and bound.has(ir.OfSets):
            nodes = [*bound.find(ir.RowExpr)]
            tasks = (each.sets for each in binder.usable_models() if each.sets)
            every = (check for task in tasks for check in task.checks(nodes))
            self.checks += (check for check in every if isinstance(check, Guard))
        for word in written.find(ir.Word):
            meaning = binder.rows.meaning(word, model)[0]
            self._facts.setdefault(None, {})[f"[{word.text}]"] = meaning
        if any(map(role_of, written.find(ir.ColumnName))):
            add_facts(self._facts, model.schema, [*model.family()], [*bound.find(ir.RowExpr)])

    def _context(self, context: Context, bindings: Bindings) -> None:
        for use in reads.written_in(context, bindings):
            self._written(bindings.binder, use)

    def _slices(self, binding: BoundMetric, binder: Binder) -> None:
        for written in binding.use.context.rows:
            part = binder.rows.bound(written, binding.model)
            about = self._about.setdefault((written.span, part, binding.slice), [])
            about.append(coverage.rows_about(binding))
            self._notes += coverage.slice_picks_rows(binding, part, written.span)
        # `for each prediction in […]` leaves out rows just as a slice does.
        for grouping, key in zip(binding.use.context.groups, binding.keys, strict=True):
            if grouping.listed:
                self._notes += coverage.slice_picks_rows(binding, key, grouping.span)

    def grouping(self, each: Each, query: Query, planner: Planner) -> None:
        bindings = planner.bindings
        self._context(each.around.replace(groups=(*each.around.groups, *each.groupings)), bindings)
        self._keys |= dict.fromkeys(query.keys, each) | self._keys
        if any(grouping.key is None for grouping in each.groupings):
            with suppress(SpecError):
                add_facts(self._facts, self._schema, [], [self._schema.true_label])
        if each.where:
            uses = set(each.where.find(Measure))
            needs = [need for need in planner.needs if need.binding.use in uses]
            # The rows that `exclude` leaves out are not this clause's doing.
            parts: list[Node] = [need.binding.slice for need in needs]
            parts += [part for need in needs for q in need.queries for part in (*q.keys, q.reducer)]
            if bindings.binder.reads_output(*parts):
                self._notes.append(coverage.where_reads_output(each.where.span))

    # What the metrics read

    def need(self, need: Need, bindings: Bindings) -> None:
        binding = need.binding
        if self._is_new(binding):
            self._context(binding.use.context, bindings)
            self._slices(binding, bindings.binder)
            self._arguments(binding, bindings.binder)
            self.checks += coverage.absent_classes(binding)
        models, nodes = reads.models_of(binding), reads.nodes_of(need)
        self.outputs(models, nodes, reads.optional_nodes_of(need))
        self.single_scores(models, reads.nodes_of(need, skip=reads.rankings_in(nodes)))
        self.checks += reads.checks_of_probabilities(need, nodes)
        read = (role.cell for role in reads.roles_in(self._schema, models, nodes))
        cells = tuple(cell for cell in read if isinstance(cell, ir.AsLabel))
        if cells and self._is_new("lists", binding, cells):
            self.checks += list_checks.of_lists(binding, cells)
        subject = self._schema.subject if reads.collects(need) else None
        if subject and subject in nodes and self._is_new(subject):
            self.checks.append(cell_guards.present(self._schema, subject, "subject"))
            described = self._schema.described(ir.column_of(subject))
            self._facts.setdefault(None, {})["subject"] = described
        if need.asks_positive:
            add_positive(self._facts, self._schema)

    def outputs(
        self, models: list[Model], nodes: list[ir.RowExpr], optional: Sequence[ir.RowExpr] = ()
    ) -> None:
        schema, every = self._schema, [*nodes, *optional]
        for role in reads.roles_in(schema, models, nodes):
            if self._is_new(role.checked):
                self.checks += reads.checks_of(schema, role)
            if role.name == "scores":
                self._class_scores.add(role.cell)
        for model in models:
            if model.task and self._is_new(model, *every):
                self.checks += model.task.checks(every)
                if facts := model.task.facts(every):
                    self._facts.setdefault(model.name, {}).update(facts)
        for model, _, score, threshold in reads.thresholds_in(models, nodes):
            if self._is_new(score, threshold):
                self.checks += output_checks.of_threshold(model, score, threshold)
        self._optional.update(dict.fromkeys(reads.roles_in(schema, models, optional)))
        cells = (role.cell for role in reads.roles_in(schema, models, every))
        self._numbers.update((cell, None) for cell in cells if isinstance(cell, ir.AsNumber))
        add_facts(self._facts, schema, models, every)

    def single_scores(self, models: list[Model], nodes: list[ir.RowExpr]) -> None:
        """`nodes` are read for their own value, and not just to rank the classes."""
        for role in reads.roles_in(self._schema, models, nodes):
            if role.name == "scores" and role.model and self._is_new("single", role.model):
                self.checks += output_checks.of_one_class_score(role.model)

    def _arguments(self, binding: BoundMetric, binder: Binder) -> None:
        schema, use = self._schema, binding.use
        for name, written in use.arguments:
            if isinstance(written, ir.RowExpr):
                self._written(binder, Mention(binding.model, written))
                value = binding.options[name]
                if name == "weight":
                    self.checks.append(cell_guards.usable_weight(schema, value, binding.slice))
                elif not (isinstance(written, ir.PythonArgument) and role_of(written.column)):
                    self.checks.append(
                        cell_guards.has_value(schema, value, binding.slice, use.label)
                    )
        if ends := binding.options.get("range"):
            number = binding.arguments[0]
            self.checks.append(cell_guards.within_range(number, ends, binding.slice, use.label))
        if schema.weight and binding.weight is schema.weight and self._is_new("weight"):
            self._setting("weight", schema.weight)
            self.checks.append(cell_guards.usable_weight(schema, schema.weight, ir.ALWAYS))

    def _setting(self, key: str, number: ir.AsNumber) -> None:
        self._numbers[number] = None
        self._facts.setdefault(None, {})[key] = self._schema.described(ir.column_of(number))

    # The whole

    def _of_the_whole(self, planners: Sequence[Planner]) -> Checks:
        schema = self._schema
        reads_rows = bool(self._seen)
        if reads_rows and schema.times:
            self._setting("count", schema.times)
            yield from cell_guards.usable_counts(schema, schema.times)
        alone = (number for number in self._numbers if number not in self._class_scores)
        yield from cell_guards.all_readable(schema, alone)
        for role in self._optional:
            is_predicted = role.name == "prediction" and self._is_new(role.checked)
            if is_predicted and isinstance(role.cell, ir.AsNumber):
                yield cell_guards.finite(role.cell, "prediction")
        if schema.spec.has_bounds and "subject" in schema.settings:
            with suppress(SpecError):
                subject = schema.described(schema.setting_column("subject") or 0)
                self._facts.setdefault(None, {})["subject"] = subject
        if "truth" in self._facts.get(None, ()):
            yield from truth_checks.label_is_no_prediction(schema)
        # Where no row has a truth there are no classes to bind, and this guard says why.
        if any(each.code == "no-rows" for planner in planners for each in planner.mistakes):
            yield cell_guards.present(schema, schema.true_label, "truth")

    def plan(self, planners: Sequence[Planner], models: Iterable[Model]) -> Plan:
        schema = self._schema
        groupings = {q: each for planner in planners for each, q in planner.groupings.items()}
        labels = [key for key in self._keys if isinstance(key, ir.AsLabel) and not key.is_class]
        merged = [condition_checks.spellings_merged(schema, key) for key in labels]
        blamed = {schema.values_query(key): each for key, each in self._keys.items()}
        lost = [condition_checks.none_lost(schema, *key, rows) for key, rows in self._about.items()]
        every = (*self._of_the_whole(planners), *self.checks, *lost, *merged)
        checks = tuple(_without_pending(schema, every))
        asked = [query for planner in planners for query in planner.queries]
        relabelled = None
        if schema.relabels:
            from evaldsl.binding.relabel_checks import Relabelled

            relabelled = Relabelled(schema, [*queries_of(schema, checks), *asked])
            checks = (relabelled.check(models, self._numbers), *checks)
        return Plan(
            schema,
            tuple(dict.fromkeys([*queries_of(schema, checks), *asked])),
            checks,
            self._facts,
            tuple(dict.fromkeys(self._notes)),
            blamed | groupings,
            {at: each for each in self._numbers if (at := ir.column_of(each)) in self._tested},
            relabelled,
        )


def _without_pending(schema: Schema, checks: Sequence[Check | Guard]) -> Iterator[Check | Guard]:
    """What depends on a threshold that is yet to be chosen cannot be checked."""
    pending = having(list(queries_of(schema, checks)), ir.Pending)
    for check in checks:
        if not pending or pending.keys().isdisjoint(queries_of(schema, [check])):
            yield check
