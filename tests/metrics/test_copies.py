"""Every built-in, declared again under another name in another module, behaves the same."""

import ast
import inspect
from collections.abc import Mapping
from types import ModuleType

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from evaldsl.base.diagnostics import Diagnostic, Error
from evaldsl.messages import Message
from evaldsl.metrics import BUILT_IN, FAMILIES, declared_in, metric, retrieval, sets
from evaldsl.metrics.bounding import FROM_COUNTS
from evaldsl.metrics.regression import Residuals
from evaldsl.session.workspace import Workspace
from tests.helpers import codes, run

PREFIX = "my_"
ARGUMENTS = {
    "share": "(cost > 10)", "sum": "(cost)", "mean": "(cost)", "quantile": "(cost, 50%)",
    "Fbeta": "(beta = 2)", "confused": "(1, 0)", "top_k_accuracy": "(k = 1)",
    "median": "(cost)", "min": "(cost)", "max": "(cost)", "std": "(cost)", "pass_at": "(k = 1)",
    "error_quantile": "(50%)", "within": "(0.5)", "broke": "(old)", "fixed": "(old)",
    "agreement": "(old)",
    **dict.fromkeys(["precision_at", "recall_at", "hit_rate", "judged"], "(k = 1)"),
}  # fmt: skip
NEEDS = {"quadratic_kappa": "; classes = [0, 1]", "pass_at": '; subject = "cost"'}


def copy_of(family):
    """Its source, run as another module and with annotations as strings."""

    def renaming(*arguments, name=None, aliases=(), **options):
        return lambda formula: metric(
            *arguments, name=PREFIX + (name or formula.__name__), **options
        )(formula)

    tree = ast.parse(inspect.getsource(family))
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    rest = [each for each in tree.body if each not in imports]
    module = ModuleType("elsewhere")
    exec(compile(ast.Module(imports, []), "elsewhere.py", "exec"), vars(module))
    module.metric = renaming
    rest = ast.parse("from __future__ import annotations").body + rest
    exec(compile(ast.Module(rest, []), "elsewhere.py", "exec"), vars(module))
    return declared_in(module)


REGISTRY = BUILT_IN.extended(*(each for family in FAMILIES for each in copy_of(family)))
OF_SETS = {each.name for each in declared_in(sets)}
every_metric = pytest.mark.parametrize("name", BUILT_IN.metrics)


def table(of_numbers=False, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 2, 60)
    score, old_score = (
        (0.05 + 0.3 * truth + 0.6 * random.random(60)).round(2) for _ in ("new", "old")
    )
    columns = {"id": np.arange(60) + 1000 * seed, "cost": np.arange(60) % 25}
    if of_numbers:
        return columns | {"truth": truth + 0.5, "prediction": score * 2, "old": old_score * 2}
    return columns | {"truth": truth, "score": score, "old_score": old_score}


def with_sets(columns):
    """Two labels that have a score each."""
    new, old = columns.pop("score"), columns.pop("old_score")
    return columns | {"p1": new, "p0": 1 - old, "old1": old, "old0": 1 - new}


def plain(value):
    """As text and numbers, without the copy's prefix and the places that it shifts."""
    match value:
        case str() | Message():
            return str(value).replace(PREFIX, "")
        case Diagnostic():
            return plain([value.code, value.cause, value.fix])
        case Mapping():
            return plain(list(value.items()))
        case tuple() | list():
            return [plain(each) for each in value]
    return value


