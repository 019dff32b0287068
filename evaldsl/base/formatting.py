"""Numbers as people read them."""

import math
from fractions import Fraction
from typing import Literal

from evaldsl.messages import Text, msg

Number = int | Fraction | float
# A "line" number and "code" are for pasting, so they are never grouped in thousands or clipped.
Style = Literal["text", "code", "number", "share", "line"]
TEXT_STYLES = ("text", "code")

FLOAT_TOLERANCE = 1e-12
# Among large numbers that share would forgive whole units, so only the last digits may differ.
LARGEST_ROUNDING, LAST_DIGITS = 1e-6, 1e-15
_MOST_WRITTEN_PLACES = 12


def to_float(number: Number) -> float:
    try:
        return number.numerator / number.denominator if type(number) is Fraction else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def is_level(one: Number, other: Number) -> bool:
    """Equal, or apart only by the rounding of floats: 0.1 + 0.2 is on the limit 0.3."""
    if not isinstance(one, float) and not isinstance(other, float):
        return one == other
    one, other = to_float(one), to_float(other)
    return math.isclose(one, other, rel_tol=FLOAT_TOLERANCE) and math.isclose(
        one, other, rel_tol=LAST_DIGITS, abs_tol=LARGEST_ROUNDING
    )


def in_full(number: float) -> str:
    """With every digit, for a number that will be pasted into a spec."""
    return repr(float(number)).removesuffix(".0")


def decimal_places(number: Number) -> int | None:
    """Of an exact number that ends, as one that a person wrote does."""
    if isinstance(number, float):
        return None
    places = range(_MOST_WRITTEN_PLACES + 1)
    return next((each for each in places if 10**each % number.denominator == 0), None)


def format_number(number: Number, style: Style = "number", beside: Number | None = None) -> Text:
    """`1,250`, `0.6768` or `69.2%`, with enough digits to tell it from `beside`.

    A share that is not 0 or 1 never prints as 0% or 100%. A number that is level with `beside` has
    all of its decimals, since 94% would seem to miss a limit of 94.04%.
    """
    rough = to_float(number)
    if not math.isfinite(rough):
        return msg("infinity") if number > 0 else msg("-infinity")
    scale, suffix = (100, "%") if style == "share" else (1, "")
    if style == "line":
        return str(number)
    if isinstance(number, int):
        return f"{number * scale:,}{suffix}"
    size = abs(rough * scale)
    if size >= 1e15 or 0 < size < 1e-7:
        return f"{rough * scale:.6g}{suffix}"
    whole_digits = math.floor(math.log10(size)) + 1 if size else 1
    places = 1 if style == "share" else max(4 - whole_digits, 1)
    if beside is not None and is_level(beside, number):
        places = max(places, decimal_places(beside * scale) or 0)
    rivals = [
        rival
        for rival in (0, 1 if style == "share" else None, beside)
        if rival is not None
        and abs(to_float(rival) - rough) * scale < 2 / 10**places
        and not is_level(rival, number)
    ]
    while places < 30 and any(
        _units(number, scale * 10**places) == _units(rival, scale * 10**places) for rival in rivals
    ):
        places += 1
    units = _units(number, scale * 10**places)
    whole, part = divmod(abs(units), 10**places)
    return f"{'-' * (units < 0)}{whole:,}.{part:0{places}}".rstrip("0").rstrip(".") + suffix


def _units(number: Number, scale: int) -> int:
    """Rounded, with a half away from zero."""
    top, bottom = number.as_integer_ratio()
    units = (2 * abs(top) * scale + bottom) // (2 * bottom)
    return -units if top < 0 else units
