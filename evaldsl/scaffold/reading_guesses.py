"""Guesses at how a file is laid out: blanks between cells, no header, TREC, a printed matrix."""

from pathlib import Path

from evaldsl.base.diagnostics import quoted
from evaldsl.data.formats.header import is_total_word
from evaldsl.data.roles import named_like
from evaldsl.messages import msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Contents
from evaldsl.scaffold.lines import Guess, guess, is_writable
from evaldsl.views.first_rows import glances


def _header(found: Contents) -> list[str]:
    return list(found.model.schema.inputs.data.source.columns)


def blanks(found: Contents) -> Guess | None:
    name, *others = _header(found)
    if others or "delimiter" in found.settings or " " not in name:
        return None
    if any(len(each.split()) < len(name.split()) for each in found.columns[0].values[:100]):
        return None
    return guess(msg("Blanks seem to separate the cells."), delimiter=" ")


def trec_layout(found: Contents) -> Guess | None:
    """A run has `Q0` second among six cells."""
    cells = " ".join(_header(found)).split()
    if len(cells) != 6 or cells[1] != "Q0":
        return None
    return guess(msg("This looks like a run in TREC's format."), layout="trec")


def trec_alone(found: Contents) -> Guess | None:
    """One of TREC's two files, given without the other."""
    if layout := trec_layout(found):
        run = Path(found.model.schema.inputs.data.name)
        beside = [each for each in run.parent.glob("*qrel*") if each != run]
        if run.is_file() and len(beside) == 1 and is_writable(str(beside[0])):
            why = msg("This looks like a run in TREC's format, with its judgements beside it.")
            return Guess(why, layout.statements + guess(why, labels=str(beside[0])).statements)
        return Guess(
            msg(
                'This looks like a run in TREC\'s format, which takes layout = "trec" and its '
                "judgements as `labels`. For a whole draft: evaldsl init RUN --set labels=QRELS"
            )
        )
    name, *others = _header(found)
    cells = name.split()
    if others or len(cells) != 4 or cells[1] not in ("0", "Q0") or cells[2].isdigit():
        return None
    return Guess(
        msg(
            "This looks like the judgements (qrels) for a TREC run. Start from the run: "
            "evaldsl init RUN --set labels=QRELS"
        )
    )


def matrix(found: Contents) -> Guess | None:
    """The classes along the top are those down the side, and counts lie between."""
    side, *others = glances(found.model)
    tops = [each for each in others if not is_total_word(each.name)]
    if "matrix" in found.settings or not 2 <= len(tops) >= side.rows - 1:
        return None
    labels = {each for each in side.values if not is_total_word(each)}
    counts = (value.replace(",", "") for each in tops for value in each.values)
    if labels != {each.name for each in tops} or not all(map(str.isdecimal, counts)):
        return None
    corner = side.name.split("\\")[0]
    why = msg("This looks like a confusion matrix, and its corner says which side is the truth.")
    if named_like("prediction", [corner]) or words.is_of_a_model(corner):
        return guess(why, matrix="truth across")  # code
    if named_like("truth", [corner]) or words.is_of_a_person(corner):
        return guess(why, matrix="truth down")  # code
    return Guess(
        msg(
            "This looks like a confusion matrix, but nothing says which side is the truth, and "
            "the wrong one swaps misses and false alarms. If the true classes run down the side, "
            'write matrix = "truth down"; if along the top, matrix = "truth across". '
            'For a whole draft, run `init` again with --set "matrix=truth down" or the other.'
        )
    )


def no_header(found: Contents) -> Guess | None:
    names, notes = _header(found), found.model.schema.inputs.data.source.notes
    # pandas heads unnamed columns 0, 1, …, so that doubt is the user's to settle.
    is_counted = names == [str(at) for at in range(len(names))]
    if is_counted or all(note.code != "no-header" for note in notes):
        return None
    listed = ", ".join(quoted(f"column {at + 1}") for at in range(len(names)))  # code
    why = msg("The first line looks like a row, so the file seems to have no header.")
    return Guess(why, (f"columns = [{listed}]",))
