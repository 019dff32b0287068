"""The language that a spec asks for, read before it is checked so that its mistakes are in it."""

from collections.abc import Iterable

from evaldsl.base.chinese_names import setting_key
from evaldsl.checker.overrides import Overrides
from evaldsl.messages import LANGUAGES
from evaldsl.syntax import tree


def language_of(statements: Iterable[tree.Statement], given: Overrides | None = None) -> str | None:
    settings = (each for each in statements if isinstance(each, tree.Setting))
    asked = [tree.label_in(each.value) or "" for each in settings if each.name.key == "language"]
    values = given.values if given else {}
    asked += (text.strip('"“”') for name, text in values.items() if setting_key(name) == "language")
    return next((each.lower() for each in asked if each.lower() in LANGUAGES), None)
