"""How many of a kind one run takes. No real job has more, so more means a wrong file or folder."""

from evaldsl.base.diagnostics import DataError, Diagnostic, SpecError, error
from evaldsl.messages import Message, msg

MOST_LIST_ITEMS = 1_000_000
MOST_RANKED_ITEMS = 1_000_000_000  # they are held in memory, and numbered in 32 bits
MOST_QUERIES = 100_000_000
MOST_SHEETS = 10_000
MOST_SPECS = 10_000
MOST_RECORDS = 100_000
MOST_ARTIFACT_FILES = 100_000


def check_list(file: str, column: str, items: int) -> None:
    if items > MOST_LIST_ITEMS:
        cause = msg(
            "column `{column}` has a list of more than {most:,} items, the limit",
            column=column,
            most=MOST_LIST_ITEMS,
        )
        fix = msg("check that it is the right column, with a list for each row")
        raise DataError(_too_many(cause, fix, file))


def check_ranking(file: str, *, items: int = 0, queries: int = 0) -> None:
    if items > MOST_RANKED_ITEMS or queries > MOST_QUERIES:
        cause = msg(
            "{file} has more than {items:,} items or {queries:,} queries, the limit of a ranking",
            file=file,
            items=MOST_RANKED_ITEMS,
            queries=MOST_QUERIES,
        )
        raise DataError(_too_many(cause, msg("judge a random sample of the queries"), file))


def check_sheets(file: str, sheets: int) -> None:
    if sheets > MOST_SHEETS:
        cause = msg(
            "{file} has more than {most:,} sheets to read, the limit", file=file, most=MOST_SHEETS
        )
        fix = msg("name the ones to read in `sheet`, or save the rows as one table")
        raise DataError(_too_many(cause, fix, file))


def check_specs(folder: str, specs: int) -> None:
    if specs > MOST_SPECS:
        cause = msg(
            "there are more than {most:,} specs below {folder}, the limit",
            folder=folder,
            most=MOST_SPECS,
        )
        raise SpecError(_too_many(cause, msg("name a folder further down")))


def check_records(records: int) -> None:
    if records > MOST_RECORDS:
        cause = msg("there are more than {most:,} records, the limit", most=MOST_RECORDS)
        raise DataError(_too_many(cause, msg("name a folder further down")))


def check_artifact(path: str, files: int) -> None:
    if files > MOST_ARTIFACT_FILES:
        cause = msg(
            "the artifact {path} has more than {most:,} files, the limit",
            path=path,
            most=MOST_ARTIFACT_FILES,
        )
        fix = msg("name the folder of the model alone, or pack its files into one")
        raise DataError(_too_many(cause, fix))


def _too_many(cause: Message, fix: Message, file: str | None = None) -> Diagnostic:
    return error("limit", cause, fix)._replace(file=file)
