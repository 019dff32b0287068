"""The settings, and what each may hold."""

import codecs
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from evaldsl.base.chinese_names import SETTING_NAMES
from evaldsl.base.diagnostics import nearest
from evaldsl.checker.names import did_you_mean, mistake
from evaldsl.ir.spec import Settings
from evaldsl.messages import LANGUAGES, Message, msg
from evaldsl.syntax import tree
from evaldsl.syntax.keywords import IN_ENGLISH
from evaldsl.syntax.spacing import lacking_space

Holds = Literal[
    "path",
    "column",
    "columns",
    "pattern",
    "label",
    "labels",
    "threshold",
    "text",
    "lines",
    "whole",
    "positive",
    "flag",
    "separator",
]


class TextRule(NamedTuple):
    read: Callable[[str], str | None]  # the value, or None to refuse the text
    refusal: Message


class SettingDeclaration(NamedTuple):
    holds: Holds
    example: str
    help: Message
    per_model: bool = True
    choices: tuple[str, ...] = ()
    rule: TextRule | None = None
    may_be_empty: bool = False
    of_a_file: bool = False  # whether it may stand in the braces of `labels`


def _encoding(name: str) -> str | None:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return None
    return name


def _delimiter(text: str) -> str | None:
    text = "\t" if text.lower() in ("\\t", "tab") else text
    return text if len(text) == 1 and text not in '"\0' else None


def _escape(text: str) -> str | None:
    return "\\" if text in ("\\", "\\\\") else None


def _pattern(text: str) -> str | None:
    return text if text.casefold().count("{class}") <= 1 else None


_own = SettingDeclaration
_shared = partial(SettingDeclaration, per_model=False)
_of_a_file = partial(SettingDeclaration, of_a_file=True)

SETTINGS = {
    "data": _shared("path", '"predictions.csv"', msg("The prediction file, a folder or a glob.")),
    "labels": _shared("path", '"truth.csv"', msg("A second file with the truth, joined by id.")),
    "truth": _own("column", '"y_true"', msg("The column of true values.")),
    "prediction": _own("column", '"y_pred"', msg("The column of predicted values.")),
    "score": _own(
        "column",
        '"probability"',
        msg("The positive class's score column. A logit takes sigmoid(…)."),
    ),
    "scores": _own(
        "pattern",
        '"prob_{class}"',
        msg("A score column per class, or one column of lists. Logits take softmax(…)."),
        rule=TextRule(_pattern, msg("`scores` cannot have {{class}} twice")),
    ),
    "correct": _own(
        "column", '"passed"', msg("A yes/no column that says whether the row is right.")
    ),
    "id": _of_a_file("columns", '"sample_id"', msg("The column, or columns, that name a row.")),
    "query": _of_a_file("column", '"query_id"', msg("The column that names a ranking's queries.")),
    "retrieved": _own(
        "column", '"retrieved"', msg("A column with the list of each query's items, best first.")
    ),
    "relevant": _shared(
        "column", '"relevant"', msg("A column with each query's relevant items, or their grades.")
    ),
    "layout": _of_a_file(
        "text",
        '"trec"',
        msg("Whether a ranking's files are a TREC run and its qrels, or tables."),
        choices=("trec", "table"),
    ),
    "ties": _shared(
        "text", '"trec"', msg("The order of items with equal scores."), choices=("worst", "trec")
    ),
    "empty_queries": _shared(
        "text",
        '"skip"',
        msg("What a query with nothing relevant counts as."),
        choices=("skip", "zero"),
    ),
    "missing_queries": _shared(
        "text", '"zero"', msg("What a judged query that a run lacks counts as."), choices=("zero",)
    ),
    "count": _shared(
        "column", '"rows"', msg("A column that says how many rows each line stands for.")
    ),
    "weight": _shared("column", '"weight"', msg("A column of sample weights.")),
    "subject": _shared(
        "column", '"patient"', msg("Whom a row is about, where one can have several.")
    ),
    "max_subject_rows": _shared(
        "whole", "40", msg("The most rows that any subject could have, for a confidence.")
    ),
    "max_weight": _shared(
        "positive", "100", msg("The most that any row could weigh, for a confidence.")
    ),
    "attempts": _shared(
        "whole", "30", msg("How many candidates or looks the confidence has to allow for.")
    ),
    "anytime": _shared(
        "flag", "true", msg("Whether the confidence has to hold for reruns as rows arrive.")
    ),
    "positive": _shared("label", '"需要检查"', msg("The class of interest.")),
    "classes": _shared(
        "labels", '["甲", "乙", "丙"]', msg("The allowed classes, in display order.")
    ),
    "multilabel": _shared(
        "separator", "true", msg("A row has several labels: in a list, or joined by this text.")
    ),
    "entities": _shared(
        "text", '"BIO"', msg("A row has entities, as tags or as spans."), choices=("bio", "spans")
    ),
    "threshold": _own("threshold", "0.5", msg("Predict positive from this score up.")),
    "unit": _own("text", '"°C"', msg("The unit of a regression's truth.")),
    "images": _shared(
        "path", '"photos/{filename}"', msg("Each row's image, for listings in the HTML report.")
    ),
    "artifact": _own(
        "path", '"model.onnx"', msg("The model's own file or folder, hashed into the record.")
    ),
    "missing": _of_a_file(
        "labels", '["NA"]', msg("Texts that stand for a missing cell."), may_be_empty=True
    ),
    "case": _shared(
        "text", '"ignore"', msg("Whether `a` and `A` are two labels."), choices=("ignore", "keep")
    ),
    "cautions": _shared(
        "text", '"block"', msg("Whether a caution withholds approval."), choices=("block", "note")
    ),
    "language": _shared(
        "text", '"zh"', msg("The language of reports and messages."), choices=LANGUAGES
    ),
    "title": _shared("text", '"Acceptance test"', msg("The title of a report.")),  # code
    "signers": _shared(
        "labels",
        '["Tested", "Approved"]',  # code
        msg("Who signs the HTML report. Each gets a place on its first page."),
        may_be_empty=True,
    ),
    "pair": _of_a_file("text", '"position"', msg("How rows pair up."), choices=("position", "id")),
    "encoding": _of_a_file(
        "text",
        '"gb18030"',
        msg("The text encoding of the data."),
        rule=TextRule(_encoding, msg("`encoding` cannot be the name of no encoding")),
    ),
    "delimiter": _of_a_file(
        "text",
        '";"',
        msg("The character between cells."),
        rule=TextRule(
            _delimiter, msg('`delimiter` cannot be anything but one character, or "tab"')
        ),
    ),
    "escape": _of_a_file(
        "text",
        '"\\"',
        msg("The character before a quote inside a quoted cell, as Spark writes it."),
        rule=TextRule(_escape, msg("`escape` cannot be anything but a backslash")),
    ),
    "columns": _of_a_file(
        "labels", '["truth", "score"]', msg("The column names of a file that has no header.")
    ),
    "header": _of_a_file(
        "lines", "3", msg("The line of the header, or several whose names are joined with a dot.")
    ),
    "records": _of_a_file(
        "label", '"results.results"', msg("Where the rows are in a file that is one JSON object.")
    ),
    "sheet": _of_a_file(
        "text", '"Sheet1"', msg("The sheet of a workbook, or a list of them to read as one table.")
    ),
    "matrix": _shared(
        "text",
        '"truth down"',  # code
        msg("The file is a confusion matrix, with the truth down its side or across its top."),
        choices=("truth down", "truth across"),  # code
    ),
}


