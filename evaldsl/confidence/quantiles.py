"""What would settle an open claim about a quantile."""

from evaldsl.messages import Message, msg, plural
from evaldsl.stats.more_rows import best_case_rows
from evaldsl.stats.order_statistics import QuantileBounds


def more_rows(bounds: QuantileBounds, sign: str, limit: float, alpha: float) -> Message:
    share = bounds.share_to_beat(sign)
    more = best_case_rows(bounds.rows_that_are(sign, limit), bounds.rows, share, alpha)
    if more is None:
        return msg("no number of rows can show a limit on the most extreme value")
    return plural(
        more,
        "at best {count:,} more row, all in its favour, would show it",
        "at best {count:,} more rows, all in its favour, would show it",
    )
