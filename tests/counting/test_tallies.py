"""The merge laws, and the vectorised counting against a plain loop."""

import math
import pickle
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldsl.base.labels import LOOSELY
from evaldsl.base.parallel import Threads
from evaldsl.counting.counter import Counter, TooManyKeys
from evaldsl.counting.jobs import plan
from evaldsl.counting.numbering import Numbering
from evaldsl.counting.picks import Picks
from evaldsl.counting.reducers import REDUCTIONS, reduction_of
from evaldsl.counting.reduction import Batch
from evaldsl.counting.wanted import wanted_by
from evaldsl.data.files import Files
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import COUNT, Keep, Largest, Pick, Query, Reducer, Spread, Sum
from evaldsl.ir.sets import CountItems

SITE, KIND = (ir.AsLabel(ir.Column(at)) for at in (0, 1))
AGE, COST, TIMES = (ir.AsNumber(ir.Column(at)) for at in (2, 3, 4))
REDUCERS = [COUNT, Sum(COST), Sum(COST, TIMES), Largest(COST), Spread(COST, None)]

tables = st.lists(
    st.tuples(
        st.sampled_from(["north", "south", "东", None]),
        st.sampled_from(["a", "b"]),
        st.none() | st.integers(0, 5),
        st.integers(-4000, 4000).map(lambda cents: cents / 100),
        st.integers(1, 3),
    ),
    min_size=1,
    max_size=25,
)


def counter_of(rows, partition_bytes=1 << 22, jobs=1):
    columns = dict(
        zip(
            ("site", "kind", "age", "cost", "times"),
            map(list, zip(*rows, strict=True)),
            strict=True,
        )
    )
    executor = Threads(jobs)
    return Counter(Files(executor, partition_bytes=partition_bytes).open(columns), executor)


def by_loop(rows, reducer):
    groups = defaultdict(list)
    for site, kind, _, cost, times in rows:
        groups[site, kind].append((Fraction(cost), times))

    def reduced(members):
        costs = [cost for cost, _ in members]
        match reducer:
            case Sum(weight=weight):
                return sum(cost * (times if weight else 1) for cost, times in members)
            case Largest():
                return max(costs)
            case Spread():
                return sum((cost - sum(costs) / len(costs)) ** 2 for cost in costs)
        return len(members)

    return pytest.approx({key: float(reduced(each)) for key, each in groups.items()}, abs=1e-9)


@given(tables, st.sampled_from(REDUCERS), st.sampled_from([1, 64, 1 << 22]), st.integers(1, 2))
def test_a_tally_is_what_a_loop_counts(rows, reducer, partition_bytes, jobs):
    tally = counter_of(rows, partition_bytes, jobs)[Query(keys=(SITE, KIND), reducer=reducer)]
    assert tally.as_dict() == by_loop(rows, reducer)


@given(tables, tables, tables, st.sampled_from(REDUCERS))
def test_tallies_merge_in_any_order_and_grouping(first, second, third, reducer):
    query = Query(keys=(SITE, KIND), reducer=reducer)
    a, b, c = (
        pickle.loads(pickle.dumps(counter_of(rows)[query])) for rows in (first, second, third)
    )
    merged = reduction_of(query).merge
    whole = by_loop(first + second + third, reducer)
    assert merged([merged([a, b]), c]).as_dict() == whole
    assert merged([c, merged([b, a])]).as_dict() == whole


@given(tables, st.sampled_from(REDUCERS[:2] + REDUCERS[3:]))
def test_a_line_with_a_count_is_that_many_rows(rows, reducer):
    tally = counter_of(rows, 64)[Query(keys=(SITE, KIND), reducer=reducer, times=TIMES)]
    assert tally.as_dict() == by_loop([row for row in rows for _ in range(row[4])], reducer)


def comparisons():
    signs = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])
    of_age = st.tuples(st.just("age"), signs, st.sampled_from([-1, 0, 1, 2, 2.5, 3, 4, 5]))
    return of_age | st.tuples(st.just("site"), st.just("=="), st.sampled_from(["north", "东", "x"]))


def condition_of(column, sign, value):
    return ir.holds(AGE, sign, value) if column == "age" else ir.Matches(SITE, frozenset({value}))


def holds(row, column, sign, value):
    cell = row[2] if column == "age" else row[0]
    return None if cell is None else eval(f"cell {sign} value")


