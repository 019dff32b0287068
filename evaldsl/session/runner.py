"""The session's one door to the engine, and all that it keeps between runs."""

from collections.abc import Callable
from typing import TypeVar

from evaldsl.base.parallel import Threads
from evaldsl.base.report import Findings
from evaldsl.data.files import Files
from evaldsl.engine.run import Engine, Request
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.session.caches import session_caches
from evaldsl.session.preload import Loadable

Outcome = TypeVar("Outcome")


class Runner:
    def __init__(self, jobs: int | None) -> None:
        self.paths: dict[str, None] = {}  # the data files of all runs
        self._executor = Threads(jobs)
        self._files = Files(self._executor, cache=Loadable)
        self._caches = session_caches()

    def refresh(self) -> None:
        """Forgets the files that have changed since they were read."""
        self._files.refresh()

    def close(self) -> None:
        self._caches = session_caches()
        self._files.close()

    def run(self, request: Request) -> Findings:
        return self._with_engine(lambda engine: engine.run(request))

    def inspect(
        self, request: Request, work: Callable[[Evaluator], Outcome], judged: int = 0
    ) -> Outcome:
        return self._with_engine(lambda engine: engine.inspect(request, work, judged))

    def _with_engine(self, work: Callable[[Engine], Outcome]) -> Outcome:
        engine = Engine(self._files, self._executor, caches=self._caches)
        try:
            return work(engine)
        finally:
            self.paths |= engine.paths
