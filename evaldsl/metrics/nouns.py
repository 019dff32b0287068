"""What a metric counts, in each sentence that names it. A bare noun could not be translated."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from evaldsl.messages import Message, msg, plural
from evaldsl.metrics import cells


class Noun(NamedTuple):
    amount: Callable[[int], Message]
    to_spare: Callable[[int], Message]
    too_many: Callable[[int], Message]
    needed: Callable[[int], Message]
    none_to_spare: Message


ROW = Noun(
    lambda n: plural(n, "{count:,} row", "{count:,} rows"),
    lambda n: plural(n, "{count:,} row to spare", "{count:,} rows to spare"),
    lambda n: plural(n, "{count:,} row too many", "{count:,} rows too many"),
    lambda n: plural(n, "{count:,} more row needed", "{count:,} more rows needed"),
    msg("no row to spare"),
)
EXCLUDED_ROW = Noun(
    lambda n: plural(n, "{count:,} excluded row", "{count:,} excluded rows"),
    lambda n: plural(n, "{count:,} excluded row to spare", "{count:,} excluded rows to spare"),
    lambda n: plural(n, "{count:,} excluded row too many", "{count:,} excluded rows too many"),
    lambda n: plural(
        n, "{count:,} more excluded row needed", "{count:,} more excluded rows needed"
    ),
    msg("no excluded row to spare"),
)
CORRECT_ROW = Noun(
    lambda n: plural(n, "{count:,} correct row", "{count:,} correct rows"),
    lambda n: plural(n, "{count:,} correct row to spare", "{count:,} correct rows to spare"),
    lambda n: plural(n, "{count:,} correct row too many", "{count:,} correct rows too many"),
    lambda n: plural(n, "{count:,} more correct row needed", "{count:,} more correct rows needed"),
    msg("no correct row to spare"),
)
ERROR = Noun(
    lambda n: plural(n, "{count:,} error", "{count:,} errors"),
    lambda n: plural(n, "{count:,} error to spare", "{count:,} errors to spare"),
    lambda n: plural(n, "{count:,} error too many", "{count:,} errors too many"),
    lambda n: plural(n, "{count:,} more error needed", "{count:,} more errors needed"),
    msg("no error to spare"),
)
POSITIVE = Noun(
    lambda n: plural(n, "{count:,} positive", "{count:,} positives"),
    lambda n: plural(n, "{count:,} positive to spare", "{count:,} positives to spare"),
    lambda n: plural(n, "{count:,} positive too many", "{count:,} positives too many"),
    lambda n: plural(n, "{count:,} more positive needed", "{count:,} more positives needed"),
    msg("no positive to spare"),
)
NEGATIVE = Noun(
    lambda n: plural(n, "{count:,} negative", "{count:,} negatives"),
    lambda n: plural(n, "{count:,} negative to spare", "{count:,} negatives to spare"),
    lambda n: plural(n, "{count:,} negative too many", "{count:,} negatives too many"),
    lambda n: plural(n, "{count:,} more negative needed", "{count:,} more negatives needed"),
    msg("no negative to spare"),
)
CAUGHT_POSITIVE = Noun(
    lambda n: plural(n, "{count:,} caught positive", "{count:,} caught positives"),
    lambda n: plural(
        n, "{count:,} caught positive to spare", "{count:,} caught positives to spare"
    ),
    lambda n: plural(
        n, "{count:,} caught positive too many", "{count:,} caught positives too many"
    ),
    lambda n: plural(
        n, "{count:,} more caught positive needed", "{count:,} more caught positives needed"
    ),
    msg("no caught positive to spare"),
)
MISS = Noun(
    lambda n: plural(n, "{count:,} miss", "{count:,} misses"),
    lambda n: plural(n, "{count:,} miss to spare", "{count:,} misses to spare"),
    lambda n: plural(n, "{count:,} miss too many", "{count:,} misses too many"),
    lambda n: plural(n, "{count:,} more miss needed", "{count:,} more misses needed"),
    msg("no miss to spare"),
)
FALSE_ALARM = Noun(
    lambda n: plural(n, "{count:,} false alarm", "{count:,} false alarms"),
    lambda n: plural(n, "{count:,} false alarm to spare", "{count:,} false alarms to spare"),
    lambda n: plural(n, "{count:,} false alarm too many", "{count:,} false alarms too many"),
    lambda n: plural(n, "{count:,} more false alarm needed", "{count:,} more false alarms needed"),
    msg("no false alarm to spare"),
)
CLEARED_NEGATIVE = Noun(
    lambda n: plural(n, "{count:,} cleared negative", "{count:,} cleared negatives"),
    lambda n: plural(
        n, "{count:,} cleared negative to spare", "{count:,} cleared negatives to spare"
    ),
    lambda n: plural(
        n, "{count:,} cleared negative too many", "{count:,} cleared negatives too many"
    ),
    lambda n: plural(
        n, "{count:,} more cleared negative needed", "{count:,} more cleared negatives needed"
    ),
    msg("no cleared negative to spare"),
)
ALERT = Noun(
    lambda n: plural(n, "{count:,} alert", "{count:,} alerts"),
    lambda n: plural(n, "{count:,} alert to spare", "{count:,} alerts to spare"),
    lambda n: plural(n, "{count:,} alert too many", "{count:,} alerts too many"),
    lambda n: plural(n, "{count:,} more alert needed", "{count:,} more alerts needed"),
    msg("no alert to spare"),
)
MIX_UP = Noun(
    lambda n: plural(n, "{count:,} mix-up", "{count:,} mix-ups"),
    lambda n: plural(n, "{count:,} mix-up to spare", "{count:,} mix-ups to spare"),
    lambda n: plural(n, "{count:,} mix-up too many", "{count:,} mix-ups too many"),
    lambda n: plural(n, "{count:,} more mix-up needed", "{count:,} more mix-ups needed"),
    msg("no mix-up to spare"),
)
MATCHING_ROW = Noun(
    lambda n: plural(n, "{count:,} matching row", "{count:,} matching rows"),
    lambda n: plural(n, "{count:,} matching row to spare", "{count:,} matching rows to spare"),
    lambda n: plural(n, "{count:,} matching row too many", "{count:,} matching rows too many"),
    lambda n: plural(
        n, "{count:,} more matching row needed", "{count:,} more matching rows needed"
    ),
    msg("no matching row to spare"),
)
HIT = Noun(
    lambda n: plural(n, "{count:,} hit", "{count:,} hits"),
    lambda n: plural(n, "{count:,} hit to spare", "{count:,} hits to spare"),
    lambda n: plural(n, "{count:,} hit too many", "{count:,} hits too many"),
    lambda n: plural(n, "{count:,} more hit needed", "{count:,} more hits needed"),
    msg("no hit to spare"),
)
CLOSE_ROW = Noun(
    lambda n: plural(n, "{count:,} close row", "{count:,} close rows"),
    lambda n: plural(n, "{count:,} close row to spare", "{count:,} close rows to spare"),
    lambda n: plural(n, "{count:,} close row too many", "{count:,} close rows too many"),
    lambda n: plural(n, "{count:,} more close row needed", "{count:,} more close rows needed"),
    msg("no close row to spare"),
)
BROKEN_ROW = Noun(
    lambda n: plural(n, "{count:,} broken row", "{count:,} broken rows"),
    lambda n: plural(n, "{count:,} broken row to spare", "{count:,} broken rows to spare"),
    lambda n: plural(n, "{count:,} broken row too many", "{count:,} broken rows too many"),
    lambda n: plural(n, "{count:,} more broken row needed", "{count:,} more broken rows needed"),
    msg("no broken row to spare"),
)
FIXED_ROW = Noun(
    lambda n: plural(n, "{count:,} fixed row", "{count:,} fixed rows"),
    lambda n: plural(n, "{count:,} fixed row to spare", "{count:,} fixed rows to spare"),
    lambda n: plural(n, "{count:,} fixed row too many", "{count:,} fixed rows too many"),
    lambda n: plural(n, "{count:,} more fixed row needed", "{count:,} more fixed rows needed"),
    msg("no fixed row to spare"),
)
AGREEING_ROW = Noun(
    lambda n: plural(n, "{count:,} agreeing row", "{count:,} agreeing rows"),
    lambda n: plural(n, "{count:,} agreeing row to spare", "{count:,} agreeing rows to spare"),
    lambda n: plural(n, "{count:,} agreeing row too many", "{count:,} agreeing rows too many"),
    lambda n: plural(
        n, "{count:,} more agreeing row needed", "{count:,} more agreeing rows needed"
    ),
    msg("no agreeing row to spare"),
)
QUERY_WITH_HIT = Noun(
    lambda n: plural(n, "{count:,} query with a hit", "{count:,} queries with a hit"),
    lambda n: plural(n, "{count:,} query to spare", "{count:,} queries to spare"),
    lambda n: plural(n, "{count:,} query too many", "{count:,} queries too many"),
    lambda n: plural(n, "{count:,} more query needed", "{count:,} more queries needed"),
    msg("no query to spare"),
)

OF_CELLS: Mapping[cells.CellSet, Noun] = {
    cells.CAUGHT: CAUGHT_POSITIVE,
    cells.MISSED: MISS,
    cells.FALSE_ALARMS: FALSE_ALARM,
    cells.RIGHTLY_CLEARED: CLEARED_NEGATIVE,
    cells.FLAGGED: ALERT,
    cells.POSITIVES: POSITIVE,
    cells.NEGATIVES: NEGATIVE,
    cells.ALL_FOUR: ROW,
    cells.RIGHT: CORRECT_ROW,
    cells.CAUGHT | cells.RIGHTLY_CLEARED: CORRECT_ROW,
    cells.WRONG: ERROR,
    cells.MISSED | cells.FALSE_ALARMS: ERROR,
}
