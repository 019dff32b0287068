"""The views that `show` offers. `evaldsl.views` draws them."""

from typing import Literal, NamedTuple

from evaldsl.messages import Message, msg
from evaldsl.metrics.calibration import BINS
from evaldsl.metrics.parameters import THRESHOLD, WEIGHT, Parameter

_MOST = Parameter("limit", "whole", "50", required=False)
_WITH = Parameter("with", "columns", "[camera, remark]", required=False)  # code
_OF_LISTINGS = (_MOST, _WITH, THRESHOLD)

_FEATURES = (
    Parameter("among", "columns", "[camera, shift]", required=False),  # code
    Parameter("except", "columns", "[remarks]", required=False),
)


class ViewDeclaration(NamedTuple):
    name: str
    help: Message
    parameters: tuple[Parameter, ...] = ()
    options: tuple[Parameter, ...] = ()
    one_class: bool = False
    # For `:why`: whether it sums up the model's mistakes, or is a list of rows itself.
    behind: Literal["mistakes", "itself"] | None = None


ALL = (
    ViewDeclaration(
        "summary",
        msg("The main metrics that the file allows, beside `majority`'s; classes and columns."),
        behind="mistakes",
    ),
    ViewDeclaration(
        "confusion",
        msg("The matrix of true classes (down) against predicted ones (across)."),
        options=(THRESHOLD, WEIGHT),
        one_class=True,
        behind="mistakes",
    ),
    ViewDeclaration(
        "top_confusions",
        msg("Which class is taken for which, most often first."),
        options=(THRESHOLD, WEIGHT, _MOST),
        behind="mistakes",
    ),
    ViewDeclaration(
        "sweep",
        msg("Counts and rates by threshold, and the thresholds that would meet the requirements."),
        (Parameter("thresholds", "numbers", "[0.4, 0.6]", required=False),),
        (WEIGHT,),
        one_class=True,
    ),
    ViewDeclaration("roc", msg("Recall against FPR."), options=(WEIGHT,), one_class=True),
    ViewDeclaration(
        "pr_curve", msg("Precision against recall."), options=(WEIGHT,), one_class=True
    ),
    ViewDeclaration(
        "calibration", msg("How often each probability comes true."), (BINS,), (WEIGHT,)
    ),
    ViewDeclaration(
        "residuals", msg("A regression's errors by predicted value."), behind="mistakes"
    ),
    ViewDeclaration(
        "mistakes", msg("The wrong rows, worst first."), options=_OF_LISTINGS, behind="itself"
    ),
    ViewDeclaration(
        "rows",
        msg("Any rows, as in rows[night], or those behind a count such as FN, worst first."),
        (Parameter("count", "cell", "FN", required=False),),
        _OF_LISTINGS,
        behind="itself",
    ),
    ViewDeclaration(
        "suspect_labels",
        msg("Rows whose truth is probably wrong, by the scores, with the likelier class."),
        options=_OF_LISTINGS,
        behind="itself",
    ),
    ViewDeclaration(
        "unfamiliar",
        msg("Values that the training file lacks, with their errors; and the ids that it shares."),
        (Parameter("file", "file", '"train.csv"'),),
    ),
    ViewDeclaration(
        "weak_spots",
        msg("Slices where the model does significantly worse, overall or by a metric such as FNR."),
        (Parameter("metric", "metric", "FNR", required=False),),
        (_MOST, *_FEATURES),
    ),
    ViewDeclaration(
        "explanation",
        msg("What the model's output follows, overall or for one row."),
        (Parameter("id", "text", '"A17"', required=False),),
        _FEATURES,
    ),
)
# Where `rows(…)` offers the counts that it takes, the most wanted come first.
FIRST_TO_LIST = ("TP", "FP", "FN", "TN", "errors", "correct", "alerts")
