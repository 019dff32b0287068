"""Which file each reading setting applies to, and the errors that name one."""

import pytest

from evaldsl.checker.overrides import Overrides
from tests.helpers import codes, run, shown, write

HEADERLESS = 'columns = ["truth", "prediction"]; pair = "position"\n'


@pytest.fixture(autouse=True)
def files(project):
    write("bare.csv", "1,1\n0,1\n")
    write("right.csv", "1,1\n0,0\n")
    write("named.csv", "truth,prediction\n1,0\n0,1\n")
    write("gold.txt", "1\n1\n")


def test_a_model_inherits_the_layout_unless_it_has_its_own():
    models = 'model a = "right.csv"; model b = "named.csv" { header = 1 }\n'
    assert shown(HEADERLESS + models + "accuracy, a.accuracy, b.accuracy", "bare.csv") == [
        0.5,
        1,
        0,
    ]


@pytest.mark.parametrize(
    "labels, accuracy", [('"named.csv"', 0.5), ('"gold.txt" {\n columns = ["truth"]\n}', 1)]
)
def test_labels_inherit_no_layout(labels, accuracy):
    spec = f'columns = ["x", "prediction"]; pair = "position"; labels = {labels}\naccuracy'
    assert shown(spec, "bare.csv") == [accuracy]


@pytest.mark.parametrize("values", [{"header": "1"}, {"header": "[1]"}, {"escape": "\\"}])
def test_given_by_the_caller(values):
    assert shown("n", "named.csv", given=Overrides(values)) == [2]


@pytest.mark.parametrize(
    "line, code",
    [
        ("header = 0", "type"),
        ("header = [3, 2]", "type"),
        ("header = 1.5", "type"),
        ('escape = "/"', "type"),
        ('header = 1; columns = ["a"]', "duplicate"),
        ('labels = "gold.txt" { positive = "1" }', "type"),
        ('truth = "truth" { header = 1 }', "type"),
        ("model a { threshold = 0.5; header = 2 }; show a.n", "missing-setting"),
    ],
)
def test_mistakes(line, code):
    assert codes(run(f"{line}; require n > 0", "named.csv")) == [code]


@pytest.mark.parametrize(
    "text, setting", [("# y_true y_pred\n1 2\n", 'delimiter = " "'), ("1,1\n0,1\n", "columns = ")]
)
@pytest.mark.parametrize("spec", ["require MAE < 1", 'truth = "y_true"; require MAE < 1'])
def test_a_missing_column_names_the_setting(text, setting, spec):
    assert setting in str(run(spec, write("p.txt", text)).diagnostics[0].fix)


def test_a_spec_may_spell_numpys_mark():
    data = write("p.csv", "# a,b\n1,3\n")
    assert shown('truth = "# a"; prediction = "b"; MAE, mean(`# a`), mean(a)', data) == [2, 1, 1]
