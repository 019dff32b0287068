"""Numbers as people read them."""

import math
from fractions import Fraction
from typing import Literal

Number = int | Fraction | float
Style = Literal["text", "number", "share"]


def to_float(number: Number) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def format_number(number: Number, style: Style = "number", beside: Number | None = None) -> str:
    """`1,250`, `0.6768` or `69.2%`, with enough digits to tell it from `beside`.

    A share that is not 0 or 1 never prints as 0% or 100%.
    """
    if not math.isfinite(to_float(number)):
        return "infinity" if number > 0 else "-infinity"
    scale, suffix = (100, "%") if style == "share" else (1, "")
    if isinstance(number, int):
        return f"{number * scale:,}{suffix}"
    others = [0, 1] if style == "share" else [0]
    rivals = [o for o in (*others, beside) if o is not None and o != number]
    size = abs(to_float(number) * scale)
    if size >= 1e15 or 0 < size < 1e-7:
        return f"{to_float(number) * scale:.6g}{suffix}"
    whole_digits = math.floor(math.log10(size)) + 1 if size else 1
    places = 1 if style == "share" else max(4 - whole_digits, 1)
    while True:
        text = _rounded(number, scale, places)
        if places >= 30 or all(text != _rounded(rival, scale, places) for rival in rivals):
            return text + suffix
        places += 1


def _rounded(number: Number, scale: int, places: int) -> str:
    if isinstance(number, float) and not math.isfinite(number):
        return str(number)
    top, bottom = number.as_integer_ratio()
    units = (2 * abs(top) * scale * 10**places + bottom) // (2 * bottom)
    whole, part = divmod(units, 10**places)
    sign = "-" if top < 0 and units else ""
    return f"{sign}{whole:,}.{part:0{places}}".rstrip("0").rstrip(".")
