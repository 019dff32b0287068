"""Results and cautions to a verdict: what each caution is about, and whether it is accepted."""

from collections.abc import Iterable, Iterator, Sequence

from evaldsl.base.diagnostics import CAUTIONS, Diagnostic, Span, note, quoted
from evaldsl.base.nodes import Node, find_all
from evaldsl.base.report import ModelReport, Requirement, Verdict
from evaldsl.ir.spec import Acceptance, Spec
from evaldsl.messages import SEMICOLON, joined, listing, msg


def verdict_of(
    requirements: Iterable[Requirement], strict: bool = False, is_held: bool = False
) -> Verdict:
    """With `is_held`, a caution withholds approval."""
    statuses = {each.status for each in requirements if strict or each.level == "require"}
    if "fail" in statuses:
        return "rejected"
    is_met = statuses and statuses <= {"pass", "waived"}
    return "approved" if is_met and not is_held else "undecided"


def withhold(notes: Iterable[Diagnostic], spec: Spec, strict: bool) -> bool:
    """A caution about a `warn` counts only where the `warn` itself does."""
    if not strict and spec.settings.value("cautions") != "block":
        return False
    required = {rule.name for rule in spec.rules if strict or rule.level == "require"}
    return any(
        each.caution and (not each.requirements or not required.isdisjoint(each.requirements))
        for each in weighed(notes, spec)
    )


def weighed(notes: Iterable[Diagnostic], spec: Spec, judging: bool = True) -> list[Diagnostic]:
    """The cautions that stand, then those that are accepted, then the other notes."""
    accepted = {(each.code, each.requirement): each for each in spec.accepted}
    unused, found = dict(accepted), []
    for each in _merged(_attributed(each, spec) for each in notes):
        keys = [(each.code, name) for name in each.requirements or [None]]
        named = [key for key in keys if each.caution and key in accepted]
        if named:
            reason = "; ".join(dict.fromkeys(accepted[key].reason for key in named))
            found.append(_as_accepted(each, reason, tuple(name for _, name in named if name)))
            unused = {key: it for key, it in unused.items() if key not in named}
        # One slice may serve several requirements, and the caution stands for the others.
        if others := [name for code, name in keys if (code, name) not in named]:
            found.append(each._replace(requirements=tuple(filter(None, others))))
    found += [_unused(each, found) for each in unused.values() if judging]
    return sorted(found, key=lambda each: (not each.caution, each.accepted is None))


def of_all_models(notes: Iterable[Diagnostic], models: Sequence[ModelReport]) -> list[Diagnostic]:
    """A waiver that one model needs is not unused, whatever the others say."""
    needed = {
        (waiver.file, waiver.line, waiver.column, (waiver.requirement,))
        for model in (models if models[1:] else ())
        for requirement in model.requirements
        for waiver in requirement.waivers
    }
    return [
        each
        for each in notes
        if each.code != "waiver-unused"
        or (each.file, each.line, each.column, each.requirements) not in needed
    ]


def _attributed(said: Diagnostic, spec: Spec) -> Diagnostic:
    """With the requirements that it points into. What only a `show` reads weakens no approval."""
    if not said.caution or said.requirements or CAUTIONS[said.code] == "data":
        return said
    if _points_into(said, [*spec.exclusions, *spec.choices]):
        return said
    if names := tuple(rule.name for rule in spec.rules if _points_into(said, [rule])):
        return said._replace(requirements=tuple(dict.fromkeys(names)))
    return said._replace(caution=False) if _points_into(said, spec.shows) else said


def _merged(notes: Iterable[Diagnostic]) -> Iterable[Diagnostic]:
    """One slice that is written in several statements gets one caution, about them all."""
    found: dict[object, Diagnostic] = {}
    for each in sorted(notes, key=lambda each: not each.caution):
        key: object = each
        if CAUTIONS.get(each.code) == "either" and (each.requirements or not each.caution):
            key = each.code, each.cause, each.fix
        first = found.setdefault(key, each)
        names = dict.fromkeys([*first.requirements, *each.requirements])
        found[key] = first._replace(requirements=tuple(names))
    return found.values()


def _points_into(said: Diagnostic, statements: Iterable[Node]) -> bool:
    """Also into the slices and names that they use. A session's lines all have the number 1."""
    return any(
        (span.file, span.line, span.column) == (said.file, said.line, said.column)
        and span.source.split("\n")[span.line - 1] == said.excerpt
        for span in _spans(statements)
    )


def _spans(statements: Iterable[Node]) -> Iterator[Span]:
    for node in find_all(statements, Node):
        if isinstance(span := getattr(node, "span", None), Span):
            yield span


def _as_accepted(said: Diagnostic, reason: str, requirements: tuple[str, ...]) -> Diagnostic:
    cause = joined([said.cause, msg("accepted because “{reason}”", reason=reason)], SEMICOLON)
    return said._replace(
        cause=cause, fix=None, caution=False, accepted=reason, requirements=requirements
    )


def _unused(accept: Acceptance, notes: Sequence[Diagnostic]) -> Diagnostic:
    standing = [each for each in notes if each.caution and each.code == accept.code]
    if names := dict.fromkeys(name for each in standing for name in each.requirements):
        fix = msg(
            "that caution is about {titles}; `for` must name the requirement",
            titles=listing(map(quoted, names)),
        )
    elif standing:
        fix = msg("that caution is about all the rows, so it is accepted without `for`")
    else:
        fix = msg("remove it, or it will hide that caution when it does arise")
    return note("accept-unused", msg("this `accept` matches no caution"), fix, accept.span)
