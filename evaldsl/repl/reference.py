"""The commands and the words of the language, each with its line of help."""

from typing import NamedTuple


class Entry(NamedTuple):
    form: str
    help: str


COMMANDS = {
    "help": Entry(":help [NAME]", "Explain a metric, a view, a setting, a keyword or a command."),
    "load": Entry(":load DATA", "Use this file, folder or glob. The spec so far is kept."),
    "read": Entry(":read SPEC", "Add the statements of a spec file."),
    "columns": Entry(":columns", "List the columns, with their roles and some of their values."),
    "spec": Entry(":spec", "Print the spec so far."),
    "check": Entry(":check", "Judge the whole spec, as `evaldsl check` would."),
    "why": Entry(":why", "List the rows behind the last result."),
    "undo": Entry(":undo", "Take back the last change to the spec or the data."),
    "save": Entry(":save FILE.eval", "Write the spec, ready for `evaldsl check`."),
    "export": Entry(":export FILE.csv", "Write the last table, with all of its rows."),
    "quit": Entry(":quit", "Leave. So does Ctrl-D."),
}

STATEMENTS = {
    "require": Entry('require "Few misses": FN <= 3', "Must hold for approval."),
    "warn": Entry("warn FP <= 40", "Judged and reported, but does not change the verdict."),
    "let": Entry("let cost = 10 * FN + FP", "A metric of your own."),
    "slice": Entry("slice elderly = age >= 65", "A named set of rows."),
    "exclude": Entry("exclude truth is missing", "Leave these rows out, for all models."),
    "param": Entry("param max_misses = 3", "A number that --set can give."),
    "model": Entry('model baseline = "production.csv"', "Another model, to compare or to judge."),
    "judge": Entry("judge a, b", "Hold each of these models to every requirement."),
    "include": Entry('include "common.eval"', "The statements of another file."),
    "show": Entry("show confusion", "Look at values or a view, and keep that in the spec."),
}

FUNCTIONS = {
    "abs": Entry("abs(bias)", "The value without its sign."),
    "sqrt": Entry("sqrt(precision * recall)", "The square root."),
    "min": Entry("min(recall for each camera)", "The least of some values, or among groups."),
    "max": Entry("max(FPR for each camera)", "The greatest of some values, or among groups."),
    "gap": Entry("gap(FPR for each region)", "The greatest among groups minus the least."),
    "ratio": Entry("ratio(alert_rate for each sex)", "The least among groups over the greatest."),
    "coalesce": Entry("coalesce(precision, 0)", "The first value that is not undefined."),
    "overall": Entry("overall(recall)", "Inside a group, the value for all rows."),
}

GROUPINGS = {
    "class": Entry("for each class", "Each class in turn as the positive one."),
    "bins": Entry("for each bins(age, [18, 65])", "Ranges of a number."),
    "day": Entry("for each day(date)", "Each day."),
    "week": Entry("for each week(date)", "Each ISO week."),
    "month": Entry("for each month(date)", "Each month."),
    "year": Entry("for each year(date)", "Each year."),
}

CLAUSES = {
    "for each": Entry("require recall >= 90% for each camera", "Once for each group."),
    "where": Entry("for each camera where n >= 30", "Skip the groups for which this is false."),
    "at 95% confidence": Entry("recall >= 90% at 95% confidence", "Allow for chance."),
    "and": Entry("recall >= 90% and FP <= 40", "Both."),
    "or": Entry("recall >= 90% or FN <= 1", "Either."),
    "not": Entry("accuracy[not night]", "The opposite."),
    "in": Entry('accuracy[camera in ["a", "b"]]', "One of these values."),
    "not in": Entry('accuracy[camera not in ["a"]]', "None of these values."),
    "is missing": Entry("n[region is missing]", "The cell is empty."),
    "is not missing": Entry("n[region is not missing]", "The cell is filled."),
    "maximize": Entry('threshold = maximize F1 on "validation.csv"', "Choose the threshold."),
    "minimize": Entry('threshold = minimize errors on "validation.csv"', "Choose the threshold."),
    "on": Entry('maximize F1 on "validation.csv"', "The data to choose a threshold on."),
    "such that": Entry("such that recall >= 90%", "What a chosen threshold must meet."),
}
