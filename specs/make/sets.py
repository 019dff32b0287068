"""Writes the made-up files of topics.eval and entities.eval."""

import csv
import json
import random
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
# How common each topic is, and how often the model finds it.
TOPICS = {
    "billing": (0.4, 0.94),
    "delivery": (0.3, 0.92),
    "login": (0.2, 0.9),
    "refund": (0.15, 0.9),
}


def topics(draw):
    with open(DATA / "topics.csv", "w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["id", "channel", "truth", "prediction"])
        for number in range(1, 601):
            truth = [topic for topic, (share, _) in TOPICS.items() if draw.random() < share]
            chances = {t: found if t in truth else 0.02 for t, (_, found) in TOPICS.items()}
            said = [topic for topic, chance in chances.items() if draw.random() < chance]
            table.writerow([number, draw.choice(["chat", "mail"]), "|".join(truth), "|".join(said)])


def entities(draw):
    with open(DATA / "entities.jsonl", "w", newline="") as file:
        for _ in range(300):
            truth, said = [], []
            for kind in draw.choices(["PER", "ORG", "LOC"], k=draw.randint(0, 3)):
                tags = [f"B-{kind}", *[f"I-{kind}"] * draw.randint(0, 1)]
                truth += [*tags, "O"]
                said += [*tags, "O"] if draw.random() < 0.9 else [*tags[:-1], "O", "O"]
            row = {"source": draw.choice(["news", "forum"])}
            print(json.dumps(row | {"truth": ["O", *truth], "prediction": ["O", *said]}), file=file)


if __name__ == "__main__":
    topics(random.Random(1))
    entities(random.Random(2))
