"""Rankings as tables of queries: their files, their rules, and what works on rows."""

import os

import pytest

import evaldsl
from tests.helpers import run, shown, statuses, write

HEAD = 'query = "q"; labels = "qrels.csv"\n'
RUN = """\
q,id,score,lang,source
1,a,0.9,en,web
1,b,0.5,en,wiki
2,a,0.9,zh,web
2,b,0.5,zh,web
2,c,0.1,zh,web
"""
QRELS = "q,id,grade,lang\n1,a,1,en\n2,c,1,zh\n"
OWN = "q,id,score,truth\n1,a,0.9,0\n1,b,0.5,1\n"
LISTS = 'retrieved = "got"; relevant = "gold"\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("run.csv", RUN)
    write("qrels.csv", QRELS)


def problem(spec, *data, **options):
    found = run(spec, *(data or ["run.csv"]), judging=False, **options)
    assert found.verdict == "error"
    return found.diagnostics[0]


def cautions(spec, *data):
    found = run(spec, *data)
    assert found.verdict != "error", found.diagnostics
    return [each.code for each in found.diagnostics if each.caution]


def facts(spec, *data):
    model = run(spec, *data, judging=False).models[0]
    return {str(subject): str(text) for subject, text in model.reading}


def test_slices_groups_and_exclusions_pick_whole_queries():
    spec = HEAD + 'MRR[en], MRR[n_retrieved > 2]; MRR for each lang; queries[q == "2"]'
    assert shown(spec, "run.csv") == [1, 1 / 3, [("en", 1), ("zh", 1 / 3)], 1]
    assert shown(HEAD + 'exclude lang == "en"; MRR, excluded', "run.csv") == [1 / 3, 1]


@pytest.mark.parametrize("partition_bytes", [16, 1 << 20])
@pytest.mark.parametrize(
    "spec",
    ['MRR[source == "web"]', "MRR for each source", 'exclude id == "a"; MRR', "MRR[score > 0.3]",
     'subject = "source"; MRR', "MRR[grade > 0]", "AUC", "recall", "majority.MRR"],
)  # fmt: skip
def test_what_would_split_a_query_is_refused(spec, partition_bytes):
    assert problem(HEAD + spec, partition_bytes=partition_bytes).code == "type"


def test_a_column_that_differs_only_far_apart_is_refused():
    write("run.csv", RUN + "1,z,0.1,fr,web\n")
    assert problem(HEAD + 'MRR[lang == "en"]', partition_bytes=32).code == "type"


def test_a_query_with_nothing_relevant():
    write("qrels.csv", "q,id,grade\n1,a,1\n2,c,0\n")
    assert shown(HEAD + "MAP, hit_rate(k = 1), MAP[en], queries", "run.csv") == [None, None, 1, 2]
    assert shown(HEAD + 'empty_queries = "zero"; MAP, queries', "run.csv") == [0.5, 2]
    skipping = HEAD + 'empty_queries = "skip"; '
    assert shown(skipping + "MAP, queries", "run.csv") == [1, 1]
    assert (
        facts(skipping + "MAP", "run.csv")["empty_queries"] == "1 with nothing relevant, left out"
    )
    assert cautions(skipping + "require MAP > 0.5", "run.csv") == []
    for metric in ("MAP", "hit_rate(k = 3)"):
        assert run(HEAD + f"require {metric} > 0.01 at 95% confidence", "run.csv").verdict not in (
            "approved",
            "error",
        )
    write("qrels.csv", "q,id,grade\n1,a,0\n")
    assert problem(skipping + "MAP").code == "no-rows"


def test_a_query_that_the_run_lacks_stays_in_its_slice():
    write("qrels.csv", QRELS + "3,a,1,en\n")
    assert problem(HEAD + "MAP").code == "rows-differ"
    value, rows = shown(HEAD + 'missing_queries = "zero"; MAP[en]; mistakes', "run.csv")
    assert value == 0.5
    assert [row[:3] for row in rows] == [("qrels.csv", 4, "3"), ("run.csv", 4, "2")]


