"""Questions about an earlier answer: the rows behind it, and the whole of its last table."""

from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError
from evaldsl.base.report import STATUSES_WORST_FIRST, Requirement, Status, Table
from evaldsl.base.undefined import Undefined
from evaldsl.binding.mistakes import Mistakes
from evaldsl.binding.planner import Planner
from evaldsl.evaluate.evaluator import Evaluator
from evaldsl.evaluate.groups import EVERYTHING
from evaldsl.ir.spec import Show
from evaldsl.ir.terms import View
from evaldsl.messages import Message, msg, plural
from evaldsl.session.rows_behind import rows_behind, view_like
from evaldsl.session.runner import Runner
from evaldsl.session.state import Answer
from evaldsl.verdict import tracing
from evaldsl.verdict.tracing import Lead
from evaldsl.views.bound import ViewRows
from evaldsl.views.dispatch import draw_unplanned, plan_show, shown
from evaldsl.views.first_rows import is_regression

_EVERY_ROW = 1 << 62
_USUAL_ROWS = 20
_MOST_LEADS = 3


class Why(NamedTuple):
    remarks: tuple[Message, ...]
    tables: tuple[Table, ...] = ()


def why(runner: Runner, answer: Answer, every_row: bool) -> Why:
    """Of several results, the worst requirement is followed."""
    most = _EVERY_ROW if every_row else _USUAL_ROWS
    request = answer.draft.request(answer.shows)
    judged = [
        (at, statement, requirement)
        for at, model in enumerate(answer.findings.models)
        for statement, requirement in zip(answer.requirements, model.requirements, strict=False)
    ]
    judged.sort(
        key=lambda each: (STATUSES_WORST_FIRST.index(each[2].status), each[2].level == "warn")
    )
    if not judged or (answer.shows and judged[0][2].status == "pass"):
        return runner.inspect(request, lambda found: _of_show(found, most))
    at, statement, requirement = judged[0]
    place = answer.draft.requirements.index(statement)
    found = runner.inspect(
        request._replace(judging=True),
        lambda found: _of_requirement(found, place, requirement, most),
        at,
    )
    if not judged[1:]:
        return found
    models, name = answer.findings.models, requirement.name
    followed = msg("Following {requirement}.", requirement=name)
    if models[1:]:
        followed = msg(
            "Following {requirement}, for the model {model}.",
            requirement=name,
            model=models[at].name,
        )
    return found._replace(remarks=(followed, *found.remarks))


def whole_table(runner: Runner, answer: Answer) -> Table:
    def redraw(evaluator: Evaluator) -> Table:
        spec, mistakes = evaluator.bindings.spec, Mistakes()
        for show in reversed(spec.shows):
            planner, whole = Planner(evaluator.bindings, mistakes), _unlimited(show)
            plan_show(planner, whole)
            evaluator.bindings.schema.counter.fetch(planner.queries)
            items = list(shown(evaluator, whole, spec.rules, mistakes))
            if mistakes:
                raise SpecError(*mistakes)
            if tables := [each for each in items if isinstance(each, Table)]:
                return tables[-1]
        raise AssertionError("the answer had no table")

    last = len(answer.findings.models) - 1
    return runner.inspect(answer.draft.request(answer.shows), redraw, last)


def _unlimited(show: Show) -> Show:
    def widened(view: View) -> View:
        takes_one = any(each.name == "limit" for each in view.declared.options)
        if not takes_one or view.argument("limit"):
            return view
        return view.replace(arguments=(*view.arguments, ("limit", _EVERY_ROW)))

    items = ((name, widened(each) if isinstance(each, View) else each) for name, each in show.items)
    return show.replace(items=tuple(items))


