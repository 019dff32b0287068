"""The folder that relative paths start from, for one thread and the tasks that it hands out.

A record's paths start from its own folder, and `os.chdir` would move every thread of the process.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_FOLDER: ContextVar[str] = ContextVar("folder", default="")  # empty for the process's own


@contextmanager
def working_in(folder: str) -> Iterator[None]:
    token = _FOLDER.set(real_path(folder))
    try:
        yield
    finally:
        _FOLDER.reset(token)


def working_folder() -> str:
    return _FOLDER.get() or os.getcwd()


def on_disk(path: str) -> str:
    """The path to give to the operating system."""
    return path and os.path.join(_FOLDER.get(), path)


def real_path(path: str) -> str:
    return os.path.realpath(on_disk(path or os.curdir))
