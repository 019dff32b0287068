"""A bar for each stage of long work. They cost a short run nothing, and leave no trace."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TextIO

from evaldsl.base.progress import Advance, watched_by
from evaldsl.messages import Message
from evaldsl.output import console

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 0.7
_TICK_SECONDS = 0.1


@contextmanager
def progress_bars(terminal: TextIO) -> Iterator[None]:
    """Between stages nothing is on the screen, so output may be written then."""
    with closing(_Bars(terminal)) as bars, watched_by(bars.stage):
        yield


@dataclass(eq=False)
class _Stage:
    doing: str
    share: float | None = None
    task: "rich.progress.TaskID | None" = None


class _Bars:
    """A thread of their own draws them, so that they move during one long call too."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._stages: list[_Stage] = []
        self._drawn: rich.progress.Progress | None = None
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    @contextmanager
    def stage(self, doing: Message) -> Iterator[Advance]:
        stage = _Stage(str(doing))
        with self._lock:
            self._stages.append(stage)
            if self._ticker.ident is None:
                self._ticker.start()
        try:
            yield partial(setattr, stage, "share")
        finally:
            with self._lock:
                self._stages.remove(stage)
                if self._drawn and stage.task is not None:
                    self._drawn.remove_task(stage.task)
                if not self._stages:
                    self._erase()

    def close(self) -> None:
        self._closed.set()
        if self._ticker.is_alive():
            self._ticker.join()
        self._erase()

    def _tick(self) -> None:
        pause = QUIET_SECONDS
        while not self._closed.wait(pause):
            pause = _TICK_SECONDS
            if self._stages:
                self._draw()

    def _draw(self) -> None:
        from evaldsl.render.escaping import shortened, visible

        # Made outside the lock: the work may be importing a module, and must not wait for this.
        bars = self._drawn or _empty_bars(self._terminal)
        with self._lock:
            for stage in self._stages:
                if stage.task is None:
                    stage.task = bars.add_task(shortened(visible(stage.doing), 50), total=None)
                if stage.share is not None:
                    bars.update(stage.task, total=1, completed=stage.share)
            if self._stages:
                self._drawn = bars
                bars.start()
                bars.refresh()

    def _erase(self) -> None:
        bars, self._drawn = self._drawn, None
        # Some versions of rich print a line on stopping a bar that is disabled.
        if bars and not bars.disable:
            bars.stop()


def _empty_bars(stream: TextIO) -> "rich.progress.Progress":
    from rich import progress

    terminal = console.rich_console(stream, colour=console.has_colour(stream))
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=terminal,
        disable=not terminal.is_interactive,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
