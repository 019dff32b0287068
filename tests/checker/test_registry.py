"""The checker goes by a metric's declaration, never by its name."""

from dataclasses import replace

import pytest

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.statements import check
from evaldsl.ir.terms import Measure
from evaldsl.metrics import BUILT_IN
from evaldsl.metrics.parameters import signature
from evaldsl.syntax.document import load_text

STATEMENTS = """model baseline
require {0} >= 85
require {0} <= 90%
require {0} >= 0.5 at 95% confidence
require {0} * recall >= 0.5 at 95% confidence
require {0} / n <= 2
require {0} / positives <= 2
require FN / {0} <= 2
require {0} >= 0.5 for each class
require {0}
show rows({0})"""


def mistakes(text, registry):
    with pytest.raises(SpecError) as raised:
        check(load_text(text), registry=registry)
    return [(each.line, each.code) for each in raised.value.diagnostics]


@pytest.mark.parametrize("metric", BUILT_IN.metrics.values(), ids=lambda metric: metric.name)
def test_a_copy_under_another_name_is_checked_alike(metric):
    registry = BUILT_IN.extended(replace(metric, name="twin", aliases=()))
    original, twin = (signature(name, metric.parameters) for name in (metric.name, "twin"))
    assert mistakes(STATEMENTS.format(twin), registry) == mistakes(
        STATEMENTS.format(original), registry
    )


def test_a_measure_carries_its_declaration_and_no_other_spec_sees_it():
    twin = replace(BUILT_IN.metrics["recall"], name="twin", aliases=())
    spec = check(load_text("require TWIN >= 90%"), registry=BUILT_IN.extended(twin))
    assert [each.metric for each in spec.rules[0].condition.find(Measure)] == [twin]
    assert spec.registry.find("twin") is twin
    assert mistakes("require twin >= 90%", BUILT_IN) == [(1, "unknown-name")]
