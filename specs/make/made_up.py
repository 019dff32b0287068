"""Writes the synthetic files of specs/data/. No real model or person stands behind any row.

Run: python specs/make/made_up.py
"""

import csv
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "data"
FAULTY, NORMAL = "需要检查", "正常"
Row = Sequence[object]


def write(name: str, header: str, rows: Iterable[Row]) -> None:
    with (DATA / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def probability(log_odds: float) -> float:
    return round(1 / (1 + math.exp(-log_odds)), 4)


def night_shift() -> list[Row]:
    outcomes = [(FAULTY, FAULTY), (FAULTY, NORMAL), (NORMAL, FAULTY), (NORMAL, NORMAL)]
    counts = {"day": (30, 1, 3, 166), "night": (19, 1, 7, 73)}
    rows: list[Row] = [
        (*labels, light)
        for light, cells in counts.items()
        for labels, count in zip(outcomes, cells, strict=True)
        for _ in range(count)
    ]
    random.Random(1).shuffle(rows)
    return rows


def payments(prefix: str, seed: int) -> Iterator[Row]:
    draw = random.Random(seed)
    for number in range(1, 601):
        is_fraud = draw.random() < 0.1
        score = probability(draw.gauss(0.9 if is_fraud else -3.2, 1.3))
        amount = round(draw.lognormvariate(4, 1), 2)
        channel = draw.choice(["app", "web"])
        yield f"{prefix}{number:03}", "fraud" if is_fraud else "fine", score, amount, channel


def temperatures() -> Iterator[Row]:
    draw = random.Random(4)
    for station, spread in (("coast", 0.7), ("hills", 1.2), ("town", 0.9)):
        for month in (3, 4, 5):
            for day in range(1, 29):
                actual = draw.gauss(4 * month - 4, 3)
                forecast = actual + draw.gauss(0.1, spread)
                yield f"2026-{month:02}-{day:02}", station, round(actual, 1), round(forecast, 1)


def llm_answers() -> Iterator[Row]:
    draw = random.Random(5)
    for task, pass_rate in (("coding", 0.88), ("maths", 0.84), ("summary", 0.95)):
        for number in range(1, 81):
            passed = draw.random() < pass_rate
            mark = draw.choice([4, 5, 5] if passed else [1, 2, 3])
            latency = round(draw.lognormvariate(6.7, 0.4))
            yield f"{task}-{number:02}", task, str(passed).lower(), mark, latency


def llm_production() -> Iterator[Row]:
    """Mostly the same questions are hard for it."""
    draw = random.Random(7)
    for question, _, passed, mark, _ in llm_answers():
        if draw.random() < (0.08 if passed == "true" else 0.2):
            passed, mark = ("false", 2) if passed == "true" else ("true", 4)
        yield question, passed, mark


def release() -> tuple[list[Row], list[Row]]:
    """Both models find the same mails hard, as two versions of one model would."""
    draw = random.Random(6)
    candidate: list[Row] = []
    production: list[Row] = []
    for number in range(1, 1201):
        mail, language = f"m{number:04}", draw.choice(["de", "en", "zh"])
        is_spam, shared = draw.random() < 0.3, draw.gauss(0, 1.4)
        new, old = (
            probability((skill if is_spam else -skill) + shared + draw.gauss(0, 0.9))
            for skill in (3.2, 2.5)
        )
        candidate.append((mail, "spam" if is_spam else "ham", new, language))
        production.append((mail, "spam" if old >= 0.5 else "ham"))
    draw.shuffle(production)
    return candidate, production


def deliveries() -> Iterator[Row]:
    """Minutes to the door. A few parcels go astray, which neither model can foresee."""
    draw = random.Random(8)
    for number in range(1, 1501):
        zone, usual = draw.choice(["city", "suburb"]), draw.uniform(20, 60)
        actual = usual + draw.gauss(0, 4) + (draw.uniform(40, 90) if draw.random() < 0.01 else 0)
        new, old = (usual + draw.gauss(0, noise) for noise in (2, 3.5))
        yield f"d{number:04}", zone, round(actual), round(new, 1), round(old, 1)


def scans() -> Iterator[Row]:
    """The images of one patient are easy or hard together."""
    draw = random.Random(9)
    for number in range(1, 301):
        is_ill, shared = draw.random() < 0.4, draw.gauss(0, 1.5)
        for _ in range(draw.randint(1, 6)):
            score = probability((2.8 if is_ill else -2.8) + shared + draw.gauss(0, 0.7))
            yield f"p{number:03}", "lesion" if is_ill else "clear", score


def search() -> tuple[list[Row], list[Row]]:
    """A run with the scores of two systems, and its grades. The run lacks some relevant items."""
    draw, run, grades = random.Random(12), list[Row](), list[Row]()
    for number in range(1, 121):
        query, language = f"q{number:03}", "zh" if number % 3 == 0 else "en"
        for place, document in enumerate(draw.sample(range(1000), 13)):
            grade = draw.choice([0, 0, 0, 0, 0, 0, 1, 2]) if place else 2
            if grade or draw.random() < 0.7:
                grades.append((query, f"d{document:03}", grade, language))
            noises = (0.9 if language == "zh" else 0.6, 1.6)
            scores = [round(grade + draw.gauss(0, noise), 3) for noise in noises]
            run += [(query, f"d{document:03}", *scores)] if place < 12 else []
    return run, grades


if __name__ == "__main__":
    ranked, graded = search()
    write("search_run.csv", "query_id doc_id score bm25", ranked)
    write("search_grades.csv", "query_id doc_id grade language", graded)
    write("night_shift.csv", "truth prediction light", night_shift())
    write("fraud_validation.csv", "id truth score amount channel", payments("v", seed=2))
    write("fraud_test.csv", "id truth score amount channel", payments("t", seed=3))
    write("temperatures.csv", "date station actual forecast", temperatures())
    write("llm_answers.csv", "id task passed judge_score latency_ms", llm_answers())
    write("deliveries.csv", "id zone actual forecast old_forecast", deliveries())
    write("scans.csv", "patient_id truth score", scans())
    write("llm_production.csv", "id passed judge_score", llm_production())
    new_model, old_model = release()
    write("spam_candidate.csv", "id truth score language", new_model)
    write("spam_production.csv", "id prediction", old_model)
