"""`evaldsl diff`: says whether a change to a spec lets more models through."""

import sys
from argparse import Namespace

from evaldsl.base.changes import Diff, Effect
from evaldsl.base.diagnostics import SpecError, error
from evaldsl.cli.options import METRICS, SET, format_among
from evaldsl.cli.parser import Argument
from evaldsl.cli.specs import registry_for
from evaldsl.diff.versions import Call, against_ref, between_paths
from evaldsl.messages import msg
from evaldsl.output import console
from evaldsl.render.changes import changes_text
from evaldsl.render.github import changes_github
from evaldsl.render.json_report import changes_json
from evaldsl.render.markdown import changes_markdown

_RENDERERS = {"json": changes_json, "markdown": changes_markdown, "github": changes_github}
_EXIT_STATUS: dict[Effect, int] = {"same": 0, "stricter": 0, "looser": 1, "unknown": 3}

ARGUMENTS = (
    Argument(
        "paths",
        msg("the old and the new spec or folder; with --against, any specs and folders"),
        nargs="+",
        metavar="PATH",
    ),
    Argument("--against", msg("take the old versions from this git commit"), metavar="REF"),
    Argument("--strict", msg("compare them as `check --strict` judges"), action="store_true"),
    SET,
    METRICS,
    format_among("text", *_RENDERERS),
)
EPILOG = msg("exit status: 0 same or stricter, 1 looser, 2 a mistake, 3 unknown")


def run(options: Namespace) -> int:
    if options.against is None and len(options.paths) != 2:
        hint = msg("write `evaldsl diff OLD NEW`, or `evaldsl diff SPEC --against main`")
        raise SpecError(error("usage", msg("`diff` needs two versions to compare"), hint))
    call = Call(dict(options.values), registry_for(options), options.strict)
    if options.against is None:
        diff = between_paths(options.paths[0], options.paths[1], call)
    else:
        diff = against_ref(options.paths, options.against, call)
    is_written = console.write(sys.stdout, _rendered(diff, options.format))
    return _EXIT_STATUS[diff.comparison] if is_written else console.MISTAKE


def _rendered(diff: Diff, format: str | None) -> str:
    if format in _RENDERERS:
        return _RENDERERS[format](diff)
    return changes_text(diff, **console.look_of(sys.stdout))
