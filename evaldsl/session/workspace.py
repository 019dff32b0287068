"""What a front end may ask of a session. Each input is taken whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence

from evaldsl.base.diagnostics import Diagnostic, SpecError, error, note
from evaldsl.base.report import Findings, Table
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.messages import Message, msg
from evaldsl.metrics import BUILT_IN, Registry
from evaldsl.session import follow_up
from evaldsl.session.draft import Draft, is_setting
from evaldsl.session.runner import Runner
from evaldsl.session.spec_text import spec_text
from evaldsl.session.state import Answer, State, moved_results, only_asked
from evaldsl.session.survey import Survey, Surveyor
from evaldsl.session.validate import Validation, is_within, validate
from evaldsl.syntax import tree
from evaldsl.syntax.document import Document, load_file, load_text, path_in
from evaldsl.syntax.parser import parse
from evaldsl.views.shown_values import constants


class Workspace:
    def __init__(
        self, given: Overrides | None = None, jobs: int | None = None, registry: Registry = BUILT_IN
    ) -> None:
        self._runner = Runner(jobs)
        self._surveyor = Surveyor(self._runner)
        given = given or Overrides()
        self._state = State(Draft(given=given, waiting=given, registry=registry))

    @property
    def state(self) -> State:
        return self._state

    @property
    def draft(self) -> Draft:
        return self.state.draft

    def close(self) -> None:
        self._runner.close()

    def start(self, data: object | None, spec: str | None = None) -> Answer:
        """Both at once, since the spec may say how to read the data. It cannot be undone."""
        document = load_file(spec) if spec else Document(())
        if spec:
            check(document, self.draft.waiting, self.draft.registry)
        draft, new = _with_document(self.draft, document)
        draft = draft.with_given_settings()
        draft = draft if data is None else draft.with_data(data)
        answer = self._take(draft, [*draft.statements], "", _shows(new), can_wait=True)
        self._state = self.state._replace(before=None)
        return answer

    def load(self, data: str) -> Answer:
        return self._take(self.draft.with_data(data), [], f":load {data}")

    def read(self, path: str) -> Answer:
        return self._add(load_file(path), f":read {path}", self.draft.data is not None, True)

    def run(self, text: str, keep_data: bool = False) -> Answer:
        """With `keep_data`, loaded data outranks the setting `data`, as it does for `check`."""
        return self._add(load_text(text, looking=True), text.strip(), keep_data, False)

    def look(self, shows: Sequence[tree.Show]) -> Findings:
        self._runner.refresh()
        return self._runner.run(self.draft.request(shows))

    def check(self) -> Answer:
        """The whole spec, as `evaldsl check` would judge it now."""
        draft = self.draft
        if not draft.has_require:
            cause = msg("the spec has no `require`, so it could approve anything")
            fix = msg("add one, such as `require accuracy >= 90%`")
            raise SpecError(error("no-requirements", cause, fix))
        self._runner.refresh()
        findings = self._runner.run(draft.request(judging=True)._replace(given=draft.waiting))
        self._state = self.state._replace(judged=findings)
        return Answer(findings, draft, tuple(draft.requirements), tuple(_shows(draft.statements)))

    def undo(self) -> str | None:
        """The input that it took back, if there was one."""
        undone = self.state
        if undone.before is None:
            return None
        self._state = undone.before
        return undone.made_by

    def restore(self, state: State) -> None:
        """Goes back to an earlier value of `state`."""
        self._state = state

    def check_given(self) -> None:
        """Raises for a `--set` or `--model` that no declaration has taken."""
        check(self.draft.request().document, self.draft.waiting, self.draft.registry)

    def survey(self) -> Survey:
        self._runner.refresh()
        return self._surveyor.survey(self.draft)

    def why(self, answer: Answer, every_row: bool = False) -> follow_up.Why:
        """The rows behind an answer, by the spec as it was then."""
        self._runner.refresh()
        return follow_up.why(self._runner, answer, every_row)

    def whole_table(self, answer: Answer) -> Table:
        """An answer's last table, with every row that the user's own `limit` does not rule out."""
        self._runner.refresh()
        return follow_up.whole_table(self._runner, answer)

    def spec_text(self, folder: str = os.curdir) -> str:
        """The spec so far, with its paths as seen from `folder`."""
        return spec_text(self.draft, folder)

    def inputs(self) -> list[str]:
        """Every file, folder and glob that was read, or that the spec names."""
        return [*self._runner.paths, *self.draft.paths()]

    def _add(self, document: Document, made_by: str, keep_data: bool, can_wait: bool) -> Answer:
        outranked = [
            each
            for each in document.statements
            if is_setting(each, "data")
            and self.draft.data is not None
            and (keep_data or each.span.file)
        ]
        others = tuple(each for each in document.statements if each not in outranked)
        draft, new = _with_document(self.draft, document._replace(statements=others))
        if document.mistakes:
            # Checking raises them together with those of the statements that did parse.
            whole = draft.request(_shows(new)).document
            check(whole._replace(mistakes=document.mistakes), Overrides(), self.draft.registry)
        answer = self._take(draft, new, made_by, _shows(new), can_wait)
        cause = msg("the data that was loaded takes the place of this")
        fix = msg("to use this file, `:load` it")
        notes = [note("data-replaced", cause, fix, each.span) for each in outranked]
        findings = answer.findings
        return answer._replace(
            findings=findings._replace(diagnostics=(*notes, *findings.diagnostics))
        )

    def _take(
        self,
        draft: Draft,
        new: Sequence[tree.Statement],
        made_by: str,
        shows: Sequence[tree.Show] = (),
        can_wait: bool = False,
    ) -> Answer:
        """With `can_wait`, requirements are taken without data, to be judged once it is loaded."""
        self._runner.refresh()
        before = self.state
        kept = _shows(draft.statements)
        request = draft.request(dict.fromkeys([*kept, *shows]))
        spec = check(request.document, Overrides(), draft.registry)
        notes = [each for each in spec.notes if is_within(each, new)]
        fresh = {id(each.span) for each in new}
        # A waiver answers with its requirement, also where it changes nothing.
        waived = {it.title.value.strip() for it in new if isinstance(it, tree.Waive)}
        asked = [
            each
            for each in draft.requirements
            if id(each.span) in fresh
            or (draft.has_data and (each.title or each.written.words) in waived)
        ]
        declared = [
            each
            for each in draft.statements
            if id(each.span) in fresh and not isinstance(each, tree.Requirement | tree.Show)
        ]
        is_moved = bool(declared) or draft.data is not before.draft.data
        tried = validate(self._runner, draft, declared) if is_moved and draft.has_data else None
        tried = tried or Validation([], [], [])
        judging = bool(draft.requirements) and (is_moved or bool(asked))
        findings, judged = Findings(None), before.judged if draft.requirements else None
        if not draft.has_data:
            if shows and not asked and constants(spec.shows[-len(shows) :]):
                findings = self._runner.run(draft.request(shows))
            elif (asked or shows) and not can_wait:
                fix = msg('name it with `data = "predictions.csv"`')
                raise SpecError(error("missing-setting", msg("there is no data to read"), fix))
            judged = None
        elif judging or shows:
            findings = self._runner.run(draft.request(shows, judging))
            judged = findings if judging else judged
        if draft.has_data and not before.draft.has_data:
            asked = draft.requirements
        said = [*notes, *tried.notes, *_concerning(findings.diagnostics, draft, [*new, *asked])]
        answer = Answer(
            only_asked(findings, draft, asked)._replace(diagnostics=tuple(dict.fromkeys(said))),
            draft,
            tuple(asked),
            tuple(shows),
            (*_confirmations(declared), *tried.remarks),
            tuple(tried.choices),
            moved_results(before, State(draft, judged), asked),
        )
        # The one assignment, so that Ctrl-C at any earlier moment changes nothing.
        self._state = (
            before._replace(draft=draft, judged=judged)
            if _reads_alike(draft, before.draft)
            else State(draft, judged, made_by, before)
        )
        return answer


def _with_document(draft: Draft, document: Document) -> tuple[Draft, list[tree.Statement]]:
    """A look without the word `show` is a passing question, and stays out of the spec."""
    lasting = [
        each
        for each in document.statements
        if not (isinstance(each, tree.Show) and each.span == each.written)
    ]
    written = parse(document.text, document.file, looking=True)[0] if document.files else []
    includes = [path_in(each.file) for each in written if isinstance(each, tree.Include)]
    draft = draft.without_files(document.files).extended(lasting)
    draft = draft._replace(
        includes=tuple(dict.fromkeys([*draft.includes, *includes])),
        files=tuple(dict.fromkeys([*draft.files, *document.files])),
    )
    return draft, list(document.statements)


def _confirmations(declared: Iterable[tree.Statement]) -> Iterator[Message]:
    """New data and a chosen threshold speak for themselves."""
    for each in declared:
        if isinstance(each, tree.Setting) and each.span.file is None:
            setting, value = each.name.key, each.value
            if setting != "data" and not isinstance(value, tree.Choice):
                yield msg("{setting} is now {value}.", setting=setting, value=value.span.words)
        elif isinstance(each, tree.About) and each.span.file is None:
            yield msg("{setting} is now {value}.", setting=each.name.text, value=each.braces)


def _shows(statements: Iterable[tree.Statement]) -> list[tree.Show]:
    return [each for each in statements if isinstance(each, tree.Show)]


def _reads_alike(one: Draft, other: Draft) -> bool:
    """Asking again is no step to undo."""
    texts = [[each.span.words for each in draft.statements] for draft in (one, other)]
    places = [[each.span.file for each in draft.statements] for draft in (one, other)]
    return one.data is other.data and texts[0] == texts[1] and places[0] == places[1]


def _concerning(
    notes: Iterable[Diagnostic], draft: Draft, new: Sequence[tree.Statement]
) -> list[Diagnostic]:
    """Without the notes on earlier requirements, which were given when those were."""
    earlier = draft.requirements
    return [each for each in notes if is_within(each, new) or not is_within(each, earlier)]
