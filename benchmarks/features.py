"""Each feature at a usual size and at ten times that, in CPU time without start-up."""

import contextlib
import io
import sys
import tempfile
import time

from benchmarks.timing import heading, row


def cpu_seconds(make, size):
    """Of one run, since a second would find its caches filled."""
    from evaldsl.cli.main import main

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        words = make(size)
        said, start = io.StringIO(), time.process_time()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            status = main(words)
        if status not in (0, 1, 3):
            sys.exit(f"{words} failed:\n{said.getvalue()[-2000:]}")
        return time.process_time() - start


def run(options):
    from benchmarks.feature_jobs import JOBS

    heading("Feature", "Usual size", "CPU time", "At ten times that", "Time grows")
    for (feature, unit), (size, make) in JOBS.items():
        if options.k in f"{feature} {unit}":
            cpu_seconds(make, max(size // 3, 1))  # for the imports
            usual, large = (cpu_seconds(make, n) for n in (size, 10 * size))
            times = f"{usual:.2f} s", f"{large:.2f} s", f"{large / usual:.1f}×"
            row(feature, f"{size:,} {unit}", *times)
