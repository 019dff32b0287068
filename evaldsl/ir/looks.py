"""How often the rows are looked at, which every confidence has to allow for."""

from fractions import Fraction
from typing import NamedTuple


class Looks(NamedTuple):
    attempts: int = 1  # candidates or looks, fixed beforehand
    anytime: bool = False  # one model, judged again as rows arrive

    def alpha(self, level: Fraction) -> float:
        """The chance of a wrong approval that one attempt may take."""
        return float((1 - level) / self.attempts)
