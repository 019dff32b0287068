"""The first rows of delimited text under one delimiter, and which of them hold the names."""

from typing import NamedTuple

from evaldsl.data import problems
from evaldsl.data.formats.header import NUMBER, SAMPLE_ROWS, Row, extent, find_header, is_rule
from evaldsl.data.formats.layout import given_layout
from evaldsl.data.formats.quoting import Records
from evaldsl.data.source import ReadOptions

_COMMENT = "# "  # as `numpy.savetxt` writes it


class Sample(NamedTuple):
    records: Records
    rows: list[list[str]]
    names: Row
    header: int | None  # its last row
    first: int  # where the rows begin
    has_row_names: bool = False

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.first :] if any(row)]

    def merit(self) -> tuple[bool, float, bool, int, int]:
        """The right delimiter splits the header, and the rows like it, with no need of titles."""
        names = self.names
        fits = [len(row) in (len(names), extent(names), len(names) + 1) for row in self.body]
        share = round(sum(fits) / max(len(fits), 1), 1)
        return extent(names) > 1, share, fits[:1] == [True], -(self.header or 0), extent(names)


def sample_of(file: str, records: Records, encoding: str, options: ReadOptions) -> Sample | None:
    """None if all is blank. Where `header` is set, the records start at its first line."""
    rows = _first_rows(file, records, encoding)
    if not any(map(any, rows)):
        return None
    above: list[list[str]] = [[]] * (options.header[0] - 1 if options.header else 0)
    layout = given_layout(file, above + rows, options)
    if options.columns:
        return Sample(records, rows, options.columns, None, _comments_above(rows))
    header = layout.first - len(above) - 1 if layout else find_header(rows) or 0
    names = layout.names if layout else rows[header]
    if (bare := names[0].removeprefix(_COMMENT).strip()) not in names:
        names = [bare, *names[1:]]
    # Markdown and database shells underline the header.
    under = rows[header + 1 : header + 2]
    ruled = bool(under) and is_rule(under[0], names, records.delimiter == b"|")
    sample = Sample(records, rows, names, header, header + 1 + ruled)
    if _has_row_names(sample):
        return sample._replace(names=["", *names], has_row_names=True)
    return sample


def _first_rows(file: str, records: Records, encoding: str) -> list[list[str]]:
    filled = (~records.blank).nonzero()[0]
    if not len(filled):
        return []
    problems.check_width(file, int(records.widths[filled[0]]) - 1)
    chosen = filled[: max(2, min(SAMPLE_ROWS, 200_000 // int(records.widths.max())))].tolist()
    rows: list[list[str]] = [[]] * (chosen[-1] + 1)
    for at in chosen:
        rows[at] = records.cells(at, encoding)
    if records.delimiter == b" ":
        # The blank after `#` separates nothing, unless `#` is the name of a column.
        for at, row in enumerate(rows):
            if row[:1] == ["#"] and len(row) > 1 and len(row) != len(rows[-1]):
                rows[at] = [_COMMENT + row[1], *row[2:]]
    return rows


def _comments_above(rows: list[list[str]]) -> int:
    """In a file with no header, they can be told from rows only above numbers."""
    first = next((at for at, row in enumerate(rows) if not "".join(row).startswith("#")), 0)
    return first if all(NUMBER.fullmatch(row[0]) for row in rows[first:] if any(row)) else 0


def _has_row_names(sample: Sample) -> bool:
    """R's `write.table` quotes them, and gives them no cell in the header."""
    body = sample.body
    if not any(row[-1] for row in body) or {len(row) - 1 for row in body} != {len(sample.names)}:
        return False
    filled = [at for at in range(sample.header or 0, len(sample.rows)) if any(sample.rows[at])]
    is_quoted = all(sample.records.text(at).startswith(b'"') for at in filled)
    return is_quoted and len({row[0] for row in body}) == len(body)
