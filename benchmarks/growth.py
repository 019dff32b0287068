"""Ten times the rows should take at most ten times the time, and counts no more memory."""

from benchmarks.race import SPEC, WITH_AUC
from benchmarks.samples import POSITIVE, sample
from benchmarks.timing import evaldsl, heading, in_turns, row


def joined(rows):
    spec = f"""positive = "{POSITIVE}"; model baseline = "{sample("baseline.csv", rows)}"
    recall, baseline.recall, broke(baseline)"""
    return evaldsl("show", spec, sample("shuffled.csv", rows))


def run(options):
    heading("Workload", "Rows", "A tenth of them", "All", "Time grows")
    workloads = {
        "CSV": (options.rows, lambda rows: evaldsl("show", SPEC, sample("plain.csv", rows))),
        "Parquet": (
            options.rows,
            lambda rows: evaldsl("show", SPEC, sample("plain.parquet", rows)),
        ),
        "Parquet with AUC": (
            options.rows,
            lambda rows: evaldsl("show", WITH_AUC, sample("plain.parquet", rows)),
        ),
        "Two shuffled CSV files, joined by text ids": (options.rows // 2, joined),
    }
    for name, (rows, command) in workloads.items():
        if options.k in name:
            few, many = in_turns(
                {n: command(n) for n in (rows // 10, rows)}, options.rounds
            ).values()
            cells = (f"{each.seconds:.2f} s, {each.megabytes:,.0f} MB" for each in (few, many))
            row(name, f"{rows:,}", *cells, f"{many.seconds / few.seconds:.1f}×")