def test_a_baseline_must_have_every_query_too():
    write("prod.csv", "q,id,score\n1,a,1\n")
    assert "prod.csv lacks 1" in problem(HEAD + 'model prod = "prod.csv"; MAP').message


def test_files_with_no_query_in_common():
    write("qrels.csv", "q,id,grade\nq1,a,1\n")
    spec = HEAD + 'missing_queries = "zero"; empty_queries = "skip"; MAP'
    assert problem(spec).code == "rows-differ"


def test_with_only_retrieved_items_in_sight():
    write("own.csv", OWN + "2,a,0.5,0\n")
    zero = 'query = "q"; empty_queries = "zero"; '
    for metric in ("MAP", "NDCG", "recall_at(k = 2)"):
        assert cautions(zero + f"require {metric} > 0.1", "own.csv") == ["retrieved-only"]
    assert cautions(zero + "require MRR > 0.1; require precision_at(k = 2) > 0.1", "own.csv") == []
    skip = 'query = "q"; empty_queries = "skip"; require MRR > 0.1'
    assert cautions(skip, "own.csv") == ["model-picks-rows"]
    assert cautions(HEAD + "require MAP > 0.1; require MAP[n_relevant > 0] > 0.1", "run.csv") == []
    assert cautions(HEAD + "require MAP[n_retrieved < 3] > 0.1", "run.csv") == ["model-picks-rows"]


def test_runs_with_their_own_grades_are_pooled():
    write("own.csv", OWN)
    spec = 'query = "q"; model prod = "prod.csv"; recall_at(k = 2), prod.recall_at(k = 2)'
    write("prod.csv", OWN.replace("a,0.9,0", "z,0.9,1"))
    assert shown(spec, "own.csv") == [0.5, 1]
    write("prod.csv", "q,id,score\n1,b,1\n")
    assert shown(spec, "own.csv") == [1, 1]
    write("prod.csv", "q,id,score\n1,z,1\n")
    assert problem(spec, "own.csv").code == "rows-differ"
    write("prod.csv", OWN.replace("0.9,0", "0.9,1"))
    assert problem(spec, "own.csv").code == "truth-differs"


def test_another_column_is_another_model():
    write("own.csv", "q,score,old,truth\n1,2,1,1\n1,1,2,0\n")
    spec = 'query = "q"; model old { score = "old" }; MRR, old.MRR, fixed(old), broke(old)'
    assert shown(spec, "own.csv") == [1, 0.5, 1, 0]


def test_each_judged_model_takes_the_worst_order_against_the_others_best():
    write("tied.csv", "q,id,score\n1,a,1\n1,b,1\n2,b,1\n2,c,1\n")
    write("also.csv", "q,id,score\n1,b,1\n1,a,1\n2,b,1\n2,c,1\n")
    models = HEAD + 'model a = "tied.csv"; model b = "also.csv"; judge a, b\n'
    assert statuses(run(models + "require MRR >= a.MRR")) == ["pass", "fail"]
    assert statuses(run(models + "require broke(a) <= 0")) == ["pass", "fail"]
    found = run(HEAD + "require MRR > 0.6", "run.csv", "tied.csv")
    assert statuses(found) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("name", "text", "code", "line"),
    [
        ("run.csv", RUN + "1,b,0.2,en,web\n", "duplicate-id", 7),
        ("qrels.csv", QRELS + "1,a,0,en\n", "duplicate-id", 4),
        ("run.csv", RUN + "1,x,,en,web\n", "missing-value", 7),
        ("run.csv", RUN + "1,,0.2,en,web\n", "missing-value", 7),
        ("run.csv", RUN + ",x,0.2,en,web\n", "missing-value", 7),
        ("run.csv", RUN + "1,x,high,en,web\n", "bad-number", 7),
        ("qrels.csv", QRELS + "1,b,,en\n", "missing-value", 4),
        ("qrels.csv", QRELS + "1,b,inf,en\n", "bad-number", 4),
        ("qrels.csv", QRELS + "1,b,good,en\n", "bad-number", 4),
    ],
)
def test_bad_rows_are_told_with_their_line(name, text, code, line):
    write(name, text)
    found = problem(HEAD + "MRR", partition_bytes=32)
    assert (found.code, found.file, found.line) == (code, name, line)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ("2,['a' 'a'],['a']", "duplicate-id"),
        ("1,['a'],['a']", "duplicate-id"),
        ("2,,['a']", "missing-value"),
        ("2,['a',['a']", "bad-row"),
        ("2,['a'],a", "bad-row"),
        ("2,[None],['a']", "bad-row"),
    ],
)
def test_bad_lists_are_told_with_their_line(row, code):
    write("lists.csv", f"q,got,gold\n1,['a'],['a']\n{row}\n")
    found = problem(LISTS + 'query = "q"; MRR', "lists.csv")
    assert (found.code, found.line) == (code, 3)


