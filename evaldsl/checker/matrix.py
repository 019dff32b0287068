"""What `matrix` implies for the other settings."""

from evaldsl.checker.names import mistake
from evaldsl.ir.spec import Setting, Spec
from evaldsl.messages import msg

_OF_ROWS = (
    "labels", "truth", "prediction", "score", "scores", "threshold",
    "id", "pair", "count", "weight", "subject",
)  # fmt: skip


def count_the_cells(spec: Spec) -> None:
    """The reader gives a matrix as one line for each cell, with the column `count`."""
    fix = msg("remove it, or judge a file with a row for each prediction")
    for key in _OF_ROWS:
        if key in spec.settings:
            cause = msg(
                "a confusion matrix has only counts, so `{setting}` has no use", setting=key
            )
            raise mistake(
                "type", cause, fix, spec.settings.span(key) or spec.settings.span("matrix")
            )
    for model in spec.models.values():
        cause = msg(
            "a confusion matrix has no rows on which to compare the model {name}", name=model.name
        )
        raise mistake("type", cause, fix, model.span)
    spec.settings["count"] = Setting("count", spec.settings.span("matrix"))
