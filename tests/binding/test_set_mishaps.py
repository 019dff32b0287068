"""`relabel` inside sets, and cells that as sets would flatter a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import codes, run, shown

RENAMES = 'relabel "x", "y" as "a"; relabel prediction "b" as "c"; relabel prediction "c" as "b"; '
TRUE_NAMES = {"x": "a", "y": "a"}
SAID_NAMES = TRUE_NAMES | {"b": "c", "c": "b"}
ASKED = "micro_F1, macro_F1, samples_F1, subset_accuracy; TP, FP, FN for each class"
DECLARED = 'classes = ["a", "b", "c"]; '
LABELS = st.lists(st.sampled_from("abcxy"), unique=True)


def table_of(form, truth, prediction, labels):
    table = {"id": list(range(len(truth)))}
    for role, rows in (("truth", truth), ("prediction", prediction)):
        if form == "columns":
            table |= {f"{role}_{x}": [int(x in row) for row in rows] for x in labels}
        elif form == "spans":
            table[role] = [[{"start": 0, "end": 1, "type": x} for x in row] for row in rows]
        else:
            table[role] = ["|".join(row) if form == "joined" else row for row in rows]
    return table


HEADS = {
    "lists": "multilabel = true; ",
    "joined": 'multilabel = "|"; ',
    "columns": 'multilabel = true; truth = "truth_{class}"; prediction = "prediction_{class}"; ',
    "spans": 'entities = "spans"; ',
}


@pytest.mark.parametrize("form", HEADS)
@settings(max_examples=8)
@given(rows=st.lists(st.tuples(LABELS, LABELS), max_size=5))
def test_relabel_is_renaming_in_the_file(form, rows):
    truth, said = zip((["a"], ["a"]), *rows, strict=True)
    head = HEADS[form] + DECLARED
    renamed = (
        [[names.get(x, x) for x in row] for row in side]
        for side, names in ((truth, TRUE_NAMES), (said, SAID_NAMES))
    )
    expected = shown(head + ASKED, table_of(form, *renamed, "abc"))
    assert shown(head + RENAMES + ASKED, table_of(form, truth, said, "abcxy")) == expected


def test_relabel_renames_the_types_of_tags():
    table = {"truth": [["B-PER", "I-PER", "O"]], "prediction": [["B-PERSON", "I-PERSON", "O"]]}
    assert shown('entities = "BIO"; relabel "PERSON" as "PER"; micro_F1', table) == [1]


def test_relabel_is_counted_and_conditions_see_the_new_names():
    table = {"gold": [["x", "b"], ["x", "a"], ["non-a"]], "prediction": [["a"], ["x"], []]}
    spec = 'multilabel = true; relabel "x" as "a"; '
    asked = 'n[gold contains "a"], n[truth contains "a"], sum(len(gold)), TP("a")'
    assert shown(spec + asked, table) == [2, 2, 4, 2]
    told = str(dict(run(spec + "micro_F1", table, judging=False).models[0].reading)["relabel"])
    assert '2 rows of column "gold"' in told
    assert '1 row of column "prediction"' in told
    misspelt = 'multilabel = true; relabel "x" as "aa"; require micro_F1 > 0.1'
    assert codes(run(misspelt, table)) == ["unknown-class"]


@pytest.mark.parametrize(
    ("head", "truth", "said"),
    [
        ('multilabel = true; classes = ["a"]', [["a"], ["a"], []], [["a"], None, None]),
        ('multilabel = "|"', ["a", "a", ""], ["a", "", ""]),
        ('entities = "BIO"', [["B-a"], ["B-a"], ["O"]], [["B-a"], None, None]),
    ],
)
def test_a_renamed_blank_is_wrong_even_where_nothing_is_true(head, truth, said):
    table = {"truth": truth, "prediction": said}
    spec = f'{head}; relabel prediction missing as "none"; errors, micro_precision, micro_recall'
    assert shown(spec, table) == pytest.approx([2, 1 / 3, 1 / 2])
    assert "unknown-class" in codes(run(spec.replace("none", "a"), table, judging=False))


def test_relabel_of_score_columns_and_of_places():
    table = {"truth": [["a"], ["b"]], "p_x": [0.9, 0.1], "p_b": [0.2, 0.8]}
    spec = 'multilabel = true; classes = ["a", "b"]; relabel "x" as "a"; '
    scored = spec + 'scores = "p_{class}"; threshold = 0.5; micro_F1'
    assert shown(scored, table) == [1]
    assert codes(run(scored, table | {"p_a": [0, 0]}, judging=False)) == ["ambiguous-column"]
    marks = {"truth": [["x"], ["b"]], "prediction": [[1, 0], [0, 1]]}
    assert shown(spec + "micro_F1", marks) == [1]
    assert codes(run(spec + 'relabel "b" as "a"; micro_F1', marks, judging=False)) == ["type"]


@pytest.mark.parametrize(
    ("head", "truth", "said"),
    [
        ('"|"', ["1|0|1", "0|1|0"], ["0|1|0", "1|0|1"]),
        ('" "', ["1 0", "0 1"], ["0 1", "1 0"]),
        ("true", [[1, 0, -100], [0, 1, 0]], [[0, 1, -100], [1, 0, 0]]),
        ("true", [[1, -1, -1], [-1, 1, 1]], [[-1, 1, -1], [1, -1, 1]]),
        ("true", [["B-PER", "O"], ["O", "B-LOC"]], [["O", "B-PER"], ["B-LOC", "O"]]),
        ('"|"', ["a|b", "a"], ["a,b", "a"]),
    ],
)
def test_what_is_no_set_of_labels_is_refused(head, truth, said):
    found = run(
        f"multilabel = {head}; require micro_F1 > 0.1", {"truth": truth, "prediction": said}
    )
    assert (found.verdict, codes(found)) == ("error", ["labels-differ"])


@pytest.mark.parametrize(
    ("truth", "doubts"),
    [
        ([["N", "V", "N"], ["N", "N"], ["V"]], ["repeated-labels"]),
        ([["N", "V", "N"], ["N"], ["V"]], []),
        ([[0], [1], [0, 1]], []),
        ([["O"], ["A", "O"], ["B"]], []),
    ],
)
def test_sequences_are_doubted_and_sets_are_not(truth, doubts):
    found = run("multilabel = true; require micro_F1 > 0.5", {"truth": truth, "prediction": truth})
    assert (found.verdict, codes(found)) == ("approved", doubts)


def test_a_span_has_one_type():
    def verdict(kind, truly, said):
        rows = ([[{"start": 0, "end": 3, "type": kind, "label": x}]] for x in (truly, said))
        table = dict(zip(("truth", "prediction"), rows, strict=True))
        return run('entities = "spans"; require micro_F1 > 0.5', table).verdict

    assert verdict("span", "PER", "LOC") == "error"
    assert verdict("PER", "PER", "PER") == "approved"


def test_a_row_of_joined_text_with_no_labels_is_not_skipped_in_silence(tmp_path):
    path, spec = tmp_path / "rows.csv", 'multilabel = "|"; require micro_F1 > 0.5'
    path.write_text("truth,prediction\na,a\n,\nb,b\n")
    assert codes(run(spec, str(path))) == ["empty-rows"]
    path.write_text("id,truth,prediction\n1,a,a\n2,,\n,,\n3,b,b\n")
    found = run(spec, str(path))
    assert (codes(found), found.models[0].rows) == ([], 3)
