import ast
import glob
import os
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem, _MockFileSystem

import evaldsl.data
from evaldsl.base.diagnostics import DataError
from evaldsl.data.files import Files
from evaldsl.data.storage import Location
from tests.data.reading import EXECUTOR, columns_of, read
from tests.data.writers import Style, Table, content


def in_memory(files, filesystem=None):
    filesystem = filesystem or _MockFileSystem()
    for path, written in files.items():
        filesystem.create_dir(os.path.dirname(path))
        with filesystem.open_output_stream(path, compression=None) as file:
            file.write(written)
    return filesystem


@pytest.mark.parametrize("compression", [None, "gz"])
@pytest.mark.parametrize("name", ["csv", "jsonl", "json", "parquet", "arrow", "arrows", "xlsx"])
@pytest.mark.parametrize("path", ["bucket/out", "bucket/out/*/part"])
def test_parts_that_are_on_no_disk(name, compression, path):
    written = content(Table(["a", "b"], [["1", "x"]]), Style(name, compression=compression))
    filesystem = in_memory({f"bucket/out/k={key}/part": written for key in "uv"})
    expected = {"a": ["1", "1"], "b": ["x", "x"], "k": ["u", "v"]}
    assert read(Location.on(filesystem, path)) == expected


def test_messages_spell_the_address():
    filesystem = in_memory({"bucket/out/p.csv": b"a,b\n1,1\n1\n"})
    with pytest.raises(DataError, match=r"mem://bucket/out/p\.csv:3"):
        read(Location.on(filesystem, "bucket/out", "mem://"))
    with pytest.raises(DataError, match=r'did you mean "mem://bucket/out/p\.csv"'):
        read(Location.on(filesystem, "bucket/out/q.csv", "mem://"))


def test_one_path_on_two_file_systems_is_two_sources():
    one, other = (in_memory({"d/p.csv": b"a\n%d\n" % n}) for n in (1, 2))
    with Files(EXECUTOR) as files:
        first, again, second = (files.open(Location.on(f, "d/p.csv")) for f in (one, one, other))
        assert first is again
        assert (columns_of(first), columns_of(second)) == ({"a": ["1"]}, {"a": ["2"]})
        assert files.locations(first) == [Location.on(one, "d/p.csv")]


def test_a_change_is_seen_without_inodes():
    filesystem = in_memory({"d/p.csv": b"a\n1\n"})
    folder = Location.on(filesystem, "d")
    with Files(EXECUTOR) as files:
        source = files.open(folder)
        files.refresh()
        assert files.open(folder) is source
        in_memory({"d/p.csv": b"a\n22\n"}, filesystem)
        files.refresh()
        assert columns_of(files.open(folder)) == {"a": ["22"]}


@pytest.mark.skipif(os.name == "nt", reason="ctime is the time of creation there")
def test_a_rewrite_is_seen_that_keeps_inode_size_and_modification_time(save):
    path = save("a\n1\n")
    before, stamp = path.stat(), Location.parse(path).stamp()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock is coarse
        path.write_text("a\n2\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Location.parse(path).stamp() != stamp


@pytest.mark.parametrize(
    "pattern", ["*", "*/*.csv", "**/*.csv", "a/**/[xy].csv", "*/", "a/.*", "?/b/*", "none/*"]
)
def test_globs_agree_with_the_standard_library(save, tmp_path, pattern):
    for name in ("x.csv", "a/x.csv", "a/.h.csv", "a/b/y.csv", "a/b/z.txt", ".git/x.csv"):
        save("", name)
    found = Location.on(SubTreeFileSystem(str(tmp_path), LocalFileSystem()), pattern).glob()
    expected = glob.glob(pattern, root_dir=tmp_path, recursive=True)
    assert {Path(match.path) for match in found} == set(map(Path, expected))


def test_hive_keys_agree_with_arrow(tmp_path):
    table = pa.table({"n": ["1", "2", "3", "4"], "site": ["a/b=c", "夜 间", None, "50%"]})
    pyarrow.dataset.write_dataset(
        table, tmp_path, format="parquet", partitioning=["site"], partitioning_flavor="hive"
    )
    found = read(tmp_path)
    assert sorted(zip(found["n"], found["site"], strict=True)) == [
        (row["n"], row["site"]) for row in table.to_pylist()
    ]


@pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and any bytes in names")
class TestLocalFiles:
    def test_a_broken_link_is_a_missing_part(self, save, tmp_path):
        save("a\n1\n", "out/p.csv")
        (tmp_path / "out/q.csv").symlink_to("gone.csv")
        with pytest.raises(DataError, match=r"q\.csv cannot be read: no such file"):
            read(tmp_path / "out")

    def test_a_loop_of_links_is_read_once(self, save, tmp_path):
        save("a\n1\n", "out/p.csv")
        (tmp_path / "out/again").symlink_to(".")
        assert read(tmp_path / "out") == {"a": ["1"]}

    def test_a_name_that_is_not_utf8(self, save):
        assert read(save("a\n1\n", os.fsdecode("预测.csv".encode("gbk")))) == {"a": ["1"]}

    def test_a_named_pipe(self, tmp_path):
        os.mkfifo(pipe := tmp_path / "pipe")
        threading.Thread(target=pipe.write_text, args=["a\n1\n"], daemon=True).start()
        assert read(pipe) == {"a": ["1"]}


def test_a_failure_names_the_file_and_the_reason(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        Location.parse(tmp_path / "gone").open()
    assert caught.value.filename == str(tmp_path / "gone")
    assert caught.value.strerror == os.strerror(caught.value.errno)


def test_only_storage_calls_the_file_system():
    harmless = {"os.fspath", "os.path.split", "os.path.join", "os.path.dirname"}
    root = Path(evaldsl.data.__file__).parent
    calls = {
        ast.unparse(node.func)
        for file in set(root.rglob("*.py")) - set(root.glob("storage/*"))
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call)
    }
    direct = ("os.", "glob.", "shutil.", "tempfile.", "pa.OSFile", "pa.memory_map")
    assert {call for call in calls if call == "open" or call.startswith(direct)} <= harmless
