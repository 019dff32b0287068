"""The Chinese tutorial's workbook. test_examples.py runs the page itself."""

import runpy

import openpyxl

from tests.docs.pages import ROOT

WORKBOOK = "specs/data/vendor_trial.xlsx"


def cells(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def test_the_workbook_is_what_its_script_writes(scratch):
    (scratch / WORKBOOK).unlink()
    runpy.run_path("specs/make/vendor_trial.py", run_name="__main__")
    assert cells(scratch / WORKBOOK) == cells(ROOT / WORKBOOK)
