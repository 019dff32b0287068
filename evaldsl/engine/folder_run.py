"""The specs of a folder, judged one by one, as one outcome."""

from collections.abc import Callable, Iterator, Sequence

from evaldsl.base.diagnostics import Diagnostic, Error, SpecError, error, note
from evaldsl.base.progress import tracked
from evaldsl.base.report import Cover, Findings, worst_verdict
from evaldsl.checker.overrides import shared_among
from evaldsl.engine.run import Request
from evaldsl.engine.shared_notes import said_once
from evaldsl.messages import listing, msg, plural
from evaldsl.syntax.document import Document
from evaldsl.syntax.folders import has_require, judged_among, links_to_specs
from evaldsl.verdict.weighing import of_all_models


def parts_of(request: Request) -> list[Request]:
    """One request for each spec that is judged."""
    judged = judged_among(request.document.members or ())
    share_of = shared_among(judged, request.given)
    return [request._replace(document=each, given=share_of(each)) for each in judged]


def run_folder(request: Request, run: Callable[[Request], Findings]) -> Findings:
    """A mistake in one spec makes the verdict an error, and the others are judged all the same."""
    folder, parts = request.document, parts_of(request)
    if not parts:
        cause = msg("no spec below {folder} has a `require`", folder=folder.file)
        fix = msg("name the folder of the .eval files, or one of them")
        raise SpecError(error("no-requirements", cause, fix))
    in_turn = tracked(parts, msg("judging the specs"))
    found = {str(part.document.file): _outcome(part, run) for part in in_turn}
    models = [
        model._replace(spec=spec, cover=each.cover)
        for spec, each in found.items()
        for model in each.models
    ]
    verdicts = [each.verdict for each in found.values() if each.verdict != "error"]
    notes = said_once({spec: each.diagnostics for spec, each in found.items()})
    others = [each for each in folder.members or () if each.file not in found]
    notes = [*of_all_models(notes, models), *_not_judged(others), *_not_followed(folder)]
    notes.sort(key=lambda each: (each.severity != "error", not each.caution, each.accepted is None))
    return Findings(
        worst_verdict(verdicts) if len(verdicts) == len(found) else "error",
        tuple(models),
        tuple(notes),
        request.strict,
        tuple(dict.fromkeys(fact for each in found.values() for fact in each.given)),
        folder.file,
        folder.text,
        tuple(dict.fromkeys([*folder.files, *(f for each in found.values() for f in each.files)])),
        _shared_cover([model.cover for model in models] or [Cover()]),
    )


def _shared_cover(covers: Sequence[Cover]) -> Cover:
    """Only what is true of every spec, and everyone whom any of them asks to sign."""
    title, about, _ = covers[0]
    named = [each.signers for each in covers if each.signers is not None]
    return Cover(
        title if all(each.title == title for each in covers) else None,
        tuple(fact for fact in about if all(fact in each.about for each in covers)),
        tuple(dict.fromkeys(name for names in named for name in names)) if named else None,
    )


def _outcome(request: Request, run: Callable[[Request], Findings]) -> Findings:
    try:
        return run(request)
    except Error as problem:
        return Findings("error", diagnostics=problem.diagnostics)


def _not_followed(folder: Document) -> Iterator[Diagnostic]:
    for link in links_to_specs(str(folder.file)):
        cause = msg("{folder} is a link, so the specs below it are not judged", folder=link)
        yield note("not-judged", cause, msg("check that folder too, or `include` its specs"))


def _not_judged(documents: Sequence[Document]) -> Iterator[Diagnostic]:
    if files := [str(each.file) for each in documents if has_require(each)]:
        cause = plural(
            len(files),
            "{files} names no `data` of its own, and is judged only where it is included",
            "{files} name no `data` of their own, and are judged only where they are included",
            files=listing(files, len(files)),
        )
        yield note("not-judged", cause)
    if files := [str(each.file) for each in documents if not has_require(each)]:
        cause = plural(
            len(files),
            "{files} has no `require`, and is not judged on its own",
            "{files} have no `require`, and are not judged on their own",
            files=listing(files, len(files)),
        )
        yield note("not-judged", cause)
