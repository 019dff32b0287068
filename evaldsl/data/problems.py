"""The limits on input, and the errors and notes that every format shares."""

from evaldsl.base.decoding import encoding_name
from evaldsl.base.diagnostics import DataError, Diagnostic, caution
from evaldsl.base.exhaustion import is_out_of_memory, out_of_memory
from evaldsl.base.os_errors import reason_of
from evaldsl.messages import Message, Text, msg, plural

MOST_ROW_BYTES = 16 << 20
MOST_COLUMNS = 100_000
MOST_UNPACKED_BYTES = 2 << 30

SAVE_AGAIN = msg("copy or export the file again")
SET_BLANKS = msg('if blanks separate its cells, add `delimiter = " "`')
NAME_THE_ENCODING = msg(
    'save the whole file as UTF-8, or name its encoding: encoding = "shift_jis"'
)


class NeedsSetting(DataError):
    """A file that can be read with one more setting, which `init` then writes."""

    setting = ""


def needs(
    setting: str, cause: Message, fix: Message, file: str, line: int | None = None
) -> DataError:
    found = NeedsSetting(*problem("missing-setting", cause, fix, file, line).diagnostics)
    found.setting = setting
    return found


def problem(
    code: str,
    cause: Message,
    fix: Message | None,
    file: str | None,
    line: int | None = None,
    column: int | None = None,
    excerpt: str | None = None,
) -> DataError:
    shown = None if excerpt is None else shortened(excerpt, 160)
    return DataError(Diagnostic("error", code, cause, fix, file, line, column, shown))


def remark(code: str, cause: Message, fix: Message | None, file: str) -> Diagnostic:
    return Diagnostic("note", code, cause, fix, file)


def doubt(
    code: str, cause: Message, fix: Message | None, file: str, line: int | None = None
) -> Diagnostic:
    """A caution about a file."""
    return caution(code, cause, fix)._replace(file=file, line=line)


def shortened(text: str, most: int = 60) -> str:
    """The start of the first line, safe to print."""
    line = text[: most + 1].replace("\r", "\n").partition("\n")[0]
    line = "".join(letter if letter.isprintable() else " " for letter in line)
    return line if len(line) <= most else line[:most] + "…"


def no_rows(file: str) -> DataError:
    fix = msg("check the step that wrote it; nothing can be judged on no rows")
    return problem("no-rows", msg("{file} has no rows", file=file), fix, file)


def damaged(file: str, kind: Text, fault: BaseException | Message) -> DataError:
    """`fault` is a library's error, or a message, which may also come inside an error."""
    if isinstance(fault, BaseException) and is_out_of_memory(fault):
        return DataError(out_of_memory()._replace(file=file))
    detail: Text
    if isinstance(fault, BaseException) and fault.args and isinstance(fault.args[0], Message):
        detail = fault.args[0]
    else:
        detail = fault if isinstance(fault, Message) else shortened(str(fault), 120).rstrip(". ")
    # Translators: {kind} is a format, such as Parquet or gzip.
    cause = msg(
        "{file} cannot be read as {kind}: it is cut off or damaged ({detail})",
        file=file,
        kind=kind,
        detail=detail,
    )
    return problem("bad-file", cause, SAVE_AGAIN, file)


def encrypted(file: str) -> DataError:
    cause = msg("{file} is encrypted", file=file)
    return problem("bad-file", cause, msg("save a copy without the password"), file)


def unreadable(file: str, fault: OSError) -> DataError:
    if is_out_of_memory(fault):
        return DataError(out_of_memory()._replace(file=file))
    cause = msg("{file} cannot be read: {reason}", file=file, reason=reason_of(fault))
    return problem("bad-file", cause, msg("check that it is there and that you may read it"), file)


def row_too_long(file: str, line: int) -> DataError:
    cause = msg(
        "line {line} starts a row of more than {most} MiB, the limit",
        line=line,
        most=MOST_ROW_BYTES >> 20,
    )
    fix = msg("leave the longest column out of the file, or look for a quote that is never closed")
    return problem("limit", cause, fix, file, line)


def cell_too_long(file: str, column: str) -> DataError:
    cause = msg(
        "column `{column}` has a cell of more than {most} MiB, the limit",
        column=column,
        most=MOST_ROW_BYTES >> 20,
    )
    return problem("limit", cause, msg("leave that column out of the file"), file)


def too_big_unpacked(file: str) -> DataError:
    cause = msg(
        "{file} unpacks to more than {most} GiB, the limit",
        file=file,
        most=MOST_UNPACKED_BYTES >> 30,
    )
    return problem(
        "limit", cause, msg("save the rows as CSV or Parquet, which have no limit"), file
    )


def check_width(file: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        cause = msg(
            "{file} has more than {most:,} columns, the limit", file=file, most=MOST_COLUMNS
        )
        raise problem("limit", cause, msg("save only the columns that the spec needs"), file)


def wrong_encoding(file: str, encoding: str, line: int, column: int | None = None) -> DataError:
    cause = msg(
        "line {line} is not {encoding} text: it is damaged or encoded otherwise",
        line=line,
        encoding=encoding_name(encoding),
    )
    return problem("bad-file", cause, NAME_THE_ENCODING, file, line, column)


def unclosed_quote(file: str, line: int, column: int, excerpt: str | None) -> DataError:
    cause = msg(
        "the quote that opens cell {cell} of line {line} is not closed where a cell ends, "
        "so it would swallow the rows after it",
        cell=column,
        line=line,
    )
    fix = msg('close it; a quote inside a quoted cell is written twice: "5"" pipe"')
    return problem("bad-row", cause, fix, file, line, column, excerpt)


def footer(file: str, line: int, excerpt: str) -> DataError:
    cause = msg("line {line} is a total or a remark under the table, not a row of it", line=line)
    return problem("bad-row", cause, msg("delete that line"), file, line, None, excerpt)


def empty_rows(file: str, count: int, line: int) -> Diagnostic:
    """For rows of empty cells between data rows. Binding drops it if there is an id or a truth."""
    cause = plural(
        count,
        "skipped {count:,} row of empty cells between the rows of {file}, on line {line}",
        "skipped {count:,} rows of empty cells between the rows of {file}, from line {line}",
        file=file,
        line=line,
    )
    fix = msg("if they stand for failures, fill in their cells; otherwise delete them")
    return doubt("empty-rows", cause, fix, file, line)


def repeated_header(line: int) -> Message:
    return msg("line {line} repeats the header", line=line)
