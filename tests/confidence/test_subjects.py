import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from evaldsl.render.explaining import explanation
from tests.confidence.oracles import bounds, of_rows, of_subjects, q, refusal, results, table
from tests.helpers import codes, run, shown, statuses, write

RANDOM = np.random.default_rng(0)
WHO = np.repeat(np.arange(60), RANDOM.integers(1, 9, 60))
TRUTH = RANDOM.random(len(WHO)) < 0.5
SCORE, OLD = (
    (TRUTH + RANDOM.normal(0, 0.3, 60)[WHO] + RANDOM.normal(0, 0.3, len(WHO))).round(1)
    for _ in range(2)
)
RIGHT, OLD_RIGHT = (1.0 * ((each >= 0.5) == TRUTH) for each in (SCORE, OLD))
WEIGHT = RANDOM.choice([1, 3], len(WHO))
COLUMNS = {"who": WHO, "truth": 1 * TRUTH, "score": SCORE, "old": OLD, "site": WHO % 3, "w": WEIGHT}
PLAIN = 'threshold = 0.5; model prod { score = "old"; threshold = 0.5 }\n'
SET = PLAIN + 'subject = "who"\n'
CLAIMS = [
    "recall >= 50%", "F1 >= 0.5", "MCC >= 0.2", "accuracy >= prod.accuracy", "AUC >= 0.6",
    "AUC >= prod.AUC", "mean(score, range = [-2, 3]) >= 0", "gap(recall for each site) <= 50%",
]  # fmt: skip


@pytest.fixture
def data(tmp_path):
    return table(tmp_path, **COLUMNS)


def of_f1():
    used = TRUTH | (SCORE >= 0.5)
    return [2 * j / (1 + j) for j in of_subjects(RIGHT[used], WHO[used], 0, 1)]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("require accuracy >= 50%", of_subjects(RIGHT, WHO, 0, 1)),
        ("require FNR <= 50%", of_subjects(1 - RIGHT[TRUTH], WHO[TRUTH], 0, 1)),
        ("require F1 >= 0.5", of_f1()),
        ("require accuracy >= prod.accuracy - 9%", of_subjects(RIGHT - OLD_RIGHT, WHO, -1, 1)),
        ("require mean(score, range = [-2, 3]) >= 0", of_subjects(SCORE, WHO, -2, 3)),
        ("max_subject_rows = 20; require accuracy >= 50%", of_subjects(RIGHT, WHO, 0, 1, None, 20)),
        (
            'weight = "w"; max_weight = 4; require accuracy >= 50%',
            of_subjects(RIGHT, WHO, 0, 1, WEIGHT, 4 * 8),
        ),
        (
            "require mean(accuracy for each who) >= 50%",
            of_rows(np.bincount(WHO, RIGHT) / np.bincount(WHO), 0, 1),
        ),
        (
            "require mean(accuracy for each who) >= mean(prod.accuracy for each who)",
            of_rows(np.bincount(WHO, RIGHT - OLD_RIGHT) / np.bincount(WHO), -1, 1),
        ),
    ],
)
def test_bounds_by_subject(data, spec, expected):
    assert bounds(SET + spec, data) == approx(expected)


def lower_bound_of_auc(*models):
    def wins(scores):
        return (1 + np.sign(scores[TRUTH][:, None] - scores[~TRUTH])) / 2

    pairs = wins(models[0]) - sum(map(wins, models[1:]))
    area, low = pairs.mean(), 1 - len(models)
    classes = [(WHO[TRUTH], pairs.mean(1)), (WHO[~TRUTH], pairs.mean(0))]
    r = sum(np.bincount(who, placed - area, 60) / len(who) for who, placed in classes)

    def room(limit):
        shares = [np.bincount(who, minlength=60) / len(who) for who, _ in classes]
        worst = [(low - limit) * s.max() for s in shares]
        return min(z + q(r + (area - limit) * s - z) for s, z in zip(shares, worst, strict=True))

    return optimize.brentq(room, low + 0.01, area)


def test_auc(data):
    assert bounds(SET + "require AUC >= 0.6", data) == approx(
        (lower_bound_of_auc(SCORE), 1 - lower_bound_of_auc(-SCORE))
    )
    assert bounds(SET + "require AUC >= prod.AUC", data) == approx(
        (lower_bound_of_auc(SCORE, OLD), -lower_bound_of_auc(OLD, SCORE))
    )


