"""What confidence, choosing a threshold and the analyses add to a run."""

from benchmarks.samples import POSITIVE, sample
from benchmarks.timing import evaldsl, heading, in_turns, row

_SET = f'positive = "{POSITIVE}"\n'
_CLAIMS = (
    "recall >= 80%", "precision >= 50%", "FPR <= 10%", "accuracy >= 90%", "F1 >= 0.6", "MCC >= 0.5",
    "kappa >= 0.5", "balanced_accuracy >= 80%", "recall[age >= 65] >= 80%",
    "gap(recall for each light) <= 15%",
)  # fmt: skip


def _cases(rows):
    """Each gives a command, and the same one without the feature."""
    large, small = sample("plain.parquet", rows), sample("plain.parquet", rows // 10)

    def with_confidence(*claims):
        specs = (
            _SET + "".join(f"require {claim}{end}\n" for claim in claims)
            for end in (" at 95% confidence", "")
        )
        return [evaldsl("check", spec, large) for spec in specs]

    def at_threshold(threshold):
        spec = f"{_SET}threshold = {threshold}\nrequire recall >= 50%"
        return evaldsl("check", spec, sample("plain.csv", 100))

    choice = f'minimize 10 * FN + FP on "{large}" such that recall[age >= 65] >= 90%'
    return {
        "ten requirements with confidence": with_confidence(*_CLAIMS),
        "1,000 groups, recall with confidence": with_confidence(
            "recall >= 88% for each device, region"
        ),
        "1,000 groups, F1 with confidence": with_confidence("F1 >= 0.75 for each device, region"),
        "a mean with confidence": with_confidence("mean(score, range = [0, 1]) <= 0.5"),
        "a tenth as many subjects as rows": [
            evaldsl(
                "check",
                f"{_SET}{subject}require recall >= 80% at 95% confidence",
                sample("subjects.parquet", rows),
            )
            for subject in ('subject = "patient"\n', "")
        ],
        "choosing a threshold among scores of six decimals": [
            at_threshold(choice),
            at_threshold(0.5),
        ],
        "the common cause of a rejection": [
            evaldsl("check", f"{_SET}require recall >= {limit}", large) for limit in ("99%", "50%")
        ],
        "weak_spots on a tenth of the rows": [
            evaldsl("show", _SET + view, small) for view in ("weak_spots", "n")
        ],
    }


def run(options):
    heading("Feature", "With", "Without")
    for name, commands in _cases(options.rows).items():
        if options.k in name:
            timings = in_turns(dict(enumerate(commands)), min(options.rounds, 3))
            row(name, *(f"{each.seconds:.1f} s" for each in timings.values()))
