import pytest

from evaldsl.syntax import grammar
from evaldsl.syntax.grammar import parser
from evaldsl.syntax.parser import parse


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield tmp_path / "evaldsl"
    parser.cache_clear()


def parsed_afresh():
    parser.cache_clear()
    statements, mistakes = parse("require FN <= 3")
    assert statements
    assert not mistakes
    return statements


def test_the_parser_is_cached_and_a_damaged_cache_is_rebuilt_quietly(folder, capfd, caplog):
    built = parsed_afresh()
    (file,) = folder.iterdir()
    written = file.stat().st_mtime_ns
    assert parsed_afresh() == built
    assert file.stat().st_mtime_ns == written
    file.write_bytes(file.read_bytes()[:500])
    assert parsed_afresh() == built
    assert file.stat().st_size > 500
    assert not capfd.readouterr().err
    assert not caplog.records


def test_no_cache_folder_is_needed(folder):
    folder.write_text("a file is in the way")
    parsed_afresh()
    assert folder.read_text() == "a file is in the way"


def test_two_grammars_keep_a_cache_each(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for word in ("old", "new"):
        text = f'statement: "{word}"\nsetting: "a"\nlooking: "b"'
        monkeypatch.setattr(grammar, "grammar_text", lambda text=text: text)
        parser.__wrapped__()
    assert len(list((tmp_path / "evaldsl").iterdir())) == 2