@given(tables, st.lists(st.tuples(comparisons(), comparisons()), min_size=1, max_size=12))
def test_slices_that_share_a_tally_keep_their_own_rows(rows, pairs):
    queries = [Query(ir.And((condition_of(*a), ir.Not(condition_of(*b))))) for a, b in pairs]
    counter = counter_of(rows, 64)
    counter.fetch(queries)
    expected = [sum(holds(r, *a) is True and holds(r, *b) is False for r in rows) for a, b in pairs]
    assert [counter.total(query) for query in queries] == expected
    assert counter.scans == 1


@given(tables, st.sampled_from([1, 1 << 22]))
def test_kept_numbers_stay_aligned_under_their_keys(rows, partition_bytes):
    query = Query(ir.Matches(KIND, frozenset("a")), (SITE,), Keep((COST, TIMES)))
    kept = counter_of(rows, partition_bytes)[query]
    found = [
        (site, *numbers)
        for (site,), spans in kept.spans_by_key().items()
        for numbers in zip(
            *(column.tolist() for column in kept.gathered(spans, Threads(1))), strict=True
        )
    ]
    wanted = [(site, cost, float(times)) for site, kind, _, cost, times in rows if kind == "a"]
    assert sorted(found, key=repr) == sorted(wanted, key=repr)


@given(tables, st.sampled_from([1, 1 << 22]))
def test_picked_rows_are_the_highest_and_else_the_earliest(rows, partition_bytes):
    counter = counter_of(rows, partition_bytes)
    picks = counter[Query(reducer=Pick(3, TIMES))]
    order = sorted(range(len(rows)), key=lambda at: -rows[at][4])
    assert [place.line - 1 for place in counter.locate(picks.places)] == order[:3]
    assert picks.total == len(rows)


def test_a_long_sum_is_right_to_the_last_digit():
    counter = counter_of([("n", "a", 0, 0.1, 1)] * 100_000)
    assert counter[Query(reducer=Sum(COST))].as_dict()[()] == math.fsum([0.1] * 100_000)


@pytest.mark.parametrize(("costs", "spread"), [([0.1] * 9, 0), ([1e9 + 1, 1e9 + 2, 1e9 + 3], 2)])
def test_spread_loses_no_digits(costs, spread):
    counter = counter_of([("n", "a", 0, cost, 1) for cost in costs], partition_bytes=32)
    assert counter[Query(reducer=Spread(COST, None))].as_dict()[()] == spread


@pytest.mark.parametrize("prefix", ["Shop", "店", "Straße"])
def test_very_many_labels_count_and_match_like_few(prefix):
    numbers = np.random.default_rng(0).integers(3000, size=9000).tolist()
    sites = [f"{prefix}{number}" if number else None for number in numbers] + ["TRUE"]
    counter = counter_of([(site, "a", 0, 0, 1) for site in sites], partition_bytes=1 << 15)
    wanted = frozenset({f"{prefix}7".casefold(), "1"})
    slices = [
        ir.Matches(SITE, wanted),
        ir.Not(ir.Matches(SITE, frozenset({"1"}))),
        ir.IsMissing(SITE),
    ]
    counter.fetch(map(Query, slices))
    totals = [counter.total(Query(each)) for each in slices]
    assert totals == [numbers.count(7) + 1, 9000 - numbers.count(0), numbers.count(0)]
    by_site = pickle.loads(pickle.dumps(counter[Query(keys=(SITE,))])).as_dict()
    assert by_site == {(site,): sites.count(site) for site in set(sites)}


def test_sparse_combinations_of_large_keys():
    rows = [(f"s{at}", f"k{at * 7 % 2000}", 0, 0, 1) for at in range(2000)] * 2
    tally = counter_of(rows)[Query(keys=(SITE, KIND) * 3)]
    assert tally.as_dict() == {row[:2] * 3: 2 for row in rows}


def test_too_many_keys_stop_the_count():
    with pytest.raises(TooManyKeys):
        counter_of([(f"s{at}", "a", 0, 0, 1) for at in range(6)])[Query(keys=(SITE,), most=5)]


def test_two_lists_of_values_on_one_column_share_a_tally():
    counter = counter_of([(site, "a", 0, 0, 1) for site in "nnse"])
    slices = [Query(ir.Matches(SITE, frozenset(site))) for site in "ns"]
    listed = Query(keys=(ir.Among(SITE, frozenset("e"), LOOSELY),))
    counter.fetch([*slices, listed])
    assert [counter.total(query) for query in slices] == [2, 1]
    assert counter[listed].as_dict() == {("",): 3, ("e",): 1}


EVERY_KEYED = [*REDUCERS, Keep((COST, AGE)), Pick(2), Pick(2, TIMES)]


def partial_of(rows, query, partition=0):
    source = counter_of(rows).source
    (frame,) = source.reader(wanted_by([query]))(next(iter(source.partitions())))
    return reduction_of(query).partial(query, Batch(frame, partition))


