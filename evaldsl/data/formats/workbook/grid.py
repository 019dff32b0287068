"""A sheet's cells, whatever the format that they came from."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from evaldsl.data import problems

Cells = dict[int, Any]  # a row's filled cells, by column

# calamine holds every cell of a sheet's rectangle, filled or not, in 32 bytes.
MOST_CELLS = problems.MOST_UNPACKED_BYTES // 32


class Fault(str):
    """A cell that holds no value: an error such as `#DIV/0!`, or `UNCALCULATED`."""


UNCALCULATED = Fault("=…")


class Area(NamedTuple):
    rows: range
    columns: range

    @classmethod
    def between(cls, first: tuple[int, int], last: tuple[int, int]) -> "Area":
        return cls(range(first[0], last[0] + 1), range(first[1], last[1] + 1))


@dataclass
class Grid:
    """Only the filled cells, so that one in a far corner costs nothing. Places count from 0."""

    title: str
    rows: dict[int, Cells] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)  # rows, hidden by hand or by a filter

    def put(self, row: int, column: int, cell: Any) -> None:
        self.rows.setdefault(row, {})[column] = cell

    def get(self, row: int, column: int) -> Any:
        return self.rows.get(row, {}).get(column, "")

    def corner(self, area: Area) -> Any:
        """What a merged area shows."""
        return self.get(area.rows.start, area.columns.start)

    def texts(self, row: int, columns: Sequence[int]) -> list[str]:
        return [spelt(self.get(row, column)) for column in columns]


class Book(Protocol):
    @property
    def sheets(self) -> dict[str, bool]:
        """Whether each worksheet is visible, by its title."""

    def grids(self, titles: Sequence[str]) -> Iterator[Grid]: ...


def spelt(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else str(cell)


def address(row: int, column: int) -> str:
    """As a spreadsheet names a cell: `B7`."""
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return f"{letters}{row + 1}"
