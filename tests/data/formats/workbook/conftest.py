import openpyxl
import pytest


@pytest.fixture
def workbook(tmp_path):
    """Saves sheets of rows. `cells` and `merged` go to the last sheet."""

    def saved(merged=(), cells=(), **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for place, value in dict(cells).items():
            sheet[place] = value
        for area in merged:
            sheet.merge_cells(area)
        book.save(tmp_path / "p.xlsx")
        return tmp_path / "p.xlsx"

    return saved
