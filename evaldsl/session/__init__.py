"""A spec that grows statement by statement, over data that stays in memory."""

from evaldsl.session.public import Session

__all__ = ["Session"]
