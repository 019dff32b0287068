"""Findings built by hand, since that is all that a renderer gets."""

from datetime import date
from fractions import Fraction

from evaldsl.base.diagnostics import Span, error, note
from evaldsl.base.report import (
    Confidence,
    Cover,
    Fact,
    Findings,
    Limit,
    ModelReport,
    Plot,
    Requirement,
    Result,
    ShownValue,
    Table,
    Waiver,
)
from evaldsl.messages import msg

SPEC = """\
positive = "需要检查"
require "漏报要少": FN <= 3
require accuracy[night] >= 0.85
require accuracy >= 85% for each camera where n >= 30
require recall >= 80% at 95% confidence
require recall >= baseline.recall - 1% at 95% confidence
require precision[fog] >= 50%
warn cost <= 40
show recall, confusion, roc
"""
AT_LEAST_85 = (Limit(">=", Fraction(17, 20)),)
READING = (
    Fact("data", "predictions.csv (CSV)"),
    Fact("truth", 'column "真实"'),
    Fact("positive", "需要检查"),
    Fact("[night]", 'light == "night"'),
)


def span(text, source=SPEC, file="gate.eval"):
    start = source.index(text)
    return Span(file, source, start, start + len(text))


def requirement(text, line, *results, title=None, level="require", file="gate.eval"):
    """Each of `results` holds the fields of a Result that do not repeat the requirement's."""
    name = title or text
    built = (Result(name, level, line, **{"group": None, **fields}) for fields in results)
    return Requirement(name, text, level, file, line, tuple(built))


