"""Finds the truth among the joined files, and the columns that must agree with it."""

from evaldsl.base.diagnostics import error, quoted
from evaldsl.binding.columns import OUTPUTS, File, HeaderError, column_in, own_truth
from evaldsl.binding.inputs import Inputs, settings_of
from evaldsl.ir.spec import Settings, Spec
from evaldsl.messages import msg


def set_outputs(spec: Spec, inputs: Inputs, file: File) -> set[int]:
    """The columns of the file that settings name as the output of a model that reads it."""
    readers = [spec.settings] if file in (inputs.data, inputs.companion) else []
    for key, model in spec.models.items():
        if inputs.of_model.get(key, None if model.file else inputs.data) is file:
            readers.append(settings_of(model, spec))
    names = [each.value(key) for each in readers for key in OUTPUTS[:2] if key in each]
    return {at for name in names if (at := file.find(name, None)) is not None}


def truth_file(settings: Settings, inputs: Inputs) -> File:
    data = inputs.data
    has_one = data.has(settings.value("truth")) if "truth" in settings else data.named_like("truth")
    return inputs.labels or (None if has_one else inputs.companion) or data


def truth_column(spec: Spec, inputs: Inputs) -> int:
    if "correct" in spec.settings:
        cause = msg("this needs a truth, and `correct` only says whether a row is right")
        fix = msg("use `accuracy`, `errors`, `broke`, `fixed`, `pass_at` or a metric of any column")
        raise HeaderError(error("type", cause, fix))
    file = truth_file(spec.settings, inputs)
    outputs = set() if file is inputs.labels else set_outputs(spec, inputs, file)
    if (column := file.role("truth", spec.settings, outputs)) is not None:
        return column
    if taken := file.named_like("truth"):
        cause = msg(
            "only {name} in {file} is named like a truth, "
            "and the spec takes it for a model's output",
            name=quoted(file.name_of(taken[0])),
            file=file.name,
        )
        fix = msg('add `truth = "COLUMN"`, or `labels = "FILE"` if another file holds it')
        raise HeaderError(error("missing-column", cause, fix))
    raise file.lacks("truth")


def other_truths(spec: Spec, inputs: Inputs, truth: int) -> dict[int, Settings]:
    """The truths that models bring along, each with the settings that it is read by."""
    real = inputs.file_of(truth)
    found: dict[int | None, Settings] = {}
    for key, model in spec.models.items():
        file = inputs.of_model.get(key, None if model.file else inputs.data)
        settings = settings_of(model, spec)
        if file and "truth" in model.settings:
            name, at = model.settings.value("truth"), model.settings.span("truth")
            found.setdefault(column_in([file], name, at), settings)
        elif file and file is not real and key in inputs.of_model:
            found.setdefault(own_truth(file, settings, real.name_of(truth)), settings)
    for file in () if inputs.labels else inputs.shared:
        if file is not real:
            found.setdefault(own_truth(file, spec.settings, real.name_of(truth)), spec.settings)
    return {at: settings for at, settings in found.items() if at is not None and at != truth}
