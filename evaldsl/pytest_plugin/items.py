"""A spec as a test file, with a test for each requirement."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from evaldsl.api.judging import Loaded
from evaldsl.base.diagnostics import Error, SpecError, error
from evaldsl.base.report import TROUBLES, Findings
from evaldsl.checker.overrides import Overrides
from evaldsl.checker.statements import check
from evaldsl.engine.run import Request, run
from evaldsl.ir.spec import Rule
from evaldsl.messages import choosing, chosen, msg, prefer
from evaldsl.metrics import Registry
from evaldsl.metrics.own import registry_from
from evaldsl.render.diagnostics import render_diagnostics
from evaldsl.render.escaping import safe_in_logs, visible
from evaldsl.render.text import render_reading, render_requirement
from evaldsl.render.wording import COLON, headline, joined, model_heading, verdict_name, waiver_text

_CAUTIONS = "cautions"
_REGISTRY = pytest.StashKey[Registry]()


def _registry_of(config: pytest.Config) -> Registry:
    """The files are run once for all specs."""
    if _REGISTRY not in config.stash:
        given = config.getoption("evaldsl_metrics") or ()
        files = [
            *(config.rootpath / file for file in config.getini("evaldsl_metrics")),
            *(config.invocation_params.dir / file for file in given),
        ]
        config.stash[_REGISTRY] = registry_from(str(file.resolve()) for file in files)
    return config.stash[_REGISTRY]


class SpecFile(pytest.File):
    def collect(self) -> list[pytest.Item]:
        """Reads no data, so that listing tests stays quick."""
        with choosing():
            tests = list(self._tests())
            self.language = chosen()
        return tests

    def _tests(self) -> Iterator[pytest.Item]:
        try:
            self.loaded = Loaded.from_file(str(self.path).removeprefix(os.getcwd() + os.sep))
            self._registry = _registry_of(self.config)
            spec = check(self.loaded.as_named, Overrides(), self._registry)
            rules = spec.rules
            if not any(rule.level == "require" for rule in rules):
                message = msg(
                    "{file} has no `require`, so it could approve anything", file=self.path.name
                )
                hint = msg("add one, such as `require accuracy >= 90%`")
                raise SpecError(error("no-requirements", message, hint))
        except Error as problem:
            raise self.CollectError(render_diagnostics(problem.diagnostics)) from None
        copies: Counter[str] = Counter()
        blocks = spec.settings.value("cautions") == "block"
        copies[_CAUTIONS] += blocks
        for index, rule in enumerate(rules):
            name = _name_of(rule)
            copies[name] += 1
            while copies[name] > 1:
                name = f"{name} ({copies[name]})"
                copies[name] += 1
            yield RequirementTest.from_parent(self, name=name, spec=self, rule=rule, index=index)
        if blocks:
            yield CautionsTest.from_parent(self, name=_CAUTIONS, spec=self)

    @cached_property
    def findings(self) -> Findings:
        try:
            findings = run(Request(self.loaded.document, registry=self._registry))
        except Error as problem:
            return Findings("error", diagnostics=problem.diagnostics)
        if findings.cautions or findings.accepted:
            # Only the spec says whether a caution fails it, also where warnings are errors.
            with suppress(UserWarning):
                warnings.warn_explicit(_with_cautions(findings), UserWarning, str(self.path), 1)
        return findings


class CautionsTest(pytest.Item):
    """For `cautions = "block"`, under which every requirement may pass without an approval."""

    def __init__(self, *, spec: SpecFile, **node: Any) -> None:
        super().__init__(**node)
        self._spec = spec

    @choosing()
    def runtest(self) -> None:
        prefer(self._spec.language)
        findings = self._spec.findings
        if not findings.models:
            pytest.fail(render_diagnostics(findings.diagnostics), pytrace=False)
        if any(model.is_held for model in findings.models):
            pytest.fail(_with_cautions(findings), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class RequirementTest(pytest.Item):
    def __init__(self, *, spec: SpecFile, rule: Rule, index: int, **node: Any) -> None:
        super().__init__(**node)
        self._spec, self._rule, self._index = spec, rule, index

    @choosing()
    def runtest(self) -> None:
        prefer(self._spec.language)
        findings = self._spec.findings
        said = render_diagnostics(findings.diagnostics)
        if not findings.models:
            pytest.fail(said, pytrace=False)
        if said:
            self.add_report_section("call", str(msg("evaldsl notes")), said)
        workings = []
        for model in findings.models:
            requirement = model.requirements[self._index]
            if requirement.status in TROUBLES:
                owner = f"{model_heading(visible(model.name))}\n" if findings.models[1:] else ""
                reading = f"\n{render_reading(model)}" if self._rule.level == "require" else ""
                workings.append(owner + render_requirement(requirement) + reading)
        working = safe_in_logs("\n".join(workings))
        if working and not (self._rule.level == "warn" and self._warned(working)):
            pytest.fail(working, pytrace=False)
        waivers = (each for m in findings.models for each in m.requirements[self._index].waivers)
        if waived := joined(map(waiver_text, dict.fromkeys(waivers))):
            pytest.skip(safe_in_logs(visible(joined([self.name, waived], COLON))))

    def reportinfo(self) -> tuple[Path, int, str]:
        at = self._rule.span
        return Path(self._spec.loaded.folder, at.file or self.path), at.line - 1, self.name

    def _warned(self, working: str) -> bool:
        """False where warnings are errors."""
        path, line, _ = self.reportinfo()
        try:
            warnings.warn_explicit(working, UserWarning, str(path), line + 1)
        except UserWarning:
            return False
        return True


def _with_cautions(findings: Findings) -> str:
    first = headline(findings, verdict_name(findings.verdict).upper())
    return safe_in_logs(f"{first}\n{render_diagnostics(findings.cautions + findings.accepted)}")


def _name_of(rule: Rule) -> str:
    name = ("warn " if rule.level == "warn" else "") + rule.name
    # `::` separates the parts of a test's id.
    return visible(name).replace("::", ": :")
