"""The tables of `explanation`: rules and weights, or the path and the parts of one row."""

from collections.abc import Iterator

import numpy as np

from evaldsl.base.formatting import format_number
from evaldsl.base.report import Table
from evaldsl.messages import Message, Text, msg, plural
from evaldsl.stats.features import Categories, Feature, Quantities, take
from evaldsl.stats.stand_in_linear import probability
from evaldsl.stats.stand_ins import LEAST_FIDELITY, Fidelity, StandIns
from evaldsl.views.bound import Heading, table_of
from evaldsl.views.features import as_condition

_MOST_PARTS = 8
_NEGLIGIBLE = 1e-4  # as a share of the strongest pull
_CAVEAT = msg("This is an approximation. It shows what the output goes with, not what causes it.")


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


def overall(name: Text, fitted: StandIns) -> Iterator[Table]:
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
            (
                as_condition(rule.tests) if rule.tests else msg("every row"),
                rule.output,
                rule.rows,
                rule.purity,
            )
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
        yield _weights(name, fitted, of_linear)


def _rounded(number: float) -> float:
    """To significant digits, since the data's units may be of any size."""
    return float(f"{number:.4g}")


def _weights(name: Text, fitted: StandIns, fidelity: Message) -> Table:
    assert fitted.linear
    weights, is_label = fitted.linear.sum.weights, fitted.linear.fidelity.agreement is not None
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
    elif fitted.linear.sum.in_log_odds:
        scale = msg(
            "A weight is what one unit of the column, or meeting the condition, adds to the "
            "log odds of the score."
        )
    elif fitted.linear.of_score:
        scale = msg(
            "A weight is what one unit of the column, or meeting the condition, adds to the score."
        )
    return table_of(msg("{view}: linear", view=name), headings, rows, fidelity, scale, _CAVEAT)


def row_parts(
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
    summed, actual = average + sum(parts.values()), _output_at(output, row)
    total = format_number(summed)
    if fitted.linear.sum.in_log_odds:
        outcome = msg(
            "These add up to log odds of {total}, or a score of {score}; the model gives {model}.",
            total=total,
            score=format_number(float(probability(summed))),
            model=actual,
        )
    elif label is None:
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


def _output_at(output: Feature, row: int) -> Text:
    """Rounded like the stand-in's answer, beside which it stands."""
    if isinstance(output, Quantities) and np.isfinite(output.values[row]):
        return format_number(float(output.values[row]))
    return _value_at(output, row)


def row_path(
    name: Text, fitted: StandIns, features: list[Feature], output: Feature, row: int
) -> Table:
    assert fitted.tree
    rule, by_name = fitted.tree.rule_for(features, row), {each.name: each for each in features}
    steps = [(as_condition([test]), _value_at(by_name[test.column], row)) for test in rule.tests]
    actual = _output_at(output, row)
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
