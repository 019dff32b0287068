"""Which columns a scan has to read, and in which forms."""

from collections.abc import Iterable

from evaldsl.base.nodes import Node, find_all
from evaldsl.counting.reducers import reduction_of
from evaldsl.data.source import Form, Wanted
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Query


def wanted_by(jobs: Iterable[Query]) -> Wanted:
    jobs = tuple(jobs)
    wanted = columns_read(jobs)
    for job in jobs:
        for column, form in reduction_of(job).forms():
            wanted.setdefault(column, set()).add(form)
    return {column: frozenset(forms) for column, forms in sorted(wanted.items())}


def columns_read(exprs: Iterable[Node]) -> dict[int, set[Form]]:
    wanted: dict[int, set[Form]] = {}
    for part in find_all(exprs, ir.RowExpr):
        match part:
            case ir.AsLabel(ir.Column(index)):
                wanted.setdefault(index, set()).add("labels")
            case ir.AsNumber(ir.Column(index), dates):
                wanted.setdefault(index, set()).add("dates" if dates else "numbers")
            case ir.AsList(ir.Column(index)):
                wanted.setdefault(index, set()).add("lists")
            case ir.SparseVector(size, indices):
                wanted.setdefault(size.index, set()).add("numbers")
                wanted.setdefault(indices.index, set()).add("lists")
            case ir.ScoreMatrix(columns):
                form: Form = "lists" if isinstance(part, ir.ListedScores) else "numbers"
                for column in columns:
                    wanted.setdefault(column.index, set()).add(form)
    return wanted
