"""Has LibreOffice calculate a small workbook and save it in each format. Needs `soffice`."""

import subprocess
import tempfile
from pathlib import Path

import openpyxl

ROWS = [
    ["light", "line", "truth", "score", "prediction", "ratio", "remark"],
    ["night", 2, 1, 0.9, "=IF(D2>0.5,1,0)", "=1/C2", '=""'],
    [None, None, 1, 0.2, "=IF(D3>0.5,1,0)", "=1/C3", "two  blanks"],
    ["day", 1, 0, 0.1, "=IF(D4>0.5,1,0)", "=1/C4", "=NA()"],
    [None, 1, 0, 0.1, "=IF(D5>0.5,1,0)", "=1/C5", True],
]

if __name__ == "__main__":
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for area in ("A2:A3", "B2:B3", "A4:A5"):
        book.active.merge_cells(area)
    book.active.row_dimensions[3].hidden = True
    with tempfile.TemporaryDirectory() as folder:
        book.save(source := Path(folder, "libreoffice.xlsx"))
        for kind in ("xlsx", "xls", "ods"):
            command = ["soffice", "--headless", "--convert-to", kind, source]
            subprocess.run(command, cwd=Path(__file__).parent, check=True)
