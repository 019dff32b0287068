"""The view `explanation`: simple models that stand in for the real one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import SpecError, error, quoted
from evaldsl.base.formatting import format_number
from evaldsl.base.labels import Matching
from evaldsl.base.report import Table
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.stats.features import Categories, Feature, take
from evaldsl.stats.restating import is_filled_by
from evaldsl.stats.stand_ins import LEAST_FIDELITY, Fidelity, StandIns, fit_stand_ins
from evaldsl.views.bound import BoundView, Drawing, Heading, ViewRows, table_of
from evaldsl.views.feature_columns import answers_of, find_scores, kind_queries
from evaldsl.views.features import FeatureView, as_condition, feature, left_out_remarks
from evaldsl.views.first_rows import is_regression

_MOST_PARTS = 8
_NEGLIGIBLE = 1e-4  # as a share of the strongest pull
_CAVEAT = msg("This is an approximation. It shows what the output goes with, not what causes it.")


def explanation(rows: ViewRows) -> BoundView:
    model, wanted = rows.model, rows.option("id")
    find_scores(model)
    output = _output(model)
    targets = (output, _is_row(model, wanted) if wanted else ir.NEVER, *answers_of(model))
    return _Explanation(queries=kind_queries(rows), targets=targets, may_read=(output,))


def _output(model: Model) -> ir.RowExpr:
    if is_regression(model):
        return model.predicted_number()
    if model.role_column("prediction") is not None and (cell := model.predicted_cell()):
        return cell
    if model.threshold is None and (column := model.role_column("score")) is not None:
        return ir.AsNumber(ir.Column(column))
    return model.prediction()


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
        answers = [feature("", each) for each in targets[2:] if at.rows.option("among") is None]
        labels = [each for each in answers if isinstance(each, Categories)]
        left_out = [each.name for each in features if any(is_filled_by(each, x) for x in labels)]
        features = [each for each in features if each.name not in left_out]
        row = int(np.argmax(targets[1])) if wanted else None
        first, *others = self._tables(at, features, output, row)
        return [first._replace(remarks=(*first.remarks, *left_out_remarks(left_out))), *others]

    def _tables(
        self, at: Drawing, features: list[Feature], output: Feature, row: int | None
    ) -> list[Table]:
        try:
            fitted = fit_stand_ins(features, output)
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
            return list(_overall(at.name, fitted))
        of_row = _parts if linear.score > tree.score else _path
        return [of_row(at.name, fitted, features, output, row)]


def _fidelity(stand_in: Message, fidelity: Fidelity, fitted: StandIns) -> Message:
    def figure(number: float | None) -> Text:
        return msg("undefined") if number is None else format_number(round(number, 2))

    if fidelity.agreement is None:
        return plural(
            fitted.held_out_rows,
            "On {count:,} held-out row {stand_in} follows the model with R² {r2}.",
            "On {count:,} held-out rows {stand_in} follows the model with R² {r2}.",
            stand_in=stand_in,
            r2=figure(fidelity.r2),
        )
    return plural(
        fitted.held_out_rows,
        "On {count:,} held-out row {stand_in} agrees with the model on {share}, "
        "with kappa {kappa}.",
        "On {count:,} held-out rows {stand_in} agrees with the model on {share}, "
        "with kappa {kappa}.",
        stand_in=stand_in,
        share=format_number(fidelity.agreement, "share"),
        kappa=figure(fidelity.kappa),
    )


def _overall(name: Text, fitted: StandIns) -> Iterator[Table]:
    tree, linear = fitted.tree, fitted.linear
    assert tree and linear
    of_tree = _fidelity(msg("the tree"), tree.fidelity, fitted)
    of_linear = _fidelity(msg("the linear model"), linear.fidelity, fitted)
    weights_shown = linear.fidelity.faithful
    is_label = tree.fidelity.agreement is not None
    headings: list[Heading] = [
        (msg("rule"), "code"),
        (msg("output"), "text" if is_label else "number"),
        (msg("rows"), "number"),
    ]
    if is_label:
        # Translators: a heading, over the share of a rule's rows on which the model agrees.
        headings.append((msg("model agrees"), "share"))
    if tree.fidelity.faithful:
        rows = [
            (as_condition(rule.tests) or msg("every row"), rule.output, rule.rows, rule.purity)
            for rule in tree.rules
        ]
        remarks = [of_tree, *([] if weights_shown else [of_linear]), _CAVEAT]
        yield table_of(name, headings, (row[: len(headings)] for row in rows), *remarks)
    elif weights_shown:
        verdict = msg("That is below {least}, so no tree is shown.", least=LEAST_FIDELITY)
        yield table_of(name, headings, [], of_tree, verdict)
    else:
        verdict = msg(
            "The columns do not explain the model: below {least}, a stand-in would mislead.",
            least=LEAST_FIDELITY,
        )
        yield table_of(name, headings, [], verdict, of_tree, of_linear, _CAVEAT)
    if weights_shown:
        yield _weights(name, fitted, is_label, of_linear)


def _rounded(number: float) -> float:
    """To significant digits, since the data's units may be of any size."""
    return float(f"{number:.4g}")


