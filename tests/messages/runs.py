"""Inputs that make the product say as many different things as it can."""

# Made-up names in the code that hints and help offer.
IN_HINTS = (
    "s3:// gs:// gcs:// abfs:// abfss:// hdfs:// viewfs:// predictions.csv amount COLUMN FILE VALUE"
)
# What a library says of a damaged file is quoted as it is.
FROM_LIBRARIES = "Expecting value: line 1 column 1 (char 0)"

# For specs/data/line_audit.csv.
RESULTS = {
    "cover": """
        title = "验收"; about { 供应商 = "甲"; 批次 = 7 }; signers = ["编制", "批准"]
        slice 夜 = shift == "night"; let 代价 = 10 * FN + FP
        require 代价[夜] <= 9999 and NPV >= 1%; require F1[夜] >= 1% for each camera
        show "夜班": recall[夜], n[夜]
    """,
    "margins": """
        require FN <= 3; require FN <= 300; require n >= 2000; require accuracy >= 50%
        require recall == 100%; require 90% <= precision <= 95%; warn FP <= 1; require FPR <= 1%
        require confused("ok", "defect") <= 1; require AUC >= 0.5
    """,
    "groups": """
        exclude material == "brass"
        require recall >= 90% for each camera, shift where n >= 130
        require accuracy >= 1% for each camera; require n >= 2 for each id
        require recall >= 90% for each camera where n > 9999
        require gap(recall for each camera where n > 260) <= 1%; require recall >= 1% for each class
        show recall for each camera where n > 260 at 95% confidence
    """,
    "confidence": """
        require recall >= 88% at 95% confidence; require 50% <= precision at 95% confidence
        require accuracy >= majority.accuracy at 95% confidence
        require F1 >= 0.8 at 90% confidence; require AUC >= 0.9 at 90% confidence
        require FNR <= 5% for each camera at 95% confidence; show recall at 95% confidence
    """,
    "subjects": """
        subject = "material"; require recall >= 60% for each camera at 95% confidence
        require MCC >= 0.5 at 95% confidence; require AUC >= 0.9 at 95% confidence
        require mean(accuracy for each material) >= 50% at 95% confidence
        require min(recall for each camera) >= 1% at 95% confidence
        show brier at 95% confidence; show recall for each shift at 95% confidence
    """,
    "samples": """
        subject = "material"; require pass_at(k = 999) >= 1%; require std(score) <= 1
        require pass_at(k = 2) >= 1% at 95% confidence; require KS >= 0.1
        require std(recall for each camera in ["east"]) <= 1%; show rows[camera contains "east"]
    """,
    "sets": """
        multilabel = "|"; require micro_F1 >= 50% at 95% confidence; require hamming_loss <= 90%
        require micro_recall >= 1% for each id; show summary, mistakes
    """,
    "means": """
        require mean(score, range = [0, 1]) >= 0.33 at 95% confidence
        require log_loss(cap = 0.1) <= 0.099 for each camera; max_weight = 1
        require recall(weight = score) >= 50% at 95% confidence
    """,
    "cautions": """
        cautions = "block"; classes = ["ok", "defect", "甲"]; require macro_recall >= 1%
        require "乙": recall >= 1% for each camera, shift; require recall[score > 0.9] >= 1%
        require accuracy >= 1% for each id where negatives < 1
        accept "small-group" for "乙" because "丙"; accept "duplicate-id" because "丙"
    """,
    "waivers": """
        require "甲": recall >= 99% for each camera; require "乙": FN <= 1; require "丙": FN <= 999
        waive "甲" for camera == "east" until "2999-01-31" because "丁" while recall >= 1%
        waive "甲" until "2998-01-31" because "丁" while recall >= 98%
        waive "甲" for camera == "无" until "2999-01-31" because "丁"
        waive "乙" until "2999-01-31" because "丁"; waive "乙" until "2020-01-31" because "丁"
        waive "丙" until "2999-01-31" because "丁"
        require "戊": recall >= 99% for each camera
        waive "戊" for camera != "无" until "2999-01-31" because "丁" while n >= 2
    """,
    "many models": """
        param 机 = "east"; require recall[camera == 机] >= 50%; require FN <= 999
        model 甲 { threshold = 0.2 }; model 乙 { threshold = 0.3 }; model 丙 { threshold = 0.4 }
        model 丁 { threshold = 0.5 }; model 戊 { threshold = 0.6 }; model 己 { threshold = 0.7 }
        model 庚 { threshold = 0.8 }; judge 甲, 乙, 丙, 丁, 戊, 己, 庚
    """,
    "attempts": """
        attempts = 3; require quantile(score, 99.9%) <= 1 at 95% confidence
        show median(score) at 95% confidence
    """,
    "anytime": """
        anytime = true; require recall >= 88% at 95% confidence
        model 甲 { threshold = 0.2 }; model 乙 { threshold = 0.9 }; judge 甲, 乙
    """,
    "relabelled": """
        relabel "丙" as "defect"; relabel prediction missing as "无"; require FN <= 3
    """,
    "logic": """
        slice 无 = score > 2; param 限 = 3; let 代价 = 10 * FN + FP
        require recall[无] >= 50%; require not (FN <= 限 or FP > 2); require 代价 / n[无] <= 1
        require recall[night] >= precision; require recall(specificity = 90%) >= 50%
        show FN <= 3, 代价, recall[无], recall(top = 10), sqrt(0 - n)
    """,
    "models": """
        model 甲 { threshold = 0.2 }; model 乙 { threshold = 0.9 }; judge 甲, 乙, 丙
        model 丙 = any(甲, 乙)
        require recall >= 80%; warn FP <= 1; require FN <= 90 for each camera; show confusion
    """,
}

