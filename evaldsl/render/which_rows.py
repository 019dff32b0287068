"""Says which rows a number of rows is: `20 rows that are truly “NG”`."""

from evaldsl.base.outline import Basis, FewRows, RowKind
from evaldsl.messages import Message, Text, msg, plural
from evaldsl.render.wording import with_aside


def counted(count: int, basis: Basis) -> Message:
    label = _label(basis)
    phrases: dict[RowKind, Message] = {
        "rows": plural(count, "{count:,} test row", "{count:,} test rows"),
        "queries": plural(count, "{count:,} test query", "{count:,} test queries"),
        "items": plural(count, "{count:,} label or entity", "{count:,} labels or entities"),
        "eligible": plural(
            count, "{count:,} row that could count", "{count:,} rows that could count"
        ),
        "positives": plural(
            count,
            "{count:,} row that is truly {label}",
            "{count:,} rows that are truly {label}",
            label=label,
        ),
        "negatives": plural(
            count,
            "{count:,} row that is not truly {label}",
            "{count:,} rows that are not truly {label}",
            label=label,
        ),
        "flagged": plural(
            count,
            "{count:,} row predicted {label}",
            "{count:,} rows predicted {label}",
            label=label,
        ),
        "cleared": plural(
            count,
            "{count:,} row not predicted {label}",
            "{count:,} rows not predicted {label}",
            label=label,
        ),
        "involved": plural(
            count,
            "{count:,} row truly or predicted {label}",
            "{count:,} rows truly or predicted {label}",
            label=label,
        ),
    }
    return _sliced(phrases[basis.kind], basis)


def named(basis: Basis) -> Message:
    """Without a number, for the head of a column or for a denominator."""
    label = _label(basis)
    phrases: dict[RowKind, Message] = {
        "rows": msg("test rows"),
        "queries": msg("test queries"),
        "items": msg("labels or entities"),
        "eligible": msg("rows that could count"),
        "positives": msg("rows that are truly {label}", label=label),
        "negatives": msg("rows that are not truly {label}", label=label),
        "flagged": msg("rows predicted {label}", label=label),
        "cleared": msg("rows not predicted {label}", label=label),
        "involved": msg("rows truly or predicted {label}", label=label),
    }
    return _sliced(phrases[basis.kind], basis)


def fewest(few: FewRows) -> Text:
    return with_aside(counted(few.rows, few.basis), few.group)


def _label(basis: Basis) -> Text:
    # Translators: stands for {label} in "rows that are truly {label}", under `for each class`.
    return (
        msg("the class in question") if basis.label is None else msg("“{name}”", name=basis.label)
    )


def _sliced(rows: Message, basis: Basis) -> Message:
    # Translators: {rows} is such as "20 test rows", and {slice} a condition or its name.
    return msg("{rows} in [{slice}]", rows=rows, slice=basis.where) if basis.where else rows
