"""Reproduces the figures of docs/performance.md."""

import argparse
import compileall
import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import evaldsl
from benchmarks import (
    cliffs,
    extras,
    features,
    growth,
    history,
    labels,
    lists,
    race,
    ranking,
    shapes,
)

PARTS = {
    "race": race,
    "shapes": shapes,
    "growth": growth,
    "features": features,
    "cliffs": cliffs,
    "extras": extras,
    "lists": lists,
    "labels": labels,
    "ranking": ranking,
    "history": history,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
parser.add_argument("--rows", type=int, default=10_000_000, help="of the largest files")
parser.add_argument("--rounds", type=int, default=5)
parser.add_argument("-k", default="", help="only the cases whose name holds this")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")

# An installed package has bytecode, as the peers do; a checkout may have none.
compileall.compile_dir(Path(evaldsl.__file__).parent, quiet=1)
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in options.parts or PARTS:
    print(f"\n## {name}\n", flush=True)
    # In a process of its own, since the peak memory of a timed command starts from its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        pool.submit(PARTS[name].run, options).result()
