"""Earlier inputs, kept between sessions where the user has a place for them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from evaldsl.syntax.grammar import user_folder

_MOST_RECALLED = 2_000


class _ForgivingHistory(FileHistory):
    """A full disk or a damaged file must not end the session."""

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(islice(super().load_history_strings(), _MOST_RECALLED))
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            # Inputs quote the data's values, so the file is for its owner alone.
            os.close(os.open(self.filename, os.O_WRONLY | os.O_CREAT, 0o600))
            super().store_string(string)


def user_history() -> History:
    folder = user_folder("XDG_STATE_HOME", ".local/state")
    return _ForgivingHistory(str(folder / "history")) if folder else InMemoryHistory()
