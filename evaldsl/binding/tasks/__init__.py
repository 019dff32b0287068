"""Tasks other than one class or one number a row. Views and checks ask a model's `task`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

from evaldsl.binding.checks import Checks
from evaldsl.ir import rows as ir
from evaldsl.ir.terms import Use
from evaldsl.messages import Message, Text

if TYPE_CHECKING:
    from evaldsl.binding.models import Model

# The setting that turns each task on, and its module and class here, imported only when used.
_TASKS: dict[str, tuple[str, str]] = {
    "correct": ("pass_fail", "PassFail"),
    "multilabel": ("sets", "SetTask"),
    "entities": ("sets", "SetTask"),
    "query": ("retrieval", "Retrieval"),
}


class Task(ABC):
    """One model's part in a task. A method raises `SpecError` where the model lacks something."""

    error_rate: ClassVar[str] = "error_rate"  # spec text for the share of rows that are not right

    def __init__(self, model: "Model") -> None:
        self.model, self.schema = model, model.schema

    def admit(self, use: Use) -> None:  # noqa: B027
        """Raises if that metric or view would mislead in this task."""

    @abstractmethod
    def right(self) -> ir.Condition:
        """Whether a row is right. The others are what views list, and what `broke` counts."""

    def right_as_baseline(self) -> ir.Condition:
        """With any doubt settled in its favour, so that no rival looks better than it is."""
        return self.right()

    def answers(self) -> Sequence[Callable[[], ir.RowExpr]]:
        """What another column may merely restate. One that tells the wrong rows is a finding."""
        return ()

    def worst_first(self) -> tuple[ir.NumberExpr, Message] | None:
        """What is highest for the worst mistakes, and that order in words. None: file order."""
        return None

    @abstractmethod
    def summary(self) -> Sequence[str]:
        """The metrics that sum it up, as spec text with constant arguments: `NDCG(k = 10)`."""

    @abstractmethod
    def roles(self) -> Mapping[int, str]:
        """The setting that each of its own columns serves as. Listings show these first."""

    def output_columns(self) -> set[int]:
        """Those of its columns that the model wrote."""
        return set(self.roles())

    def blank_on_failure(self) -> set[int]:
        """Columns of the inputs that are blank where the model gave no answer."""
        return set()

    @abstractmethod
    def checks(self, nodes: Sequence[ir.RowExpr]) -> Checks:
        """What the data must meet where a metric or a view reads these."""

    def facts(self, nodes: Sequence[ir.RowExpr]) -> Mapping[Text, Text]:
        """For the head of a report: by default, the role of each of its columns that is read."""
        read = {node.index for node in nodes if isinstance(node, ir.Column)}
        return {role: self.schema.described(at) for at, role in self.roles().items() if at in read}


def task_of(model: "Model") -> Task | None:
    for setting, (module, name) in _TASKS.items():
        if model.schema.inputs.by_query if setting == "query" else model.settings.value(setting):
            task: Task = getattr(import_module(f"{__name__}.{module}"), name)(model)
            return task
    return None
