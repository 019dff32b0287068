"""`history` over a thousand records, beside a program that only parses them."""

import json
import sys
import tempfile
from pathlib import Path

import evaldsl
from benchmarks.timing import heading, in_turns, row

RECORDS, GROUPS = 1000, 20
PARSE = """import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).iterdir(): json.loads(path.read_bytes())"""


def write_records(folder):
    """Every record has a spec of its own, which is the slowest case."""
    rows = range(100 * GROUPS)
    table = {
        "truth": [at // GROUPS % 2 for at in rows],
        "prediction": [int(at // GROUPS % 2 != (at % 13 == 0)) for at in rows],
        "site": [at % GROUPS for at in rows],
    }
    spec = "require FN <= 999; require accuracy >= 80%; require recall >= 50% for each site"
    evaldsl.check(spec, table).save(folder / "0.json")
    report = json.loads((folder / "0.json").read_bytes())
    for at in range(RECORDS):
        report["record"]["time"] = f"{2000 + at}-01-01T00:00:00Z"
        (folder / f"{at}.json").write_text(json.dumps(report).replace("<= 999", f"<= {999 + at}"))


def run(options):
    with tempfile.TemporaryDirectory() as folder:
        write_records(Path(folder))
        history = [sys.executable, "-m", "evaldsl", "history", folder, "--format"]
        commands = {format: [*history, format] for format in ("text", "json", "html")}
        commands["only parsing them"] = [sys.executable, "-c", PARSE, folder]
        timings = in_turns(commands, options.rounds)
    heading(*timings)
    row(*(f"{each.seconds:.1f} s" for each in timings.values()))
