"""An engine that carries its counts and its chosen thresholds from one run to the next."""

from typing import TYPE_CHECKING, TypeVar

from evaldsl.base.parallel import Executor
from evaldsl.binding.inputs import Inputs, Opener, settings_of
from evaldsl.checker.statements import check
from evaldsl.counting.counter import Counter, Progress
from evaldsl.data.files import Files
from evaldsl.data.source import Source
from evaldsl.engine.run import Engine, Request
from evaldsl.ir.spec import Choice, Spec

if TYPE_CHECKING:
    from evaldsl.engine.validation_run import Chosen

Outcome = TypeVar("Outcome")
Key = TypeVar("Key")

# A scan for a ranking keeps every score, so what is remembered has to be bounded.
_MOST_SCANS = 8
_MOST_SOURCES = 4
_MOST_CHOICES = 16


class RememberingEngine(Engine):
    def __init__(self, files: Files, executor: Executor) -> None:
        super().__init__(files, executor)
        self.progress: Progress | None = None
        self.every_path: dict[str, None] = {}  # of all runs
        self._known: dict[Source, Counter] = {}
        self._choices: dict[object, Chosen] = {}

    def forget(self) -> None:
        self._known.clear()
        self._choices.clear()
        self.counters.clear()

    def _checked(self, request: Request) -> Spec:
        """As it stands: a spec that is still growing may have nothing to require or show."""
        return check(request.document, request.given)

    def _counter(self, inputs: Inputs) -> Counter:
        super()._counter(inputs)
        self.every_path |= self.paths
        counter = self._known.get(inputs.source)
        if counter is None or counter.scans >= _MOST_SCANS:
            counter = Counter(inputs.source, self._executor, self.advance)
        _remember(self._known, inputs.source, counter, _MOST_SOURCES)
        return counter

    def advance(self, name: str, share: float) -> None:
        if self.progress:
            self.progress(name, share)

    def _choose(
        self, spec: Spec, opener: Opener, judged: Inputs, choice: Choice, owner: str
    ) -> "Chosen":
        settings = settings_of(spec.models[owner], spec) if owner in spec.models else spec.settings
        validation = opener.open(choice.file, settings, choice.span)
        # A file that changes becomes a new source, so the sources stand for their contents.
        key = (choice, owner, validation, judged.source, _declared(spec))
        chosen = self._choices.get(key) or super()._choose(spec, opener, judged, choice, owner)
        _remember(self._choices, key, chosen, _MOST_CHOICES)
        return chosen


def _declared(spec: Spec) -> object:
    """All that a choice can depend on besides its own terms and the data."""
    models = tuple(
        each._replace(settings=tuple(each.settings.items()))  # type: ignore[arg-type]
        for each in spec.models.values()
    )
    return tuple(spec.settings.items()), models, spec.exclusions


def _remember(memory: dict[Key, Outcome], key: Key, value: Outcome, most: int) -> None:
    """The least recently used goes first."""
    memory.pop(key, None)
    memory[key] = value
    while len(memory) > most:
        del memory[next(iter(memory))]
