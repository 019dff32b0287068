"""Tables that are written down by their counts."""

from tests.helpers import run


def counted(header, *lines):
    """`counted("truth prediction", (18, 1, 1))` has 18 rows of 1, 1."""
    rows = [cells for times, *cells in lines for _ in range(times)]
    return dict(zip(header.split(), map(list, zip(*rows, strict=True)), strict=True))


def confusion(tp, fn, fp, tn):
    return counted("truth prediction", (tp, 1, 1), (fn, 1, 0), (fp, 0, 1), (tn, 0, 0))


def results(spec, *data, **options):
    findings = run(spec, *data, **options)
    assert findings.verdict != "error", findings.diagnostics
    return findings.models[0].results


def result(spec, *data, **options):
    (only,) = results(spec, *data, **options)
    return only