def accuracy(correct, rows, **more):
    spare = correct - -(-rows * 17 // 20)
    return {
        "status": "pass" if spare >= 0 else "fail",
        "value": Fraction(correct, rows),
        "working": f"{correct}/{rows} = {100 * correct / rows:.3g}%",
        "rows": rows,
        "margin": f"{spare} rows to spare" if spare >= 0 else f"{-spare} more correct rows needed",
        "style": "share",
        "limits": AT_LEAST_85,
        **more,
    }


def count(value, limit, **more):
    status = "pass" if value <= limit else "fail"
    return {"status": status, "value": value, "limits": (Limit("<=", limit),), **more}


def skipped(camera):
    return {"group": {"camera": camera}, "status": "skipped", "reason": "n >= 30 does not hold"}


FEW_MISSES = requirement(
    "FN <= 3", 2, count(2, 3, working="2", rows=20, margin="1 miss to spare"), title="漏报要少"
)
NIGHT = requirement("accuracy[night] >= 0.85", 3, accuracy(60, 100))
CAMERAS = requirement(
    "accuracy >= 85% for each camera where n >= 30",
    4,
    accuracy(190, 200, group={"camera": "a"}),
    accuracy(80, 100, group={"camera": "b"}),
    accuracy(261, 300, group={"camera": "c"}),
    skipped("d"),
    accuracy(28, 40, group={"camera": "东门"}),
    skipped(None),
)
CONFIDENT = requirement(
    "recall >= 80% at 95% confidence",
    5,
    {
        "status": "inconclusive",
        "value": Fraction(9, 10),
        "working": "18/20 = 90%",
        "rows": 20,
        "reason": "the limit lies between the bounds",
        "margin": "about 41 more positives would settle it",
        "style": "share",
        "limits": (Limit(">=", Fraction(4, 5)),),
        "confidence": Confidence(Fraction(19, 20), (0.7174, 0.9819), "Clopper–Pearson", True),
    },
)
NO_WORSE = requirement(
    "recall >= baseline.recall - 1% at 95% confidence",
    6,
    {
        "status": "pass",
        "value": Fraction(9, 10),
        "working": "18/20 = 90%",
        "rows": 20,
        "style": "share",
        "limits": (Limit(">=", Fraction(49, 100)),),
        "confidence": Confidence(
            Fraction(19, 20),
            (0.11, 0.62),
            "worst-case row",
            False,
            "recall - baseline.recall",
            Fraction(2, 5),
            Fraction(-1, 100),
        ),
    },
)
FOG = requirement(
    "precision[fog] >= 50%",
    7,
    {"status": "undefined", "reason": "no row in `fog` was predicted 需要检查"},
)
COST = requirement("cost <= 40", 8, count(48, 40, rows=1000), level="warn")

RECALL = ShownValue("recall", Fraction(9, 10), working="18/20 = 90%", style="share")
CONFUSION = Table(
    "confusion",
    ("truth", "需要检查", "正常"),
    (("需要检查", 18, 2), ("正常", 28, 952)),
    ("text", "number", "number"),
    "matrix",
)
BY_CAMERA = Table(
    "n, recall, MCC for each camera",
    ("camera", "n", "recall", "MCC"),
    (("东门", 1200, Fraction(2, 3), 0.5), ("b", 40, Fraction(9, 10), -0.1234), (None, 3, None, 1)),
    ("text", "number", "share", "number"),
    "groups",
)
_CURVE = ((0.0, 0.0), (0.0, 0.3), (0.1, 0.7), (0.4, 0.9), (1.0, 1.0))
ROC = Table(
    "roc",
    ("FPR", "recall"),
    _CURVE,
    ("share", "share"),
    remarks=("AUC is 0.86.",),
    plot=Plot("FPR", "recall", {"roc": _CURVE}, True, (0, 1), (0, 1), ((0, 0), (1, 1))),
)
CHOICE = Table(
    "threshold 0.42, chosen on validation.csv",
    ("", "validation", "judged"),
    (("10 * FN + FP", 31, 48), ("alerts", 44, 46)),
    ("text", "number", "number"),
)
SMALL_GROUP = note(
    "small-group",
    "recall rests on 20 rows: one row moves it by 5 points",
    "add `at 95% confidence`",
    span("recall >= 80%"),
)
MISSPELT = error(
    "unknown-name",
    "there is no metric `recal`",
    "did you mean `recall`?",
    span("recal", 'require "漏报要少": recal >= 90%'),
)


def model(verdict, *requirements, name="candidate", **more):
    return ModelReport(name, verdict, 1000, None, requirements, **{"reading": READING, **more})


def judged(verdict, *requirements, shown=(), **more):
    models = (model(verdict, *requirements, shown=shown),)
    return Findings(verdict, models, spec_file="gate.eval", spec_text=SPEC, **more)


def showing(*items):
    return Findings(None, (model(None, shown=items),))


def many_groups(size):
    """One group in ten fails, the last of them worst."""
    results = (
        accuracy(840 - at * 800 // size if at % 10 == 9 else 900, 1000, group={"shop": f"s{at}"})
        for at in range(size)
    )
    return judged("rejected", requirement("accuracy >= 85% for each shop", 1, *results))


def large_matrix(size):
    """Each class is right five times, and the last is taken for the one before it."""
    names = [f"c{at}" for at in range(size)]
    rows = [[name, *[0] * at, 5, *[0] * (size - at - 1)] for at, name in enumerate(names)]
    rows[-1][-2] = 7
    styles = ("text", *["number"] * size)
    return Table("confusion", ("truth", *names), tuple(map(tuple, rows)), styles, "matrix")


def saying(text):
    """`text` wherever a user's text can appear: bare, and inside every message."""
    said = msg("{text}", text=text)
    bounds = Confidence(Fraction(19, 20), (0.5, 0.7), said, True, text, 0, 0)
    failing = accuracy(6, 10, working=said, margin=said, reason=said, confidence=bounds)
    grouped = [
        {**failing, "group": {text: text}},
        accuracy(9, 10, group={text: text + "!"}),
        {"group": {text: text + "?"}, "status": "skipped", "reason": said},
    ]
    requirements = (
        requirement(text, 1, failing, file=text),
        requirement(text + " for each", 2, *grouped, title=text, file=text),
    )
    plot = Plot(text, said, {said: _CURVE, text + "!": _CURVE})
    table = Table(said, (text, said), ((text, 1), (said, 2)), ("text", "number"), remarks=(said,))
    shown = (ShownValue(text, None, said), table._replace(plot=plot), table._replace(kind="matrix"))
    facts = (Fact(text, said), Fact(said, text))
    waiver = Waiver(text, text, date(2099, 1, 31), text, text, text, 1, 1)
    requirements = (requirements[0]._replace(waivers=(waiver,)), requirements[1])
    first = model("rejected", *requirements, name=text, shown=shown, reading=facts, choice=table)
    place = Span(text, text, 0, len(text))
    diagnostics = (error("syntax", said, said, place), note("small-group", said, said, place))
    second = first._replace(name=text + "!", reading=())
    found = Findings("rejected", (first, second), diagnostics, False, facts, text, text, (text,))
    return found._replace(cover=Cover(text, (Fact(text, text),), (text,)))


APPROVED = judged("approved", FEW_MISSES, COST)
REJECTED = judged(
    "rejected",
    *(FEW_MISSES, NIGHT, CAMERAS, CONFIDENT, NO_WORSE, FOG, COST),
    shown=(
        RECALL,
        ShownValue("精确率[fog]", None, "no row is in `fog`"),
        BY_CAMERA,
        CONFUSION,
        ROC,
    ),
    diagnostics=(SMALL_GROUP,),
    given=(Fact("--model baseline", "production.csv"),),
    files=("gate.eval", "predictions.csv", "production.csv"),
)
UNDECIDED = judged("undecided", FEW_MISSES, CONFIDENT, FOG)
STRICT_WARNING = judged("rejected", FEW_MISSES, COST, strict=True)
STRICT_NOTE = judged("undecided", FEW_MISSES, diagnostics=(SMALL_GROUP,), strict=True)
SEVERAL = Findings(
    "rejected",
    (
        model("rejected", FEW_MISSES, NIGHT, CAMERAS, COST, name="old", confusion=CONFUSION),
        model(
            "approved",
            FEW_MISSES,
            requirement(NIGHT.text, 3, accuracy(91, 100)),
            CAMERAS._replace(results=CAMERAS.results[0:3:2]),
            requirement(COST.text, 8, count(12, 40), level="warn"),
            name="新模型",
            reading=(Fact("data", "new.csv (CSV)"), *READING[1:]),
            choice=CHOICE,
        ),
    ),
    spec_file="gate.eval",
    spec_text=SPEC,
)
BROKEN = Findings("error", diagnostics=(MISSPELT,), spec_file="gate.eval")
ALL = {
    "approved": APPROVED,
    "rejected": REJECTED,
    "undecided": UNDECIDED,
    "strict-warning": STRICT_WARNING,
    "strict-note": STRICT_NOTE,
    "several": SEVERAL,
    "broken": BROKEN,
    "shown": showing(RECALL, CONFUSION),
    "clean-lint": Findings(None),
}
