"""Guesses that a file ranks items for queries."""

from evaldsl.data.roles import named_like
from evaldsl.messages import msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Column, Contents, only
from evaldsl.scaffold.lines import Guess, guess


def _likeliest(role: str, columns: list[Column]) -> Column | None:
    """PyTerrier writes both `qid` and `query`, and both `docno` and `docid`."""
    usual = [columns[at] for at in named_like(role, [each.name for each in columns])]
    return only(columns) or next(iter(usual), None)


def _query(found: Contents) -> Column | None:
    repeating = [each for each in found.named(words.is_a_query) if len(each.values) < each.rows]
    return _likeliest("query", repeating)


def _item(found: Contents) -> Column | None:
    return _likeliest("item", found.named(words.is_an_item))


def ranked_run(found: Contents, grades: Column | None = None) -> Guess | None:
    # A learnt ranker's score is often called its prediction.
    query, score = _query(found), found.serving("prediction")
    if not query or (score and not score.is_measured):
        return None
    if any(each.is_named("score") for each in found.columns) or "score" in found.settings:
        score = None
    elif not score:
        return None
    columns = {"query": query, "id": _item(found), "truth": grades, "score": score}
    names = {
        role: each.name
        for role, each in columns.items()
        if each and role not in (each.role, *found.settings)
    }
    return guess(msg("Each row seems to be an item that was ranked for a query."), **names)


def lone_run(found: Contents) -> Guess | None:
    """A run that holds its own grades, or one half of a run and its grades."""
    grades = found.serving("truth") or only(found.named(words.is_relevance))
    if grades and (grades.kind not in ("yes/no", "numbers") or grades.is_measured):
        return None
    run = ranked_run(found, grades)
    if grades and run:
        return run
    if not (_query(found) and _item(found)) or found.serving("prediction") or not (run or grades):
        return None
    return Guess(
        msg(
            "This looks like half of a ranking, which takes a score for each item, and grades. "
            "Where two files hold those: evaldsl init RUN --set labels=GRADES"
        )
    )


def ranked_lists(found: Contents) -> Guess | None:
    lists = [each for each in found.columns if each.lists and not each.is_named("score")]
    retrieved = only(each for each in lists if words.is_retrieved(each.name))
    others = [each for each in lists if each is not retrieved]
    relevant = only(each for each in others if words.is_relevant(each.name)) or only(
        each for each in others if each.role == "truth" or words.is_of_a_person(each.name)
    )
    if not retrieved or not relevant:
        return None
    why = msg("Each row seems to be a query, with the items that were found and the right ones.")
    return guess(why, retrieved=retrieved.name, relevant=relevant.name)