def _of_requirement(evaluator: Evaluator, at: int, requirement: Requirement, most: int) -> Why:
    rule = evaluator.bindings.spec.rules[at]
    result, leads = tracing.of_rule(evaluator, rule, requirement)
    if result.status == "undefined":
        return Why(
            (
                msg(
                    "No rows lie behind it. It is undefined, because {reason}.",
                    reason=result.reason,
                ),
            )
        )
    alike = len(requirement.having(result.status))
    remarks = [_among(alike, result.status)] if result.group and alike > 1 else []
    found = _following(evaluator, leads, most, is_limit=True)
    return found._replace(remarks=(*remarks, *found.remarks))


def _among(groups: int, status: Status) -> Message:
    match status:
        case "pass":
            return msg(
                "Of the {groups:,} groups that pass, this is the closest to its limit.",
                groups=groups,
            )
        case "fail":
            return msg("Of the {groups:,} groups that fail, this is the worst.", groups=groups)
        case "waived":
            return msg(
                "Of the {groups:,} groups that are waived, this is the worst.", groups=groups
            )
        case "skipped":
            return msg(
                "Of the {groups:,} groups that are skipped, this is the worst.", groups=groups
            )
    return msg("Of the {groups:,} groups that are inconclusive, this is the worst.", groups=groups)


def _of_show(evaluator: Evaluator, most: int) -> Why:
    show = evaluator.bindings.spec.shows[-1]
    views = [each for _, each in show.items if isinstance(each, View)]
    if len(views) < len(show.items):
        leads = tracing.of_show(evaluator, show)
        found = _following(evaluator, leads, most, is_limit=False)
        remarks = (msg("Of the groups, this is the worst."),) if show.each and found.tables else ()
        return found._replace(remarks=(*remarks, *found.remarks))
    view = views[-1]
    behind = evaluator.bindings.spec.registry.views[view.name].behind
    if behind == "itself":
        return Why((msg("Those are the rows themselves. `weak_spots` looks for what they share."),))
    if behind != "mistakes" or show.each or view.argument("threshold") is not None:
        remark = msg(
            "No one set of rows lies behind `{view}`. "
            "Ask for `mistakes[…]` or `rows(FN)[…]`, with a slice in the brackets.",
            view=show.written.words,
        )
        return Why((remark,))
    listing = view_like(evaluator, view, "mistakes", (("limit", most),))
    title = msg("{rows} behind {result}", rows=listing.name, result=view.label)
    tables = tuple(draw_unplanned(evaluator, title, listing, EVERYTHING))
    name = "MAE" if is_regression(evaluator.bindings[view].model) else "errors"
    wrong = ViewRows(evaluator.bindings, view, None).measure(name)
    return Why(tuple(_shared_by(evaluator, Lead(wrong, EVERYTHING, floor=False))), tables)


def _shared_by(evaluator: Evaluator, lead: Lead) -> list[Message]:
    from evaldsl.views.common_cause import common_causes

    (finding,) = common_causes(evaluator, [lead])
    # Translators: this ends a sentence such as "6 of the 8 misses have …, against 15% of all …".
    return [msg("{finding}.", finding=finding)] if finding else []


def _following(evaluator: Evaluator, leads: list[Lead], most: int, is_limit: bool) -> Why:
    if not leads:
        return Why((msg("No rows lie behind it: no metric of it has a value."),))
    remarks = _shared_by(evaluator, leads[0])
    tables: dict[object, Table] = {}
    for lead in leads[:_MOST_LEADS]:
        value = evaluator.value(lead.measure, lead.group)
        if isinstance(value, Undefined):
            remarks.append(
                msg(
                    "No rows lie behind {metric}: {reason}.",
                    metric=lead.measure.label,
                    reason=value.cause,
                )
            )
            continue
        for table in rows_behind(evaluator, lead, most, is_limit):
            tables.setdefault(table.rows or table.name, table)
    if others := leads[_MOST_LEADS:]:
        remarks.append(
            plural(
                len(others),
                "It also rests on {count:,} other metric.",
                "It also rests on {count:,} other metrics.",
            )
        )
    return Why(tuple(remarks), tuple(tables.values()))
