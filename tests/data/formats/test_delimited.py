import gzip
import io
import pickle

import pytest

from evaldsl.base.decoding import decode_text
from evaldsl.base.diagnostics import DataError
from evaldsl.data import problems
from evaldsl.data.column_cache import ColumnCache
from evaldsl.data.files import Files
from evaldsl.data.paths import files_at
from evaldsl.data.storage import Location
from tests.data.reading import EXECUTOR, cells, columns_of, lines_of, look, notes, read, scan

PETS = {"truth": ["cat", "dog"], "prediction": ["cat", "cat"]}
FILLER = "1,1,day\n" * 12_000


def refusal(data, size=1 << 22, **options):
    with pytest.raises(DataError) as caught:
        look(data, lambda source: (scan(source, {}, id), columns_of(source)), size, **options)
    return caught.value.diagnostics[0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffResults of run 7,,\n,,\n truth , prediction ,\n cat , cat,\n\ndog,cat ,\n,,\n",
        "# made by train.py, version 2\n# seed 1\ntruth,prediction\ncat,cat\ndog,cat",
        "sep=;\r\ntruth;prediction\r\ncat;cat\r\ndog;cat\r\n\x1a",
        'truth, prediction\n"cat", "cat"\n"",""\n  "dog" , "cat"\n',
        "truth,prediction\ncat,cat,\ndog,cat,\n",
        "truth,prediction,,\ncat,cat\ndog,cat\n",
        "\n\ntruth|prediction\rcat|cat\r||||\rdog|cat\r",
        "Model,v3\ntruth,prediction\ncat,cat\ndog,cat\n",
        "# model v3, seed 1\ntruth,prediction\ncat,cat\ndog,cat\n",
        "truth | prediction\n:--|--:\ncat | cat\ndog | cat\n",
        "truth,prediction\n-----,----------\ncat,cat\ndog,cat\n",
    ],
)
def test_untidy_files(save, size, text):
    assert read(save(text), size=size) == PETS


def test_skipped_titles_are_noted_and_lines_stay_physical(save, size):
    path = save('Model:,net\nRun:,7\n\nid,text,age\n1,"two\nlines",5\n\n,,\n2,x,6\n')
    assert notes(path) == ["title-rows", "empty-rows"]
    assert look(path, lines_of, size) == [5, 9]


def test_a_title_as_wide_as_the_table(save):
    path = save("Model,v3,\nid,truth,prediction\n1,1,1\n")
    assert (list(read(path)), notes(path)) == (["id", "truth", "prediction"], ["title-rows"])
    assert list(read(save("lang,answer\nid,y\nen,y\n"))) == ["lang", "answer"]
    assert list(read(save("a,b\ngold,target\nx,z\n"))) == ["a", "b"]


def test_a_markdown_table(save, size):
    path = save("| truth | prediction |\n|-|---|\n| 1 | 0 |\n")
    assert (read(path, size=size)["truth"], look(path, lines_of, size)) == (["1"], [3])
    assert read(save("a|b\n-|-\n+|-\n"))["a"] == ["-", "+"]


def test_a_total_word_may_be_a_value(save, size):
    assert read(save('op,a\n"sum",1\nmax,2\nsum,3\n'), size=size)["op"] == ["sum", "max", "sum"]


def test_a_header_with_gaps_is_not_a_title(save):
    assert read(save(",score\n0,0.5\n1,0.25\n")) == {
        "column 1": ["0", "1"],
        "score": ["0.5", "0.25"],
    }
    assert list(read(save("truth,,\ncat,cat,x\ncat,dog,x\n"))) == ["truth", "column 2", "column 3"]


