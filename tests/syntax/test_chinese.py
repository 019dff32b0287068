"""A spec in Chinese means what the same spec means in English."""

import pytest

from evaldsl.base.chinese_names import BUILT_IN_NAMES
from evaldsl.messages import speaking
from evaldsl.metrics import BUILT_IN
from evaldsl.repl.completion import complete
from evaldsl.repl.help import help_lines
from evaldsl.repl.highlighting import highlighted
from evaldsl.repl.vocabulary import Vocabulary
from evaldsl.session import Column
from evaldsl.syntax.keywords import IN_ENGLISH
from evaldsl.syntax.parser import parse
from evaldsl.syntax.spellings import Usual
from tests.project import evaldsl, write

ROWS = """实际,分,相机,夜间,排除,confidence
坏,0.9,甲,1,0,1
坏,0.4,甲,0,0,1
好,0.6,甲,1,0,1
坏,0.7,乙,1,0,1
好,0.1,乙,0,0,0
好,0.2,乙,1,1,1
"""
HEAD = '数据 = "行.csv"; 真实列 = "实际"; 分数列 = "分"; 正类 = "坏"; 阈值 = 0.5\n'
ENGLISH_HEAD = 'data = "行.csv"; truth = "实际"; score = "分"; positive = "坏"; threshold = 0.5\n'


@pytest.fixture(autouse=True)
def data(project):
    write({"行.csv": ROWS})


def numbers(spec):
    outcome = evaldsl("check", "-e", spec, "--format", "json")
    assert outcome.status != 2, outcome.out
    (model,) = outcome.json["models"]
    keys = ("level", "group", "status", "exact", "bounds")
    results = [[each[key] for key in keys] for each in model["results"]]
    return results, [each.get("rows") or each["value"] for each in model["shown"]]


@pytest.mark.parametrize(
    ("chinese", "english"),
    [("要求 漏检率 ≤ 10% 且 过杀率 < 1 或 样本数 > 9", "require FNR <= 10% and FPR < 1 or n > 9"),
     ("定义 代价 = 10 * 假负例 + 假正例；要求 代价 ≤ 11；警告 真负例 > 2",
      "let cost = 10 * FN + FP; require cost <= 11; warn TN > 2"),
     ("切片 暗 = 夜间 且 相机 == “甲”\n要求 准确率[暗] > 0.6",
      'slice s = 夜间 and 相机 == "甲"; require accuracy[s] > 0.6'),
     ("排除 排除 == 1\n排除 confidence < 1\n要求 排除数 < 2",
      "exclude 排除 == 1; exclude confidence < 1; require excluded < 2"),
     ("要求 检出率 > 0.1\n  对每个 相机\n  其中 正例数 > 1\n  置信水平 90%",
      "require recall > 0.1 for each 相机 where positives > 1 at 90% confidence"),
     ("要求 召回率 > 0.1 且\n 精确率 > 0.9\n 或 F1分数 > 0.7",
      "require recall > 0.1 and precision > 0.9 or F1 > 0.7"),
     ("要求 最小值(召回率 对每个 相机) + 最大值(分) + 最大值(真正例, 1) > 9",
      "require min(recall for each 相机) + max(分) + max(TP, 1) > 9"),
     ("要求 样本数 > 9; 显示 混淆矩阵, 样本明细(假负例), 阈值扫描",
      "require n > 9; show confusion, rows(FN), sweep")],
)  # fmt: skip
def test_it_means_the_same(chinese, english):
    assert numbers(HEAD + chinese) == numbers(ENGLISH_HEAD + english)


def test_models():
    def verdicts(spec):
        found = evaldsl("check", "-e", spec, "--format", "json").json["models"]
        return {each["name"]: each["verdict"] for each in found}

    spec = "模型 宽 { 阈值 = 0.3 }\n模型 严 { 阈值 = 0.8 }\n评判 宽, 严\n要求 漏检 < 1"
    assert verdicts(HEAD + spec) == {"宽": "approved", "严": "rejected"}


