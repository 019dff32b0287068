import bz2
import gzip
import io
import lzma
import sys
import tarfile
from pathlib import Path

import pyarrow as pa
import pytest

from tests.data.formats.test_delimited import PETS, refusal
from tests.data.reading import read

SAMPLES = Path(__file__).with_name("samples")
FIRST, SECOND = b"truth,prediction\ncat,cat\n", b"dog,cat\n"
PACKERS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
}
each_kind = pytest.mark.parametrize("kind", PACKERS)


@each_kind
def test_every_member_is_read(save, size, kind):
    members = map(PACKERS[kind], [b"", FIRST, b"", SECOND])
    assert read(save(b"".join(members)), size=size) == PETS


@each_kind
def test_a_later_member_is_never_dropped(save, kind):
    first, second = PACKERS[kind](FIRST), PACKERS[kind](SECOND)
    cut = [second[:end] for end in range(1, len(second), 3)]
    for rest in [*cut, SECOND, b"X" + second[1:]]:
        assert refusal(save(first + rest)).code == "bad-file"


@pytest.mark.parametrize("kind", ["gzip", "xz"])
@pytest.mark.parametrize("zeros", [4, 1 << 19])
def test_padding(save, kind, zeros):
    padded = (PACKERS[kind](member) + bytes(zeros) for member in (FIRST, SECOND))
    assert read(save(b"".join(padded))) == PETS


@each_kind
def test_a_member_larger_than_any_buffer(save, kind):
    rows = b"".join(b"%d,cat\n" % (at * 2654435761 % 10**9) for at in range(70_000))
    assert len(read(save(PACKERS[kind](FIRST + rows)), size=1 << 16)["truth"]) == 70_001


@pytest.mark.parametrize("name", ["pzstd.csv.zst", "long_window.csv.zst"])
def test_zstd_as_its_tools_write_it(name):
    assert read(SAMPLES / name) == PETS


def test_a_python_without_lzma(save, monkeypatch):
    packed = lzma.compress(FIRST)
    monkeypatch.setitem(sys.modules, "lzma", None)
    assert read(save(gzip.compress(FIRST + SECOND))) == PETS
    assert "unsupported here" in str(refusal(save(packed)).cause)


def test_other_packings_are_unsupported_and_not_damaged(save):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(save(FIRST), "p.csv")
    packings = {
        "tar": archive.getvalue(),
        "LZ4": pa.compress(FIRST, "lz4", asbytes=True),
        "gzip": gzip.compress(gzip.compress(FIRST)),
    }
    for kind, packed in packings.items():
        assert f"{kind}, which is unsupported" in str(refusal(save(packed)).cause)
