"""Settings that only a ranking takes, and those that it cannot."""

from collections.abc import Collection

from evaldsl.checker.names import mistake
from evaldsl.ir.spec import ModelSpec, Settings, ranks_items
from evaldsl.messages import msg

_ONLY = ("query", "retrieved", "relevant", "layout", "ties", "empty_queries", "missing_queries")
_NEVER = (
    "prediction", "scores", "threshold", "positive", "classes", "relabel", "matrix", "correct",
    "multilabel", "entities", "count",
)  # fmt: skip


def check_ranking(own: Settings, models: Collection[ModelSpec]) -> None:
    of_labels = own["labels"].own if "labels" in own else {}
    is_ranking = ranks_items(own)
    for settings in (own, of_labels, *(model.settings for model in models)):
        for key in (key for key in settings if key in (_NEVER if is_ranking else _ONLY)):
            if is_ranking:
                cause = msg("`{setting}` has no meaning in a ranking", setting=key)
                fix = msg("remove it; `score` ranks the items, and `truth` grades them")
                raise mistake("type", cause, fix, settings[key].span)
            cause = msg("`{setting}` is about a ranking, and this spec has none", setting=key)
            fix = msg('first add `query = "COLUMN"`, `retrieved = "COLUMN"` or `layout = "trec"`')
            raise mistake("missing-setting", cause, fix, settings[key].span)
    if "relevant" in own and "truth" in own:
        cause = msg("`relevant` and `truth` each say which items are relevant")
        raise mistake("duplicate", cause, msg("remove one of them"), own.span("truth"))
    for settings in (own, *(model.settings for model in models)):
        if "retrieved" in settings and "score" in settings:
            cause = msg("`retrieved` and `score` each put the items in order")
            raise mistake("duplicate", cause, msg("remove one of them"), settings.span("score"))
