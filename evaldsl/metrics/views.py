"""The views that `show` offers. `evaldsl.views` draws them."""

from typing import NamedTuple

from evaldsl.metrics.calibration import BINS
from evaldsl.metrics.registry import THRESHOLD, WEIGHT, Parameter

_MOST = Parameter("limit", "whole", "50", required=False)


class ViewDeclaration(NamedTuple):
    name: str
    help: str
    parameters: tuple[Parameter, ...] = ()
    options: tuple[Parameter, ...] = ()
    one_class: bool = False


VIEWS = {
    view.name: view
    for view in (
        ViewDeclaration(
            "summary",
            "The main metrics that the file allows, beside `majority`'s; classes and columns.",
        ),
        ViewDeclaration(
            "confusion",
            "The matrix of true classes (down) against predicted ones (across).",
            options=(THRESHOLD, WEIGHT),
        ),
        ViewDeclaration(
            "top_confusions",
            "Which class is taken for which, most often first.",
            options=(THRESHOLD, WEIGHT, _MOST),
        ),
        ViewDeclaration(
            "sweep",
            "Counts and rates by threshold, and the thresholds that would meet the requirements.",
            (Parameter("thresholds", "numbers", "[0.4, 0.6]", required=False),),
            (WEIGHT,),
            one_class=True,
        ),
        ViewDeclaration("roc", "Recall against FPR.", options=(WEIGHT,), one_class=True),
        ViewDeclaration("pr_curve", "Precision against recall.", options=(WEIGHT,), one_class=True),
        ViewDeclaration(
            "calibration", "How often each probability comes true.", (BINS,), (WEIGHT,)
        ),
        ViewDeclaration("residuals", "A regression's errors by predicted value."),
        ViewDeclaration("mistakes", "The wrong rows, worst first.", options=(_MOST,)),
        ViewDeclaration(
            "rows",
            "The rows behind TP, FP, FN, TN, confused, broke or fixed, worst first.",
            (Parameter("count", "cell", "FN"),),
            (_MOST,),
        ),
        ViewDeclaration(
            "weak_spots", "Slices where the model does significantly worse.", options=(_MOST,)
        ),
        ViewDeclaration(
            "explanation",
            "What the model's output follows, overall or for one row.",
            (Parameter("id", "text", '"A17"', required=False),),
        ),
    )
}
LISTED_COUNTS = (
    "TP",
    "FP",
    "FN",
    "TN",
    "errors",
    "correct",
    "alerts",
    "confused",
    "broke",
    "fixed",
)
