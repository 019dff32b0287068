"""The limits on input, and the errors and notes that every format shares."""

from evaldsl.base.decoding import encoding_name
from evaldsl.base.diagnostics import DataError, Diagnostic

MOST_ROW_BYTES = 16 << 20
MOST_COLUMNS = 100_000
MOST_UNPACKED_BYTES = 2 << 30

SAVE_AGAIN = "copy or export the file again"


def problem(
    code: str,
    message: str,
    hint: str | None,
    file: str | None,
    line: int | None = None,
    column: int | None = None,
    excerpt: str | None = None,
) -> DataError:
    shown = None if excerpt is None else shortened(excerpt, 160)
    return DataError(Diagnostic("error", code, message, hint, file, line, column, shown))


def remark(code: str, message: str, hint: str | None, file: str) -> Diagnostic:
    return Diagnostic("note", code, message, hint, file)


def shortened(text: str, most: int = 60) -> str:
    """The start of the first line, safe to print."""
    line = text[: most + 1].replace("\r", "\n").partition("\n")[0]
    line = "".join(letter if letter.isprintable() else " " for letter in line)
    return line if len(line) <= most else line[:most] + "…"


def no_rows(file: str) -> DataError:
    hint = "check the step that wrote it; nothing can be judged on no rows"
    return problem("no-rows", f"{file} has no rows", hint, file)


def damaged(file: str, kind: str, cause: BaseException) -> DataError:
    detail = shortened(str(cause), 120).rstrip(". ")
    message = f"{file} cannot be read as {kind}: it is cut off or damaged ({detail})"
    return problem("bad-file", message, SAVE_AGAIN, file)


def unreadable(file: str, cause: OSError) -> DataError:
    message = f"{file} cannot be read: {cause.strerror or cause}"
    return problem("bad-file", message, "check that it is there and that you may read it", file)


def row_too_long(file: str, line: int) -> DataError:
    message = f"line {line} starts a row of more than {MOST_ROW_BYTES >> 20} MiB, the limit"
    hint = "leave the longest column out of the file, or look for a quote that is never closed"
    return problem("limit", message, hint, file, line)


def cell_too_long(file: str, column: str) -> DataError:
    message = f"column `{column}` has a cell of more than {MOST_ROW_BYTES >> 20} MiB, the limit"
    return problem("limit", message, "leave that column out of the file", file)


def too_big_unpacked(file: str) -> DataError:
    message = f"{file} unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB, the limit"
    return problem("limit", message, "save the rows as CSV or Parquet, which have no limit", file)


def check_width(file: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        message = f"{file} has more than {MOST_COLUMNS:,} columns, the limit"
        raise problem("limit", message, "save only the columns that the spec needs", file)


def wrong_encoding(file: str, encoding: str, line: int, column: int | None = None) -> DataError:
    message = (
        f"line {line} is not {encoding_name(encoding)} text: it is damaged or encoded otherwise"
    )
    hint = 'save the whole file as UTF-8, or name its encoding: encoding = "shift_jis"'
    return problem("bad-file", message, hint, file, line, column)


def unclosed_quote(file: str, line: int, column: int, excerpt: str | None) -> DataError:
    message = (
        f"the quote that opens cell {column} of line {line} is not closed where a cell ends, "
        "so it would swallow the rows after it"
    )
    hint = 'close it; a quote inside a quoted cell is written twice: "5"" pipe"'
    return problem("bad-row", message, hint, file, line, column, excerpt)


def footer(file: str, line: int, excerpt: str) -> DataError:
    message = f"line {line} is a total or a remark under the table, not a row of it"
    return problem("bad-row", message, "delete that line", file, line, None, excerpt)