def test_one_column_keeps_its_blank_lines(save, size):
    assert read(save('a\n\n1\n\n""\n2\n\n\n'), size=size) == {"a": [None, "1", None, None, "2"]}
    assert look(save("a\n1\n\n2\n"), lines_of, size) == [2, 3, 4]
    assert read(save('a\n1\n\n"two\nlines"\n'), size=size) == {"a": ["1", None, "two\nlines"]}
    assert read(save("score\n0,5\n0,25\n"), "numbers", size) == {"score": [0.5, 0.25]}


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ('text,a,b\n"two\nlines",1,1\nok,0,0\ncut,1\n', 5, "has 2 cells, but the header has 3"),
        ("a,b\n1,1\n1,1,1\n1\n", 3, "has 3 cells"),
        ("a,b\n1,1\n0,0\n2 rows selected\n", 4, "has 1 cell"),
        ("a,b,c\n1,1,1\n0,0,0\nTotal,1,\n\n\n", 4, "total"),
        ("a,b,c\nx,1,1\nSubTotal,0,0\nTotal,1,1\n", 4, "total"),
        ("a,b\n1,1,\n0,0,\n0,0,0\n", 4, "has 3 cells"),
        ('a,b\n1,fine\n0,"open\n1,lost\n1,lost\n', 3, "quote"),
        ('a,b\n1,"open\n1,lost\n0,"open\n1,x\n', 2, "quote"),
        ('a,"b\n1,1\n0,0\n', 1, "quote"),
        ("a,b\n1,1\na,b\n0,0\n", 3, "repeats the header"),
        ('"a","b"\n1,x,y\n2,x,y\n', 2, "has 3 cells"),
        ("a\nx\ny\nx,y\nz\n", 4, "has 2 cells"),
    ],
)
def test_damaged_rows(save, size, text, line, says):
    found = refusal(save(text), size)
    assert (found.code, found.line) == ("bad-row", line)
    assert says in found.message


@pytest.mark.parametrize("text", ["", "\n \n", "a,b", "a,b\n\n,\n", "\ufeff", "[]", "a\n\n"])
def test_no_rows(save, text):
    assert refusal(save(text)).code == "no-rows"


def test_a_late_quoted_line_end_is_not_cut(save):
    start = 'a,b,c\n1,1,5" pipe\n' + FILLER + '1,0,"bent\n'
    found = read(save(start + '1,1,valve"\n0,0,x\n'), size=len(start) - len("a,b,c\n"))["c"]
    assert (len(found), found[0], found[-2]) == (12_003, '5" pipe', "bent\n1,1,valve")


@pytest.mark.parametrize("last", ["c", 'c"', '"c'])
def test_a_tsv_with_stray_quotes_keeps_every_row(save, size, last):
    path = save(f'n\ttext\n1\t"a\n2\tb\n3\t{last}\n')
    assert read(path, size=size)["text"] == ['"a', "b", last]
    assert notes(path, size) == ["stray-quotes"]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[("gb18030", word) for word in ("夜间拍摄", "A区", "男", "臺灣 香港", "億元")],
        *[("cp1252", word) for word in ("Zürich", "ação", "Größe", "café", "5 €", "Österreich")],
    ],
)
@pytest.mark.parametrize("delimiter", ",|")
def test_the_last_row_decides_the_encoding(save, encoding, word, delimiter):
    text = f"a,b,c\n{FILLER}0,1,{word}\n".replace(",", delimiter)
    path = save(text, encoding=encoding)
    assert read(path, size=30_000)["c"][-1] == word
    assert notes(path) == ["encoding"]
    assert decode_text(path.read_bytes()) == text


def test_encodings_that_cannot_be_guessed(save):
    russian = save("a,b\n1,Привет\n", encoding="cp1251")
    assert read(russian, encoding="cp1251")["b"] == ["Привет"]
    assert refusal(russian, encoding="utf-8").line == 2
    assert refusal(russian, encoding="klingon").code == "bad-file"
    assert read(save("truth,prediction\ncat,cat\ndog,cat\n", encoding="utf-16-le")) == PETS
    mixed = save("a,b\n1,需要检查\n".encode() + "1,需要检查\n".encode("gbk"))
    assert refusal(mixed).line == 3


