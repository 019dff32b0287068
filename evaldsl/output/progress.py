"""A progress bar for long scans, which costs a short run nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, TextIO

from evaldsl.messages import Text, msg
from evaldsl.output import console

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 0.7


@contextmanager
def progress_bar(stream: TextIO | None) -> Iterator[Callable[[Text, float], None] | None]:
    """The engine's `Progress` callback, or None off a terminal. The bar leaves no trace."""
    if stream is None or not console.is_terminal(stream):
        yield None
        return
    bar = _Bar(stream)
    try:
        yield bar.update
    finally:
        bar.erase()


class _Bar:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._due = monotonic() + QUIET_SECONDS
        self._drawn: rich.progress.Progress | None = None

    def update(self, name: Text, share: float) -> None:
        from evaldsl.render.escaping import shortened, visible

        if self._drawn is None:
            if share >= 1 or monotonic() < self._due:
                return
            self._drawn = _empty_bar(self._stream)
        [task] = self._drawn.tasks
        if share < task.completed:
            self._drawn.reset(task.id)
        said = msg("reading {name}", name=shortened(visible(name), 40))
        self._drawn.update(task.id, description=str(said), completed=share)
        self._drawn.start()

    def erase(self) -> None:
        # Some versions of rich print a line on stopping a bar that is disabled.
        if self._drawn is not None and not self._drawn.disable:
            self._drawn.stop()


def _empty_bar(stream: TextIO) -> "rich.progress.Progress":
    from rich import progress

    terminal = console.rich_console(stream, colour=console.has_colour(stream))
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=terminal,
        disable=not terminal.is_interactive,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=1)
    return bar
