"""In another language, a view keeps no English but code and the data's own words."""

import random
import re

import pytest

from evaldsl.messages import Message, speaking
from evaldsl.metrics import BUILT_IN
from tests.helpers import run, write
from tests.messages.pseudo import language

CODE = {*BUILT_IN.metrics, *BUILT_IN.views, "majority", "candidate", "require", "p", "and", "not"}
SETTINGS = 'truth = "真"; score = "分"; positive = "是"; threshold = 0.5; require recall >= 60%'


def scored():
    draw = random.Random(0)
    places = [draw.choice("东西") for _ in range(600)]
    scores = [(0.9 if place == "东" else 0.1) + draw.random() / 20 for place in places]
    truth = ["是" if place == "东" and draw.random() < 0.5 else "否" for place in places]
    return {"真": truth, "分": scores, "地": places, "灯": [*"明暗"] * 300}


def english(table):
    labels = [table.plot.x_label, table.plot.y_label] if table.plot else []
    cells = [cell for row in table.rows for cell in row if isinstance(cell, str | Message)]
    with speaking(language()):
        text = " ".join(map(str, [table.name, *table.columns, *table.remarks, *labels, *cells]))
    return set(re.findall(r"[A-Za-z]\w*", text, re.ASCII)) - CODE


@pytest.mark.parametrize("each", ["", "for each 灯"])
@pytest.mark.parametrize(
    "view", [name for name in BUILT_IN.views if name not in ("residuals", "unfamiliar")]
)
def test_views_of_a_classifier(view, each):
    spec = f"{SETTINGS}; show {'rows(FP)' if view == 'rows' else view} {each}"
    (model,) = run(spec, scored(), judging=False).models
    # The names of settings, and the name that stands for the file of a table in memory.
    allowed = {
        "summary": {"truth", "score"},
        "mistakes": {"prediction", "the", "table"},
        "suspect_labels": {"the", "table"},
        "rows": {"prediction", "the", "table"},
    }.get(view, set())
    assert model.shown
    assert set().union(*map(english, model.shown)) <= allowed


def test_unfamiliar(project):
    write("旧.csv", "地\n东\n")
    (model,) = run(f'{SETTINGS}; show unfamiliar("旧.csv")', scored(), judging=False).models
    assert model.shown[0].rows and english(model.shown[0]) <= {"csv", "id"}


def test_residuals():
    spec = 'truth = "真"; prediction = "测"; unit = "米"; show residuals'
    (model,) = run(spec, {"真": [1.5, 2.5], "测": [1.0, 3.5]}, judging=False).models
    assert english(model.shown[0]) == set()
