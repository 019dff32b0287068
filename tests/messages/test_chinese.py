"""In Chinese, all that is left in Latin letters is code, a proper name or users' own text."""

import re
import shutil
from pathlib import Path

import pytest

from evaldsl.messages import speaking
from evaldsl.messages.catalogue import catalogue_of
from evaldsl.render import FORMATS, render
from tests.docs.test_reference import codes_in_source
from tests.helpers import run
from tests.messages.codes import CASES
from tests.messages.english import assert_no_english, read_by_people, without_comments
from tests.project import ROOT, evaldsl, write

# Chinese engineers write these as they are.
_NAMES = "DeLong Holm Python Dask Excel CI git logit tcp"
_TYPES = "RuntimeError NoneType"
_QUOTED_CODE = re.compile("`[^`]+`")


def assert_chinese(output, *typed):
    assert re.search("[一-鿿]", output)
    assert_no_english(_QUOTED_CODE.sub(" ", output), _NAMES, _TYPES, *typed)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVALDSL_TRACEBACK", raising=False)


@pytest.mark.parametrize("path", sorted(ROOT.glob("specs/*.eval")), ids=lambda path: path.stem)
def test_example_specs(path):
    spec = without_comments(path.read_text(encoding="utf-8"))
    Path("data").mkdir()
    for name in set(re.findall(r'"(data/.*?)"', spec)):
        shutil.copy(path.parent / name, name)
    findings = run(spec)
    assert findings.verdict != "error"
    codes = [each.code for each in findings.diagnostics]
    for format in FORMATS:
        with speaking(catalogue_of("zh")):
            assert_chinese(read_by_people(render(findings, format), format), spec, *codes)


def test_every_code_has_a_case():
    assert CASES.keys() == codes_in_source(), "see tests/messages/codes.py"


@pytest.mark.parametrize("code", CASES)
def test_codes(code):
    case = CASES[code]
    for name, content in case.files.items():
        written = content() if callable(content) else content
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(written if isinstance(written, bytes) else written.encode())
    Path("out").mkdir()
    *earlier, last = case.commands
    for command in earlier:
        evaldsl(*command.split())
    write(case.edits)
    with case.circumstance():
        outcome = evaldsl(*last.split(), "--lang", "zh", stdin=case.stdin)
    output = outcome.out + outcome.err
    assert f"[{code}]" in output
    assert_chinese(output, *case.commands, case.stdin)
