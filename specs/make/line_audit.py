"""Writes specs/data/line_audit.csv: made-up inspections, where one camera is poor at night.

Run: python specs/make/line_audit.py
"""

import csv
import random
from pathlib import Path

TARGET = Path(__file__).resolve().parent.parent / "data" / "line_audit.csv"
ROWS = 1200


def main() -> None:
    # Only `random()` gives the same numbers in every version of Python.
    chance = random.Random(7).random

    def one_of(*values: str) -> str:
        return values[int(chance() * len(values))]

    with TARGET.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "truth", "prediction", "score", "camera", "shift", "material"])
        for number in range(1, ROWS + 1):
            camera, shift = one_of("north", "south", "east"), one_of("day", "day", "night")
            is_defect = chance() < 0.25
            is_blind = is_defect and (camera, shift) == ("east", "night")
            is_wrong = chance() < (0.75 if is_blind else 0.025)
            flagged = is_defect != is_wrong
            certainty = 0.01 + 0.48 * chance() ** (1.5 if is_wrong else 0.5)
            writer.writerow(
                [
                    f"P{number:04}",
                    "defect" if is_defect else "ok",
                    "defect" if flagged else "ok",
                    f"{0.5 + certainty if flagged else 0.5 - certainty:.3f}",
                    camera,
                    shift,
                    one_of("steel", "brass", "nylon"),
                ]
            )


if __name__ == "__main__":
    main()