# Any other view is shown bare, on line_audit.csv.
VIEWS = {
    "listings": (
        "line_audit.csv",
        'positive = "defect"; show suspect_labels(with = [camera]), confusion("ok")\n'
        "show recall for each camera, shift, material",
    ),
    "residuals": ("temperatures.csv", 'unit = "°C"; show residuals, summary, mistakes, weak_spots'),
    "rows": ("line_audit.csv", 'positive = "defect"; show rows(FN), rows(TN, limit = 2)'),
    "weak_spots": ("line_audit.csv", 'positive = "defect"; show weak_spots, weak_spots(FNR)'),
    "explanation": (
        "line_audit.csv",
        'positive = "defect"; show explanation, explanation("P0002")',
    ),
    "unfamiliar": ("line_audit.csv", 'show unfamiliar("line_audit.csv")'),
    "top_confusions": ("plants.csv", "show top_confusions, summary"),
}

_ANY = "require accuracy >= 50%"
_HEAD = "truth,prediction\n"
_JOINED = f'labels = "乙.csv"; {_ANY}'
# A spec and its files, of which the first is the data.
_RANKED, _ITEMS = 'query = "甲"; require MRR >= 0.5', "甲,id,truth,score\n1,乙,1,2\n"
BAD_DATA = {
    "hidden column": ("param 甲 = 2; require mean(甲) <= 甲", {"甲.csv": "甲\n9\n"}),
    "item twice": (_RANKED, {"甲.csv": _ITEMS + "1,乙,0,1\n"}),
    "no grade": (_RANKED, {"甲.csv": _ITEMS + "1,丙,高,1\n"}),
    "split query": (f"{_RANKED} for each id", {"甲.csv": _ITEMS + "1,丙,0,1\n"}),
    "dropped query": (
        f'labels = "乙.csv"; {_RANKED}',
        {"甲.csv": _ITEMS, "乙.csv": _ITEMS + "2,乙,1,2\n"},
    ),
    "marks as labels": (
        'multilabel = "|"; require micro_F1 >= 50%',
        {"甲.csv": _HEAD + "1|0|1,0|1|0\n"},
    ),
    "a hidden column": (
        "param score = 0.5; require mean(score) >= score",
        {"甲.csv": "truth,score\n1,0.9\n"},
    ),
    "no file": (_ANY, {}),
    "empty": (_ANY, {"甲.csv": ""}),
    "no rows": (_ANY, {"甲.csv": _HEAD}),
    "ragged": (_ANY, {"甲.csv": _HEAD + "1,1\n1,0,1\n0,0\n"}),
    "wrong total": (f'matrix = "truth down"; {_ANY}', {"甲.csv": ",甲,合计\n甲,1,2\n"}),
    "shares in a matrix": (f'matrix = "truth down"; {_ANY}', {"甲.csv": ",甲,乙\n甲,0.5,0.5\n"}),
    "open quote": (_ANY, {"甲.csv": _HEAD + '1,1\n"1,0\n0,0\n'}),
    "column twice": (_ANY, {"甲.csv": "truth,truth,prediction\n1,0,1\n"}),
    "escaped quote": (_ANY, {"甲.csv": _HEAD + '"1\\",1",1\n'}),
    "blanks": (_ANY, {"甲.csv": "甲 乙\n1 1\n"}),
    "no header": (_ANY, {"甲.csv": "1,1\n0,0\n"}),
    "header elsewhere": (f"header = 9; {_ANY}", {"甲.csv": _HEAD + "1,1\n"}),
    "other columns": (f'columns = ["甲"]; {_ANY}', {"甲.csv": "甲,乙\n乙,乙\n"}),
    "no truth": (_ANY, {"甲.csv": "甲,乙\n1,1\n"}),
    "blank truth": (_ANY, {"甲.csv": _HEAD + "1,1\n,0\n"}),
    "blank prediction": (_ANY, {"甲.csv": _HEAD + "1,1\n0,\n"}),
    "other labels": (_ANY, {"甲.csv": _HEAD + "甲,1\n乙,0\n"}),
    "decorated": (
        'positive = "甲"; require FN <= 1',
        {"甲.csv": _HEAD + "甲,甲\n甲（丙）,乙\n乙,乙\n"},
    ),
    "new name": (f'relabel "甲" as "丙"; {_ANY}', {"甲.csv": _HEAD + "甲,甲\n乙,乙\n"}),
    "question marks": (_ANY, {"甲.csv": _HEAD + "??,??\n"}),
    "no positive": ("require recall >= 50%", {"甲.csv": _HEAD + "甲,甲\n乙,乙\n"}),
    "no such class": ('positive = "丙"; require FN <= 1', {"甲.csv": _HEAD + "甲,甲\n乙,乙\n"}),
    "no such slice": ("require n[夜] >= 1", {"甲.csv": _HEAD + "1,1\n0,0\n"}),
    "no scores": ("require AUC >= 0.6", {"甲.csv": _HEAD + "1,1\n0,0\n"}),
    "text for a score": ("require AUC >= 0.6", {"甲.csv": "truth,score\n1,0.9\n0,低\n"}),
    "no probability": ("require log_loss <= 1", {"甲.csv": "truth,score\n1,9\n0,0.1\n"}),
    "negative weight": (f'weight = "重"; {_ANY}', {"甲.csv": "truth,prediction,重\n1,1,-1\n"}),
    "encoding": (f'encoding = "utf-8"; {_ANY}', {"甲.csv": (_HEAD + "甲,乙\n").encode("gbk")}),
    "binary": (_ANY, {"甲.csv": bytes(range(32)) * 9}),
    "json": (_ANY, {"甲.jsonl": '{"truth": 1, "prediction": 1}\n{"truth": \n'}),
    "several lists": (_ANY, {"甲.json": '{"甲": [{"truth": 1}], "乙": [{"truth": 0}]}'}),
    "lists as classes": ("require kappa >= 0.5", {"甲.csv": _HEAD + '"[1, 2]",[]\n[],[]\n'}),
    "a short list of scores": (
        f'scores = softmax("甲"); {_ANY}',
        {"甲.csv": 'truth,甲\n1,"[1, 2]"\n0,"[2, 1]"\n0,[3]\n'},
    ),
    "scores in no order": (f'scores = "甲"; {_ANY}', {"甲.csv": 'truth,甲\n乙,"[1, 2]"\n'}),
    "unmatched id": (
        _JOINED,
        {"甲.csv": "id,prediction\n1,1\n2,0\n", "乙.csv": "id,truth\n1,1\n3,0\n"},
    ),
    "repeated id": (
        _JOINED,
        {"甲.csv": "id,prediction\n1,1\n1,0\n", "乙.csv": "id,truth\n1,1\n2,0\n"},
    ),
    "no id": (_JOINED, {"甲.csv": "prediction\n1\n0\n", "乙.csv": "truth\n1\n0\n1\n"}),
}

