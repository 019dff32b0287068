import datetime
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evaldsl.data.files import Files
from tests.data.reading import EXECUTOR, read


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min", "s", "ms"]
)
def test_periods_read_as_pandas_prints_them(frequency):
    periods = pd.PeriodIndex(["2026-01-31 09:05", "1969-07-20", None], freq=frequency)
    assert read(pd.DataFrame({"x": periods}))["x"] == [*map(str, periods[:2]), None]


def test_pandas_types_in_memory_and_in_files(tmp_path):
    table = pd.DataFrame(
        {
            "month": pd.PeriodIndex(["2026-01", None], freq="M"),
            "band": pd.cut([1, 9], [0, 4, 8]),
            "span": pd.arrays.IntervalArray.from_breaks([0, 0.5, 1], closed="left"),
            "wait": pd.to_timedelta([90, None], unit="s"),
            "score": np.array([0.1, np.nan], np.float16),
        }
    )
    expected = {
        "month": ["2026-01", None],
        "band": ["(0, 4]", None],
        "span": ["[0, 0.5)", "[0.5, 1)"],
        "wait": ["90", None],
        "score": ["0.1", None],
    }
    table.to_feather(tmp_path / "a")
    # Arrow cannot write categories of intervals to Parquet.
    table.astype({"band": "interval[float64, right]"}).to_parquet(tmp_path / "p")
    paths = [str(tmp_path / "a"), str(tmp_path / "p")]
    assert [read(data) for data in (table, paths[1])] == [expected] * 2
    assert read(table, "numbers")["score"] == [0.1, None]
    script = (
        "import json, sys; from tests.data.reading import read\n"
        "print(json.dumps([*map(read, sys.argv[1:]), 'pandas' in sys.modules]))"
    )
    root = Path(__file__).parents[3]
    printed = subprocess.check_output([sys.executable, "-c", script, *paths], cwd=root)
    assert json.loads(printed) == [expected, expected, False]


def test_durations_are_seconds():
    table = {"a": [datetime.timedelta(minutes=2)], "b": np.array([2], "timedelta64[m]")}
    assert read(table, "numbers") == {"a": [120], "b": [120]}


def test_a_table_may_be_given_a_name():
    with Files(EXECUTOR) as files:
        assert files.open({"a": [1]}, name="the labels").name == "the labels"
        assert files.open({"a": [1]}).name == "the table"
