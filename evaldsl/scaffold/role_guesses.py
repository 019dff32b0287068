"""Columns that probably have a role, though their names are too unsure for `check` to go by."""

import re

from evaldsl.binding.models import Model
from evaldsl.data.roles import squeezed
from evaldsl.views.first_rows import glances, roles_of

_SPLIT = "(?:test|val|valid|validation|eval|dev|holdout)"
_LIKELY = {
    "truth": f"y{_SPLIT}|{_SPLIT}(?:y|labels?)|(?:y?(?:true|actual|gt)|labels|targets){_SPLIT}?",
    "prediction": f"y?{_SPLIT}?(?:preds?|predicted|predictions?|hat){_SPLIT}?",
    "score": f"y?{_SPLIT}?(?:pred|predict|predicted)?(?:proba?s?|probabilit(?:y|ies)){_SPLIT}?",
}


def guessed_roles(model: Model) -> dict[str, str]:
    """The column for each vacant role that exactly one column is likely to have."""
    taken = roles_of(model)
    free = [each for each in glances(model) if each.column not in taken and each.name.isprintable()]
    filled = {*model.settings, *(role.removesuffix("s") for role in taken.values())}
    guesses = {}
    for role, names in _LIKELY.items():
        likely = [each for each in free if re.fullmatch(names, squeezed(each.name))]
        # Several columns with a usual name are a doubt to pass on, and not to settle.
        is_vacant = role not in filled and not model.files[0].named_like(role)
        if is_vacant and len(likely) == 1 and (role != "score" or likely[0].kind == "numbers"):
            guesses[role] = likely[0].name
    # A likely name is believed only in a file that it makes whole.
    filled |= guesses.keys()
    return guesses if "truth" in filled and filled & {"prediction", "score"} else {}
