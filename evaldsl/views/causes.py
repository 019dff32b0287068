"""The views that look for causes: `weak_spots` and `explanation`."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from evaldsl.base.diagnostics import SpecError, counted, error, quoted
from evaldsl.base.formatting import Style, format_number
from evaldsl.base.labels import Matching
from evaldsl.base.report import Table
from evaldsl.base.values import divide
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.messages import listing
from evaldsl.stats.features import Categories, Feature
from evaldsl.stats.stand_ins import LEAST_FIDELITY, Fidelity, StandIns, fit_stand_ins
from evaldsl.stats.weak_spots import weak_spots as find_weak_spots
from evaldsl.views.features import as_condition, feature, features_and, rows_of
from evaldsl.views.inputs import ViewInput, is_regression
from evaldsl.views.listing import flags_one_class, wrong_rows

_CAVEAT = "This is an approximation. It shows what the output goes with, not what causes it."


def weak_spots(look: ViewInput) -> list[Table]:
    model, regression = look.rows.model, is_regression(look.rows.model)
    _know_scores(model)
    found = features_and(
        look,
        abs(model.predicted_number() - model.true_number()) if regression else wrong_rows(model),
    )
    if found is None:
        return []
    features, (wrong,) = found
    remarks = []
    if regression and len(wrong):
        large = float(np.quantile(wrong, 0.9, method="inverted_cdf"))
        wrong = wrong > large
        remarks.append(
            f"A row counts as an error if it is off by more than {format_number(large)}, "
            "the 90th percentile."
        )
    spots, tried = (
        find_weak_spots(features, wrong.astype(bool)) if features and len(wrong) else ([], 0)
    )
    listed = spots[: look.rows.option("limit") or len(spots)]
    if spots:
        remarks.append(
            "Each is significantly worse than the rest, "
            f"allowing for the {counted(tried, 'slice')} tried."
        )
        rows_of_first = ", ".join([*rows_of(look), as_condition(spots[0].tests)])
        remarks.append(f"To gate on one: require {_gate(look, regression)}[{rows_of_first}] <= …")
    elif features and not tried:
        remarks.append("There are too few rows: a slice needs 30, and others to compare with.")
    elif features:
        remarks.append(
            f"None of the {counted(tried, 'slice')} of 30 rows or more is significantly worse "
            "than the rest."
        )
    else:
        remarks.append("The file has no other columns to slice by.")
    columns: dict[str, Style] = {
        "slice": "code",
        "rows": "number",
        "errors": "number",
        "error rate": "share",
        "in the rest": "share",
        "excess errors": "number",
        "p": "number",
    }
    rows = [
        (
            as_condition(each.tests),
            each.rows,
            each.errors,
            Fraction(each.errors, each.rows),
            divide(each.rest_errors, each.rest_rows),
            round(each.excess, 1),
            float(f"{each.p_value:.2g}"),
        )
        for each in listed
    ]
    return [look.table(columns, rows, *remarks, more=len(spots) - len(listed))]


def _gate(look: ViewInput, regression: bool) -> str:
    model = look.rows.model
    owner = f"{model.name}." if look.rows.binding.use.context.model else ""
    if regression:
        return f"{owner}MAE"
    return owner + ("((FP + FN) / n)" if flags_one_class(model) else "error_rate")


def _know_scores(model: Model) -> None:
    """Score columns are outputs, so they must be found before the features are."""
    with suppress(SpecError):
        if not is_regression(model):
            model.raw_scores()


def _output(model: Model) -> ir.RowExpr:
    if is_regression(model):
        return model.raw_number("prediction")
    if (column := model.raw_column("prediction")) is not None:
        return ir.AsLabel(ir.Column(column))
    if model.threshold is None and (column := model.raw_column("score")) is not None:
        return model.table.number(column)
    return model.raw_label()


def _is_row(model: Model, wanted: tuple[str, ...]) -> ir.Condition:
    file = model.files[0]
    if not (ids := file.ids(model.settings)):
        raise file.lacks("id")
    if len(ids) != len(wanted):
        message = (
            f"the id has {counted(len(ids), 'column')}, but {counted(len(wanted), 'value')} came"
        )
        raise SpecError(error("type", message, 'give one for each: explanation(id = ["A", "17"])'))
    exact = Matching(ignore_case=False, booleans=False)
    return ir.all_of(
        ir.Matches(ir.AsLabel(ir.Column(at)), frozenset({text}), exact)
        for at, text in zip(ids, wanted, strict=True)
    )


def explanation(look: ViewInput) -> list[Table]:
    model, wanted = look.rows.model, look.rows.option("id")
    _know_scores(model)
    found = features_and(look, _output(model), *([_is_row(model, wanted)] if wanted else []))
    if found is None:
        return []
    features, output = found[0], feature("output", found[1][0])
    if wanted and not found[1][1].any():
        message = f"no row{look.rows.where} has the id {listing(map(quoted, wanted))}"
        raise SpecError(error("unknown-value", message, "`mistakes` lists rows with their ids"))
    try:
        fitted = fit_stand_ins(features, output)
    except ImportError:
        hint = (
            'install evaldsl with the extra: pip install ".[explain]" in its folder, '
            "or pip install scikit-learn"
        )
        raise SpecError(error("missing-extra", "`explanation` needs scikit-learn", hint)) from None
    if fitted.tree is None or fitted.linear is None:
        return [look.table({"rule": "text"}, [], f"There is no explanation: {fitted.cannot}.")]
    if wanted and fitted.tree.fidelity.faithful:
        return [_path(look, fitted, features, output, int(np.argmax(found[1][1])))]
    return list(_overall(look, fitted, with_weights=not wanted))


def _fidelity(name: str, fidelity: Fidelity, fitted: StandIns) -> str:
    def figure(number: float | None) -> str:
        return "undefined" if number is None else format_number(round(number, 2))

    held_out = counted(fitted.held_out_rows, "held-out row")
    if fidelity.agreement is None:
        return f"On {held_out} the {name} follows the model with R² {figure(fidelity.r2)}."
    agreement = format_number(fidelity.agreement, "share")
    return (
        f"On {held_out} the {name} agrees with the model on {agreement}, "
        f"with kappa {figure(fidelity.kappa)}."
    )


def _overall(look: ViewInput, fitted: StandIns, with_weights: bool) -> Iterator[Table]:
    tree, linear = fitted.tree, fitted.linear
    assert tree and linear
    of_tree, of_linear = (
        _fidelity("tree", tree.fidelity, fitted),
        _fidelity("linear model", linear.fidelity, fitted),
    )
    weights_shown = with_weights and linear.fidelity.faithful
    is_label = tree.fidelity.agreement is not None
    columns: dict[str, Style] = {
        "rule": "code",
        "output": "text" if is_label else "number",
        "rows": "number",
    }
    columns |= {"model agrees": "share"} if is_label else {}
    if tree.fidelity.faithful:
        rows = [
            (as_condition(rule.tests), rule.output, rule.rows, rule.purity)[: len(columns)]
            for rule in tree.rules
        ]
        yield look.table(columns, rows, of_tree, *([] if weights_shown else [of_linear]), _CAVEAT)
    elif weights_shown:
        yield look.table(
            columns, [], of_tree, f"That is below {LEAST_FIDELITY}, so no tree is shown."
        )
    else:
        verdict = (
            f"The columns do not explain the model: below {LEAST_FIDELITY}, "
            "a stand-in would mislead."
        )
        yield look.table(columns, [], verdict, of_tree, of_linear, _CAVEAT)
    if weights_shown:
        weights = [
            (
                as_condition([each.test]) if each.test else each.column,
                each.output,
                round(each.weight, 3),
            )
            for each in linear.weights
        ]
        heads: dict[str, Style] = {"feature": "text", "towards": "text", "weight": "number"}
        if not is_label:
            del heads["towards"]
        rows_of_weights: list[Any] = weights if is_label else [each[::2] for each in weights]
        scale = "Each weight is the pull of one standard deviation of the feature"
        scale += "; a negative one pulls away from that class." if is_label else "."
        yield look._replace(name=f"{look.name}: linear").table(
            heads, rows_of_weights, of_linear, scale, _CAVEAT
        )


def _value_at(column: Feature, row: int) -> str:
    if isinstance(column, Categories):
        return column.values[column.codes[row]] or "(missing)"
    return "(missing)" if np.isnan(column.values[row]) else f"{column.values[row]:.10g}"


def _path(
    look: ViewInput, fitted: StandIns, features: list[Feature], output: Feature, row: int
) -> Table:
    assert fitted.tree
    rule, by_name = fitted.tree.rule_for(features, row), {each.name: each for each in features}
    steps = [(as_condition([test]), _value_at(by_name[test.column], row)) for test in rule.tests]
    actual = _value_at(output, row)
    if not isinstance(rule.output, str):
        outcome = f"The tree gives {format_number(rule.output)} here, and the model {actual}."
    elif rule.output == actual:
        outcome = f"The tree gives {rule.output} here, and so does the model."
    else:
        outcome = (
            f"The tree gives {rule.output} here but the model {actual}, "
            "so this path does not explain this row."
        )
    fidelity = _fidelity("tree", fitted.tree.fidelity, fitted)
    return look.table({"step": "code", "this row": "text"}, steps, outcome, fidelity, _CAVEAT)
