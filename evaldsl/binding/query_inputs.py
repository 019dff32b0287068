"""Opens the files of a ranking as tables of queries, so that what works on rows works on those."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, error
from evaldsl.base.parallel import Executor
from evaldsl.base.progress import stage
from evaldsl.base.report import Fact
from evaldsl.binding.columns import HeaderError, listed
from evaldsl.binding.inputs import Inputs, settings_of
from evaldsl.binding.pairing import described
from evaldsl.binding.query_files import QueryFile, RoleFinder, is_trec
from evaldsl.data.files import Files
from evaldsl.data.join.joined import Side
from evaldsl.data.retrieval.judging import Judged, Policy
from evaldsl.data.retrieval.reading import Roles
from evaldsl.data.retrieval.table import QueryTable
from evaldsl.data.source import Source
from evaldsl.ir.spec import Settings, Spec
from evaldsl.messages import msg, plural

_Reading = tuple[Source, Roles]


class Opened(NamedTuple):
    source: Source
    settings: Settings
    model: str | None = None


def query_inputs(
    spec: Spec,
    files: Files,
    executor: Executor,
    main: Opened,
    labels: Opened | None,
    models: Mapping[str, Source],
    companion: Source | None,
    peers: Sequence[Source],
) -> Inputs:
    runs: dict[object, Opened] = {None: main}
    for key, model in spec.models.items():
        # Another column of the candidate's file is another run. A TREC file has only one.
        if key in models or not model.settings.keys().isdisjoint({"score", "retrieved"}):
            runs[key] = Opened(models.get(key, main.source), settings_of(model, spec), model.name)
            if key not in models and is_trec(main.settings):
                cause = msg("the model {model} has no file", model=model.name)
                fix = msg("a TREC file holds one run, so give the model a file of its own")
                raise HeaderError(error("missing-setting", cause, fix, model.span))
    runs |= {each: Opened(each, spec.settings) for each in (companion, *peers) if each}
    of_run = _readings(runs, labels, grading=companion)
    of_labels = labels and (labels.source, RoleFinder(*labels).of_labels())
    readings = (*dict.fromkeys(of_run.values()), *filter(None, [of_labels]))
    _insist_on_pairing(readings)
    policy = Policy(
        spec.settings.value("ties") == "trec",
        spec.settings.value("empty_queries") == "skip",
        "missing_queries" in spec.settings,
    )
    sources = tuple(source for source, _ in readings)
    how: Any = readings, policy
    with stage(msg("ranking the items")):
        judged = files.derived(
            sources, how, lambda _: Judged(readings, bool(labels), policy, executor)
        )
    if not len(judged.kept):
        cause = msg("no query of {file} has anything relevant", file=main.source.name)
        raise SpecError(error("no-rows", cause, msg("check the grades, which count from 1")))
    found: dict[_Reading, QueryFile] = {}
    for at, (reading, own) in enumerate(zip(readings, judged.files, strict=True)):
        table = files.derived(reading[:1], (judged, at), partial(QueryTable, judged, own))
        first = sum(len(file.positions) for file in found.values())
        found[reading] = QueryFile(table, first, judged, own, [] if at else [*_doubts(judged)])
    data, *others = found.values()
    return Inputs(
        files.join(data.source, [Side(file.source, (), ()) for file in others]),
        data,
        found[of_labels] if of_labels else None,
        found[of_run[companion]] if companion else None,
        {key: found[of_run[key]] for key in spec.models if key in of_run},
        tuple(_facts(spec.settings, judged)),
        tuple(found[of_run[each]] for each in peers),
        joined_by_id=bool(readings[0][1].query),
        by_query=True,
    )


def _readings(
    runs: Mapping[object, Opened], labels: Opened | None, grading: Source | None
) -> dict[object, _Reading]:
    """Without `labels`, the first of the files must hold grades, and the others may."""
    main = runs[None]
    lists_alone = "retrieved" in main.settings and "relevant" not in main.settings
    if not labels and (is_trec(main.settings) or lists_alone):
        cause = msg("nothing says which items of {file} are relevant", file=main.source.name)
        fix = msg('add `labels = "FILE"`, or `relevant = "COLUMN"` beside `retrieved`')
        raise HeaderError(error("missing-setting", cause, fix))
    graders = {(run.source, run.settings.value("truth")) for run in runs.values()}
    are_several = bool(labels) or len(graders) > 1
    return {
        key: (
            run.source,
            RoleFinder(*run).of_run(
                False if labels else True if key is grading else None, are_several, are_several
            ),
        )
        for key, run in runs.items()
    }


def _insist_on_pairing(readings: Sequence[_Reading]) -> None:
    if len({len(roles.query) for _, roles in readings}) > 1:
        cause = msg("the files do not name their queries in the same way")
        fix = msg('add `query = "COLUMN"`, so that they are joined by that')
        raise HeaderError(error("missing-setting", cause, fix))


def _doubts(judged: Judged) -> Iterator[Diagnostic]:
    if judged.are_retrieved_only and (skipped := len(judged.names) - len(judged.kept)):
        cause = plural(
            skipped,
            "{count:,} query is skipped because nothing relevant was retrieved for it, "
            "so the model chooses what it is tested on",
            "{count:,} queries are skipped because nothing relevant was retrieved for them, "
            "so the model chooses what it is tested on",
        )
        fix = msg('write `empty_queries = "zero"`, or keep the grades in `labels = "FILE"`')
        yield caution("model-picks-rows", cause, fix)


def _facts(settings: Settings, judged: Judged) -> Iterator[Fact]:
    main, *others = judged.files
    yield Fact("data", described(main.source))
    for file in {file.source: file for file in others if file.source is not main.source}.values():
        names, name = [file.source.columns[at] for at in file.roles.query], described(file.source)
        how = msg("{file}, joined by {ids}", file=name, ids=listed(names))
        yield Fact(msg("with"), how if names else msg("{file}, paired by position", file=name))
    yield Fact(
        "queries",
        plural(
            len(judged.kept),
            "{count:,}, which counts as one row",
            "{count:,}, each of which counts as one row",
        ),
    )
    if empty := int(np.count_nonzero(judged.relevant == 0)):
        with_none = {
            "skip": msg("{count:,} with nothing relevant, left out", count=empty),
            "zero": msg("{count:,} with nothing relevant, counted as 0", count=empty),
            None: msg("{count:,} with nothing relevant", count=empty),
        }
        yield Fact("empty_queries", with_none[settings.value("empty_queries")])
    for file in judged.files if "missing_queries" in settings else ():
        if file.run and (lacking := int(np.count_nonzero(file.own[judged.kept] < 0))):
            text = msg(
                "{count:,} not in {file}, counted as 0", count=lacking, file=file.source.name
            )
            yield Fact("missing_queries", text)
    if settings.value("ties") == "trec":
        yield Fact("ties", msg("by id, descending"))
    elif any(file.run.ranks.ties_matter for file in judged.files if file.run):
        yield Fact("ties", msg("in the worst order, and a baseline's in the best"))