def test_lists_join_by_query_and_mix_with_rows():
    write(
        "a.jsonl",
        '{"id": 1, "got": ["b", "a"], "gold": ["a"]}\n{"id": 2, "got": [], "gold": ["c"]}',
    )
    write("b.jsonl", '{"id": 2, "got": ["c"]}\n{"id": 1, "got": ["a"]}\n')
    assert shown(LISTS + 'model b = "b.jsonl"; MRR, b.MRR', "a.jsonl") == [0.25, 1]
    assert shown(LISTS + 'labels = "a.jsonl"; MRR', "b.jsonl") == [1]
    assert shown(LISTS + 'labels = "a.jsonl"; pair = "position"; MRR', "b.jsonl") == [0]
    by_rows = 'retrieved = "got"; query = "id"; labels = "qrels.csv" { query = "q" }; MRR'
    assert shown(by_rows, "a.jsonl") == [0.25]
    write(
        "b.jsonl", '{"id": 2, "got": [], "gold": ["c", "d"]}\n{"id": 1, "got": [], "gold": ["a"]}'
    )
    assert problem(LISTS + 'model b = "b.jsonl"; MRR', "a.jsonl").code == "truth-differs"


def test_json_objects_are_refused_as_lists():
    write(
        "a.jsonl",
        '{"got": {"a": 1, "b": 2}, "gold": {"a": 2}}\n{"got": {"c": 1}, "gold": {"c": 1}}',
    )
    assert "is an object" in problem(LISTS + "MRR", "a.jsonl").message


def test_a_table_against_trec_qrels_and_the_reverse():
    write("qrels", "1 0 a 1\n2 0 c 1\n")
    assert shown('query = "q"; labels = "qrels" { layout = "trec" }; MRR', "run.csv") == [2 / 3]
    write("run", '1 Q0 a 1 2 r\n2 Q0 "c 1 2 r\n')
    spec = 'layout = "trec"; labels = "qrels.csv" { layout = "table"; query = "q" }; MRR'
    assert shown(spec, "run") == [0.5]
    for swapped in ('labels = "run"; data = "qrels"', 'labels = "run"; data = "run"'):
        assert run(f'layout = "trec"; {swapped}; require MRR > 0').verdict == "error"


def test_yes_and_no_and_decimal_commas():
    write("own.csv", "q;score;truth;cost\n1;0,5;是;1,5\n1;0,75;否;1,5\n2;1;true;2,5\n")
    assert shown('query = "q"; MRR, mean(cost)', "own.csv") == [0.75, 2]


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ('ties = "trec"', "missing-setting"),
        ('layout = "trec"', "missing-setting"),
        ('retrieved = "id"', "missing-setting"),
        ('query = "q"', "missing-column"),
        (HEAD + "threshold = 0.5", "type"),
        (HEAD + "model b { threshold = 0.5 }", "type"),
        (HEAD + 'retrieved = "id"; score = "score"', "duplicate"),
        ('query = "q"; truth = "score"', "ambiguous-column"),
    ],
)
def test_settings_that_do_not_fit(spec, code):
    write("run", "1 Q0 a 1 2 r\n")
    assert problem(spec + "; MRR", "run" if "layout" in spec else "run.csv").code == code


