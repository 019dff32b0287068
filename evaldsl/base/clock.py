"""The day by which waivers expire. No option or variable moves it, since that would renew them."""

from datetime import UTC, date, datetime


def today() -> date:
    return datetime.now(UTC).date()