@pytest.mark.parametrize("claim", CLAIMS)
def test_neither_order_nor_partitions_nor_counts_matter(tmp_path, data, claim):
    spec, order = f"{SET}require {claim}", np.random.default_rng(1).permutation(len(WHO))
    shuffled = table(tmp_path, "b.csv", **{name: each[order] for name, each in COLUMNS.items()})
    assert bounds(spec, shuffled, partition_bytes=400, jobs=2) == approx(bounds(spec, data))
    spelled = {name: np.repeat(each, WEIGHT) for name, each in COLUMNS.items()}
    assert bounds(f'count = "w"; {spec}', data) == approx(
        bounds(spec, table(tmp_path, "c.csv", **spelled))
    )


@pytest.mark.parametrize("claim", CLAIMS)
def test_one_row_for_each_subject_changes_nothing(tmp_path, claim):
    data = table(tmp_path, **COLUMNS | {"who": range(len(WHO))})
    assert bounds(f"{SET}require {claim}", data) == bounds(f"{PLAIN}require {claim}", data)


@pytest.mark.parametrize("subjects", [80, 1500])
def test_copies_of_a_row_add_nothing_to_a_formula(tmp_path, subjects):
    truth, flip = np.random.default_rng(1).random((2, subjects)) < [[0.5], [0.1]]
    once = {"who": np.arange(subjects), "truth": 1 * truth, "prediction": 1 * (truth ^ flip)}
    expected = bounds("require MCC >= 0.1", table(tmp_path, **once))
    copies = table(tmp_path, **{name: np.tile(each, 4) for name, each in once.items()})
    found = bounds('subject = "who"; require MCC >= 0.1', copies)
    assert found == approx(expected, abs=0.006)
    backwards = table(tmp_path, **{name: np.tile(each, 4)[::-1] for name, each in once.items()})
    assert bounds('subject = "who"; require MCC >= 0.1', backwards) == found


def test_groups_with_equal_counts_have_their_own_bounds(tmp_path):
    groups = np.repeat(np.arange(40), 40)
    who = np.arange(1600) // np.where(groups % 2, 10, 1) + 10_000 * groups
    data = table(tmp_path, passed=["true"] * 1600, g=groups, who=who)
    claim = 'subject = "who"; require share(passed) >= 90% for each g at 95% confidence'
    assert statuses(run(claim, data)) == ["pass", "inconclusive"] * 20


def test_show_for_each_class(data):
    (rows,) = shown(SET + "show recall for each class at 95% confidence", data)
    by_class = {row[0]: row[2:] for row in rows}
    for label, truly in (("1", TRUTH), ("0", ~TRUTH)):
        assert by_class[label] == approx(of_subjects(RIGHT[truly], WHO[truly], 0, 1, alpha=0.025))


def test_the_report_names_subjects_and_assumptions(data):
    (result,) = results(SET + "require accuracy >= 82% at 95% confidence", data)
    text = "\n".join(map(str, explanation(result, "accuracy >= 82%")))
    assert f"on {len(WHO)} rows of 60 subjects" in text
    assert "none with more than 8 such rows" in text
    assert "plan a fresh sample of" in text and text.endswith(" subjects")


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        (SET + "max_subject_rows = 7; require accuracy >= 50%", "out-of-range"),
        (PLAIN + "max_subject_rows = 7; require accuracy >= 50%", "missing-setting"),
        (SET + "require quantile(score, 50%) >= 0", "no-confidence"),
        (SET + 'weight = "w"; max_weight = 3; require MCC >= 0.1', "no-confidence"),
        (SET + 'weight = "w"; max_weight = 3; require AUC >= 0.6', "no-confidence"),
    ],
)
def test_refusals(data, spec, code):
    assert refusal(f"{spec} at 95% confidence", data).code == code


@pytest.mark.parametrize("blank", ["", " ", "NA"])
def test_a_declared_subject_must_be_named(tmp_path, blank):
    data = write(tmp_path / "a.csv", f"who,passed\na,true\n{blank},true\n")
    spec = 'subject = "who"; missing = ["NA"]; require share(passed) >= 9% at 95% confidence'
    found = refusal(spec, data)
    assert (found.code, found.line) == ("missing-value", 3)


def test_repeated_ids_are_subjects_unless_their_truths_differ(tmp_path):
    def lower(lines, claim="accuracy >= 50%"):
        data = write(tmp_path / "a.csv", "id,truth,prediction,seed\n" + "".join(lines))
        return bounds(f"require {claim}", data)[0]

    seen_again = [f"q{at},{at % 2},{at % 2},{seed}\n" for at in range(10) for seed in range(4)]
    assert lower(seen_again) == approx(0.05 ** (1 / 10))
    assert lower([*seen_again, "q0,1,1,4\n"]) == approx(0.05 ** (1 / 41))
    assert lower(seen_again, "accuracy[seed == 1] >= 50%") == approx(0.05 ** (1 / 10))
    assert lower(seen_again, "mean(accuracy for each seed) >= 50%") < 0.76
    nameless = of_subjects(np.ones(46), [*np.repeat(range(10), 4), *range(10, 16)], 0, 1)
    assert lower([*seen_again, "6× ,1,1,0\n"]) == approx(nameless[0])


