import random

import pytest

from evaldsl.base.diagnostics import DataError
from evaldsl.data.column_cache import ColumnCache
from evaldsl.data.files import Files
from evaldsl.data.join.ids import counts_up, shared_ids
from evaldsl.data.join.joined import Side
from tests.data.reading import BAD, EXECUTOR, columns_of, lines_of, scan


@pytest.fixture(params=[None, ColumnCache], ids=["streamed", "kept"])
def joined(save, size, request):
    def look(main, side, job=columns_of, ids=(0,)):
        paths = save(main, "p.csv"), save(side, "t.csv")
        with Files(EXECUTOR, request.param, size) as files:

            def attempt():
                sides = [Side(files.open(paths[1]), ids, ids)]
                source = files.join(files.open(paths[0]), sides)
                assert source is files.join(files.open(paths[0]), sides)
                assert [file.parsed for file in files.locations(source)] == list(paths)
                return job(source)

            return files.attempt(attempt)

    return look


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("1", "2"), ("2.0", " 1")),
        (("007", "7"), ("7", "007")),
        (("a", "A"), ("A", "a")),
        (("900000000000", "5"), ("5", "900000000000")),
        (
            ("1790000000000000001", "1790000000000000002"),
            ("1790000000000000002", "1790000000000000001"),
        ),
    ],
)
def test_rows_meet_by_id(joined, ours, theirs):
    found = joined("id,p\n{},x\n{},y\n".format(*ours), "key,t\n{},Y\n{},X\n".format(*theirs))
    assert (found["p"], found["t"]) == (["x", "y"], ["X", "Y"])


def test_composite_ids_and_position(joined):
    files = "a,b\n1,11\n11,1\n", "c,d,t\n11,1,second\n1,11,first\n"
    assert joined(*files, ids=(0, 1))["t"] == ["first", "second"]
    assert joined(*files, ids=())["t"] == ["second", "first"]


def test_a_side_offers_every_form(joined):
    files = "id,p\n1,1\n2,1\n3,1\n", "id;x;d\n3;1,234;1/2/2026\n\n1;no;\n2;0,5;13/2/2026\n"
    assert joined(*files, lambda s: columns_of(s, "numbers"))["x"] == [BAD, 0.5, 1.234]
    assert joined(*files, lambda s: columns_of(s, "dates"))["d"] == [
        None,
        "2026-02-13",
        "2026-02-01",
    ]
    assert joined(*files, lambda s: columns_of(s, "text"))["x"] == ["no", "0,5", "1,234"]
    assert joined(*files, lambda s: lines_of(s, 3)) == [4, 5, 2]
    keys = frozenset({"no", "yes"})
    assert {"no"} in joined(*files, lambda s: scan(s, {3: "search"}, lambda f: f.search(3, keys)))


@pytest.mark.parametrize(
    ("side", "ids", "code", "line", "says"),
    [
        ("k1,1\nk2,0\nk3,1\n", (0,), "rows-differ", 4, '"k3"'),
        ("k1,1\n", (0,), "rows-differ", 3, '"k2"'),
        ("k1,1\nk2,0\nk1,1\n", (0,), "duplicate-id", 4, '"k1"'),
        ("k1,1\n,0\n", (0,), "missing-value", 3, "1 row"),
        ("k1,1\n", (), "rows-differ", None, "2 rows"),
    ],
)
def test_rows_that_do_not_meet(joined, side, ids, code, line, says):
    with pytest.raises(DataError) as caught:
        joined("id,p\nk1,1\nk2,0\n", "id,t\n" + side, ids=ids)
    found = caught.value.diagnostics[0]
    assert (found.code, found.line) == (code, line)
    assert says in found.message


def test_row_numbers_and_shared_ids(size):
    table = {
        "a": [0, 1, 2],
        "b": [1.0, 2.0, 3.0],
        "c": [2, 3, 4],
        "d": [0, 2, 1],
        "e": [1, None, 1],
    }
    with Files(EXECUTOR, partition_bytes=size) as files:
        source = files.open(table)
        assert [counts_up(source, at, EXECUTOR) for at in range(5)] == [True] * 2 + [False] * 3
        assert shared_ids(source, [0], source, [1], EXECUTOR) == (2, ["1", "2"])
        assert shared_ids(source, [4], source, [4], EXECUTOR) == (1, ["1"])
        assert shared_ids(source, [0, 1], source, [3, 1], EXECUTOR) == (1, ["0, 1"])


@pytest.mark.parametrize("spelling", ["k{}", "{}000000007", "编号{}号"])
def test_thousands_of_ids_meet_across_buckets(spelling):
    ours = list(range(1, 3001))
    theirs = random.Random(0).sample(ours, len(ours))
    with Files(EXECUTOR) as files:
        main = files.open({"id": [spelling.format(number) for number in ours]})
        side = files.open({"id": [spelling.format(number) for number in theirs], "x": theirs})
        joined = files.join(main, [Side(side, (0,), (0,))])
        frames = scan(joined, {2: "numbers"}, lambda f: f.numbers(2).values.tolist())
    assert [number for frame in frames for number in frame] == ours
