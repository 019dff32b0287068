"""The metrics of rankings, in each form of file, against pytrec-eval-terrier."""

import json
import math
from itertools import permutations

import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st

from evaldsl.data.retrieval import cells, ordering
from tests.helpers import codes, run, shown, statuses, write

MEASURES = {
    "NDCG": "ndcg", "NDCG(k = 3)": "ndcg_cut_3", "MAP": "map", "MAP(k = 3)": "map_cut_3",
    "MRR": "recip_rank", "precision_at(k = 4)": "P_4", "recall_at(k = 2)": "recall_2",
    "hit_rate(k = 2)": "success_2",
}  # fmt: skip
ALL = ", ".join(MEASURES)
LENIENT = 'empty_queries = "zero"; missing_queries = "zero"'
ITEMS = st.sampled_from(["a", "B", "b", "d10", "d9", "007", "7", "文"])
SCORES = st.integers(-1, 2).map(lambda halves: halves / 2)  # few, so that ties are common
RUNS, QRELS = (
    st.fixed_dictionaries({"1": of_query}, optional={"2": of_query, "q": of_query})
    for of_query in (
        st.dictionaries(ITEMS, each, min_size=1) for each in (SCORES, st.integers(0, 3))
    )
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def by_trec_eval(ranked, qrels):
    evaluator = pytrec_eval.RelevanceEvaluator(qrels, set(MEASURES.values()))
    found, queries = evaluator.evaluate(ranked).values(), len(ranked | qrels)
    return pytest.approx(
        [sum(each[name] for each in found) / queries for name in MEASURES.values()]
    )


def untied(ranked, qrels, sign):
    """With `sign` 1, the better of two tied items comes first."""
    return {
        query: {i: s + sign * qrels.get(query, {}).get(i, 0) / 16 for i, s in items.items()}
        for query, items in ranked.items()
    }


def lines(table, form):
    return [form.format(q, i, number) for q, items in table.items() for i, number in items.items()]


def values(spec, *data, **options):
    return [float(each) for each in shown(spec, *data, **options)]


@settings(max_examples=40)
@given(RUNS, QRELS, st.randoms(), st.sampled_from([" ", "\t", " \t "]))
def test_trec_files_in_any_order(ranked, qrels, random, gap):
    rows = lines(ranked, gap.join(["{}", "Q0", "{}", "1", "{}", "run\n"]))
    random.shuffle(rows)
    write("run", "".join(rows))
    write("qrels", "".join(lines(qrels, "{} 0 {} {}\n")))
    spec = f'layout = "trec"; ties = "trec"; labels = "qrels"; {LENIENT}; {ALL}'
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "_BLOCK_ITEMS", 4)
        assert values(spec, "run", partition_bytes=64) == by_trec_eval(ranked, qrels)


@settings(max_examples=30)
@given(RUNS, QRELS)
def test_ties_take_the_worst_order_and_a_baselines_the_best(ranked, qrels):
    write("run.csv", "".join(["q,id,score\n", *lines(ranked, "{},{},{}\n")]))
    write("qrels.csv", "".join(["q,id,grade\n", *lines(qrels, "{},{},{}\n")]))
    head = f'query = "q"; labels = "qrels.csv"; model prod = "run.csv"; {LENIENT}'
    both = values(f"{head}; {ALL}, {', '.join('prod.' + each for each in MEASURES)}", "run.csv")
    assert both[: len(MEASURES)] == by_trec_eval(untied(ranked, qrels, -1), qrels)
    assert both[len(MEASURES) :] == by_trec_eval(untied(ranked, qrels, 1), qrels)


