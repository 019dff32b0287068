"""Whether a recorded approval is still true of the files."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir

from evaldsl.base.diagnostics import DataError, Diagnostic, Error, counted, error, note
from evaldsl.base.report import Findings
from evaldsl.engine.run import Request
from evaldsl.records.compare import differences
from evaldsl.records.input_hashes import InputHashes, sha256_of
from evaldsl.records.inputs import STDIN
from evaldsl.records.record import Record, files_read, read_record
from evaldsl.render.json_report import to_dict
from evaldsl.version import __version__

_MOST_NAMED = 50
_CHECK_AGAIN = "run `evaldsl check` again, for a record of the files as they are now"


def verify(path: str, judge: Callable[[Request], Findings]) -> Findings:
    """The fresh findings if all is as recorded, else a rejection that names what differs."""
    record = read_record(path)
    _refuse_streams(record, path)
    home = os.path.dirname(os.path.realpath(path))
    with chdir(home):
        findings, changes = _judged_again(record, judge)
    if findings is None or changes:
        hint = _CHECK_AGAIN
        if not any(os.path.exists(os.path.join(home, file)) for file in record.files):
            hint = f"a record's paths start from its own folder, {home}; was it moved on its own?"
        return Findings("rejected", diagnostics=_as_errors(changes, hint))
    said = f"{counted(len(record.files), 'file')} and every result are as recorded at {record.time}"
    if findings.verdict == "approved":
        outcome = note("verified", f"the approval in {path} holds: {said}")
    else:
        outcome = note("not-approved", f"{path} is no approval, although {said}")
    return findings._replace(diagnostics=(*findings.diagnostics, outcome))


def _judged_again(
    record: Record, judge: Callable[[Request], Findings]
) -> tuple[Findings | None, list[str]]:
    witness = None
    try:
        request = record.call.request()
        witness = InputHashes(record.call, request)
        if changes := [*_changed_files(record, witness.digest), *_added_files(record, request)]:
            return None, changes
        if request.document.text != record.call.text:
            return None, [f"the spec's text in the record is not that of {record.call.spec}"]
        with witness.watch():
            findings = judge(request)
    except Error:
        # A file that has changed may well no longer be readable, and the change is the news.
        changes = list(_changed_files(record, sha256_of))
        if witness and witness.digest(STDIN):
            changes += _changed_stdin(record, witness)
        if changes:
            return None, changes
        raise
    changes = list(_changed_stdin(record, witness))
    same_version = record.version == __version__
    return findings, changes or list(
        differences(record.report, to_dict(findings), same_version=same_version)
    )


def _changed_files(record: Record, digest_of: Callable[[str], str | None]) -> Iterator[str]:
    for path, recorded in record.files.items():
        if path == STDIN:
            continue
        if not os.path.exists(path):
            yield f"{path} is gone"
        elif (digest := digest_of(path)) != recorded:
            yield f"{path} has changed" if digest else f"{path} can no longer be read"


def _added_files(record: Record, request: Request) -> list[str]:
    added = (path for path in files_read(request) if path not in record.files)
    return [f"{path} is read now, but is not in the record" for path in added]


def _changed_stdin(record: Record, witness: InputHashes) -> Iterator[str]:
    if STDIN in record.files and witness.digest(STDIN) != record.files[STDIN]:
        yield "standard input is not the data that was judged"


def _refuse_streams(record: Record, path: str) -> None:
    for file, digest in record.files.items():
        if digest is None:
            message = f"{path} cannot be verified: {file} was a pipe, which left no hash"
            raise DataError(error("bad-record", message, "check a file, or `-` for standard input"))
    if STDIN in record.files and (sys.stdin is None or sys.stdin.isatty()):
        message = f"the data of {path} came from standard input, and is needed again"
        raise DataError(error("usage", message, f"write `evaldsl verify {path} < DATA`"))


def _as_errors(changes: list[str], hint: str) -> tuple[Diagnostic, ...]:
    named = changes[:_MOST_NAMED]
    if len(changes) > len(named):
        named.append(f"{len(changes) - len(named):,} more things differ")
    *first, last = (error("changed", sentence) for sentence in named)
    return (*first, last._replace(fix=hint))