def test_the_query_is_the_unit_of_confidence():
    def bound(items):
        rows = (f"{q},{-at},{int(at == q % 2)}\n" for q in range(30) for at in range(items))
        write("own.csv", "q,score,truth\n" + "".join(rows))
        spec = 'query = "q"; require MRR >= 0.7 at 95% confidence'
        return evaldsl.parse(spec).check("own.csv").to_dict()["models"][0]["results"][0]

    assert bound(2) == bound(50)
    assert bound(2)["status"] == "inconclusive"


def test_views_list_queries():
    summary, _, mistakes = shown(HEAD + "summary; mistakes", "run.csv")
    assert dict(summary)["MRR"] == 2 / 3
    assert mistakes == [(4, "2", "1", "3", "3", "a, b, c", "zh")]


def test_a_session_sees_a_changed_file():
    session = evaldsl.Session("run.csv")
    session.run(HEAD)
    assert session.value("MRR") == 2 / 3
    write("qrels.csv", QRELS.replace("2,c,1,zh", "2,a,1,zh\n2,b,0,zh"))
    os.utime("qrels.csv", (1, 1))
    assert session.value("MRR") == 1


def test_an_item_may_come_in_many_queries():
    assert cautions(HEAD + 'id = "id"; require MRR > 0.5', "run.csv") == []
    assert facts(HEAD + "MRR", "run.csv")["query"] == 'column "q"'


def test_excluding_the_queries_that_the_run_lacks_is_doubted():
    spec = HEAD + 'missing_queries = "zero"; exclude lang is missing; require MRR > 0.5'
    assert cautions(spec, "run.csv") == []
    write("qrels.csv", "q,id,grade\n1,a,1\n2,c,1\n3,a,1\n")
    assert cautions(spec, "run.csv") == ["model-picks-rows"]


def test_the_best_order_of_ties_is_doubted_where_it_wins_the_approval():
    write("tied.csv", "q,id,score\n1,a,1\n1,b,1\n2,b,1\n2,c,1\n")
    head = HEAD + 'model new = "tied.csv"; '
    assert cautions(head + "require new.MRR > 0.9", "run.csv") == ["tied-scores"]
    assert cautions(head + 'ties = "trec"; require new.MRR > 0.7', "run.csv") == []
    assert cautions(head + "require MRR > new.MRR - 0.5", "run.csv") == []
    assert statuses(run(head + "judge new; require new.MRR > 0.9")) == ["fail"]


def test_a_rank_is_doubted_as_a_score():
    write("prod.csv", "q,id,rank\n1,a,1\n1,b,2\n2,c,1\n2,a,2\n")
    spec = HEAD + 'model prod = "prod.csv" { score = "rank" }; require MRR > prod.MRR'
    assert cautions(spec, "run.csv") == ["reversed-scores"]


def test_one_list_cannot_be_its_own_truth():
    found = problem('retrieved = "gold"; relevant = "gold"; MRR', {"gold": [["a"]]})
    assert found.code == "ambiguous-column"


@pytest.mark.parametrize("field", ["relevance_score", "is_relevant", "Rating", "相关度"])
def test_a_grade_in_an_object_is_not_passed_over(field):
    gold = [{"id": "a", field: 0, "page": 3}, {"id": "b", field: 1, "page": 0}]
    assert shown(LISTS + "MRR", {"got": [["a", "b"]], "gold": [gold]}) == [0.5]


@pytest.mark.parametrize(
    "view",
    [
        "weak_spots",
        *(f"weak_spots({it})" for it in ("hit_rate(k = 2)", "NDCG", "MRR", "recall_at(k = 2)")),
    ],
)
def test_weak_spots_finds_the_queries_that_fail(view):
    table = {"got": [["b", "a"], ["a"]] * 40 + [["c"]] * 40, "gold": [["a", "b"]] * 120}
    table["lang"] = ["en"] * 80 + ["zh"] * 40
    assert shown(LISTS + view, table)[0][0][:3] == ('lang == "zh"', 40, 40)
