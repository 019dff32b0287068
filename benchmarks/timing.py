"""Times whole processes, which take turns so that a busy moment slows all of them alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def evaldsl(verb, spec, *arguments):
    return [sys.executable, "-m", "evaldsl", verb, "-e", spec, *map(str, arguments)]


def once(command):
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        # For evaldsl, 1 and 3 are verdicts.
        if process.returncode not in ((0, 1, 3) if "evaldsl" in command else (0,)):
            sys.exit(f"{command[:4]} failed:\n{(errors.read() or output.read()).decode()[-2000:]}")
        per_megabyte = 1 << 20 if sys.platform == "darwin" else 1 << 10
        return Timing(seconds, usage.ru_maxrss / per_megabyte, output.read(1 << 20))


def in_turns(commands, rounds):
    """For each named command, the median time and the highest peak of memory."""
    runs = [{name: once(command) for name, command in commands.items()} for _ in range(rounds)]
    return {
        name: Timing(
            statistics.median(each[name].seconds for each in runs),
            max(each[name].megabytes for each in runs),
            runs[0][name].output,
        )
        for name in commands
    }


def heading(*columns):
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
