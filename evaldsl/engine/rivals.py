"""Several prediction files in one run: their names, and whether their figures compare."""

import os
import re
from collections.abc import Iterator, Sequence

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, error, note
from evaldsl.base.formatting import Number
from evaldsl.base.graphs import reachable
from evaldsl.base.nodes import find_all
from evaldsl.base.report import Cell, ModelReport
from evaldsl.binding.columns import File
from evaldsl.binding.inputs import Inputs
from evaldsl.data.files import Files
from evaldsl.ir.spec import Spec
from evaldsl.ir.terms import Context, ModelName
from evaldsl.messages import listing, msg

_PACKING = re.compile(r"\.(gz|bz2|zst)$", re.IGNORECASE)
# Settings that leave a model's outputs as they are.
_NO_OTHER_MODEL = {"truth", "id", "pair", "unit", "missing", "encoding", "delimiter", "artifact"}


def model_names(data: Sequence[object]) -> list[str]:
    """Each file's stem, or its whole path where stems repeat."""
    paths = [
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"table {at}"
        for at, each in enumerate(data, 1)
    ]
    stems = [
        os.path.splitext(_PACKING.sub("", os.path.basename(path.rstrip("/\\"))))[0]
        for path in paths
    ]
    names = [
        stem if stems.count(stem) == 1 else path for stem, path in zip(stems, paths, strict=True)
    ]
    return [
        name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)
    ]


def best_of_many(spec: Spec, files: int) -> list[Diagnostic]:
    """Each model is one more chance to pass by luck. Raises if `attempts` allows fewer."""
    models = len(spec.judged) or files
    rules = (*spec.conditions, *spec.constraints)
    if models <= spec.looks.attempts or not any(rule.confidence for rule in rules):
        return []
    fix = msg(
        "write `attempts = {count}`, or more if other candidates are judged on these rows",
        count=models,
    )
    if "attempts" in spec.settings:
        cause = msg(
            "{count:,} models are judged, and `attempts` allows only {most:,}",
            count=models,
            most=spec.looks.attempts,
        )
        raise SpecError(error("out-of-range", cause, fix, spec.settings.span("attempts")))
    cause = msg(
        "the confidence holds for each of these {count:,} models alone, "
        "and not for picking one that passed",
        count=models,
    )
    return [note("best-of-many", cause, fix)]


def same_models(spec: Spec, inputs: Inputs, files: Files) -> Iterator[Diagnostic]:
    def stored(file: File) -> list[object]:
        return [each.resolved() for each in files.locations(file.source)] or [file.source]

    for key, file in inputs.of_model.items():
        model = spec.models[key]
        own = {
            name for name, each in model.settings.items() if each.value != spec.settings.value(name)
        }
        if (
            stored(file) == stored(inputs.data)
            and own <= _NO_OTHER_MODEL
            and key not in spec.judged
        ):
            cause = msg(
                "the model {model} reads the candidate's own file and columns", model=model.name
            )
            found = caution("same-model", cause, msg("check its path"), model.span)
            yield found._replace(caution=key in _required_of(spec))


def _required_of(spec: Spec) -> set[str]:
    """The models that a requirement reads, also as members of another."""
    keys = {each.model for each in find_all(spec.rules, Context) if each.model}
    keys |= {each.key for each in find_all(spec.rules, ModelName)} | set(spec.judged)
    return reachable(keys, lambda key: spec.models[key].members if key in spec.models else ())


def different_rows(unpaired: Sequence[ModelReport]) -> Iterator[Diagnostic]:
    """Without ids, only the sizes of the files and of their classes can show that they differ."""
    truths = {
        frozenset((row[0], size) for row in report.confusion.rows if (size := _total(row[1:])))
        for report in unpaired
        if report.confusion
    }
    if len({report.rows for report in unpaired}) > 1:
        how = listing(msg("{model} has {rows:,}", model=r.name, rows=r.rows) for r in unpaired)
    elif len(truths) > 1:
        how = msg("their true classes differ in size")
    else:
        return
    cause = msg(
        "the files have different rows ({how}), "
        "so each verdict stands alone and their figures do not compare",
        how=how,
    )
    yield note("rows-differ", cause, msg("give them an id column to have their rows checked"))


def _total(cells: Sequence[Cell]) -> float:
    return round(sum(float(cell) for cell in cells if isinstance(cell, Number)), 6)
