"""Small parts that are parsed together must read as they do one by one."""

import random

import pytest

from evaldsl.base.diagnostics import DataError
from evaldsl.data.formats.stack import Template
from evaldsl.data.join.ids import counts_up_in_each_part
from tests.data.reading import columns_of, look

HEADERS = [
    "id,truth,score", "id,truth,score", ",truth,score", '"id","truth","score"', "a,b,c", "1,y,0.5",
    "\ufeffid,truth,score", "# id,truth,score", "Report\nid,truth,score", "truth,id,score",
    "id,truth,", "id,truth,score\n---,-----,-----",
]  # fmt: skip
ODD_ROWS = [
    "", ",,", " , ,", "\u3000,,", "1,,", ",cat,", "1,cat", "1,cat,0.5,", '1,"a,b",1', '1,"a\nb",1',
    '1,5" pipe,1', '1,cat,"0,5"', "1,cat,1.200", "1,cat,n/a", "1,cat,nan", "1,cat,inf", "1,cat, 1",
    "total,,3", "合 计,1,2", "---,-----,-----", "id,truth,score", "1,y,0.5", "1,a\0,1", "1,a\r,1",
    "label,prediction,x", "1,a;b|c,1", "\x1a,,", "\ufeff1,猫,1", "1,\udcc3\udca8\udcb9\udcb7,1",
    "1,cat,1\r", "1,cat,90071992547409931", "# note,,", "1,a\tb,1",
]  # fmt: skip


def write_parts(folder, draw):
    header, end, mark = draw.choice(HEADERS), draw.choice(["\n", "\r\n"]), draw.choice(",,,\t;")
    for part in range(5):
        rows = [f"{at},{draw.choice(['cat', '猫'])},0.{at}" for at in range(draw.randrange(5))]
        if draw.random() < 0.25:
            rows.insert(draw.randint(0, len(rows)), draw.choice(ODD_ROWS))
        lines = [header if draw.random() < 0.95 else draw.choice(HEADERS), *rows]
        text = end.join(lines).replace(",", mark) + draw.choice([end, end, end, "", 2 * end])
        path = folder / f"site={part // 4}" / f"part-{part}.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))


def everything(source):
    read = source.reader({})
    places = [
        source.locate(each.number, range(frame.offset, frame.offset + frame.rows), 1)
        for each in source.partitions()
        for frame in read(each)
    ]
    return (
        [columns_of(source, form) for form in ("text", "labels", "numbers")],
        [place for some in places for place in some],
        counts_up_in_each_part(source, 0),
        [(note.code, note.file, note.line, str(note.cause)) for note in source.notes],
        str(source.description),
    )


def outcome(folder):
    try:
        return look(folder, everything)
    except DataError as fault:
        return [(each.code, each.file, each.line, str(each.cause)) for each in fault.diagnostics]


@pytest.mark.parametrize("seed", range(60))
def test_stacked_parts_read_as_they_do_alone(seed, tmp_path, monkeypatch):
    write_parts(tmp_path, random.Random(seed))
    stacked = outcome(tmp_path)
    monkeypatch.setattr(Template, "of", lambda part: None)
    assert stacked == outcome(tmp_path)


@pytest.mark.parametrize("odd", ODD_ROWS)
@pytest.mark.parametrize("rows", ["{}\n2,cat,1\n", "2,cat,1\n{}\n"], ids=["first", "last"])
def test_an_odd_row_reads_as_it_does_alone(odd, rows, save, tmp_path, monkeypatch):
    for part, body in enumerate(["1,cat,1\n", "1,cat,1", rows.format(odd), "1,cat,1\n"]):
        save(f"id,truth,score\n{body}".encode(errors="surrogateescape"), f"{part}.csv")
    stacked = outcome(tmp_path)
    monkeypatch.setattr(Template, "of", lambda part: None)
    assert stacked == outcome(tmp_path)


@pytest.mark.parametrize(("size", "partitions"), [(1 << 22, 2), (320, 4)])
def test_a_stack_fills_a_partition(size, partitions, save, tmp_path):
    for part in range(40):
        save("id,truth\n0,cat\n1,ox\n", f"{part}.csv")
    assert look(tmp_path, lambda source: len(list(source.partitions())), size) == partitions