def finished(query, part, starts=(0,)):
    """Comparable, whichever reducer made it. `starts` are the first rows of the partitions."""

    def plain(answer):
        if isinstance(answer, Picks):
            return answer.total, [starts[partition] + row for partition, row in answer.places]
        if isinstance(answer, list):
            rows = (zip(*(each[span] for each in part.columns), strict=True) for span in answer)
            return sorted(repr(tuple(map(float, row))) for some in rows for row in some)
        return pytest.approx(answer, abs=1e-9)

    return {key: plain(each) for key, each in reduction_of(query).finish(part).items()}


def assert_same(found, wanted):
    assert {key: getattr(each, "expected", each) for key, each in found.items()} == wanted


@given(tables, tables, tables, st.sampled_from(EVERY_KEYED))
def test_merged_partials_are_the_partial_of_all_rows(first, second, third, reducer):
    query, pieces = Query(keys=(SITE, KIND), reducer=reducer), (first, second, third)
    merge, starts = reduction_of(query).merge, (0, len(first), len(first + second))
    a, b, c = (partial_of(rows, query, at) for at, rows in enumerate(pieces))
    whole = finished(query, partial_of(first + second + third, query))
    for merged in (merge([a, b, c]), merge([merge([a, b]), c]), merge([a, merge([b, c])])):
        assert_same(finished(query, merged, starts), whole)


@given(tables, st.sampled_from(EVERY_KEYED))
def test_regrouping_is_counting_by_the_coarser_keys(rows, reducer):
    fine, coarse = (Query(keys=keys, reducer=reducer) for keys in ((SITE, KIND), (KIND,)))
    part = partial_of(rows, fine)
    regrouped = reduction_of(fine).regroup(part, part.keys[1:])
    assert_same(finished(coarse, regrouped), finished(coarse, partial_of(rows, coarse)))


@given(tables, st.sampled_from([1, 1 << 22]))
def test_each_key_has_its_own_picks(rows, partition_bytes):
    counter = counter_of(rows, partition_bytes)
    picked = counter[Query(ir.Matches(KIND, frozenset("a")), (SITE,), Pick(2, TIMES))].by_key()
    lines = defaultdict(list)
    for at in sorted(range(len(rows)), key=lambda at: -rows[at][4]):
        if rows[at][1] == "a":
            lines[rows[at][:1]].append(at + 1)
    assert {
        key: (picks.total, [place.line for place in counter.locate(picks.places)])
        for key, picks in picked.items()
    } == {key: (len(each), each[:2]) for key, each in lines.items()}


@given(tables)
def test_a_tally_can_be_reduced_again(rows):
    """As by subject, and then over subjects: here each kind's largest total of one site."""
    totals = counter_of(rows)[Query(keys=(SITE, KIND), reducer=Sum(COST))]
    kinds = Numbering(totals.keys[1:], totals.size)
    largest = reduction_of(Query(reducer=Largest(COST))).tally(kinds, None, (totals.values,))
    by_site = totals.as_dict()
    assert largest.as_dict() == {
        (kind,): max(total for (_, own), total in by_site.items() if own == kind)
        for _, kind in by_site
    }


def test_every_reducer_has_a_reduction():
    # That of items is imported only when it is needed.
    assert {*REDUCTIONS, CountItems} == set(Reducer.__subclasses__())


def test_kept_columns_share_one_job_and_each_query_gets_its_own():
    rows = [(site, "a", age, age / 4, 2) for age, site in enumerate("nsnesn")]
    counter = counter_of(rows, partition_bytes=32)
    numbers = [AGE + step for step in range(70)]  # more than are merged at once
    queries = [Query(keys=(SITE,), reducer=Keep((number, COST))) for number in numbers]
    assert len(set(plan(queries, lambda labels: [3] * len(labels), 6).values())) == 1
    counter.fetch(queries)
    for step, query in enumerate(queries):
        kept = counter[query]
        ages, costs = kept.gathered(kept.spans_by_key()["n",], Threads(1))
        assert (ages.tolist(), costs.tolist()) == ([step, step + 2, step + 5], [0, 0.5, 1.25])
    counter[Query(reducer=Keep((COST, numbers[3])))]
    assert counter.scans == 1


@pytest.mark.parametrize(("first_rows", "jobs"), [(100, 2), (20_000, 1)])
def test_long_frames_share_a_larger_tally(first_rows, jobs):
    queries = [Query(keys=(SITE,)), Query(keys=(KIND,))]
    assert len(set(plan(queries, lambda labels: [100] * 2, first_rows).values())) == jobs
