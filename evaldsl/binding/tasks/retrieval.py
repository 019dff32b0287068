"""Ranking. The files have become tables of queries (`query_inputs.py`), so a row is a query."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, error, quoted
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.query_files import QueryFile
from evaldsl.binding.tasks import Task
from evaldsl.data.retrieval.table import LEADERS, RANKS, RELEVANT, RETRIEVED
from evaldsl.data.roles import squeezed
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Measure
from evaldsl.messages import Message, Text, msg

_NEED_ALL_RELEVANT = ("recall", "average_precision", "NDCG")
_LOWEST_FIRST = ("rank", "position", "distance", "dist", "排名", "名次", "距离")
_SUMMARY = (
    "queries", "NDCG(k = 10)", "MAP", "MRR", "precision_at(k = 10)", "recall_at(k = 10)",  # code
    "hit_rate(k = 1)", "hit_rate(k = 10)", "judged(k = 10)",  # code
)  # fmt: skip


class Retrieval(Task):
    @cached_property
    def _file(self) -> QueryFile:
        if isinstance(self.model, ColumnModel) and isinstance(self.model.file, QueryFile):
            return self.model.file
        cause = msg("the model {model} has no ranking of its own", model=self.model.name)
        fix = msg("compare with a model that has a file, a `score` or `retrieved`")
        raise SpecError(error("type", cause, fix))

    def _column(self, name: str) -> ir.Column:
        return ir.Column(self._file.first + self._file.source.columns.index(name))

    def of_query(self, measure: ir.QueryMeasure, k: int | None, at_best: bool) -> ir.NumberExpr:
        if measure == "graded" and self._file.is_retrieved_only:
            return ir.calculate("min", self.retrieved(), k or 0)
        hits, ideal = (ir.AsList(self._column(name)) for name in (RANKS, RELEVANT))
        return ir.OfQuery(measure, k, at_best, hits, ideal)

    def retrieved(self) -> ir.NumberExpr:
        return ir.AsNumber(self._column(RETRIEVED))

    def is_empty(self) -> ir.Condition | None:
        if "empty_queries" in self.schema.settings:
            return None
        return ir.holds(ir.AsNumber(self._column(RELEVANT)), "==", 0)

    def right(self) -> ir.Condition:
        """Whether the first item is relevant."""
        return ir.holds(self.of_query("found", 1, at_best=False), ">", 0)

    def right_as_baseline(self) -> ir.Condition:
        return ir.holds(self.of_query("found", 1, at_best=True), ">", 0)

    def worst_first(self) -> tuple[ir.NumberExpr, Message]:
        order = msg("by the rank of the first relevant item, the worst first")
        return -self.of_query("reciprocal_rank", None, at_best=False), order

    def summary(self) -> Sequence[str]:
        return _SUMMARY[:-1] if self._file.is_retrieved_only else _SUMMARY

    def roles(self) -> Mapping[int, str]:
        roles = dict.fromkeys(self._file.ids(self.model.settings), "query")
        roles[self._column(RELEVANT).index] = "relevant"
        names = [name for name in (RETRIEVED, RANKS, LEADERS) if self._file.has(name)]
        return roles | {self._column(name).index: "retrieved" for name in names}

    def output_columns(self) -> set[int]:
        outputs = ("retrieved", "relevant") if self._file.is_retrieved_only else ("retrieved",)
        return {at for at, role in self.roles().items() if role in outputs}

    def blank_on_failure(self) -> set[int]:
        if isinstance(self.model, ColumnModel) and self._file.lacks_queries:
            return set(self._file.positions) - self.roles().keys()
        return set()

    def checks(self, nodes: Sequence[ir.RowExpr]) -> Checks:
        read = [node for node in nodes if isinstance(node, ir.OfQuery)]
        if (
            any(each.measure in _NEED_ALL_RELEVANT for each in read)
            and self._file.is_retrieved_only
        ):
            yield Check((), _retrieved_only)
        if read and squeezed(self._file.score_name) in _LOWEST_FIRST:
            yield Check((), self._reversed_scores)
        if any(each.at_best for each in read) and self._file.has_ties:
            yield Check((), self._favoured_ties)

    def _reversed_scores(self) -> Iterator[Diagnostic]:
        cause = msg(
            "the item with the highest {column} of {file} is put first, "
            "though its name says that the lowest is best",
            column=quoted(self._file.score_name),
            file=self._file.name,
        )
        yield caution("reversed-scores", cause, msg("save its negative, and name that as `score`"))

    def _favoured_ties(self) -> Iterator[Diagnostic]:
        """The best order is strict only towards a judged model that is set against it."""
        spec = self.schema.spec
        baselines = spec.models.keys() - set(spec.judged)
        own = {key for key in baselines if spec.models[key].name == self.model.name}
        for rule in spec.rules:
            models = {
                use.context.model for use in rule.condition.find(Measure) if use.metric.better
            }
            if models & own and models <= baselines:
                cause = msg(
                    "the model {model} is taken for a baseline, so its tied scores get the best "
                    "order, but this requirement is not about a judged model",
                    model=self.model.name,
                )
                fix = msg('name the model under test with `judge`, or set `ties = "trec"` for all')
                yield caution("tied-scores", cause, fix, rule.condition.span)

    def facts(self, nodes: Sequence[ir.RowExpr]) -> Mapping[Text, Text]:
        return self._file.facts if any(isinstance(node, ir.OfQuery) for node in nodes) else {}


def _retrieved_only() -> Iterator[Diagnostic]:
    cause = msg(
        "only the retrieved items have grades, so `recall_at`, `MAP` and `NDCG` "
        "cannot count the relevant ones that were missed"
    )
    fix = msg(
        'keep the grades of all relevant items in `labels = "FILE"`; '
        "if each query has all of its candidates here, `accept` this"
    )
    yield caution("retrieved-only", cause, fix)
