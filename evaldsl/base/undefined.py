"""The value of a metric that has none."""

from typing import Self

from evaldsl.messages import Message


class Undefined:
    """No value, with the `reason` why. It spreads through arithmetic and cannot be compared."""

    __slots__ = ("cause",)
    __array_ufunc__ = None  # so that NumPy leaves `array + undefined` to this class

    def __init__(self, cause: Message) -> None:
        self.cause = cause

    @property
    def reason(self) -> str:
        return str(self.cause)

    def __repr__(self) -> str:
        return f"Undefined({self.reason!r})"

    def __bool__(self) -> bool:
        return False

    def _spread(self, _other: object = None) -> Self:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _spread
    __truediv__ = __rtruediv__ = __neg__ = __abs__ = _spread