# A spec, and the parts of a folder that raise cautions.
DOUBTFUL = (
    f'{_ANY}; require n[甲 == "乙"] <= 9',
    dict.fromkeys(
        ["001-of-002.csv", "丙.csv", "丙 (1).csv"],
        "truth,prediction,甲\n1,1,乙\n0,0,乙（丁）\n/,/,乙\n",
    ),
)

WRONG_CALLS = [
    "chek",
    "check",
    "check 无.eval",
    "check gate.eval",
    "check .",
    "check gate.eval zz://无",
    "check gate.eval audit.csv --format",
    "check gate.eval audit.csv --format 无",
    "check gate.eval audit.csv --strct",
    "check gate.eval audit.csv --jobs 无",
    "check gate.eval audit.csv --set 无",
    "check gate.eval audit.csv --set 无=1",
    "check gate.eval audit.csv --report audit.csv",
    "diff gate.eval",
    "diff gate.eval .",
    "init",
    "init audit.csv --output gate.eval",
    "plan",
    "plan gate.eval",
    "plan gate.eval --expect 无",
]

# For `diff`, in both directions.
OLD_SPEC = """
    cautions = "block"; threshold = 0.5; model 甲 = "甲.csv"; slice 夜 = 时 > 20
    require accuracy >= 90%; require FN < 3; require FPR <= 5% at 95% confidence; require n[夜] > 9
    require AUC >= 0.9; require NPV >= 90%; require MCC > 0.5; accept "too-good" because "甲"
    require "丙": recall >= 80% for each 地 ; waive "丙" until "2999-01-01" because "甲"
"""
NEW_SPEC = """
    threshold = 0.4; model 甲 = "乙.csv"; model 乙; judge 乙; slice 夜 = 时 > 21; exclude 地 == "丁"
    require accuracy >= 95%; warn FN <= 3; require FPR <= 6% at 90% confidence; require n[夜] > 9
    require AUC >= 0.9 at 95% confidence; require NPV >= 90% at 95% confidence
    require "丙": recall >= 80% for each 地
    waive "丙" for 地 == "甲" until "2999-02-01" because "乙" while FN < 9
"""

SESSION = """\
positive = "defect"
:columns
recall[night]
slice 暗 = camera == "east" and shift == "night"
require recall >= 95%
:why
:export 漏.csv
threshold = 0.2
:undo
AUC
:why
n, recall for each camera
:spec
:check
:save 甲.eval
:read 甲.eval
:load audit.csv
:load 无.csv
:lod
recal
"""
