"""The value of a metric that has none."""

from typing import Self


class Undefined:
    """No value, with the `reason` why. It spreads through arithmetic and cannot be compared."""

    __slots__ = ("reason",)
    __array_ufunc__ = None  # so that NumPy leaves `array + undefined` to this class

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return f"Undefined({self.reason!r})"

    def __bool__(self) -> bool:
        return False

    def _spread(self, _other: object = None) -> Self:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _spread
    __truediv__ = __rtruediv__ = __neg__ = __abs__ = _spread