def _weights(name: Text, fitted: StandIns, is_label: bool, fidelity: Message) -> Table:
    assert fitted.linear
    weights = fitted.linear.sum.weights
    rows = [
        (
            as_condition([each.test]) if each.test else each.column,
            *([each.output] if is_label else []),
            _rounded(each.weight),
            _rounded(each.pull),
        )
        for each in weights
        if abs(each.pull) > _NEGLIGIBLE * abs(weights[0].pull)
    ]
    headings: list[Heading] = [
        (msg("feature"), "text"),
        (msg("weight"), "number"),
        (msg("per standard deviation"), "number"),
    ]
    scale = msg("A weight is what one unit of the column, or meeting the condition, adds.")
    if is_label:
        # Translators: a heading, over the class that a feature pulls towards.
        headings.insert(1, (msg("towards"), "text"))
        scale = msg(
            "A weight is what one unit of the column, or meeting the condition, adds to the "
            "log odds of that class."
        )
    return table_of(msg("{view}: linear", view=name), headings, rows, fidelity, scale, _CAVEAT)


def _parts(
    name: Text, fitted: StandIns, features: list[Feature], output: Feature, row: int
) -> Table:
    assert fitted.linear
    cells = {each.name: take(each, np.array([row])) for each in features}
    label, average, parts = fitted.linear.sum.parts(cells)
    ranked = sorted(parts, key=lambda column: -abs(parts[column]))
    rows: list[tuple[Text, Text, float]] = [(msg("an average row"), "", _rounded(average))]
    rows += [(at, _value_at(cells[at], 0), _rounded(parts[at])) for at in ranked[:_MOST_PARTS]]
    if rest := ranked[_MOST_PARTS:]:
        rows.append((msg("the other columns"), "", _rounded(sum(parts[at] for at in rest))))
    total, actual = format_number(average + sum(parts.values())), _value_at(output, row)
    if label is None:
        outcome = msg(
            "These add up to {total}; the model gives {model}.", total=total, model=actual
        )
    elif label == actual:
        outcome = msg(
            "These add up to log odds of {total} for {label}, which the model gives too.",
            total=total,
            label=label,
        )
    else:
        outcome = msg(
            "These add up to log odds of {total} for {label}, but the model gives {model}, "
            "so they do not explain this row.",
            total=total,
            label=label,
            model=actual,
        )
    fidelity = _fidelity(msg("the linear model"), fitted.linear.fidelity, fitted)
    headings: list[Heading] = [
        (msg("feature"), "text"),
        (msg("this row"), "text"),
        # Translators: a heading, over what each column adds to the output for one row.
        (msg("adds"), "number"),
    ]
    return table_of(name, headings, rows, outcome, fidelity, _CAVEAT)


def _value_at(column: Feature, row: int) -> Text:
    if isinstance(column, Categories):
        return column.values[column.codes[row]] or msg("(missing)")
    return msg("(missing)") if np.isnan(column.values[row]) else f"{column.values[row]:.10g}"


def _path(
    name: Text, fitted: StandIns, features: list[Feature], output: Feature, row: int
) -> Table:
    assert fitted.tree
    rule, by_name = fitted.tree.rule_for(features, row), {each.name: each for each in features}
    steps = [(as_condition([test]), _value_at(by_name[test.column], row)) for test in rule.tests]
    actual = _value_at(output, row)
    if not isinstance(rule.output, str):
        outcome = msg(
            "The tree gives {tree} here, and the model {model}.",
            tree=format_number(rule.output),
            model=actual,
        )
    elif rule.output == actual:
        outcome = msg("The tree gives {tree} here, and so does the model.", tree=rule.output)
    else:
        outcome = msg(
            "The tree gives {tree} here but the model {model}, "
            "so this path does not explain this row.",
            tree=rule.output,
            model=actual,
        )
    fidelity = _fidelity(msg("the tree"), fitted.tree.fidelity, fitted)
    headings: list[Heading] = [(msg("step"), "code"), (msg("this row"), "text")]
    return table_of(name, headings, steps, outcome, fidelity, _CAVEAT)
