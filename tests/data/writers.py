"""One table of text cells, written in every way that people and tools save tables."""

import bz2
import gzip
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from hypothesis import strategies as st

Row = Sequence[str | None]


class Table(NamedTuple):
    """At least two columns, and something in every row: empty rows are skipped when read."""

    names: Sequence[str]
    rows: Sequence[Row]


class Style(NamedTuple):
    format: str = "csv"  # csv, jsonl, json, parquet, arrow, arrows or xlsx
    encoding: str = "utf-8"
    compression: str | None = None  # gz, bz2 or zst
    line_end: str = "\n"
    parts: int = 1
    typed: bool = False  # numbers are stored as numbers where the format can
    delimiter: str = ","
    quote_all: bool = False
    padded: bool = False
    trailing_separator: bool = False
    title: bool = False
    empty_rows: bool = False
    sep_line: bool = False
    last_line_end: bool = True


def styles(
    formats: Sequence[str] = ("csv",) * 6 + ("jsonl", "json", "parquet", "arrow", "arrows", "xlsx"),
) -> st.SearchStrategy[Style]:
    return st.builds(
        Style,
        format=st.sampled_from(formats),
        encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]),
        compression=st.sampled_from([None, None, None, "gz", "bz2", "zst"]),
        line_end=st.sampled_from(["\n", "\r\n", "\r"]),
        parts=st.sampled_from([1, 1, 3]),
        delimiter=st.sampled_from(",;\t|"),
        **dict.fromkeys(
            ("typed", "quote_all", "padded", "trailing_separator", "title", "empty_rows"),
            st.booleans(),
        ),
        sep_line=st.booleans(),
        last_line_end=st.booleans(),
    )


def write(table: Table, style: Style, folder: Path, stem: str = "table") -> Path:
    """The file, or the folder of parts."""
    name = f"{stem}.{style.format}" + (f".{style.compression}" if style.compression else "")
    if style.parts == 1:
        (folder / name).write_bytes(content(table, style))
        return folder / name
    (folder / stem).mkdir()
    (folder / stem / "_SUCCESS").touch()
    size = -(-len(table.rows) // style.parts)
    for number, start in enumerate(range(0, len(table.rows), size)):
        part = Table(table.names, table.rows[start : start + size])
        (folder / stem / f"{number}-{name}").write_bytes(content(part, style))
    return folder / stem


def content(table: Table, style: Style) -> bytes:
    if style.format in ("csv", "jsonl", "json"):
        text = _delimited(table, style) if style.format == "csv" else _json(table, style)
        try:
            written = text.encode(style.encoding)
        except UnicodeEncodeError:
            written = text.encode()
    else:
        written = _workbook(table, style) if style.format == "xlsx" else _columnar(table, style)
    return compressed(written, style.compression)


def compressed(written: bytes, compression: str | None) -> bytes:
    if compression == "zst":
        return pa.compress(written, "zstd", asbytes=True)
    if compression == "gz":
        return gzip.compress(written, mtime=0)
    return bz2.compress(written) if compression else written


def _delimited(table: Table, style: Style) -> str:
    def cell(text: str | None) -> str:
        if text is not None and (style.quote_all or re.search(r'[,;\t|"\r\n]', text)):
            return '"' + text.replace('"', '""') + '"'
        return text or ""

    def line(cells: Row) -> str:
        separator = style.delimiter + " " * style.padded
        return separator.join(map(cell, cells)) + style.delimiter * style.trailing_separator

    lines = [f"sep={style.delimiter}"] * style.sep_line + ["Results of run 7", ""] * style.title
    lines.append(line(table.names))
    for number, row in enumerate(table.rows):
        lines.append(line(row))
        if style.empty_rows:
            lines.append(["", line([None] * len(row)), style.delimiter, "  "][number % 4])
    return style.line_end.join(lines) + style.line_end * style.last_line_end


def _typed(text: str | None, style: Style) -> str | int | float | None:
    if style.typed and text and re.fullmatch(r"0|-?[1-9]\d{0,14}", text):
        return int(text)
    if style.typed and text and re.fullmatch(r"0\.\d{0,2}[1-9]", text):
        return float(text)
    return text


def _json(table: Table, style: Style) -> str:
    rows = [
        {name: _typed(cell, style) for name, cell in zip(table.names, row, strict=True)}
        for row in table.rows
    ]
    if style.format == "json":
        text = json.dumps(rows, ensure_ascii=False, indent=2 if style.padded else None)
    else:
        between = "\n\n" if style.empty_rows else "\n"
        text = between.join(json.dumps(row, ensure_ascii=False) for row in rows)
    return (text + "\n" * style.last_line_end).replace("\n", style.line_end)


def _columnar(table: Table, style: Style) -> bytes:
    columns = []
    for cells in zip(*table.rows, strict=True):
        typed = [_typed(cell, style) for cell in cells]
        column = pa.array(cells if any(isinstance(cell, str) for cell in typed) else typed)
        columns.append(column.dictionary_encode() if style.quote_all and any(cells) else column)
    stored, sink = pa.table(columns, names=list(table.names)), io.BytesIO()
    rows_together = 2 if style.empty_rows else None
    if style.format == "parquet":
        pq.write_table(stored, sink, row_group_size=rows_together, write_page_checksum=True)
    else:
        opener = pa.ipc.new_file if style.format == "arrow" else pa.ipc.new_stream
        with opener(sink, stored.schema) as writer:
            writer.write_table(stored, max_chunksize=rows_together)
    return sink.getvalue()


def _workbook(table: Table, style: Style) -> bytes:
    import openpyxl

    book, sink = openpyxl.Workbook(), io.BytesIO()
    margin = [None] * style.padded
    for row in [["Results of run 7"], []] * style.title + [list(table.names)]:
        book.active.append(margin + row)
    for row in table.rows:
        book.active.append(margin + [_typed(cell, style) for cell in row])
        if style.empty_rows and any(row[1:]):
            book.active.append([])
    book.save(sink)
    return sink.getvalue()
