"""`:save` and `:export`."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest

SPECS = sorted((Path(__file__).parents[2] / "specs").glob("*.eval"))


def results(ran):
    models = json.loads(ran.out)["models"]
    kept = ("name", "group", "status", "exact", "bounds")
    return ran.status, [[each[key] for key in kept] for m in models for each in m["results"]]


def exported(path="out.csv"):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
def test_every_example_survives_a_round_trip(evaldsl, folder, spec):
    (folder / "deep").mkdir()
    before = results(evaldsl("check", str(spec), "--format", "json"))
    assert evaldsl("repl", "--spec", str(spec), stdin=":save deep/copy.eval").status == before[0]
    assert results(evaldsl("check", "deep/copy.eval", "--format", "json")) == before


def test_paths_includes_and_given_values(evaldsl, folder, monkeypatch):
    for name in ("rules", "out/deep"):
        (folder / name).mkdir(parents=True)
    shutil.copy("audit.csv", "old.csv")
    Path("val.csv").write_text("id,truth,score\nv1,defect,0.4\nv2,ok,0.2\n")
    Path("rules/kept.eval").write_text('model twin = "../old.csv"\nrequire FN <= twin.FN')
    Path("rules/changed.eval").write_text("let cost = FN\nrequire cost <= 999")
    typed = """
        include "rules/kept.eval"; include "rules/changed.eval"
        let cost = 10 * FN + FP
        param most
        model champion { threshold = 0.5 }
        threshold = maximize F1  # on other rows
            on "val.csv"
        require champion.FN <= most
        accuracy
        show recall
        :save out/deep/gate
    """
    given = "--set", "positive=defect", "--set", "most=40", "--model", "champion=old.csv"
    ran = evaldsl("repl", "audit.csv", *given, stdin=typed)
    assert ran.status == 0, ran.err
    assert Path("out/deep/gate.eval").read_text().splitlines() == [
        'data = "../../audit.csv"',
        'positive = "defect"',
        "threshold = maximize F1  # on other rows",
        '    on "../../val.csv"',
        "",
        "param most = 40",
        "",
        'model champion = "../../old.csv" { threshold = 0.5 }',
        "",
        "let cost = 10 * FN + FP",
        "",
        'include "../../rules/kept.eval"',
        "require cost <= 999",
        "require champion.FN <= most",
        "",
        "show recall",
    ]
    monkeypatch.chdir("rules")
    assert evaldsl("check", "../out/deep/gate.eval").status == 0


def test_later_requirements_count_in_the_correction_for_chance(piped, evaldsl):
    borderline = "require recall >= 91.7% at 95% confidence\n"
    assert piped(borderline).status == 1
    others = "require FPR <= 9% for each camera at 95% confidence\n:save gate.eval"
    assert piped(borderline + others).status == evaldsl("check", "gate.eval").status == 3


@pytest.mark.parametrize(
    "command",
    [
        ":export audit.csv",
        ":export link.csv",
        ":export mine.csv",
        ":export nowhere/out.csv",
        ":export out.xlsx",
        ":save audit.csv",
        ":save mine.eval",
        ":save .",
        ":load parts\nmistakes\n:export parts/new.csv",
        ":load parts/*.csv\nmistakes\n:export parts/new.csv",
    ],
)
def test_refusals_touch_nothing(piped, folder, command):
    (folder / "parts").mkdir()
    shutil.copy("audit.csv", "parts/1.csv")
    os.symlink("audit.csv", "link.csv")
    for name in ("mine.csv", "mine.eval"):
        Path(name).write_text("# mine")

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    before = contents()
    ran = piped(f"require FN <= 99\nmistakes\n{command}")
    assert (ran.status, contents()) == (2, before)
    assert "error[usage]" in ran.err


def test_a_full_disk_leaves_nothing(piped, folder, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = set(folder.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    assert "no space left" in piped(":save gate.eval").err
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("mistakes", 49),
        ("mistakes\nrecall", 49),
        ("mistakes\nthreshold = 0.1", 49),
        ("mistakes(limit = 5)", 5),
        ("recall\n:why", 33),
        ("n for each id", 1200),
        (":columns", 7),
    ],
)
def test_export_writes_every_row(piped, text, rows):
    assert piped(f"{text}\n:export out.csv").status == 0
    assert len(exported()) == rows + 1


def test_export_is_safe_in_excel(piped):
    Path("odd.csv").write_text("truth,prediction,备注\n1,0,=1+1\n0,0,a\n", encoding="utf-8")
    piped("mistakes\n:export out.csv", "odd.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row[-1] for row in exported()] == ["备注", "'=1+1"]