def test_text_too_short_to_detect_needs_its_encoding_named(save):
    path = save("a,b\n1,臺灣\n", encoding="gbk")
    assert "name its encoding" in refusal(path).hint
    assert read(path, encoding="gbk")["b"] == ["臺灣"]


def test_a_start_that_is_utf8_by_chance(save):
    path = save("a,b\n" + "1,女\n" * 20_000 + "1,男\n", encoding="gbk")
    assert set(read(path, size=30_000)["b"]) == {"男", "女"}


@pytest.mark.parametrize("rows", [1, 50_000])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("word", "encoding"), [("正常", "gbk"), ("Zürich", "cp1252")])
def test_a_label_is_never_split_by_two_encodings(save, rows, order, word, encoding):
    first, second = [f"1,{word}\n".encode(name) for name in ("utf-8", encoding)[::order]]
    assert refusal(save(b"a,b\n" + first * rows + second)).code == "bad-file"


@pytest.mark.parametrize("rows", [1, 20_000])
@pytest.mark.parametrize("lost", [1, 2])
def test_utf8_cut_off_in_a_character_is_not_taken_for_another_encoding(save, rows, lost):
    written = ("a,b\n" + "1,正常\n" * rows + "1,需要检").encode()
    assert refusal(save(written[:-lost])).line == rows + 2


def test_what_is_not_text(save):
    picture = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
    assert refusal(save(picture)).code == "bad-file"
    with pytest.raises(ValueError, match="not text"):
        decode_text(picture)


def test_a_given_delimiter(save):
    assert read(save("truth prediction\ncat cat\ndog cat\n"), delimiter=" ") == PETS
    assert refusal(save("a,b\n1,1\n"), delimiter="::").code == "bad-file"


def test_gzip_of_several_members_and_cut_off(save):
    packed = gzip.compress(b"truth,prediction\ncat,cat\n") + gzip.compress(b"dog,cat\n")
    assert read(save(packed)) == PETS
    assert "cut off" in refusal(save(packed[:-5])).message


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("start", ["", "a,b\n1,1\n1,", '{"a":1}\n{"a":"', '[{"a":"'])
def test_a_row_past_the_limit(save, monkeypatch, pack, start):
    monkeypatch.setattr(problems, "MOST_ROW_BYTES", 1 << 17)
    assert refusal(save(pack(start.encode() + b"x" * (1 << 20))), 1 << 16).code == "limit"


def test_too_many_columns(save):
    assert refusal(save("a," * 100_001 + "a\n" + "1," * 100_001 + "1\n")).code == "limit"


def test_a_folder_of_parts(save, tmp_path, size):
    save("", "out/_SUCCESS")
    save("junk", "out/.part-0.crc")
    save("", "out/site=east/part-0.csv")
    save("a,b\n1,2\n", "out/site=n%2Fa/part-10.csv")
    save("b,a\n4,3\n", "out/site=n%2Fa/part-2.csv")
    save(gzip.compress(b"a,b\n5,6\n"), "out/site=__HIVE_DEFAULT_PARTITION__/part-0.csv.gz")
    expected = {"a": ["5", "3", "1"], "b": ["6", "4", "2"], "site": [None, "n/a", "n/a"]}
    assert read(tmp_path / "out", size=size) == expected
    assert read(tmp_path / "out/*/*.csv*", size=size) == expected
    assert len(files_at(Location.parse(tmp_path / "out"))) == 4
    odd = save("a,c\n1,2\n", "out/site=west/part-0.csv")
    assert str(odd) in refusal(tmp_path / "out").message


@pytest.mark.parametrize("pattern", ["", "*", "**/*"])
def test_which_files_are_parts(save, tmp_path, pattern):
    parts = ["_c.csv", "a.csv", "b.csv.old"]
    markers = ["_SUCCESS", "_metadata", "_committed_1", "_schema.json", "_temporary/d.csv"]
    for name in [*parts, *markers, "a.csv.bak", "a.csv~", "a.bak", "#a.csv#"]:
        save("a,b\n1,2\n", f"out/{name}")
    assert [file.name for file in files_at(Location.parse(tmp_path / "out" / pattern))] == parts
    save(gzip.compress(b"a,b\n1,2\n"), "out/a.csv.gz")
    assert "twice" in refusal(tmp_path / "out" / pattern).message


