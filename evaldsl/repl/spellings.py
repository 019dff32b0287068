"""The Chinese names of what completion offers and help lists."""

from evaldsl.base.chinese_names import BUILT_IN_NAMES, SETTING_NAMES
from evaldsl.messages import spoken
from evaldsl.syntax.keywords import IN_ENGLISH

# By the names in the reference.
WORDS = {english: (chinese,) for chinese, english in IN_ENGLISH.items() if english != "at"}
WORDS["at 95% confidence"] = ("置信水平 95%",)  # code
SETTINGS = {name: (chinese,) for name, chinese in SETTING_NAMES.items()}
BUILT_INS = BUILT_IN_NAMES


def usual_first(name: str, chinese: tuple[str, ...]) -> tuple[str, ...]:
    """All its names, led by the one that suits the reader."""
    return (*chinese[:1], name, *chinese[1:]) if spoken() == "zh" else (name, *chinese)
