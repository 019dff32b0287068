import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.metrics import BUILT_IN, declared_in, retrieval, sets
from tests.helpers import run, shown
from tests.metrics.oracles import CLASSES, OF_ALL_CLASSES, OF_NUMBERS, OF_ONE_CLASS, Row

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Few distinct scores, so that ties are common.
PROBABILITIES = st.sampled_from(
    [(0.5, 0.25, 0.25), (0.25, 0.5, 0.25), (0.125, 0.125, 0.75), (0.375, 0.375, 0.25)]
)
LABELS = st.sampled_from(CLASSES)
NUMBERS = st.integers(-6, 6).map(lambda halves: halves / 2)
OF_LABELS = (
    'classes = ["a", "b", "c"]; scores = "p_{class}"; prediction = "prediction"\n'
    'model before { prediction = "old" }\n'
)
KINDS = {
    "all classes": (OF_LABELS, LABELS, OF_ALL_CLASSES, ""),
    "one class": (OF_LABELS, LABELS, OF_ONE_CLASS, "class"),
    "numbers": ("", NUMBERS, OF_NUMBERS, ""),
}
kinds = pytest.mark.parametrize("kind", KINDS)


@st.composite
def tables(draw, values, weights=(1.0,)):
    """The first rows make every class and every site occur."""
    size = draw(st.integers(3, 14))
    return [
        Row(
            CLASSES[at] if at < 3 and values is LABELS else draw(values),
            draw(values),
            draw(values),
            *draw(PROBABILITIES),
            draw(st.integers(0, 5)),
            "xy"[at] if at < 2 else draw(st.sampled_from("xy")),
            draw(st.sampled_from(weights)),
        )
        for at in range(size)
    ]


def columns(rows):
    return dict(zip(Row._fields, map(list, zip(*rows, strict=True)), strict=True))


def spec_of(kind, more=""):
    """Every metric on all rows, and on a slice of each site."""
    head, _, oracles, by_class = KINDS[kind]
    whole = ", ".join(oracles) + (" for each class" if by_class else "")
    sliced = ", ".join(f"{name}[amount > 0]" for name in oracles)
    return f"{more}\n{head}show {whole}\nshow {sliced} for each site{', class' * bool(by_class)}"


def flat(items):
    return [
        cell
        for item in items
        for cell in ([cell for row in item for cell in row] if isinstance(item, list) else [item])
    ]


def alike(cells):
    return [
        cell if cell is None or isinstance(cell, str) else pytest.approx(float(cell), abs=1e-12)
        for cell in cells
    ]


def test_every_metric_has_an_oracle():
    tested = {name.partition("(")[0] for _, _, oracles, _ in KINDS.values() for name in oracles}
    tested.add("pass_at")  # in tests/binding/test_pass_fail.py
    tested |= {each.name for each in declared_in(sets)}  # in tests/binding/test_sets.py
    tested.update(each.name for each in declared_in(retrieval))  # in test_retrieval.py
    assert tested == set(BUILT_IN.metrics)


@kinds
@pytest.mark.parametrize("weights", [(1.0,), (0.25, 1.0, 2.5)])
@settings(max_examples=6)
@given(data=st.data())
def test_metrics_agree_with_their_oracles(kind, weights, data):
    _, values, oracles, by_class = KINDS[kind]
    rows = data.draw(tables(values, weights))

    def expected(some, names, label):
        if not some:
            counted = ("n", "positives", "negatives")
            return [*names, *(0 if name in counted else None for name in oracles)]
        return [*names, *(oracle(some, label) for oracle in oracles.values())]

    wanted = []
    for site in (None, "x", "y"):
        some = [row for row in rows if site is None or (row.site == site and row.amount > 0)]
        for label in CLASSES if by_class else [None]:
            wanted += expected(some, filter(None, [site, label]), label)
    spec = spec_of(kind, 'weight = "w"' if weights[1:] else "")
    assert flat(shown(spec, columns(rows))) == alike(wanted)


@kinds
@settings(max_examples=4)
@given(data=st.data())
def test_count_equals_the_expanded_file(kind, data):
    rows = data.draw(tables(KINDS[kind][1], weights=(1, 2, 5)))
    expanded = [row for row in rows for _ in range(row.w)]
    counted = shown(spec_of(kind, 'count = "w"'), columns(rows))
    assert flat(counted) == alike(flat(shown(spec_of(kind), columns(expanded))))


@settings(max_examples=4)
@given(rows=tables(LABELS, weights=(1, 3, 8)))
def test_count_gives_the_bounds_of_the_expanded_file(rows):
    spec = OF_LABELS + (
        'positive = "a"\nshow recall, F1, AUC, kappa, accuracy - before.accuracy at 90% confidence'
    )

    def bounds(findings):
        return [each.confidence and each.confidence.bounds for each in findings.models[0].shown]

    expanded = [row for row in rows for _ in range(row.w)]
    counted = run('count = "w"\n' + spec, columns(rows), judging=False)
    assert bounds(counted) == bounds(run(spec, columns(expanded), judging=False))


@kinds
@settings(max_examples=4)
@given(data=st.data())
def test_row_order_and_partition_size_change_nothing(kind, data, tmp_path_factory):
    rows = data.draw(tables(KINDS[kind][1], weights=(0.25, 1.0)))
    path = tmp_path_factory.mktemp("order") / "rows.csv"
    lines = [Row._fields, *data.draw(st.permutations(rows))]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    spec = spec_of(kind, 'weight = "w"')
    in_single_rows = shown(spec, str(path), partition_bytes=1)
    assert flat(in_single_rows) == alike(flat(shown(spec, columns(rows))))


def test_many_classes_give_the_same_as_few():
    truth = [row % 40 for row in range(400)]
    prediction = [label if row % 7 else row % 11 for row, label in enumerate(truth)]
    rows = [Row(*pair, 0, 0, 0, 0, 0, "x") for pair in zip(truth, prediction, strict=True)]
    *averages, by_class = shown(
        "show macro_F1, weighted_precision; show NPV for each class",
        {"truth": truth, "prediction": prediction},
    )
    names = ("macro_F1", "weighted_precision")
    assert averages == alike(OF_ALL_CLASSES[name](rows, None) for name in names)
    assert [npv for _, npv in by_class] == alike(OF_ONE_CLASS["NPV"](rows, c) for c in range(40))


def test_rows_without_weight_give_no_value():
    table = {"truth": [1, 0, 1], "prediction": [1, 0, 0], "score": [0.9, 0.2, 0.4], "w": [0, 0, 1]}
    names = "accuracy recall MCC macro_F1 AUC AP brier ECE log_loss mean(score) quantile(score,50%)"
    spec = 'weight = "w"; show ' + ", ".join(f"{name}[w == 0]" for name in names.split())
    assert set(shown(spec, table)) == {None}


def test_targets_near_a_billion_lose_no_digits():
    table = {"truth": [1e9 + 1, 1e9 + 2, 1e9 + 3], "prediction": [1e9 + 1, 1e9 + 2, 1e9 + 4]}
    assert shown("show R2", table) == [pytest.approx(0.5)]


def test_an_error_on_the_limit_is_within_it():
    assert shown("show within(0.1)", {"truth": [1.0], "prediction": [1.1]}) == [1]
