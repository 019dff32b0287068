"""`correct = "passed"`: a yes/no column says whether each row is right."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.labels import NO, YES
from evaldsl.binding.cell_guards import present
from evaldsl.binding.checks import Checks, Guard
from evaldsl.binding.column_model import ColumnModel
from evaldsl.binding.columns import column_in
from evaldsl.binding.tasks import Task
from evaldsl.ir import rows as ir
from evaldsl.messages import msg

PASSED = YES | {"pass", "passed", "correct", "通过", "正确"}
FAILED = NO | {"fail", "failed", "incorrect", "不通过", "未通过", "错误"}


class PassFail(Task):
    @cached_property
    def _mark(self) -> ir.AsLabel:
        model, settings = self.model, self.model.settings
        if not isinstance(model, ColumnModel):
            cause = msg(
                "the model {model} is worked out from predictions, "
                "and `correct` only says whether a row is right",
                model=model.name,
            )
            raise SpecError(error("type", cause, msg("compare with a model that has a file")))
        # Only its own file, so that no model borrows another's marks.
        column = column_in([model.file], settings.value("correct"), settings.span("correct"))
        return ir.AsLabel(ir.Column(column))

    def right(self) -> ir.Condition:
        return ir.Matches(self._mark, PASSED)

    def answers(self) -> Sequence[Callable[[], ir.RowExpr]]:
        return (self.right,)

    def summary(self) -> Sequence[str]:
        per_subject = ["pass_at(k = 1)"] if "subject" in self.model.settings else []  # code
        return ("n", "correct", "errors", "accuracy", *per_subject)

    def roles(self) -> Mapping[int, str]:
        return {ir.column_of(self._mark): "correct"}

    def checks(self, nodes: Sequence[ir.RowExpr]) -> Checks:
        if self.right() not in nodes:
            return
        column = ir.column_of(self._mark)
        yield present(self.schema, self._mark, "correct")
        yield Guard(
            ir.Not(ir.Matches(self._mark, PASSED | FAILED)),
            column,
            "unknown-class",
            lambda at: msg(
                "{column} holds {cell} {rows}, which is neither a pass nor a fail",
                column=self.schema.described(column),
                cell=at.cell,
                rows=at.rows,
            ),
            msg(
                "write true or false, 1 or 0, yes or no, or pass or fail; "
                "a grade is judged by a limit, as in `share(grade >= 4)`"
            ),
        )
