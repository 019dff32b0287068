import pytest

from evaldsl.base.diagnostics import SpecError
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.syntax.document import load_file, load_text


def errors(document, given=None):
    with pytest.raises(SpecError) as raised:
        check(document, given)
    return [each.code for each in raised.value.diagnostics]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\u2028", "\x85", "\f", "\v"])
def test_a_comment_ends_at_any_line_end(line_end):
    assert len(check(load_text(f"# note{line_end}require FN <= 3")).rules) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "gate.eval").write_bytes('positive = "需要检查"\r\n'.encode(encoding))
    assert check(load_file(str(tmp_path / "gate.eval"))).settings.value("positive") == "需要检查"


def test_an_include_counts_once_and_keeps_its_own_folder(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/common.eval").write_text('data = "p.csv"; require FN <= 3')
    (tmp_path / "gate.eval").write_text(
        'include "shared/common.eval"; include "./shared\\common.eval"'
    )
    spec = check(load_file(str(tmp_path / "gate.eval")))
    assert len(spec.rules) == 1
    assert spec.settings.value("data") == str(tmp_path / "shared/p.csv")


def test_include_cycle(tmp_path):
    (tmp_path / "a.eval").write_text('include "b.eval"')
    (tmp_path / "b.eval").write_text('include "a.eval"')
    assert errors(load_file(str(tmp_path / "a.eval"))) == ["include-cycle"]


@pytest.mark.parametrize(("depth", "refused"), [(100, False), (101, True)])
def test_include_depth(tmp_path, depth, refused):
    for at in range(depth):
        (tmp_path / f"{at}.eval").write_text(f'include "{at + 1}.eval"')
    (tmp_path / f"{depth}.eval").write_text("require FN <= 3")
    mistakes = load_file(str(tmp_path / "0.eval")).mistakes
    assert [each.code for each in mistakes] == ["limit"] * refused


def test_the_caller_gives_params_and_unset_settings():
    given = Overrides({"Floor": "85%", "positive": "no defect", "id": "site,case"})
    spec = check(load_text("param floor = 0.5; require recall >= floor"), given)
    assert spec.rules[0].condition.operands[1].value * 100 == 85
    assert spec.settings.value("positive") == "no defect"
    assert spec.settings.value("id") == ("site", "case")


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({}, "missing-setting"),
        ({"floor": "85"}, "out-of-range"),
        ({"floor": "recall"}, "type"),
        ({"floor": "0.5; exclude night"}, "type"),
        ({"floor": "0.5", "positive": "0"}, "duplicate"),
        ({"floor": "0.5", "flor": "0.5"}, "unknown-name"),
    ],
)
def test_what_the_caller_may_not_give(values, code):
    document = load_text("positive = 1; param floor; require recall >= floor")
    assert errors(document, Overrides(values)) == [code]
