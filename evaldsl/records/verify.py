"""Whether a recorded approval is still true of the files."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence

from evaldsl.base.diagnostics import DataError, Diagnostic, Error, error, note, quoted
from evaldsl.base.report import Findings
from evaldsl.base.working_folder import working_in
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request
from evaldsl.messages import Message, Text, listing, msg, plural
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.output.report_files import table_name
from evaldsl.records.call import NO_TABLES, Tables
from evaldsl.records.compare import differences
from evaldsl.records.expiry import expired_waivers
from evaldsl.records.input_hashes import InputHashes, differs_in_line_ends, sha256_of, table_digests
from evaldsl.records.inputs import STDIN, Named
from evaldsl.records.reading import Record, read_record
from evaldsl.records.record import files_read
from evaldsl.render.json_report import to_dict
from evaldsl.version import __version__

_MOST_NAMED = 50
_CHECK_AGAIN = msg("run `evaldsl check` again, for a record of the files as they are now")


def verify(
    path: str,
    judge: Callable[[Request], Findings],
    metrics: Sequence[str] = (),
    tables: Tables = NO_TABLES,
    registry: Registry = BUILT_IN,
) -> Findings:
    """The fresh findings if all is as recorded, else a rejection that names what differs.

    `metrics` are files of Python, and `registry` has the functions that were given as such.
    """
    record = read_record(path)
    if expired := tuple(expired_waivers(record.report, path)):
        return Findings("rejected", diagnostics=expired)
    _refuse_streams(record, path)
    _refuse_other_arguments(record, path, tables, registry)
    if changed := [key for key, it in table_digests(tables).items() if it != record.tables[key]]:
        changes = [
            msg("{table} is not the one that was judged", table=table_name(it)) for it in changed
        ]
        hint = msg("give the same rows and columns in the same order, or check again")
        return Findings("rejected", diagnostics=_as_errors(changes, hint))
    record = record._replace(call=record.call._replace(tables=tables, registry=registry))
    home = os.path.dirname(os.path.realpath(path))
    if metrics or record.call.metrics:
        from evaldsl.metrics.own import registry_from

        if others := _other_metrics(record, path, metrics):
            return Findings("rejected", diagnostics=_as_errors(others, _CHECK_AGAIN))
        record = record._replace(call=record.call._replace(registry=registry_from(metrics)))
    with working_in(home):
        findings, changes = _judged_again(record, judge)
        finds_a_file = any(Location.parse(file).kind() for file in record.files)
    if findings is None or changes:
        hint = _CHECK_AGAIN
        if record.files and not finds_a_file:
            hint = msg(
                "a record's paths start from its own folder, {folder}; was it moved on its own?",
                folder=home,
            )
        return Findings("rejected", diagnostics=_as_errors(changes, hint))
    outcome = _confirmation(record, path, approved=findings.verdict == "approved")
    return findings._replace(diagnostics=(*findings.diagnostics, outcome))


def _refuse_other_arguments(record: Record, path: str, tables: Tables, registry: Registry) -> None:
    """What Python held in memory cannot be found again, and nothing may stand in for a file."""
    models = ", ".join(f"{quoted(key)}: …" for key in record.tables if key is not None)
    arguments = [
        quoted(path),
        *(["data"] if None in record.tables else []),  # code
        *([f"models={{{models}}}"] if models else []),  # code
        *([f"metrics=[{', '.join(record.functions)}]"] if record.functions else []),  # code
    ]
    fix = msg("in Python, write `evaldsl.verify({arguments})`", arguments=", ".join(arguments))
    lacking: list[Text] = [table_name(key) for key in record.tables if key not in tables]
    lacking += (f"`{name}`" for name in record.functions if name not in registry.own_names)
    extra: list[Text] = [table_name(key) for key in tables if key not in record.tables]
    extra += (f"`{name}`" for name in registry.own_names if name not in record.functions)
    if lacking:
        cause = msg(
            "{path} was made in Python, and needs {what} again", path=path, what=listing(lacking)
        )
        raise DataError(error("usage", cause, fix))
    if extra:
        cause = msg("{path} was made without {what}", path=path, what=listing(extra))
        raise DataError(error("usage", cause, fix))


def _other_metrics(record: Record, path: str, given: Sequence[str]) -> list[Message]:
    """A record cannot have code run, and a given file is run only if its hash is recorded."""
    recorded = {record.files.get(file): file for file in record.call.metrics}
    digests = {sha256_of(Location(file)): file for file in given}
    if others := [file for digest, file in digests.items() if not digest or digest not in recorded]:
        return [
            msg("{file} is not a file of metrics as {path} recorded it", file=file, path=path)
            for file in others
        ]
    if lacking := [file for digest, file in recorded.items() if digest not in digests]:
        cause = msg(
            "{path} was judged with the Python in {files}, which `verify` does not run unasked",
            path=path,
            files=listing(lacking),
        )
        fix = msg("if you trust that code, give each file with `--metrics`")
        raise DataError(error("usage", cause, fix))
    return []


def _confirmation(record: Record, path: str, *, approved: bool) -> Diagnostic:
    if record.tables:
        holds = msg(
            "the approval in {path} holds: the data and every result are as recorded at {time}",
            path=path,
            time=record.time,
        )
        is_none = msg(
            "{path} is no approval, although the data and every result are as recorded at {time}",
            path=path,
            time=record.time,
        )
        return note("verified", holds) if approved else note("not-approved", is_none)
    if approved:
        message = plural(
            len(record.files),
            "the approval in {path} holds: {count:,} file and every result are as recorded "
            "at {time}",
            "the approval in {path} holds: {count:,} files and every result are as recorded "
            "at {time}",
            path=path,
            time=record.time,
        )
        return note("verified", message)
    message = plural(
        len(record.files),
        "{path} is no approval, although {count:,} file and every result are as recorded at {time}",
        "{path} is no approval, although {count:,} files and every result are as recorded "
        "at {time}",
        path=path,
        time=record.time,
    )
    return note("not-approved", message)


def _judged_again(
    record: Record, judge: Callable[[Request], Findings]
) -> tuple[Findings | None, list[Message]]:
    hashes = None
    try:
        request = record.call.request()
        hashes = InputHashes(record.call, request)
        if changes := [*_changed_files(record, hashes.digest), *_added_files(record, hashes.named)]:
            return None, changes
        if request.document.text != record.call.text:
            spec = record.call.spec
            return None, [msg("the spec's text in the record is not that of {spec}", spec=spec)]
        with hashes.watch():
            findings = judge(request)
        if findings.verdict == "error":  # of one spec in a folder
            raise DataError(*findings.diagnostics)
    except Error:
        # A file that has changed may well no longer be readable, and the change is the news.
        changes = list(_changed_files(record, lambda path: sha256_of(Location.parse(path))))
        if hashes and hashes.digest(STDIN):
            changes += _changed_stdin(record, hashes)
        if changes:
            return None, changes
        raise
    changes = list(_changed_stdin(record, hashes))
    same_version = record.version == __version__
    return findings, changes or list(
        differences(record.report, to_dict(findings), same_version=same_version)
    )


def _changed_files(record: Record, digest_of: Callable[[str], str | None]) -> Iterator[Message]:
    for path, recorded in record.files.items():
        if path == STDIN:
            continue
        if not Location.parse(path).kind():
            yield msg("{path} is gone", path=path)
        elif (digest := digest_of(path)) == recorded:
            continue
        elif digest is None:
            yield msg("{path} can no longer be read", path=path)
        elif differs_in_line_ends(Location.parse(path), recorded):
            yield msg(
                "{path} has changed, but only in its line ends; "
                "Git converts those unless .gitattributes marks the file `-text`",
                path=path,
            )
        else:
            yield msg("{path} has changed", path=path)


def _added_files(record: Record, named: Named) -> list[Message]:
    return [
        msg("{path} was added to the artifact", path=path)
        if role == "artifact"
        else msg("{path} is read now, but is not in the record", path=path)
        for path, role in files_read(named).items()
        if path not in record.files
    ]


def _changed_stdin(record: Record, hashes: InputHashes) -> Iterator[Message]:
    if STDIN in record.files and hashes.digest(STDIN) != record.files[STDIN]:
        yield msg("standard input is not the data that was judged")


def _refuse_streams(record: Record, path: str) -> None:
    for file, digest in record.files.items():
        if digest is None:
            message = msg(
                "{path} cannot be verified: {file} was a pipe, which left no hash",
                path=path,
                file=file,
            )
            hint = msg("check a file, or `-` for standard input")
            raise DataError(error("bad-record", message, hint))
    if STDIN in record.files and (sys.stdin is None or sys.stdin.isatty()):
        message = msg("the data of {path} came from standard input, and is needed again", path=path)
        hint = msg("write `evaldsl verify {path} < DATA`", path=path)
        raise DataError(error("usage", message, hint))


def _as_errors(changes: list[Message], hint: Message) -> tuple[Diagnostic, ...]:
    named = changes[:_MOST_NAMED]
    if more := len(changes) - len(named):
        named.append(plural(more, "{count:,} more thing differs", "{count:,} more things differ"))
    *first, last = (error("changed", sentence) for sentence in named)
    return (*first, last._replace(fix=hint))
