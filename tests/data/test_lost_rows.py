"""Files and folders whose rows may not all have been read."""

import gzip

import pytest

from tests.helpers import codes, run, shown

ROWS = "truth,prediction\n1,1\n0,0\n"


def cautions(data, size=1 << 22, spec="n"):
    findings = run(spec, str(data), judging=False, partition_bytes=size)
    assert findings.verdict is None, findings.diagnostics
    return [each for each in findings.diagnostics if each.caution]


def test_empty_rows_between_data_rows(save, size):
    (found,) = cautions(save("ok,ms\n,\n1,5\n,\n\n,\n1,6\n,\n1,7\n,\n,\n"), size)
    assert (found.code, found.line) == ("empty-rows", 4)
    assert "skipped 3 rows" in str(found.cause)


@pytest.mark.parametrize(
    "text, spec",
    [
        ("ok,ms\n,\n1,5\n\n1,6\n,\n,\n", "n"),
        ("id,ms\n1,5\n,\n2,6\n", "n"),
        ("truth,ms\n1,5\n,\n0,6\n", "n"),
        ("ok,ms\n1,5\n,\n0,6\n", 'truth = "ok"; n'),
    ],
)
def test_empty_rows_that_stand_for_nothing(save, size, text, spec):
    assert not cautions(save(text), size, spec)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_quote_that_swallows_rows(save, size, end):
    text = 'truth,prediction,note\n1,1,a\n1,1,"5 inch\n1,0,x\n1,1,7"\n0,0,b\n'.replace("\n", end)
    assert [(each.code, each.line) for each in cautions(save(text), size)] == [("stray-quotes", 3)]


@pytest.mark.parametrize(
    "row", ['pos,"fine\nreally"', 'pos,"Hi\nwell, no\nyes, well"', '1,"call\nf(a,b)"']
)
def test_text_of_several_lines_swallows_nothing(save, size, row):
    assert not cautions(save(f"truth,text\n{row}\n"), size)


@pytest.mark.parametrize(
    "files, given, doubted",
    [
        ({"b.csv": ""}, "", True),
        ({"b.csv": ""}, "*.csv", True),
        ({"b.csv": "", "_SUCCESS": ""}, "", False),
        ({"k=1/b.csv": "", "_SUCCESS": ""}, "", False),
        ({"b.csv.gz": gzip.compress(b"")}, "", False),
        ({"_temporary/0/_temporary/try/b.csv": ROWS}, "", True),
        ({"_temporary/0/b.csv": ROWS}, "*.csv", True),
        ({"_temporary/0/b.csv": ROWS}, "a.csv", False),
        ({"_temporary/0/b.csv": ROWS, "k=1/b.csv": ROWS}, "k=1", True),
        ({".spark-staging-7/b.csv": ROWS}, "", True),
        ({"_temporary/0/b.csv": ""}, "", False),
        ({"t-00000-of-00003.csv": ROWS, "t-00002-of-00003.csv": ROWS}, "", True),
        ({"t-00000-of-00002.csv": ROWS, "t-00001-of-00002.csv": ROWS}, "", False),
        ({"t-00000-of-00002.csv": ROWS}, "t-00000-of-00002.csv", False),
    ],
)
def test_a_job_that_did_not_finish(save, files, given, doubted):
    folder = save(ROWS, "out/a.csv").parent
    for name, content in files.items():
        save(content, f"out/{name}")
    assert [each.code for each in cautions(folder / given)] == ["empty-part"] * doubted


@pytest.mark.parametrize(
    "name", ["a (1)", "a(2)", "a - 副本", "a - Copy (2)", "a copy 2", "a的副本"]
)
def test_a_copy_of_a_part(save, name):
    folder = save(ROWS, "out/a.csv").parent
    save(ROWS, "out/b.csv")
    save(ROWS, f"out/{name}.csv")
    assert [each.code for each in cautions(folder)] == ["copied-part"]
    save(ROWS.replace("1,1", "1,0"), f"out/{name}.csv")
    assert not cautions(folder)


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/x", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("given", ["", "t", "t/data", "t/data/a.csv", "t/*/*.csv", "link.csv"])
def test_any_path_into_a_table_format(save, tmp_path, log, given):
    (tmp_path / "link.csv").symlink_to(save(ROWS, "t/data/a.csv"))
    save("{}", f"t/{log}")
    (found,) = run("require n > 0", str(tmp_path / given)).diagnostics
    assert found.code == "bad-file" and "deleted" in str(found.cause)


def test_a_folder_named_like_a_pattern(save, tmp_path):
    save(ROWS, "run[1]/k=1/a.csv")
    save(ROWS + "1,1\n", "run1/k=1/a.csv")
    assert shown("n[k == 1]", f"{tmp_path}/run[1]/*/*.csv") == [2]
    assert shown("n", f"{tmp_path}/run[12]/*/*.csv") == [3]
    assert codes(run("require n > 0", f"{tmp_path}/run[1]/b.csv")) == ["file-not-found"]


def test_columns_of_one_name(save, size):
    rows = "truth,prediction,truth,x,x\n" + "1,1,1,a,b\n0,1,0,a,b\n" * 3
    assert shown("accuracy", str(save(rows)), partition_bytes=size) == [0.5]
    for spec, last in [("accuracy > 0", "1,1,0,a,b\n"), ('n[x == "a"] > 0', "")]:
        findings = run(f"require {spec}", str(save(rows + last)), partition_bytes=size)
        assert codes(findings) == ["ambiguous-column"]


@pytest.mark.parametrize(("link", "target"), [("latest", "run"), ("latest.csv", "run/a.csv")])
def test_a_link_to_a_part_counts_its_rows_twice(save, link, target):
    folder = save(ROWS, "out/run/a.csv").parent.parent
    save(ROWS, "out/run/b.csv")
    (folder / "other.csv").symlink_to(save(ROWS, "elsewhere/a.csv"))
    assert not cautions(folder)
    (folder / link).symlink_to(target)
    (found,) = cautions(folder)
    assert found.code == "copied-part"
    assert str(found.cause).startswith(str(folder / "latest"))