def declaration_of(name: tree.Name) -> SettingDeclaration:
    if name.key in SETTINGS:
        return SETTINGS[name.key]
    if IN_ENGLISH.get(name.key, name.key) == "about":
        cause = msg("`{name}` takes entries in braces, and no `=`", name=name.text)
        fix = msg("write {code}", code=f'{name.text} {{ Vendor = "…" }}')  # code
        raise mistake("syntax", cause, fix, name.span)
    close = nearest(name.text, [*SETTINGS, *SETTING_NAMES.values()], alike=0.7)
    hint = (
        lacking_space(name.text)
        or did_you_mean(close)
        or msg(
            "for a name of your own, write `let {name} = …` or `slice {name} = …`", name=name.text
        )
    )
    raise mistake(
        "unknown-name", msg("there is no setting `{name}`", name=name.text), hint, name.span
    )


def check_braces(setting: tree.Setting) -> None:
    """Only `labels` has settings of its own, and they say how to read its file."""
    if setting.settings and setting.name.key != "labels":
        cause = msg("`{setting}` takes no settings in braces", setting=setting.name.key)
        hint = msg("write them on lines of their own")
        raise mistake("type", cause, hint, setting.settings[0].span)
    for name in (inner.name for inner in setting.settings):
        if name.key == "relabel" or not declaration_of(name).of_a_file:
            cause = msg("`{setting}` does not say how to read a file", setting=name.key)
            raise mistake("type", cause, msg("move it out of the braces"), name.span)


def check_together(found: Settings) -> None:
    if found.has_sets:
        task = "multilabel" if found.value("multilabel") else "entities"
        for other in ("entities", "correct", "query", "retrieved", "score", "matrix"):
            if other != task and other in found:
                cause = msg("`{setting}` does not go with `{other}`", setting=other, other=task)
                fix = msg("remove one of them")
                if other == "score":
                    fix = msg('name a score for each label: `scores = "prob_{{class}}"`')
                raise mistake("duplicate", cause, fix, found.span(other))
    for key in ("truth", "prediction", "threshold") if "correct" in found else ():
        if key in found:
            cause = msg("`correct` and `{setting}` each decide which rows are right", setting=key)
            raise mistake("duplicate", cause, msg("remove one of them"), found.span(key))
    if "columns" in found and "header" in found:
        cause = msg("`columns` says that the file has no header, and `header` that it has one")
        raise mistake("duplicate", cause, msg("remove one of them"), found.span("header"))
