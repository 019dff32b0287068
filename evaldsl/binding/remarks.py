"""Rows that a slice does not take for its value, since a remark follows it: `timeout: 30 s`."""

from collections.abc import Iterator

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, Span, caution, quoted
from evaldsl.base.labels import LOOSELY
from evaldsl.binding.checks import Check, Checks
from evaldsl.binding.schema import Schema
from evaldsl.data.cells.label_lists import are_remarked
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query
from evaldsl.messages import msg, plural

_MOST_SHOWN = 60
_MOST_OFFERED = 10


def none_remarked(schema: Schema, matches: ir.Matches, at: Span) -> Checks:
    """A value that the spec names anywhere, remark and all, is known to be there."""
    label, named = matches.label, schema.named_values
    if not isinstance(label, ir.AsLabel) or named.isdisjoint(matches.keys):
        return
    if label.is_class and "classes" in schema.settings:
        return
    # All slices of a column share this query.
    screen = schema.query(ir.Remarked(label, named))

    def verify() -> Iterator[Diagnostic]:
        counter = schema.counter
        if not counter.total(screen):
            return
        tally = counter.ask(Query(screen.where, (label,), times=schema.times)).as_dict()
        values = [value for (value,) in tally if LOOSELY.key(value) not in named]
        found = [values[place] for place in np.flatnonzero(are_remarked(values, matches.keys))]
        # A value that never occurs by itself has a caution of its own.
        if found and counter.count(Query(matches, times=schema.times)):
            cause = plural(
                sum(tally[value,] for value in found),
                "{count:,} row has a remark after this value in {column}, {cell}, "
                "and so is not taken for it",
                "{count:,} rows have a remark after this value in {column}, such as {cell}, "
                "and so are not taken for it",
                column=schema.described(ir.column_of(label)),
                cell=quoted(min(found)[:_MOST_SHOWN]),
            )
            # Not `contains`, which minds letter case. Any that are left out keep the caution.
            spellings = [*sorted(matches.keys), *sorted(found)[:_MOST_OFFERED]]
            fix = msg(
                "if they mean the same, compare the column with `{spellings}`; "
                "if not, give them a requirement of their own, or `accept` this",
                spellings=f"in [{', '.join(map(quoted, spellings))}]",  # code
            )
            yield caution("remarked-value", cause, fix, at)

    yield Check([screen], verify)