@pytest.mark.parametrize(
    ("english", "chinese"),
    [('truth = "recall"  # n', '真实列 = "recall"  # n'), ("# require n", "# require n"),
     ("require accuracy > majority.accuracy", "要求 准确率 > majority.准确率"),
     ("require recall >= 90% at 95% confidence", "要求 召回率 >= 90% 置信水平 95%"),
     ("show n, AUC for each summary", "显示 样本数, AUC 对每个 summary"),
     ("require share(correct) > 0.9 for each month(n)", "要求 占比(correct) > 0.9 对每个 month(n)"),
     ("require share(`a for each b`) > 0.9", "要求 占比(`a for each b`) > 0.9"),
     ("show n for each `a at b confidence`", "显示 样本数 对每个 `a at b confidence`")],
)  # fmt: skip
def test_what_evaldsl_writes_is_in_the_readers_words_but_for_columns(english, chinese):
    assert str(Usual(english)) == english
    with speaking("zh"):
        assert str(Usual(english)) == chinese


def test_tables_name_metrics_in_chinese_but_not_for_programs():
    call = ("show", "-e", f"{HEAD}概览; 阈值扫描")
    text = evaldsl(*call, "--lang", "zh").out
    assert "召回率" in text and "recall" not in text and "truth" not in text
    english, chinese = (
        [(table["columns"], table["rows"]) for table in outcome.json["models"][0]["shown"]]
        for outcome in (evaldsl(*call, "--format=json", "--lang", each) for each in ("en", "zh"))
    )
    assert chinese == english


def test_every_metric_and_view_has_a_chinese_name():
    assert set(BUILT_IN_NAMES) == {*BUILT_IN.metrics, *BUILT_IN.views}
    for name, words in BUILT_IN_NAMES.items():
        for word in words:
            (show,), mistakes = parse(word, looking=True)
            assert (BUILT_IN.find(show.items[0].key).name, mistakes) == (name, [])


@pytest.mark.parametrize("word", [*IN_ENGLISH, "漏检率", "阈值"])
def test_the_specs_own_names_win(word):
    results, _ = numbers(f"{HEAD}let {word} = TP\nrequire (\n{word} + 1) == 3")
    assert results[0][2] == "pass"


def test_a_column_named_as_a_keyword_may_start_a_line():
    assert (
        numbers(HEAD + "require n[\n排除 not in [1] and\n排除 contains '0'] == 5")[0][0][2]
        == "pass"
    )


@pytest.mark.parametrize("typed", ["要求 (TP + FP) > 1", "排除 confidence < 1", "排除 not 夜间"])
def test_the_repl_takes_them_for_statements(typed):
    (statement,), mistakes = parse(typed, looking=True)
    assert type(statement).__name__ in ("Requirement", "Exclude")
    assert not mistakes


@pytest.mark.parametrize(
    ("spec", "said"),
    [("要求召回率>=90%", "`要求 召回率`"), ("定义代价 = FN", "`定义 代价`"),
     ("要求 FN<=3且FP<=5", "`且 FP`"), ("要求 FN<=3 对每个相机", "`对每个 相机`"),
     ("要求 FN<=3 对每个 相机其中 n>1", "`相机 其中`"),
     ("要求 召回率>0.5 置信水平95%", "`置信水平 95`"),
     ("要求 n[夜间且甲] > 1", "`夜间 且 甲`"), ("显示 召回率对每个相机", "`召回率 对每个 相机`"),
     ("要求 FN<=3 要求 FP<=5", "on a new line"), ("要求 FN > 1 且 < 3", "name the metric again"),
     ("要求 FN<=3 其中 夜间", "only follows `for each`"), ('要求 "甲" FN<=3', "after the title"),
     ("要求 FN<=3 置信水平 95% 对每个 相机", "in this order"), ("要球 FN<=3", "`要求`"),
     ("阀值 = 0.5", "`阈值`"), ("要求 招回率 > 0.5", "`召回率`"), ("positive = 1", "already set"),
     ("要求 FN 不超过 3", "`<=`"), ("要求 TP 大于3", "`>`"), ("要求 模型准确率 > 0", "`准确率`"),
     ("签批人 = “甲”、“乙”", "square brackets"), ("要求 FNR <= 5% 置信度 95%", "a confidence is"),
     ('豁免 "甲"', "`waive`"), ("标题 = 验收", "`标题` takes text"),
     ("模型宽 = any(a, b)", "`模型 宽`"),
     ("要求 误检率 <= 5%", "FPR"), ("要求 精度 >= 5%", "`准确率`")],
)  # fmt: skip
def test_hints(spec, said):
    outcome = evaldsl("check", "-e", f"{HEAD}要求 n > 1\n{spec}")
    assert outcome.status == 2
    assert said in " ".join(outcome.err.split())


