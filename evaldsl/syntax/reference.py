"""What completion and help say of each word of the language. A plain check never loads this."""

from typing import Literal, NamedTuple

from evaldsl.messages import Message, msg

# A value made of metrics, a value in a condition on a row, or what `for each` groups by.
Operand = Literal["value", "row", "grouping"]


class Entry(NamedTuple):
    example: str
    help: Message
    follows: tuple[Operand, ...] = ()  # where a clause may come next
    opens: bool = False  # an expression comes after it


STATEMENTS = {
    "require": Entry('require "Few misses": FN <= 3', msg("Must hold for approval.")),  # code
    "warn": Entry("warn FP <= 40", msg("Judged and reported, but does not change the verdict.")),
    "let": Entry("let cost = 10 * FN + FP", msg("A metric of your own.")),
    "slice": Entry("slice elderly = age >= 65", msg("A named set of rows.")),
    "exclude": Entry(
        "exclude truth is missing",  # code
        msg("Leave these rows out, for all models."),
    ),
    "relabel": Entry(
        'relabel "不合格", "NG（划伤）" as "NG"',  # code
        msg("Rename classes. `relabel truth` or `relabel prediction` takes one side."),
    ),
    "param": Entry(
        "param max_misses = 3", msg("A number or a text that --set or an include can give.")
    ),
    "model": Entry(
        'model baseline = "production.csv"',  # code
        msg("Another model, to compare or to judge."),
    ),
    "judge": Entry("judge a, b", msg("Hold each of these models to every requirement.")),  # code
    "include": Entry('include "common.eval"', msg("The statements of another file.")),
    "accept": Entry(
        'accept "small-group" for "Recall" because "only 11 exist"',  # code
        msg("Turn a caution into a note, with the reason."),
    ),
    "waive": Entry(
        'waive "Recall" until "2027-01-31" because "ML-412" while recall >= 70%',  # code
        msg("Excuse a requirement that fails, or with `for` some of its groups, for a time."),
    ),
    "about": Entry(
        'about { Vendor = "Acme"; "Model version" = "V2.3" }',  # code
        msg("What was tested, for the head of a report."),
    ),
    "show": Entry(
        'show "All shifts": confusion',  # code
        msg("Look at values or a view, and keep that in the spec."),
    ),
}

FUNCTIONS = {
    "abs": Entry("abs(bias)", msg("The value without its sign.")),
    "sqrt": Entry("sqrt(precision * recall)", msg("The square root.")),
    "min": Entry(
        "min(recall for each camera)",  # code
        msg("The least of some values, of a column, or among groups."),
    ),
    "max": Entry(
        "max(FPR for each camera)",  # code
        msg("The greatest of some values, of a column, or among groups."),
    ),
    "gap": Entry("gap(FPR for each region)", msg("The greatest among groups minus the least.")),
    "ratio": Entry(
        "ratio(alert_rate for each sex)",  # code
        msg("The least among groups over the greatest."),
    ),
    "coalesce": Entry("coalesce(precision, 0)", msg("The first value that is not undefined.")),
    "overall": Entry("overall(recall)", msg("Inside a group, the value for all rows.")),
}

ROW_FUNCTIONS = {
    "len": Entry("mean(len(answer))", msg("The characters of a text, or the items of a list.")),
    "log": Entry("mean(log(amount))", msg("The natural logarithm of a row's number.")),
    "hour": Entry("n[hour(time) >= 22]", msg("The hour of a date, from 0 to 23.")),
    "weekday": Entry("n[weekday(time) >= 6]", msg("The day of the week, from 1 on Monday.")),
}

GROUPINGS = {
    "class": Entry("for each class", msg("Each class in turn as the positive one.")),
    "bins": Entry("for each bins(age, [18, 65])", msg("Ranges of a number.")),
    "hour": Entry("for each hour(time)", ROW_FUNCTIONS["hour"].help),
    "weekday": Entry("for each weekday(time)", ROW_FUNCTIONS["weekday"].help),
    "day": Entry("for each day(date)", msg("Each day.")),
    "week": Entry("for each week(date)", msg("Each ISO week.")),
    "month": Entry("for each month(date)", msg("Each month.")),
    "year": Entry("for each year(date)", msg("Each year.")),
}

CLAUSES = {
    "for each": Entry(
        "require recall >= 90% for each camera",  # code
        msg("Once for each group."),
        ("value",),
    ),
    "where": Entry(
        "for each camera where n >= 30",  # code
        msg("Skip the groups for which this is false."),
        ("grouping",),
        opens=True,
    ),
    "at 95% confidence": Entry(
        "recall >= 90% at 95% confidence",  # code
        msg("Allow for chance."),
        ("value", "grouping"),
    ),
    "and": Entry("recall >= 90% and FP <= 40", msg("Both."), ("value", "row"), opens=True),
    "or": Entry("recall >= 90% or FN <= 1", msg("Either."), ("value", "row"), opens=True),
    "not": Entry("accuracy[not night]", msg("The opposite."), opens=True),  # code
    "in": Entry(
        'accuracy[camera in ["a", "b"]]',  # code
        msg("One of these values."),
        ("row", "grouping"),
    ),
    "not in": Entry(
        'accuracy[camera not in ["a"]]',  # code
        msg("None of these values."),
        ("row", "grouping"),
    ),
    "contains": Entry(
        'n[answer contains "sorry"]',  # code
        msg("The text has this in it, in the same letter case."),
        ("row",),
    ),
    "is missing": Entry("n[region is missing]", msg("The cell is empty."), ("row",)),  # code
    "is not missing": Entry(
        "n[region is not missing]",  # code
        msg("The cell is filled."),
        ("row",),
    ),
    "as": Entry("relabel prediction -1 as 1", msg("The new name of a label.")),  # code
    "because": Entry(
        'because "only 11 exist"',  # code
        msg("Why a caution is accepted, or a requirement waived."),
    ),
    "until": Entry('until "2027-01-31"', msg("The last day of a waiver, in UTC.")),
    "while": Entry(
        "while recall >= 70%",  # code
        msg("What must still hold for a waiver to apply."),
        opens=True,
    ),
    "maximize": Entry(
        'threshold = maximize F1 on "validation.csv"',  # code
        msg("Choose the threshold."),
        opens=True,
    ),
    "minimize": Entry(
        'threshold = minimize errors on "validation.csv"',  # code
        msg("Choose the threshold."),
        opens=True,
    ),
    "on": Entry('maximize F1 on "validation.csv"', msg("The data to choose a threshold on.")),
    "such that": Entry(  # code
        "such that recall >= 90%",  # code
        msg("What a chosen threshold must meet."),
        opens=True,
    ),
}