@settings(max_examples=20)
@given(RUNS, QRELS)
def test_grades_beside_the_scores(ranked, qrels):
    qrels = {q: {i: qrels.get(q, {}).get(i, 0) for i in items} for q, items in ranked.items()}
    rows = [f"{q},{s},{qrels[q][i]}\n" for q, items in ranked.items() for i, s in items.items()]
    write("run.csv", "".join(["q,score,truth\n", *rows]))
    found = values(f'query = "q"; {LENIENT}; {ALL}', "run.csv", partition_bytes=32)
    assert found == by_trec_eval(untied(ranked, qrels, -1), qrels)


@settings(max_examples=20)
@given(RUNS, QRELS, st.sampled_from(["objects", "pairs", "mapping", "ids"]))
def test_lists(ranked, qrels, shape):
    qrels = {query: qrels.get(query, {"none": 0}) for query in ranked}
    if shape == "ids":
        qrels = {q: {i: min(grade, 1) for i, grade in items.items()} for q, items in qrels.items()}
    spelled = {
        "objects": lambda grades: [{"doc_id": i, "grade": g} for i, g in grades.items()],
        "pairs": lambda grades: list(grades.items()),
        "mapping": lambda grades: grades,
        "ids": lambda grades: [i for i, grade in grades.items() if grade],
    }[shape]
    table = {
        "got": [json.dumps(list(items)) for items in ranked.values()],
        "gold": [json.dumps(spelled(qrels[query])) for query in ranked],
    }
    in_order = {q: {i: -float(at) for at, i in enumerate(items)} for q, items in ranked.items()}
    spec = f'retrieved = "got"; relevant = "gold"; {LENIENT}; {ALL}'
    assert values(spec, table) == by_trec_eval(in_order, qrels)


def test_no_order_of_a_tie_is_worse_or_better():
    grades = {"a": 0, "b": 2, "c": 1, "d": 0}
    write("run.csv", "q,id,truth,score\n" + "".join(f"1,{i},{g},1\n" for i, g in grades.items()))
    every = [
        sum(grade / math.log2(at + 2) for at, grade in enumerate(order[:3]))
        for order in permutations(grades.values())
    ]
    spec = 'query = "q"; model prod = "run.csv"; NDCG(k = 3), prod.NDCG(k = 3)'
    assert values(spec, "run.csv") == pytest.approx([min(every) / max(every), 1])


def test_hashes_decide_nothing(monkeypatch):
    monkeypatch.setattr(cells, "hashed", lambda ids, queries: ids * 0)
    write("run", "1 Q0 a 1 2 r\n1 Q0 b 2 1 r\n2 Q0 a 1 2 r\n")
    write("qrels", "1 0 b 1\n2 0 a 1\n")
    assert values('layout = "trec"; labels = "qrels"; MRR', "run") == [0.75]


def test_cut_off_mrr_judged_and_negative_grades():
    write("run", "1 Q0 a 1 3 r\n1 Q0 b 2 2 r\n1 Q0 c 3 1 r\n2 Q0 a 1 2 r\n")
    write("qrels", "1 0 a -2\n1 0 c 1\n2 0 a 1\n")
    spec = 'layout = "trec"; labels = "qrels"; MRR(k = 2), MRR(k = 3), judged(k = 2), NDCG, queries'
    assert values(spec, "run") == pytest.approx([1 / 2, 2 / 3, 3 / 4, 3 / 4, 2])


def test_a_value_on_the_limit_meets_it():
    table = {"got": [list("abcdefghij")] * 7, "gold": [list("cde")] * 7}
    limits = "precision_at(k = 10) >= 0.3", "precision_at(k = 10) > 0.3", "MRR >= 1/3", "MRR > 1/3"
    spec = "; ".join(['retrieved = "got"; relevant = "gold"', *(f"require {x}" for x in limits)])
    assert statuses(run(spec, table)) == ["pass", "fail", "pass", "fail"]


def test_they_need_a_ranking():
    for metric in ("MAP", "queries", "hit_rate(k = 1)"):
        found = run(metric, {"truth": [1], "score": [0.5]}, judging=False)
        assert codes(found) == ["missing-setting"]
