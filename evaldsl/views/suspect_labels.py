"""The view `suspect_labels`, by confident learning (Northcutt, Jiang and Chuang, 2021).

A row is confidently of a class if its score for that class reaches the mean among the rows that
are labelled so. The share of a class's confident rows that go to another class estimates how many
of its labels are wrong, and that many of its least plausible rows are listed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.report import Table
from evaldsl.binding.models import Model
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Keep, Pick, Query, Sum
from evaldsl.messages import msg
from evaldsl.metrics.inputs import of_true_class
from evaldsl.views.bound import BoundView, Drawing, ViewRows
from evaldsl.views.first_rows import is_regression
from evaldsl.views.listing import USUAL_LIMIT, Listing, listing_of, pick_query
from evaldsl.views.listing_options import prediction_at_threshold

_ROUNDING = 1e-9  # the mean of equal scores may come out above them all
_OUT_OF_REACH = 2.0  # for a probability, or the gap between two
_LEADS = msg(
    "These are leads for a person to check: the model may be the one that is wrong. "
    "No count has changed."
)


def suspect_labels(rows: ViewRows) -> BoundView:
    if rows.model.task or is_regression(rows.model):
        cause = msg("`suspect_labels` needs one true class for each row, and scores")
        raise SpecError(error("type", cause, msg("use `mistakes`"), rows.use.span))
    scores = _Scores(rows.model)
    _listing(rows, scores, {})  # raises what any limits would
    return _Suspects(queries=(scores.sizes, scores.sums, scores.gaps), rows=rows, scores=scores)


class _Scores:
    """Learns from all judged rows, so that a row is suspect in every slice or in none."""

    def __init__(self, model: Model) -> None:
        self._model, self._truth, schema = model, model.true_label(), model.schema
        self._each = model.probabilities()
        own = of_true_class(model, self._each)
        self.likeliest = ir.Highest(tuple(self._each.values()), tuple(self._each))
        self.gap = ir.calculate("max", *self._each.values()) - own
        self.sizes = schema.query(keys=(self._truth,))
        self.sums = schema.query(keys=(self._truth,), reducer=Sum(own))
        kept = Keep((self.gap, schema.times or ir.Fixed(1.0)))
        self.gaps = schema.query(ir.holds(self.gap, ">", 0), (self._truth,), kept)

    def limits(self, tallies: Tallies) -> dict[str, float]:
        """For each class that has suspects, the least gap that makes a row one."""
        joint = self._confident_joint(tallies)
        self._model.schema.counter.fetch([joint])
        confident = tallies.cells(joint, ())
        found = {}
        for (label,), size in tallies.cells(self.sizes, ()).items():
            counts = {other: rows for (truth, other), rows in confident.items() if truth == label}
            if not (elsewhere := sum(counts.values()) - counts.get(label, 0)):
                continue
            wrong = round(size * elsewhere / sum(counts.values()))
            gaps, times = tallies.kept(self.gaps, (label,))
            if len(gaps):
                order = np.argsort(-gaps)
                last = min(int(np.searchsorted(np.cumsum(times[order]), wrong)), len(gaps) - 1)
                found[label] = float(gaps[order[last]])
        return found

    def _confident_joint(self, tallies: Tallies) -> Query:
        sizes, sums = tallies.cells(self.sizes, ()), tallies.cells(self.sums, ())
        means = {label: float(sums[label,]) / size for (label,), size in sizes.items()}
        reached = [
            ir.holds(score, ">=", means.get(label, _OUT_OF_REACH) - _ROUNDING)
            for label, score in self._each.items()
        ]
        pairs = zip(self._each.values(), reached, strict=True)
        lifted = tuple(score + ir.Indicator(is_reached) for score, is_reached in pairs)
        keys = (self._truth, ir.Highest(lifted, tuple(self._each)))
        return self._model.schema.query(ir.any_of(reached), keys)


def _listing(rows: ViewRows, scores: _Scores, limits: Mapping[str, float]) -> Listing:
    least = {label: ir.Fixed(limits.get(label, _OUT_OF_REACH)) for label in rows.model.labels}
    is_suspect = ir.holds(scores.gap, ">=", of_true_class(rows.model, least))
    query = pick_query(rows, is_suspect, Pick(rows.option("limit") or USUAL_LIMIT, scores.gap))
    listing = listing_of(rows, query, msg("the most doubtful first"), prediction_at_threshold(rows))
    # Translators: a heading, over the class that the scores favour.
    return replace(listing, derived={msg("likelier"): scores.likeliest, **listing.derived})


@dataclass(frozen=True, kw_only=True)
class _Suspects(BoundView):
    rows: ViewRows
    scores: _Scores

    @classmethod
    def draw_all(cls, groups: Sequence[tuple[Self, Drawing]]) -> list[list[Table]]:
        first, at = groups[0]
        limits = first.scores.limits(at.evaluator.tallies)
        listings = [(_listing(view.rows, view.scores, limits), at) for view, at in groups]
        at.rows.binding.schema.counter.fetch(each.queries[0] for each, _ in listings)
        return [[_with_caveat(table)] for (table,) in Listing.draw_all(listings)]


def _with_caveat(table: Table) -> Table:
    none = msg("The scores cast doubt on no label.")
    return table._replace(remarks=(*table.remarks, _LEADS) if table.rows else (none,))
