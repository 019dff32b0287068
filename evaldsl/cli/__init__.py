"""The `evaldsl` command."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress

# Importing makes many objects and no garbage. Scans free their arrays without the collector.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


class _Terminated(SystemExit):
    """Unwinds the run, so that its temporary files are removed. `code` is the signal."""


def _terminate(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    raise _Terminated(number)


def run() -> None:
    """The entry point. Process-wide settings are made here, and never on import."""
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # Chinese labels in arguments, and Chinese file names, would not survive this locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # NumPy would start threads for linear algebra, and they spin while the scan needs the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Signals wait until an earlier report is withdrawn.
    held: list[int] = []
    handlers = _signal_handlers()
    for number in handlers:
        signal.signal(number, lambda number, _: held.append(number))

    def take_signals() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])

    from evaldsl.cli.main import main

    ending = None
    try:
        status = main(sys.argv[1:], take_signals)
    except _Terminated as stop:
        ending = stop.args[0]
        status = 128 + ending
    # Taking the interpreter apart object by object costs more than judging a small file.
    atexit._run_exitfuncs()
    if ending:
        signal.raise_signal(ending)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(status)


def _signal_handlers() -> dict[int, "signal._HANDLER"]:
    """A signal that the caller ignores, as `nohup` does, stays ignored."""
    handlers: dict[int, signal._HANDLER] = {
        getattr(signal, name): _terminate for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
    }
    handlers[signal.SIGINT] = signal.default_int_handler
    return {n: each for n, each in handlers.items() if signal.getsignal(n) != signal.SIG_IGN}
