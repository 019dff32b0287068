"""Any text gives a result or a diagnostic."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.checker.settings import SETTINGS
from evaldsl.metrics import BUILT_IN
from evaldsl.render.diagnostics import render_diagnostics
from tests.helpers import run

ROWS = str(Path(__file__).parents[1] / "checker" / "cases" / "rows.csv")
TOKENS = [
    *("require", "warn", "let", "slice", "exclude", "param", "model", "judge", "show"),
    *("for", "each", "where", "at", "confidence", "in", "is", "missing", "and", "or", "not"),
    *("threshold", "maximize", "on", "such", "that", "class", "FN", "recall", "min", "bins", "x"),
    *("age", "night", "majority.", "0", "0.5", "95%", "1e308", '"a"', '""', "<=", "==", "\n"),
    *"()[]{},;:=+-*/.%#\"'`“”≥（\u200b\u0301\0",
]
NUMERIC = ["truth", "prediction", "score", "age", "zip"]
COLUMNS = [*NUMERIC, "light", "date", "flag", "id"]
NUMBERS = ["0", "1", "-1", "0.5", "65", "1e308", "007", "k"]
VALUES = [*NUMBERS, "true", '"day"', '"2026-01"', '"1"']


def one(*texts):
    return st.sampled_from(texts)


def shaped(form, *parts):
    return st.builds(form.format, *parts)


columns, values = one(*COLUMNS), one(*VALUES)
signs = one("<", "<=", ">", ">=", "==", "!=")
numeric, constants = one(*NUMERIC), one(*NUMBERS)
cells = st.one_of(
    numeric,
    shaped("{} {} {}", numeric, one(*"+-*/"), numeric | constants),
    shaped("{}({})", one("abs", "sqrt"), numeric),
)
rows = st.recursive(
    st.one_of(
        one("night", "flag", "old", '"day"', "year(date) == 2026"),
        shaped("{} {} {}", cells, signs, constants | numeric),
        shaped('date {} "2026-02"', signs),
        shaped("{} {} {}", columns, one("==", "!="), values | columns),
        shaped("{} {} [{}, {}]", columns, one("in", "not in"), values, values),
        shaped("{} is missing", columns | cells),
    ),
    lambda inner: shaped("not {}", inner) | shaped("({} {} {})", inner, one("and", "or"), inner),
    max_leaves=3,
)
groups = st.one_of(
    columns,
    one("class", "class in [1]", "light, class", 'light not in ["day"]', "week(date)"),
    shaped("bins({}, [0.5, 65])", cells),
)
measures = st.one_of(
    one("n", "FN", "recall", "accuracy", "cost"),
    one(*(name for name, metric in BUILT_IN.metrics.items() if not metric.parameters)),
    shaped(
        "recall({} = {})", one("threshold", "top", "specificity", "weight"), one("0.5", "k", "0")
    ),
    shaped("{}({})", one("mean", "sum"), cells),
    shaped("share({})", rows),
    one("broke(b)", "agreement(both)"),
)
numbers = st.recursive(
    shaped("{}{}", one("", "", "", "b.", "both.", "majority."), measures),
    lambda inner: st.one_of(
        shaped("{}[{}]", inner, rows),
        shaped("({} {} {})", inner, one(*"+-*/"), inner | one("0", "2", "1e308", "k")),
        shaped("{}({})", one("abs", "sqrt", "overall"), inner),
        shaped("{}({} for each {})", one("min", "mean", "gap", "ratio"), inner, groups),
    ),
    max_leaves=3,
)
clauses = st.one_of(
    one("", "", "", "", " at 95% confidence"),
    shaped(" for each {}{}", groups, one("", " where n > 1")),
)
requirements = shaped("require {} {} {}{}", numbers, signs, numbers | one("k / 2", "1/2"), clauses)
extras = st.one_of(
    one("", "", "threshold = 0.5", "judge b, both", 'weight = "score"', "positive = 0"),
    shaped("exclude {}", rows),
    shaped("show {}{}", numbers, clauses),
    shaped("{} = {}", one(*SETTINGS), values | shaped('"{}"', columns)),
)
PREAMBLE = """param k = 1; slice old = age >= 65; let cost = 10 * FN + FP
model b { threshold = 0.3 }; model both = """
specs = shaped(
    "{}{}(b, candidate)\n{}\n{}",
    st.just(PREAMBLE),
    one("any", "all", "vote", "average"),
    extras,
    requirements,
)
several_times = settings(max_examples=2 * settings().max_examples)


def assert_result_or_diagnostic(text):
    findings = run(text, ROWS)
    errors = [each for each in findings.diagnostics if each.severity == "error"]
    assert bool(errors) == (findings.verdict == "error") != bool(findings.models)
    assert all(each.code in render_diagnostics([each]) for each in errors)


@given(one("", "require ", "x = ", "model m {"), st.text())
def test_raw_text(start, text):
    assert_result_or_diagnostic(start + text)


@several_times
@given(one(*TOKENS[:9]), st.lists(one(*TOKENS), max_size=12), one(" ", ""))
def test_token_soup(start, tokens, gap):
    assert_result_or_diagnostic(f"{start} {gap.join(tokens)}")


@several_times
@given(specs)
def test_well_formed_specs(text):
    assert_result_or_diagnostic(text)
