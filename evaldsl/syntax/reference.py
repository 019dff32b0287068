"""The words of the language. Highlighting, completion and help all read these tables."""

from typing import Literal, NamedTuple

from evaldsl.messages import Message, msg

# A value made of metrics, a value in a condition on a row, or what `for each` groups by.
Operand = Literal["value", "row", "grouping"]


class Keyword(NamedTuple):
    example: str
    help: Message
    follows: tuple[Operand, ...] = ()  # where a clause may come next


STATEMENTS = {
    "require": Keyword('require "Few misses": FN <= 3', msg("Must hold for approval.")),  # code
    "warn": Keyword("warn FP <= 40", msg("Judged and reported, but does not change the verdict.")),
    "let": Keyword("let cost = 10 * FN + FP", msg("A metric of your own.")),
    "slice": Keyword("slice elderly = age >= 65", msg("A named set of rows.")),
    "exclude": Keyword(
        "exclude truth is missing",  # code
        msg("Leave these rows out, for all models."),
    ),
    "param": Keyword("param max_misses = 3", msg("A number that --set can give.")),
    "model": Keyword(
        'model baseline = "production.csv"',  # code
        msg("Another model, to compare or to judge."),
    ),
    "judge": Keyword("judge a, b", msg("Hold each of these models to every requirement.")),  # code
    "include": Keyword('include "common.eval"', msg("The statements of another file.")),
    "show": Keyword(
        "show confusion",  # code
        msg("Look at values or a view, and keep that in the spec."),
    ),
}

FUNCTIONS = {
    "abs": Keyword("abs(bias)", msg("The value without its sign.")),
    "sqrt": Keyword("sqrt(precision * recall)", msg("The square root.")),
    "min": Keyword(
        "min(recall for each camera)",  # code
        msg("The least of some values, or among groups."),
    ),
    "max": Keyword(
        "max(FPR for each camera)",  # code
        msg("The greatest of some values, or among groups."),
    ),
    "gap": Keyword("gap(FPR for each region)", msg("The greatest among groups minus the least.")),
    "ratio": Keyword(
        "ratio(alert_rate for each sex)",  # code
        msg("The least among groups over the greatest."),
    ),
    "coalesce": Keyword("coalesce(precision, 0)", msg("The first value that is not undefined.")),
    "overall": Keyword("overall(recall)", msg("Inside a group, the value for all rows.")),
}

GROUPINGS = {
    "class": Keyword("for each class", msg("Each class in turn as the positive one.")),
    "bins": Keyword("for each bins(age, [18, 65])", msg("Ranges of a number.")),
    "day": Keyword("for each day(date)", msg("Each day.")),
    "week": Keyword("for each week(date)", msg("Each ISO week.")),
    "month": Keyword("for each month(date)", msg("Each month.")),
    "year": Keyword("for each year(date)", msg("Each year.")),
}

CLAUSES = {
    "for each": Keyword(
        "require recall >= 90% for each camera",  # code
        msg("Once for each group."),
        ("value",),
    ),
    "where": Keyword(
        "for each camera where n >= 30",  # code
        msg("Skip the groups for which this is false."),
        ("grouping",),
    ),
    "at 95% confidence": Keyword(
        "recall >= 90% at 95% confidence",  # code
        msg("Allow for chance."),
        ("value", "grouping"),
    ),
    "and": Keyword("recall >= 90% and FP <= 40", msg("Both."), ("value", "row")),
    "or": Keyword("recall >= 90% or FN <= 1", msg("Either."), ("value", "row")),
    "not": Keyword("accuracy[not night]", msg("The opposite.")),  # code
    "in": Keyword(
        'accuracy[camera in ["a", "b"]]',  # code
        msg("One of these values."),
        ("row", "grouping"),
    ),
    "not in": Keyword(
        'accuracy[camera not in ["a"]]',  # code
        msg("None of these values."),
        ("row", "grouping"),
    ),
    "is missing": Keyword("n[region is missing]", msg("The cell is empty."), ("row",)),  # code
    "is not missing": Keyword(
        "n[region is not missing]",  # code
        msg("The cell is filled."),
        ("row",),
    ),
    "maximize": Keyword(
        'threshold = maximize F1 on "validation.csv"',  # code
        msg("Choose the threshold."),
    ),
    "minimize": Keyword(
        'threshold = minimize errors on "validation.csv"',  # code
        msg("Choose the threshold."),
    ),
    "on": Keyword('maximize F1 on "validation.csv"', msg("The data to choose a threshold on.")),
    "such that": Keyword(  # code
        "such that recall >= 90%",  # code
        msg("What a chosen threshold must meet."),
    ),
}
