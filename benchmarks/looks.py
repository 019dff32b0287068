"""Wrong approvals and power under repeated looks, of quantiles, and of planned sizes.

Run `python benchmarks/looks.py`. Every verdict comes from a spec that evaldsl judges. It prints
Markdown tables, and every run gives the same figures.
"""

import io
import json
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import evaldsl
from evaldsl.cli.main import main as command_line

Array = NDArray[Any]
Row = Sequence[str]

ALPHA = 0.05
TRIALS = 100_000
QUANTILE_TRIALS = 4000


def gate(settings: str, limit: float) -> str:
    return f'count = "rows"\n{settings}\nrequire share(passed) >= {limit} at 95% confidence'


def fewest_to_pass(text: str, sizes: Sequence[int]) -> Array:
    """More right rows never lose an approval, so this count stands for every verdict at a size."""
    spec = evaldsl.parse(text)

    def fewest(rows: int) -> int:
        def passes(right: int) -> bool:
            return spec.check({"passed": [True, False], "rows": [right, rows - right]}).approved

        return bisect_left(range(rows + 1), True, key=passes)

    return np.array([fewest(rows) for rows in sizes])


def reruns() -> Iterator[Row]:
    """A look after every 100 rows up to 5,000, until the first pass."""
    step, looks = 100, 50
    random = np.random.default_rng(1)
    right = [
        random.binomial(step, rate, (TRIALS, looks)).cumsum(axis=1) for rate in (0.9, 0.92, 0.95)
    ]
    for settings in ("", f"attempts = {looks}", "anytime = true"):
        needed = fewest_to_pass(gate(settings, 0.9), range(step, step * looks + 1, step))
        shares = [(each >= needed).any(axis=1).mean() for each in right]
        yield f"`{settings}`" if settings else "Neither", *(f"{each:.1%}" for each in shares)


def candidates() -> Iterator[Row]:
    """Thirty models with independent errors on 1,000 rows, which is the worst case for luck."""
    models, rows = 30, 1000
    random = np.random.default_rng(2)
    best = random.binomial(rows, 0.9, (TRIALS, models)).max(axis=1)
    right = [best, *(random.binomial(rows, rate, TRIALS) for rate in (0.93, 0.95))]
    for settings in ("", f"attempts = {models}"):
        (needed,) = fewest_to_pass(gate(settings, 0.9), [rows])
        shares = [(each >= needed).mean() for each in right]
        yield f"`{settings}`" if settings else "Not set", *(f"{each:.1%}" for each in shares)


def approved_quantiles(samples: Array, share: float, limit: float) -> float:
    """Each sample is a group. Holm's correction changes no pass, so each is judged as if alone."""
    trials, rows = samples.shape
    text = f"require quantile(x, {share}) <= {limit:.12f} for each trial at 95% confidence"
    table = {"x": samples.ravel(), "trial": np.repeat(np.arange(trials), rows)}
    (model,) = evaldsl.parse(text).check(table).to_dict()["models"]
    return sum(result["status"] == "pass" for result in model["results"]) / trials


def bootstrapped_quantiles(samples: Array, share: float, limit: float) -> float:
    """The percentile bootstrap with endless resamples, for which there is a formula."""
    rows = samples.shape[1]
    within = (samples <= limit).mean(axis=1)
    return float((stats.binom.sf(math.ceil(share * rows) - 1, rows, within) >= 1 - ALPHA).mean())


def quantiles() -> Iterator[Row]:
    """A model is better if half as many of its rows are over the limit as may be."""
    shapes = {"log-normal": stats.lognorm(1), "Pareto": stats.pareto(1.1)}
    for share, rows, name in [
        (0.5, 30, "log-normal"),
        (0.95, 30, "log-normal"),
        (0.95, 100, "Pareto"),
        (0.95, 500, "log-normal"),
        (0.99, 500, "Pareto"),
    ]:
        shape = shapes[name]
        samples = shape.rvs((QUANTILE_TRIALS, rows), random_state=np.random.default_rng(rows))
        cells = [
            f"{approved_quantiles(samples, share, limit):.1%} "
            f"({bootstrapped_quantiles(samples, share, limit):.0%})"
            for limit in shape.ppf([share, (1 + share) / 2])
        ]
        yield f"{share:.0%}, {name}", f"{rows:,}", *cells


def planned_size(text: str, rate: float) -> int:
    with redirect_stdout(io.StringIO()) as output:
        command_line(["plan", "-e", text, "--expect", f"share={rate}", "--format", "json"])
    return int(json.loads(output.getvalue())["plan"]["requirements"][0]["size"])


def textbook_size(limit: float, rate: float, alpha: float) -> int:
    spreads = np.sqrt([limit * (1 - limit), rate * (1 - rate)])
    return math.ceil((stats.norm.ppf([1 - alpha, 0.8]) @ spreads / (rate - limit)) ** 2)


def plans() -> Iterator[Row]:
    random = np.random.default_rng(3)
    for settings, alpha, limit, rate in [
        ("", ALPHA, 0.9, 0.95),
        ("", ALPHA, 0.8, 0.95),
        ("", ALPHA, 0.99, 0.999),
        ("attempts = 30", ALPHA / 30, 0.9, 0.95),
        ("anytime = true", ALPHA, 0.9, 0.95),
    ]:
        text = gate(settings, limit)
        sizes = [planned_size(text, rate), textbook_size(limit, rate, alpha)]
        needed = fewest_to_pass(text, sizes)
        ours, usual = (random.binomial(sizes, rate, (TRIALS, 2)) >= needed).mean(axis=0)
        wrong = (random.binomial(sizes[0], limit, TRIALS) >= needed[0]).mean()
        case = f"{rate * 100:g}% against {limit:.0%}" + (f", `{settings}`" if settings else "")
        yield case, f"{sizes[0]:,} ({sizes[1]:,})", f"{ours:.0%} ({usual:.0%})", f"{wrong:.1%}"


TABLES: dict[Callable[[], Iterator[Row]], Row] = {
    reruns: ("Setting", "On the limit", "Truly 92%", "Truly 95%"),
    candidates: ("Setting", "Any of 30 on the limit", "One that is truly 93%", "Truly 95%"),
    quantiles: ("Quantile", "Rows", "On the limit", "Better"),
    plans: ("Plan", "Rows", "As expected", "On the limit"),
}


def main() -> None:
    for rows, header in TABLES.items():
        print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
        for row in rows():
            print("|", " | ".join(row), "|", flush=True)
        print()


if __name__ == "__main__":
    main()
