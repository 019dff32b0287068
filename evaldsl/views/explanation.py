"""The view `explanation`: simple models that stand in for the real one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.labels import Matching
from evaldsl.base.report import Table
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.messages import listing, msg, plural
from evaldsl.stats.features import Categories, Feature, Quantities
from evaldsl.stats.restating import is_filled_by, restates
from evaldsl.stats.stand_ins import fit_stand_ins
from evaldsl.views.bound import BoundView, Drawing, ViewRows, table_of
from evaldsl.views.explanation_tables import overall, row_parts, row_path
from evaldsl.views.feature_columns import answers_of, find_scores, kind_queries
from evaldsl.views.features import FeatureView, feature, left_out_remarks
from evaldsl.views.first_rows import is_regression


def explanation(rows: ViewRows) -> BoundView:
    model, wanted = rows.model, rows.option("id")
    find_scores(model)
    output = _output(model)
    is_wanted = _is_row(model, wanted) if wanted else ir.NEVER
    targets = (output, is_wanted, _score(model) or ir.NEVER, *answers_of(model))
    return _Explanation(queries=kind_queries(rows), targets=targets, may_read=(output,))


def _output(model: Model) -> ir.RowExpr:
    if is_regression(model):
        return model.predicted_number()
    if model.role_column("prediction") is not None and (cell := model.predicted_cell()):
        return cell
    if model.threshold is None and (score := _score(model)):
        return score
    return model.prediction()


def _score(model: Model) -> ir.NumberExpr | None:
    column = None if is_regression(model) else model.role_column("score")
    return None if column is None else ir.AsNumber(ir.Column(column))


def _behind(output: Feature, score: Feature) -> Quantities | None:
    """The score, unless it tells something else, such as how sure the model is of any class."""
    if isinstance(score, Quantities) and (
        isinstance(output, Quantities) or restates(score, output)
    ):
        return score
    return None


def _is_row(model: Model, wanted: tuple[str, ...]) -> ir.Condition:
    file = model.files[0]
    if not (ids := file.ids(model.settings)):
        raise file.lacks("id")
    if len(ids) != len(wanted):
        cause = msg(
            "the id has {columns}, but {values} came",
            columns=plural(len(ids), "{count:,} column", "{count:,} columns"),
            values=plural(len(wanted), "{count:,} value", "{count:,} values"),
        )
        raise SpecError(
            error("type", cause, msg('give one for each: explanation(id = ["A", "17"])'))
        )
    exact = Matching(ignore_case=False, booleans=False)
    return ir.all_of(
        ir.Matches(ir.AsLabel(ir.Column(at)), frozenset({text}), exact)
        for at, text in zip(ids, wanted, strict=True)
    )


class _Explanation(FeatureView):
    def draw_from(
        self, at: Drawing, features: list[Feature], targets: Sequence[Any]
    ) -> list[Table]:
        output, wanted = feature("output", targets[0]), at.rows.option("id")
        if wanted and not targets[1].any():
            cause = msg(
                "no row{where} has the id {id}",
                where=at.rows.binding.where,
                id=listing(map(quoted, wanted)),
            )
            raise SpecError(
                error("unknown-value", cause, msg("`mistakes` lists rows with their ids"))
            )
        # A column that decides the output is the very explanation, unless the output fills it in.
        answers = [feature("", each) for each in targets[3:] if at.rows.option("among") is None]
        labels = [each for each in answers if isinstance(each, Categories)]
        left_out = [each.name for each in features if any(is_filled_by(each, x) for x in labels)]
        features = [each for each in features if each.name not in left_out]
        row = int(np.argmax(targets[1])) if wanted else None
        score = _behind(output, feature("score", targets[2]))
        first, *others = self._tables(at, features, output, score, row)
        return [first._replace(remarks=(*first.remarks, *left_out_remarks(left_out))), *others]

    def _tables(
        self,
        at: Drawing,
        features: list[Feature],
        output: Feature,
        score: Quantities | None,
        row: int | None,
    ) -> list[Table]:
        try:
            fitted = fit_stand_ins(features, output, score)
        except ImportError:
            fix = msg(
                'install evaldsl with the extra: pip install ".[explain]" in its folder, '
                "or pip install scikit-learn"
            )
            raise SpecError(
                error("missing-extra", msg("`explanation` needs scikit-learn"), fix)
            ) from None
        if fitted.tree is None or fitted.linear is None:
            remark = msg("There is no explanation: {reason}.", reason=fitted.cannot)
            return [table_of(at.name, [(msg("rule"), "text")], [], remark)]
        tree, linear = fitted.tree.fidelity, fitted.linear.fidelity
        if row is None or not (tree.faithful or linear.faithful):
            return list(overall(at.name, fitted))
        if linear.score <= tree.score:
            return [row_path(at.name, fitted, features, output, row)]
        summed = score if score and fitted.linear.of_score else output
        return [row_parts(at.name, fitted, features, summed, row)]
