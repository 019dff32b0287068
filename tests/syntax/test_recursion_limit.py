import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import evaldsl
from evaldsl.syntax.limits import room_to_recurse
from tests.helpers import write


@pytest.fixture(autouse=True)
def hosts_limit():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(1234)
    yield
    sys.setrecursionlimit(before)


def test_the_first_call_in_may_be_the_first_out():
    second_is_in, first_is_out = Event(), Event()

    def second():
        with room_to_recurse():
            second_is_in.set()
            first_is_out.wait(30)
            return sys.getrecursionlimit()

    with ThreadPoolExecutor(1) as pool:
        with room_to_recurse():
            raised = sys.getrecursionlimit()
            seen = pool.submit(second)
            assert second_is_in.wait(30)
        first_is_out.set()
        assert seen.result() == raised > 1234
    assert sys.getrecursionlimit() == 1234


def test_a_limit_that_the_host_sets_meanwhile_stays():
    with room_to_recurse():
        sys.setrecursionlimit(2345)
    assert sys.getrecursionlimit() == 2345


def test_deep_specs_on_several_threads(tmp_path):
    data = write(tmp_path / "rows.csv", "truth,prediction\n1,1\n1,0\n0,0\n")
    text = f"require {'(0 + 1 * -' * 100}FN{')' * 100} == 1"
    with ThreadPoolExecutor(4) as pool:
        verdicts = set(pool.map(lambda _: evaldsl.parse(text).check(data).verdict, range(8)))
    assert verdicts == {"approved"}
    assert sys.getrecursionlimit() == 1234
