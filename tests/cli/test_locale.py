import os
import subprocess
import sys

import pytest

from tests.helpers import write

pytestmark = pytest.mark.usefixtures("project")


def test_chinese_arguments_and_file_names_survive_an_ascii_locale(tmp_path):
    write(tmp_path / "数据.csv", "truth,prediction\n异常,异常\n正常,正常\n")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    spec = 'positive = "异常"; require TP >= 1'
    done = subprocess.run(
        [sys.executable, "-m", "evaldsl", "check", "-e", spec, "数据.csv"],
        cwd=tmp_path,
        env=os.environ | ascii_only,
        capture_output=True,
    )
    assert (done.returncode, "异常" in done.stdout.decode()) == (0, True)