def test_the_caution_on_an_undeclared_subject(tmp_path):
    lines = "".join(f"p{at},1,1\np{at},0,0\n" for at in range(40))
    data = write(tmp_path / "a.csv", f"Patient_ID,truth,prediction\n{lines}")
    assert codes(run("require accuracy >= 90% at 95% confidence", data)) == ["repeated-subjects"]
    for spec in (
        "require accuracy >= 90%",
        "require recall >= 90% at 95% confidence",
        "require accuracy[truth == 1] >= 90% at 95% confidence",
        'subject = "Patient_ID"; require accuracy >= 90% at 95% confidence',
    ):
        assert codes(run(spec, data)) == []


@pytest.mark.parametrize(
    ("groups", "rows", "is_given"), [(10, 29, True), (10, 30, False), (9, 5, False)]
)
def test_the_caution_on_fixed_groups(tmp_path, groups, rows, is_given):
    lines = "".join(f"{rows}× true,g{at}\n" for at in range(groups))
    spec = "require mean(share(passed) for each g) >= 50% at 95% confidence"
    findings = run(spec, write(tmp_path / "a.csv", f"passed,g\n{lines}"))
    assert ("fixed-groups" in codes(findings)) == is_given
    assert str(findings.models[0].results[0].confidence.assumes) == "for these groups"
    for said in findings.cautions:
        accept = said.hint.split("`")[-2].replace("TITLE", spec.removeprefix("require "))
        accepted = run(f"{spec}; {accept}", str(tmp_path / "a.csv")).accepted
        assert [each.code for each in accepted] == ["fixed-groups"]


@pytest.mark.parametrize("constraint", ["recall >= 80%", "precision >= 60%"])
def test_copies_of_a_row_do_not_move_a_chosen_threshold(tmp_path, constraint):
    truth = np.arange(120) % 2
    once = {"who": np.arange(120), "truth": truth, "score": stats.norm.cdf(
        np.random.default_rng(1).normal(2 * truth - 1)).round(3)}  # fmt: skip
    test = table(tmp_path, who=["a", "b"], truth=[0, 1], score=[0, 1])

    def chosen(copies, setting):
        validation = table(tmp_path, "v.csv", **{k: np.tile(v, copies) for k, v in once.items()})
        objective = "precision" if "recall" in constraint else "recall"
        choice = f'maximize {objective} on "{validation}" such that {constraint} at 95% confidence'
        findings = run(f"{setting}\nthreshold = {choice}\nrequire n >= 2", test)
        assert findings.verdict == "approved", findings.diagnostics
        return findings.models[0].threshold

    assert chosen(1, "") == chosen(9, 'subject = "who"') != chosen(9, "")


def test_a_fold_over_very_many_groups_suggests_a_subject(tmp_path):
    data = table(tmp_path, passed=["true", "false"] * 400, q=np.arange(800) // 2)
    spec = "require mean(share(passed) for each q) >= 40% at 95% confidence"
    assert 'subject = "q"' in refusal(spec, data).hint
    assert statuses(run(f'subject = "q"; {spec}', data)) == ["pass"]


def test_a_fail_on_subjects_must_survive_holm(tmp_path):
    def outcome(sites):
        passed = np.repeat([1] * 14 + [0] * 6 + [1] * 50 * (sites - 1), 3)
        who = np.arange(len(passed)) // 3
        data = table(tmp_path, passed=passed, who=who, site=(who + 30) // 50)
        claim = "require share(passed) >= 88% for each site at 95% confidence"
        return results(f'subject = "who"; {claim}', data)[0]

    assert (outcome(1).status, outcome(6).status) == ("fail", "inconclusive")
    assert "Holm" in str(outcome(6).reason)


@pytest.mark.parametrize(("users", "expected"), [(5, ["repeated-subjects"]), (50, [])])
def test_the_queries_of_one_user_are_not_independent_either(tmp_path, users, expected):
    lines = "".join(f"q{at},u{at % users},a,1,1\nq{at},u{at % users},b,0,0\n" for at in range(50))
    data = write(tmp_path / "a.csv", f"query,user_id,id,score,truth\n{lines}")
    assert codes(run('query = "query"; require MRR >= 0.7 at 95% confidence', data)) == expected