def test_parts_match_columns_in_any_case(save, tmp_path):
    save("truth,prediction\ncat,cat\n", "out/a.csv")
    save("Prediction;Truth\ncat;dog\n", "out/b.csv")
    assert read(tmp_path / "out") == PETS
    save("x,X\n1,2\n", "both/a.csv")
    save("X,x\n2,1\n", "both/b.csv")
    assert read(tmp_path / "both") == {"x": ["1", "1"], "X": ["2", "2"]}


def test_folders_whose_files_are_not_the_whole_truth(save, tmp_path):
    save("a,b\n1,2\n", "out/day/part-0.csv")
    save("a,b\n1,2\n", "out/_temporary/part-0.csv")
    save("", "out/day/part-1.csv")
    assert read(tmp_path / "out/**/*.csv") == {"a": ["1"], "b": ["2"]}
    assert notes(tmp_path / "out") == ["empty-part"]
    save("{}", "out/_delta_log/0.json")
    assert "Delta Lake" in refusal(tmp_path / "out").message


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id;p;q;r;c\nk1;0,5;0,2;0,3;x\nk2;0,1;0,7;0,2;y\n", ["id", "p", "q", "r", "c"]),
        ("Results, run 7\nid;p\n" + "k;0,5\n" * 30, ["id", "p"]),
        ("id,tags\nk1,a;b;c\nk2,d;e;f\n", ["id", "tags"]),
        ("id\ttext, long\n1\ta, b\n2\tc\n", ["id", "text, long"]),
    ],
)
def test_other_marks_are_not_taken_for_the_separator(save, text, names):
    assert list(read(save(text))) == names


def test_a_missing_file_suggests_a_near_one(save):
    found = refusal(save("a\n1\n", "predictions.csv").with_name("prediction.csv"))
    assert found.code == "file-not-found"
    assert "predictions.csv" in found.hint


@pytest.mark.parametrize("name", ["p.csv.gz", ""])
def test_readers_travel_to_other_processes(save, tmp_path, monkeypatch, name):
    for part in ("p.csv.gz", "q.csv.gz"):
        save(gzip.compress("a,b\n1,正常\n".encode("gbk")), f"out/{part}")
    monkeypatch.chdir(tmp_path)
    with Files(EXECUTOR) as files:
        source = files.open(f"out/{name}")
        sent = pickle.dumps((source.reader({1: frozenset({"labels"})}), next(source.partitions())))
        assert source.local_because is None
    monkeypatch.chdir("/")
    reader, partition = pickle.loads(sent)
    assert [cells(frame, 1, "labels") for frame in reader(partition)] == [["正常"]]


def test_standard_input_is_read_once_and_cleared_away(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    text = f"a,b,c\n{FILLER}0,1,夜间\n".encode("gbk")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    with Files(EXECUTOR) as files:
        assert files.attempt(lambda: columns_of(files.open("-")))["c"][-1] == "夜间"
        assert str(files.open("-").local_because) == "standard input"
        assert files.locations(files.open("-")) == []
    assert not list(tmp_path.iterdir())


def test_kept_columns_are_not_read_again_until_the_file_changes(save, size):
    path = save("truth,prediction\ncat,cat\ndog,cat\n")
    with Files(EXECUTOR, cache=ColumnCache, partition_bytes=size) as files:
        assert columns_of(files.open(path)) == columns_of(files.open(path), "text") == PETS
        assert [file.parsed for file in files.locations(files.open(path))] == [path]
        save("x\n1\n")
        assert columns_of(files.open(path)) == PETS
        files.refresh()
        assert columns_of(files.open(path)) == {"x": ["1"]}
