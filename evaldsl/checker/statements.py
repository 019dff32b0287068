"""Finds every mistake that needs no data, and turns a document into a `Spec`."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

from evaldsl.base.diagnostics import Diagnostic, SpecError
from evaldsl.base.labels import Matching
from evaldsl.base.report import Fact
from evaldsl.checker import models, overrides, settings
from evaldsl.checker.boundable import why_unbounded
from evaldsl.checker.cover import cover_of
from evaldsl.checker.expressions import ExpressionChecker, follows_class
from evaldsl.checker.language import language_of
from evaldsl.checker.names import Names, mistake, where_is
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.params import take_params, text_params
from evaldsl.checker.phrasing import phrasing_of
from evaldsl.checker.retrieval import check_ranking
from evaldsl.checker.setting_values import value_of
from evaldsl.checker.vacuous import VacuityCheck
from evaldsl.ir import terms
from evaldsl.ir.spec import Choice, ModelSpec, Rule, Setting, Settings, Show, Spec
from evaldsl.ir.terms import Context
from evaldsl.messages import msg, prefer
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.syntax import limits, tree
from evaldsl.syntax.document import Document, path_in

Kind = TypeVar("Kind", bound=tree.Statement)


def check(
    document: Document, given: Overrides | None = None, registry: Registry = BUILT_IN
) -> Spec:
    """Raises `SpecError` with every mistake. Without `given`, params need no values yet."""
    if language := language_of(document.statements, given):
        prefer(language)
    checker = _Checker(document, given, registry)
    spec = None
    stopped: tuple[Diagnostic, ...] = ()
    try:
        with limits.room_to_recurse():
            spec = checker.run()
    except limits.TooLarge as problem:
        stopped = problem.diagnostics
    found = in_reading_order([*document.mistakes, *checker.names.diagnostics], document.files)
    found += stopped
    if spec is None or any(each.severity == "error" for each in found):
        raise SpecError(*found)
    return spec._replace(notes=tuple(found))


def in_reading_order(diagnostics: Iterable[Diagnostic], files: tuple[str, ...]) -> list[Diagnostic]:
    def place(each: Diagnostic) -> tuple[int, int, int]:
        return files.index(each.file) if each.file in files else 0, each.line or 0, each.column or 0

    return sorted(dict.fromkeys(diagnostics), key=place)


class _Checker:
    def __init__(self, document: Document, given: Overrides | None, registry: Registry) -> None:
        self._statements, self._given = document.statements, given
        self.names = Names(document.statements, registry)
        self._expressions = ExpressionChecker(self.names)
        keys = {setting.name.key for setting in self._all(tree.Setting)}
        for key in keys - settings.SETTINGS.keys():
            self.names.excuse(key)
        weighted = "weight" in keys or (given is not None and "weight" in given.values)
        self._vacuity = VacuityCheck(weighted, judges_others=any(self._all(tree.Judge)))

    def run(self) -> Spec:
        values, files = self._given or Overrides()
        settings_given = take_params(self.names, self._expressions, self._given and values)
        own = self._settings([*self._all(tree.Setting), *self._all(tree.Relabel)])
        for name, text in settings_given.items():
            with self.names.reporting():
                in_spec = {key: setting.span for key, setting in own.items()}
                own |= self._settings([overrides.setting(name, text, self.names, in_spec)])
                settings.check_together(own)
        models = self._models(dict(files))
        for model in models.values() if "correct" in own else ():
            with self.names.reporting():
                settings.check_together(Settings({"correct": own["correct"], **model.settings}))
        with self.names.reporting():
            check_ranking(own, models.values())
        spec = Spec(
            own,
            models,
            self._judged(),
            tuple(self._expressions.rows.written(each.rows) for each in self._all(tree.Exclude)),
            self._rules(),
            tuple(self._show(each) for each in self._all(tree.Show)),
            slices=tuple(self.names.of_kind(tree.Slice)),
            notes=(),
            given=(
                *(Fact(f"--set {name}", text) for name, text in values.items()),
                *(Fact(f"--model {name}", file) for name, file in files.items()),
            ),
            registry=self.names.registry,
            text_params=tuple(text_params(self.names)),
            cover=cover_of(own, self._all(tree.About), self.names),
        )
        if accepts := list(self._all(tree.Accept)):
            from evaldsl.checker.acceptances import acceptances

            spec = spec._replace(accepted=acceptances(accepts, spec.rules, self.names))
        if "matrix" in own:
            from evaldsl.checker.matrix import count_the_cells

            with self.names.reporting():
                count_the_cells(spec)
        self._check_unused()
        if spec.looks.anytime:
            from evaldsl.checker.looks import why_not_anytime

            self.names.report(*why_not_anytime(spec))
        return spec

    def _all(self, kind: type[Kind]) -> Iterator[Kind]:
        return (statement for statement in self._statements if isinstance(statement, kind))

    def _settings(
        self, statements: Iterable[tree.Setting | tree.Relabel], of_model: bool = False
    ) -> Settings:
        found = Settings()
        for statement in statements:
            with self.names.reporting():
                if isinstance(statement, tree.Relabel):
                    self._relabel(statement, found)
                    continue
                key, at = statement.name.key, statement.name.span
                if of_model and not settings.declaration_of(statement.name).per_model:
                    hint = msg("move it out of the braces")
                    hint = msg('write model NAME = "FILE"') if key == "data" else hint
                    raise mistake(
                        "type",
                        msg("`{setting}` is the same for every model", setting=key),
                        hint,
                        at,
                    )
                if key in found:
                    message = msg(
                        "`{setting}` is already set on {place}",
                        setting=key,
                        place=where_is(found[key].span, at),
                    )
                    raise mistake("duplicate", message, msg("remove one of them"), at)
                value = value_of(self._with_text_params(statement), self._expressions, self._choice)
                settings.check_braces(statement)
                found[key] = Setting(
                    value, statement.value.span, self._settings(statement.settings)
                )
        with self.names.reporting():
            settings.check_together(found)
        return found

    def _with_text_params(self, setting: tree.Setting) -> tree.Setting:
        """A param of text may stand for a class, a title or a signer."""
        value = setting.value
        if setting.name.key not in ("positive", "classes", "title", "signers"):
            return setting
        literal = self.names.literal
        return setting.replace(
            value=value.rebuilt(literal) if isinstance(value, tree.List) else literal(value)
        )

    def _relabel(self, statement: tree.Relabel, found: Settings) -> None:
        from evaldsl.checker.relabels import relabel_of

        cases = (each.value for each in self._all(tree.Setting) if each.name.key == "case")
        keeps_case = any((tree.label_in(case) or "").lower() == "keep" for case in cases)
        earlier = found.value("relabel", ())
        *olds, new = map(self.names.literal, (*statement.olds, statement.new))
        statement = statement.replace(olds=tuple(olds), new=new)
        relabel = relabel_of(statement, earlier, Matching(ignore_case=not keeps_case))
        found["relabel"] = Setting((*earlier, relabel), statement.span)

    def _choice(self, choice: tree.Choice) -> Choice:
        objective = self._expressions.number(choice.objective, Context())
        constraints = tuple(self._rule(constraint) for constraint in choice.constraints)
        return Choice(choice.maximize, objective, path_in(choice.file), constraints, choice.span)

    def _models(self, files: dict[str, str]) -> dict[str, ModelSpec]:
        found: dict[str, ModelSpec] = {}
        for model in self._all(tree.Model):
            with self.names.reporting():
                own = self._settings(model.settings, of_model=True)
                found[model.name.key] = models.model_spec(model, own, self.names)
        for name, file in files.items():
            with self.names.reporting():
                models.with_given_file(found, name, file)
        for key in found:
            with self.names.reporting():
                models.check_members(found, key)
        return found

    def _judged(self) -> tuple[str, ...]:
        judged: list[str] = []
        for name in (name for each in self._all(tree.Judge) for name in each.models):
            with self.names.reporting():
                if self.names.model(name) in judged:
                    raise mistake(
                        "duplicate",
                        msg("`{name}` is judged twice", name=name.text),
                        msg("remove one"),
                        name.span,
                    )
                judged.append(name.key)
        return tuple(judged)

    def _each(self, each: tree.Each | None) -> tuple[terms.Each | None, Context]:
        if each is None:
            return None, Context()
        lowered, inside = self._expressions.each(each, Context())
        if lowered.where:
            self.names.report(*self._vacuity.in_where(lowered.where))
        return lowered, inside

    def _rules(self) -> tuple[Rule, ...]:
        rules = tuple(self._rule(each) for each in self._all(tree.Requirement))
        if waivers := list(self._all(tree.Waive)):
            from evaldsl.checker.waivers import with_waivers

            return with_waivers(rules, waivers, self.names, self._expressions, self._while)
        return rules

    def _while(self, statement: tree.Requirement, waived: Rule) -> Rule:
        each = waived.each and waived.each.replace(where=None)
        return self._rule(statement, each.inside if each else None).replace(each=each)

    def _rule(self, statement: tree.Requirement, around: Context | None = None) -> Rule:
        each, inside = (None, around) if around else self._each(statement.each)
        condition = self._expressions.condition(statement.condition, inside)
        self.names.report(*self._vacuity.in_condition(condition))
        if each:
            self._expressions.check_classes_matter(condition, each)
        confidence = self._confidence(statement.confidence)
        if confidence:
            self.names.report(*why_unbounded(condition, is_requirement=True))
        return Rule(
            "warn" if statement.warn else "require",
            statement.title,
            condition,
            each,
            confidence,
            statement.written,
            statement.span,
            phrasing=phrasing_of(statement, self.names),
        )

    def _show(self, statement: tree.Show) -> Show:
        each, inside = self._each(statement.each)
        items = [
            (item.span.words, self._expressions.term(item, inside)) for item in statement.items
        ]
        # One metric of one class is enough: the others may stand beside it for comparison.
        if each and not (
            inside.classes and any(follows_class(term, inside.classes) for _, term in items)
        ):
            self._expressions.check_classes_matter(items[0][1], each)
        confidence = self._confidence(statement.confidence)
        for _, term in items if confidence else ():
            self.names.report(*why_unbounded(term, is_requirement=False))
        return Show(tuple(items), each, confidence, statement.written, statement.title)

    def _confidence(self, expr: tree.Expr | None) -> Fraction | None:
        with self.names.reporting():
            if expr is None or (level := self._expressions.constant_of(expr)) is None:
                return None
            if Fraction(1, 2) <= level <= Fraction(999_999, 1_000_000):
                return Fraction(level)
            hint = (
                msg("did you mean {number}%?", number=expr.span.words)
                if 50 <= level < 100
                else msg("95% is usual")
            )
            raise mistake(
                "out-of-range", msg("a confidence runs from 50% to 99.9999%"), hint, expr.span
            )
        return None

    def _check_unused(self) -> None:
        """Declarations that nothing uses are checked too."""
        for declared in self.names.declared.values():
            spent = self.names.terms
            self.names.terms = 0
            with self.names.reporting():
                if isinstance(declared, tree.Slice):
                    self._expressions.rows.slice(declared, declared.span)
                elif isinstance(declared, tree.Let) or (
                    isinstance(declared, tree.Param) and not declared.is_text
                ):
                    self._expressions.declared(declared, Context(), declared.span)
            self.names.terms = spent