def test_a_spec_that_notepad_gave_another_ending_is_found():
    write({"新.eval.txt": "", "旧.eval": ""})
    assert "did you mean 新.eval.txt?" in evaldsl("check", "新.eval").err


def test_the_caller_may_give_a_setting_in_chinese():
    given = ("--set=真实列=实际", "--set=分数列=分", "--set=正类=坏", "--set=阈值=0.3")
    assert evaldsl("check", "-e", "要求 假负例 == 0", "行.csv", *given).status == 0


def test_the_repl_saves_what_was_typed():
    assert evaldsl("repl", stdin=f"{HEAD}要求 样本数 > 1\n:save 新.eval\n").status == 0
    with open("新.eval", encoding="utf-8") as saved:
        assert {'正类 = "坏"', "要求 样本数 > 1"} <= set(saved.read().splitlines())
    assert evaldsl("check", "新.eval").status == 0


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("要", "要求 "), ("正", "正类 = "), ("正类 = ", '"坏"'), ("要求 漏", "漏检率"),
     ("混淆", "混淆矩阵"),
     ("要求 召回率 > 0.9 对", "对每个 "), ("要求 召回率 > 0.9 对每个 ", "相机"),
     ("要求 召回率 > 0.9 对每个 相机 其", "其中 "), ("要求 召回率 > 0.9 置", "置信水平 95% "),
     ("要求 FN < 3 且 假", "假正例"), ("排除 ", "相机"), ("样本明细(假", "假负例"),
     ("要求 最小值(召回率 对", "对每个 "), (":help 混", "混淆矩阵")],
)  # fmt: skip
def test_completion(typed, offered):
    known = Vocabulary((Column("相机", None, "text", ("甲", "乙")),), (("坏", 3),))
    assert offered in [each.text for each in complete(typed, known)]


@pytest.mark.parametrize(("language", "offered"), [("en", "require "), ("zh", "要求 ")])
def test_before_anything_is_typed_completion_offers_the_readers_words(language, offered):
    with speaking(language):
        found = {each.text for each in complete("", Vocabulary())}
    assert found & {"require ", "要求 "} == {offered}


@pytest.mark.parametrize(
    ("chinese", "english"),
    [("漏检率", "FNR"), ("ROC曲线", "roc"), ("正类", "positive"), ("对每个", "for each"),
     ("置信水平", "at 95% confidence"), ("要求", "require")],
)  # fmt: skip
def test_help(chinese, english):
    lines = help_lines(chinese, 80, BUILT_IN)
    assert lines == help_lines(english, 80, BUILT_IN)
    assert chinese in "".join(lines)


def test_highlighting():
    parts = highlighted("正类 = 1; 要求 召回率[排除 且 夜间] 对每个 相机 置信水平 95%", BUILT_IN)
    assert [(style, text) for style, text in parts if style not in ("", "number")] == [
        ("setting", "正类"),
        ("keyword", "要求"),
        ("metric", "召回率"),
        *(("keyword", word) for word in ("且", "对每个", "置信水平")),
    ]