def answers(name, texts, why=False):
    """To each text, with `<M>` standing for the built-in, and then for its copy."""
    of_numbers = BUILT_IN.metrics[name].reads == "numbers"
    old = 'prediction = "old"' if of_numbers else 'score = "old_score"; threshold = 0.5'
    found = []
    for called in (name, PREFIX + name):
        workspace = Workspace(jobs=1, registry=REGISTRY)
        workspace.start(with_sets(table()) if name in OF_SETS else table(of_numbers))
        if BUILT_IN.metrics[name] in declared_in(retrieval):
            workspace.run('query = "cost"; empty_queries = "zero"')
            old = 'score = "old_score"'
        elif name in OF_SETS:
            workspace.run('multilabel = "|"; classes = [0, 1]; scores = "p{class}"')
            workspace.run("positive = 1; threshold = 0.5")
            old = 'scores = "old{class}"; threshold = 0.5'
        elif not of_numbers:
            workspace.run('positive = 1; score = "score"; threshold = 0.5')
        workspace.run(f"model old {{ {old} }}; exclude cost == 24" + NEEDS.get(name, ""))
        start, own = workspace.state, []
        for text in texts:
            try:
                answer = workspace.run(text.replace("<M>", called + ARGUMENTS.get(name, "")))
                (model,) = answer.findings.models
                # The table of a choice has the usual metrics too, and the built-in only once.
                choice = model.choice and [model.choice.name, model.choice.rows[0]]
                own.append([model.requirements, model.shown, choice])
                own.append([answer.findings.diagnostics, why and workspace.why(answer)])
            except Error as problem:
                own.append(problem.diagnostics)
            workspace.restore(start)
        workspace.close()
        found.append(plain(own))
    return found


def limit_for(name):
    return 7 if BUILT_IN.metrics[name].unit == "count" else "45%"


@every_metric
def test_value_margin_and_rows_behind(name):
    limit = limit_for(name)
    texts = ["<M>", f"require <M> >= {limit}", f"require <M>[cost > 3] <= {limit}"]
    original, copy = answers(name, texts, why=True)
    assert copy == original
    assert original[0][1], "it has no value here, so this compared two errors"


@every_metric
def test_confidence_or_its_refusal(name):
    texts = [
        "require <M> >= 70% at 95% confidence",
        "require <M> >= old.<M> - 1% at 95% confidence",
        "show <M> / n[cost > 0] at 90% confidence",
    ]
    original, copy = answers(name, texts)
    assert copy == original


@every_metric
def test_what_the_checker_knows_of_it(name):
    texts = ["require <M> <= 5", "require <M> / n <= 1", "require FN / <M> <= 1", "rows(<M>)"]
    original, copy = answers(name, texts)
    assert copy == original


@pytest.mark.parametrize(
    "name", [n for n, m in BUILT_IN.metrics.items() if m.reads == "labels" and m.on_arrays]
)
def test_threshold_choice(name, tmp_path):
    path, columns = tmp_path / "validation.csv", table(seed=1)
    pyarrow.csv.write_csv(pa.table(with_sets(columns) if name in OF_SETS else columns), path)
    texts = [f"threshold = maximize <M> on '{path}'; require n >= 1"]
    if BUILT_IN.metrics[name].unit == "share":
        sign = "<=" if BUILT_IN.metrics[name].better == "lower" else ">="
        such_that = f"such that <M> {sign} 45% at 90% confidence"
        texts.append(f"threshold = maximize F1 on '{path}' {such_that}; require n >= 1")
    original, copy = answers(name, [text.replace("'", '"') for text in texts])
    assert copy == original
    if name in OF_SETS and not name.startswith("micro_"):
        assert original[0][0][0] == "type"  # a whole row depends on several scores
    else:
        assert original[0][2], "no threshold was chosen"


@pytest.mark.parametrize("declared", [{}, {"confidence": FROM_COUNTS}])
@pytest.mark.parametrize("claim", ["mine <= 5", "mine - old.mine <= 5", "mine * within(1) <= 5"])
def test_a_copy_of_mae_without_a_sound_method_is_refused_confidence(declared, claim):
    @metric("target", "lower", **declared)
    def mine(r: Residuals):
        return r.rows.mean(r.error.size)

    spec = f'model old {{ prediction = "old" }}; require {claim} at 95% confidence'
    findings = run(spec, table(of_numbers=True), registry=BUILT_IN.extended(mine))
    assert set(codes(findings)) == {"no-confidence"}
    assert "it has no confidence method" in findings.diagnostics[0].message
