"""`prod.passed` in a condition on rows: a column of another model."""

from collections.abc import Callable
from typing import TypeVar

from evaldsl.base.diagnostics import error
from evaldsl.binding.columns import HeaderError, column_in
from evaldsl.binding.models import Model
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import CANDIDATE, MAJORITY
from evaldsl.messages import msg

Named = TypeVar("Named", ir.ColumnName, ir.Word)
ROLES = ("truth", "prediction", "score")


def owner_of(written: Named, model: Model, find: Callable[[str], Model]) -> tuple[Named, Model]:
    """The name without its model, and that model. The file's own `prod.score` wins."""
    text = written.text if isinstance(written, ir.Word) else written.name
    prefix, _, rest = text.partition(".")
    key, spec, inputs = prefix.casefold(), model.schema.spec, model.schema.inputs
    is_bare = written.span.text[:1] not in "\"'`“‘"
    if not (rest and is_bare and (key in spec.models or key in (CANDIDATE, MAJORITY))):
        return written, model
    if any(file.has(text) for file in model.files):
        return written, model
    other = find(key)
    if isinstance(written, ir.Word) or rest.casefold() not in ROLES:
        # Falling back on the candidate's column would compare it with itself.
        if key != CANDIDATE and key not in inputs.of_model:
            cause = msg("the model {model} has no file of its own to read this in", model=prefix)
            fix = msg("name the column as the data does, without the model")
            raise HeaderError(error("missing-column", cause, fix, written.span))
        column_in([other.files[0]], rest, written.span)
    if isinstance(written, ir.Word):
        return written.replace(text=rest), other
    return written.replace(name=rest), other
