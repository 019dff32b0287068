"""Most of these would never finish if a limit, or a pattern, stopped doing its job."""

import pytest

from tests.helpers import codes, run, statuses, write


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "rows.csv", "truth,prediction,age\n1,1,70\n1,0,30\n0,0,5\n")


def chain(kind, first, step, length):
    lines = (f"{kind} a{at + 1} = {step.format(f'a{at}')}\n" for at in range(length))
    return f"{kind} a0 = {first}\n" + "".join(lines)


TOO_LARGE = {
    "size": "#" * 2**20 + "\nrequire FN <= 3",
    "brackets": f"require {'(' * 101}FN{')' * 101} <= 3",
    "open brackets": "require " + "(" * 100_000,
    "negations": f"require {'not ' * 101}FN <= 3",
    "signs": f"require {'-' * 101}FN <= 3",
    "slices": f"require FN{'[age > 1]' * 101} <= 3",
    "let chain": chain("let", "FN", "{0} + 1", 101) + "require a101 <= 3",
    "doubling lets": chain("let", "FN", "{0} + {0}", 60) + "require a60 <= 3",
    "doubling slices": chain("slice", "age > 1", "{0} and not {0}", 60) + "require n[a60] <= 3",
    "doubling models": chain("model", '"x.csv"', "any({0}, {0})", 60) + "require a60.FN <= 3",
    "sum": f"require {'FN+' * 200_000}1 <= 3",
    "list": f"require n[age in [{'1, ' * 200_000}]] <= 3",
    "digits": "require FN <= " + "1" * 101,
    "exponent": "require FN <= 1e309",
    "long exponent": "require FN <= 1e" + "9" * 100_000,
    "product": "require FN <= 1e308 * 1e308",
}
JUST_BELOW = {
    "size": "#" * (2**20 - 20) + "\nrequire FN == 1",
    "spaces": f"require FN =={' ' * 1_000_000}1",
    "brackets": f"require {'(0 + 1 * -' * 100}FN{')' * 100} == 1",
    "row brackets": f"require n[{'(age > 1 and not ' * 99}age > 50{')' * 99}] == 2",
    "let chain": chain("let", "FN", "{0} + 1", 99) + "require a99 == 100",
    "doubling lets": chain("let", "FN", "{0} + {0}", 10) + "require a10 == 1024",
    "sum": f"require {'FN+' * 500}0 == 500",
    "list": f"require n[age in [{', '.join(map(str, range(10, 1_000)))}]] == 2",
    "digits": f"require FN < 1.{'0' * 98}1",
    "exponent": "require 1e-308 < MAE < 1e308",
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_past_a_limit(name, data):
    assert codes(run(TOO_LARGE[name], data)) == ["limit"]


@pytest.mark.parametrize("name", JUST_BELOW)
def test_below_a_limit(name, data):
    assert statuses(run(JUST_BELOW[name], data)) == ["pass"]


@pytest.mark.parametrize("piece", ["“", "‘", '"', "1,", "1_", "a.", " ."])
def test_long_runs_take_linear_time(piece, data):
    assert codes(run("require FN <= " + piece * 90_001, data)) == ["syntax"]


@pytest.mark.parametrize(("line", "times"), [("x\n", 100_000), ("require x <= 1\n", 200)])
def test_the_check_stops_after_a_hundred_mistakes(line, times, data):
    found = codes(run(line * times, data))
    assert (len(found), found[-1]) == (101, "limit")
