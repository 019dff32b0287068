"""What the words in a column's name, or in a label, suggest. Good for a guess, never a verdict."""

import re
from collections.abc import Callable

from evaldsl.base.labels import LOOSELY, NO, YES


def _words_of(name: str) -> str:
    """`AI判定`, `aiLabel` and `ai_label` all hold the word `ai`, and `train` does not."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Za-z]+", name)).casefold()


def _holding(english: str, chinese: str = "(?!)") -> Callable[[str], bool]:
    pattern = re.compile(rf"\b(?:{english})\b|{chinese}")
    return lambda name: bool(pattern.search(_words_of(name)))


def _being(names: str) -> Callable[[str], bool]:
    """Of a nested field such as `grading.pass`, the last part counts."""
    return lambda name: bool(
        re.fullmatch(names, _words_of(name.rpartition(".")[2]).replace(" ", ""))
    )


is_of_a_model = _holding(
    "ai|aoi|y?preds?|predict(?:ed|ions?)?|y?hat|model|machine|assigned|outputs?|forecast",
    "预测|模型|算法|机器|机判|机检|自动",
)
is_of_a_person = _holding(
    "true|truth|gt|gold|actual|human|manual|expert|expected|references?|annotat[a-z]+|rater",
    "人工|复判|复检|真实|实际|标注|专家|金标准|标准答案",
)
is_an_answer = _being("answer|response|completion|回答")
is_a_pass = _being(
    "(?:is)?(?:correct|pass|passed|success|solved|resolved|exactmatch|acc)|(?:是否)?(?:正确|通过)"
)
is_an_outcome = _being("(?:test)?(?:status|result|outcome)|(?:测试)?(?:结果|状态)")
is_about_a_row = _holding(
    "correct|pass(?:ed)?|match(?:es)?|hit|right|wrong|errors?|agrees?", "正确|错误|一致|通过"
)
is_a_fault = _being("(?:is|has)?(?:error|failed|timeout|toxic|unsafe|hallucinat[a-z]+)|超时")
is_a_cost = _holding("latency|duration|ms|tokens", "延迟|耗时")
is_no_group = _holding(
    "scores?|rank|sample|epoch|trial|attempt|confidence|result|reason|status",
    "评分|分数|置信度|结果|原因",
)
is_logits = _holding("logits?")
is_a_subject = _being(
    "(?:patient|subject|user|customer|speaker|participant|question|problem|prompt)(?:id)?|taskid"
    "|(?:患者|病人|用户|客户|受试者|题目|问题)(?:id|编号|号)?"
)
is_a_query = _being("q|qid|(?:query|topic|search)(?:id)?|查询(?:id|编号)?")
is_an_item = _being(
    "[dp]id|docno|(?:doc|document|item|passage|product|chunk)(?:id)?|文档(?:id|编号)?"
)
is_relevance = _being("rel|(?:is)?relevant|relevance|grade|相关[性度]?")
is_retrieved = _holding("retrieved|recommended|recommendations|ranked|ranking", "检索|召回|推荐")
is_relevant = _holding("relevant|relevance|qrels", "相关")

SOUND, FAULTY = "ok", "ng"
_MEANINGS = {
    SOUND: {"ok", "pass", "passed", "good", "normal", "合格", "良品", "正常", "通过"},
    FAULTY: {
        *("ng", "nok", "fail", "failed", "bad", "defect", "defective", "abnormal"),
        *("不合格", "不良", "不良品", "异常", "不通过"),
    },
    "yes": YES,
    "no": NO,
}
_NUMPY_ZEROS = re.compile(r"\.0+e\+00$")  # `savetxt` writes 1 as 1.000e+00
_REMARK = re.compile(r"(?<=\S)\s*[(（].*[)）]$")


def meaning_of(label: str) -> str:
    """The same for the usual words for one verdict, with or without a remark in brackets."""
    key = LOOSELY.key(_REMARK.sub("", _NUMPY_ZEROS.sub("", label)))
    return next((meaning for meaning, words in _MEANINGS.items() if key in words), key)
