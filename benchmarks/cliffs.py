"""Awkward files and specs, as time per byte beside the plain case of the same format."""

from benchmarks.growth import joined
from benchmarks.race import SPEC
from benchmarks.samples import POSITIVE, sample
from benchmarks.timing import evaldsl, heading, in_turns, row

_SET = f'positive = "{POSITIVE}"\n'
_MANY = _SET + "".join(
    f'require recall[device == "cam{at % 20:02}" and age >= {20 + at // 20}] >= 50%\n'
    for at in range(1000)
)


def _cases(rows):
    """Each gives its command, and the files whose bytes it reads once they are unpacked."""

    def case(form, spec=SPEC, verb="show", size=rows, unpacked=None):
        return lambda: (evaldsl(verb, spec, sample(form, size)), [sample(unpacked or form, size)])

    half = rows // 2
    return {
        "bare slice words": case("plain.csv", SPEC + "recall[night], recall[cam03]"),
        "every cell quoted, CRLF": case("quoted.csv"),
        "GB18030": case("gb18030.csv"),
        "gzip": case("plain.csv.gz", unpacked="plain.csv"),
        "JSON Lines": case("plain.jsonl", size=half),
        "49 columns with long quoted text": case("wide.csv", size=rows // 10),
        "1,000 classes": case(
            "classes.csv", "accuracy, macro_F1\nrecall, precision for each class"
        ),
        "100,000 groups": case(
            "groups.csv", _SET + "require accuracy >= 80% for each region", "check"
        ),
        "1,000 requirements on different slices": case("plain.csv", _MANY, "check"),
        "a shuffled baseline, joined by text ids": lambda: (
            joined(half),
            [sample("shuffled.csv", half), sample("baseline.csv", half)],
        ),
        "Parquet, bare slice words": case("plain.parquet", SPEC + "recall[night], recall[cam03]"),
        "Parquet, one row group": case("one-group.parquet"),
    }


def run(options):
    heading("Case", "Time", "Memory", "Per byte, times the plain case")
    for name, make in _cases(options.rows).items():
        if options.k not in name:
            continue
        command, files = make()
        plain = sample("plain.parquet" if "Parquet" in name else "plain.csv", options.rows)
        commands = {"case": command, "plain": evaldsl("show", SPEC, plain)}
        case, usual = in_turns(commands, min(options.rounds, 3)).values()
        size = sum(file.stat().st_size for file in files)
        ratio = (case.seconds / size) / (usual.seconds / plain.stat().st_size)
        row(name, f"{case.seconds:.1f} s", f"{case.megabytes:,.0f} MB", f"{ratio:.1f}")
