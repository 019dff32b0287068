"""Writes the `record` key of a JSON report."""

import os
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

from evaldsl.base.working_folder import working_in
from evaldsl.data.storage import Location
from evaldsl.engine.folder_run import parts_of
from evaldsl.engine.run import Request
from evaldsl.records.call import Call, path_from
from evaldsl.records.input_hashes import InputHashes, table_digests
from evaldsl.records.inputs import (
    STDIN,
    Named,
    files_of,
    files_of_artifacts,
)
from evaldsl.version import __version__


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def record_for(home: str, hashes: InputHashes, time: str) -> dict[str, Any]:
    """The record for a report in the folder `home`, which its paths are relative to."""
    call = hashes.call.seen_from(home)
    # The files are found as `verify` will find them, so that the two cannot disagree.
    with working_in(home):
        request = call.request()
        roles = files_read(Named.by(request)) | dict.fromkeys(call.metrics, "spec")
        files: list[dict[str, Any]] = [
            {"path": path, "sha256": hashes.digest(path), "role": role}
            for path, role in roles.items()
        ]
        read = {
            _as_named(it, request, hashes.call): files_read(Named.by(it))
            for it in parts_of(request)
        }
    for file in files if read else ():
        is_shared = file["path"] in call.metrics
        file["specs"] = [spec for spec, own in read.items() if is_shared or file["path"] in own]
    tables = [{"model": key, "sha256": it} for key, it in table_digests(call.tables).items()]
    functions = [] if call.metrics else list(call.registry.own_names)
    return {
        "version": __version__,
        "time": time,
        "spec": {"file": call.spec, "folder": call.folder, "text": call.text},
        "options": {
            "data": list(call.data),
            "set": dict(call.given.values),
            "model": dict(call.given.models),
            "strict": call.strict,
            **({"metrics": list(call.metrics)} if call.metrics else {}),
            **({"functions": functions} if functions else {}),
        },
        "files": files,
        **({"tables": tables} if tables else {}),
    }


def _as_named(part: Request, folder: Request, call: Call) -> str:
    """A spec of a folder, as the report's models name it."""
    below = PurePath(str(part.document.file)).relative_to(str(folder.document.file))
    return os.path.join(str(call.spec), below)


def files_read(named: Named) -> dict[str, str]:
    """As a record spells them, with their roles. A spec's path from the root stays as it is."""
    by_role = {
        "spec": map(Location, named.specs),
        "data": files_of(named.data),
        "artifact": files_of_artifacts(named.artifacts),
    }
    roles: dict[str, str] = {}
    for role, files in by_role.items():
        for file in files:
            roles.setdefault(_spelt(file), role)
    return roles


def _spelt(file: Location) -> str:
    is_relative = file.is_local and file.path != STDIN and not os.path.isabs(file.path)
    return path_from(".", file.path) if is_relative else str(file)
