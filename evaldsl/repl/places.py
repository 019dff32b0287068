"""What may stand at a place in a statement that is still being typed."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from evaldsl.base.chinese_names import built_in_key, setting_key
from evaldsl.base.diagnostics import quoted
from evaldsl.checker.models import COMBINATIONS
from evaldsl.checker.names import FOLDS
from evaldsl.checker.settings import SETTINGS
from evaldsl.messages import msg
from evaldsl.metrics.parameters import Kind
from evaldsl.repl import offers
from evaldsl.repl.offers import Offer
from evaldsl.repl.vocabulary import Vocabulary
from evaldsl.syntax.keywords import IN_ENGLISH, KEYWORDS, STATEMENT_WORDS
from evaldsl.syntax.reference import CLAUSES, GROUPINGS, STATEMENTS
from evaldsl.syntax.tokens import Token

_OPENERS = {KEYWORDS[name.split()[-1]] for name, each in CLAUSES.items() if each.opens}
# In all their spellings, the keywords that an expression follows.
_JOINTS = tuple(word for word, keyword in KEYWORDS.items() if keyword in _OPENERS)


def _keys_of(tokens: Sequence[Token]) -> list[str]:
    """With keywords, settings and functions in English, wherever one can stand."""
    keys = [each.key for each in tokens]
    for at, (key, after) in enumerate(pairwise([*keys, ""])):
        starts = at == 0 or keys[at - 1] in ("{", ";")
        if starts and after == "=":
            keys[at] = setting_key(key)
        elif key in IN_ENGLISH and (starts or IN_ENGLISH[key] not in STATEMENT_WORDS):
            keys[at] = IN_ENGLISH[key].split()[-1]
        elif after == "(":
            keys[at] = built_in_key(key)
    return keys


class Place:
    """The place in a statement that the tokens before it lead to."""

    def __init__(self, before: Sequence[Token], typed: str, known: Vocabulary) -> None:
        self.typed, self._known, self._tokens = typed, known, before
        self._keys = _keys_of(before)
        self._open: list[int] = []
        for at, key in enumerate(self._keys):
            if key in ("(", "[", "{"):
                self._open.append(at)
            elif key in (")", "]", "}") and self._open:
                self._open.pop()
        first = self._key(0)
        self._is_setting = first in SETTINGS and self._key(1) == "="
        self.is_look = not self._open and not self._is_setting
        self.is_look &= first == "show" or first not in STATEMENT_WORDS

    def is_model(self, name: str) -> bool:
        named = any(each.word.casefold() == name.casefold() for each in offers.models(self._known))
        return named and not self._is_about_rows()

    def offers(self) -> Iterable[Offer]:
        keys, known = self._keys, self._known
        if not keys:
            starts = [*offers.values(known, views=True), *offers.settings()]
            return [*offers.entries(STATEMENTS), *starts]
        if self._is_setting and not (keys[0] == "labels" and self._open):
            return self._of_setting(0)
        if keys[0] in ("let", "slice", "param", "model") and len(keys) < 3 and not self._open:
            return ()
        if keys[0] == "model" or self._is_setting:
            return self._of_model()
        if keys[0] == "about":
            return [Offer("{", "{ ")] if len(keys) == 1 else ()
        if keys[0] == "relabel":
            return self._of_relabel()
        if keys[0] == "waive":
            return self._of_waiver()
        if keys[0] == "include":
            return offers.paths(self.typed, True, ".eval") if len(keys) == 1 else ()
        if keys[0] == "judge":
            return offers.models(known) if keys[-1] in ("judge", ",") else ()
        return self._of_expression()

    def _key(self, at: int) -> str:
        return self._keys[at] if 0 <= at < len(self._keys) else ""

    def _of_relabel(self) -> Iterable[Offer]:
        keys, classes = self._keys, offers.classes(self._known)
        if keys[-1] == "relabel":
            return [*(Offer(side, f"{side} ") for side in ("truth", "prediction")), *classes]
        if keys[-1] == "prediction":
            return [*classes, Offer("missing", "missing ")]
        if keys[-1] in ("truth", ",", "as"):
            return classes
        return () if keys[-2] == "as" else offers.clauses("as")

    def _of_waiver(self) -> Iterable[Offer]:
        keys, known = self._keys, self._known
        if len(keys) == 1:
            return [Offer(title, quoted(title), text) for title, text in known.titles]
        if "while" in keys:
            found = self._of_expression()
            return (each for each in found if self._open or each.word != "for each")
        if "until" in keys:
            following = "while" if "because" in keys else "because"
            return offers.clauses(following) if self._ends_a_value() else ()
        if len(keys) == 2:
            groups = Offer("for", "for ", msg("Only these groups of the requirement."))
            return [groups, *offers.clauses("until")]
        if keys[-1] in ("for", "and", "or", "not"):
            return offers.groupings(known)
        if keys[-1] in ("==", "!="):
            return offers.values_in(known, keys[-2])
        if self._open:
            return offers.values_in(known, self._key(self._open[-1] - 2))
        return offers.clauses("until", "and", "or", "in")

    def _of_model(self) -> Iterable[Offer]:
        if not self._open:
            if self._keys[-1] != "=":
                return ()
            combined = (
                Offer(each, f"{each}(", msg("A combination of models.")) for each in COMBINATIONS
            )
            return [*offers.paths(self.typed, True), *combined]
        if self._keys[self._open[0]] != "{":
            return offers.models(self._known)
        if self._keys[-1] in ("{", ";"):
            relabel = offers.entries({"relabel": STATEMENTS["relabel"]})
            return [*offers.settings(inside=self._keys[0]), *(() if self._is_setting else relabel)]
        if "relabel" in self._keys and "=" not in self._keys[self._keys.index("relabel") :]:
            return self._of_relabel()
        starts = (at for at in reversed(range(self._open[0], len(self._keys))))
        setting = next(
            (at for at in starts if self._key(at) in SETTINGS and self._key(at + 1) == "="), None
        )
        return () if setting is None else self._of_setting(setting)

    def _of_setting(self, at: int) -> Iterable[Offer]:
        declared, is_first = SETTINGS[self._keys[at]], len(self._keys) == at + 2
        if declared.holds == "threshold":
            return offers.clauses("maximize", "minimize") if is_first else self._of_expression()
        if self._keys[-1] not in ("=", "[", ","):
            return ()
        if declared.holds in ("flag", "separator"):
            return [Offer(word, word) for word in ("true", "false")]
        if declared.holds == "path":
            return offers.paths(self.typed, True)
        if declared.holds in ("column", "columns"):
            if self._known.item_columns and self._keys[at] not in ("weight", "subject"):
                return [
                    Offer(each, quoted(each), msg("column")) for each in self._known.item_columns
                ]
            return offers.columns(self._known, in_quotes=True)
        if self._keys[at] in ("positive", "classes"):
            return offers.classes(self._known)
        return [Offer(each, quoted(each)) for each in declared.choices]

    def _of_expression(self) -> Iterable[Offer]:
        keys, known, last = self._keys, self._known, self._keys[-1]
        inner = self._open[-1] if self._open else -1
        bracket, owner = self._key(inner), self._key(inner - 1)
        if last == "for":
            return [Offer("each", "each ")]
        if keys[-2:-1] == ["at"]:
            return [Offer("confidence", "confidence")] if self._tokens[-2].key == "at" else ()
        if last == "on" and "threshold" in keys:
            return offers.paths(self.typed, True)
        if last == "is" or keys[-2:] == ["is", "not"]:
            return [Offer(each, each) for each in ("missing", "not missing")[: 1 + (last == "is")]]
        if last in ("in", "at"):
            return ()
        if last == "contains" and known.column(name := self._key(len(keys) - 2)):
            return offers.values_in(known, name)
        if self._ends_a_value():
            return self._after_a_value()
        if self._takes_columns(inner - 2 if bracket == "[" else len(keys) - 2):
            return offers.columns(known)
        if bracket == "[" and owner == "in":
            return offers.values_in(known, self._key(inner - 2 - (self._key(inner - 2) == "not")))
        if self._clause() == "each":
            return offers.groupings(known)
        if (
            bracket == "("
            and self._clause() is None
            and (found := self._of_call(owner)) is not None
        ):
            return found
        if not self._is_about_rows():
            return offers.values(known, views=self.is_look and self._clause() is None)
        if last in ("==", "!=", "=", "≠") and (keys[0], len(keys)) != ("slice", 3):
            return [*offers.values_in(known, keys[-2]), *offers.roles(known)]
        if last in ("[", "(", ",", "=", "exclude", *_JOINTS):
            return offers.rows(known)
        return offers.columns(known)

    def _of_call(self, name: str) -> Iterable[Offer] | None:
        known, last = self._known, self._keys[-1]
        name = name.rpartition(".")[2]
        declared, takes = known.registry.find(name), self._kinds_taken_by(name)
        if name in GROUPINGS or "quantity" in takes:
            return [*offers.columns(known), *(offers.values(known, False) if name in FOLDS else ())]
        if declared is None or "condition" in takes:
            return None
        if "file" in takes and last == "(":
            return offers.paths(self.typed, True)
        if last not in ("(", ","):
            return offers.columns(known) if self._keys[-2:] == ["weight", "="] else ()
        found: list[Offer] = []
        if "class" in takes or (declared.one_class and last == "("):
            found += offers.classes(known)
        if "model" in takes and last == "(":
            found += offers.models(known)
        if "cell" in takes and last == "(":
            found += offers.listed_counts(known)
        if "metric" in takes and last == "(":
            found += offers.blaming_metrics(known)
        by_name = [
            each
            for each in declared.parameters
            if each.kind in ("positive", "whole", "text", "range")
        ]
        for each in (*by_name, *declared.options):
            found.append(
                Offer(
                    each.name, f"{each.name} = ", msg("for example {example}", example=each.example)
                )
            )
        return found

    def _takes_columns(self, at: int) -> bool:
        """Whether an argument such as `with =` starts there."""
        options = (each for view in self._known.registry.views.values() for each in view.options)
        names = {each.name for each in options if each.kind == "columns"}
        return self._key(at) in names and self._key(at + 1) == "=" and self._key(at - 1) in "(,"

    def _kinds_taken_by(self, name: str) -> set[Kind]:
        declared = self._known.registry.find(name.rpartition(".")[2])
        return {each.kind for each in declared.parameters} if declared else set()

    def _ends_a_value(self) -> bool:
        last = self._tokens[-1]
        if last.kind == "name":
            opens = len(self._keys) == 1 and self._keys[-1] in STATEMENT_WORDS
            return not opens and self._keys[-1] not in (*_JOINTS, "each", "until", "because")
        return last.kind != "sign" or last.key in (")", "]", "%")

    def _after_a_value(self) -> Iterable[Offer]:
        clause, first = self._clause(), self._keys[0]
        if self._keys[-1] == "confidence" and clause == "at":
            return ()
        if self._is_about_rows():
            return offers.clauses_after("row")
        unfit = ["at 95% confidence"] if self._open or first == "let" else []
        if clause == "each":
            return offers.clauses_after("grouping", but=unfit)
        if "threshold" in self._keys[:1] or (first == "model" and clause is None):
            if "on" not in self._keys:
                return offers.clauses("on")
            following = "at 95% confidence" if "that" in self._keys else "such that"  # code
            return offers.clauses(following)
        folds = self._key(self._open[-1] - 1) in FOLDS if self._open else first != "let"
        unfit += [] if folds and clause is None else ["for each"]
        return offers.clauses_after("value", but=unfit)

    def _clause(self) -> str | None:
        """The last of `each`, `where` and `at` inside the innermost open bracket."""
        depth, found = 0, None
        for key in self._keys[self._open[-1] + 1 if self._open else 0 :]:
            depth += (key in ("(", "[")) - (key in (")", "]"))
            if not depth and key in ("each", "where", "at"):
                found = key
        return found

    def _is_about_rows(self) -> bool:
        return self._key(0) in ("slice", "exclude") or any(
            self._keys[at] == "[" or "condition" in self._kinds_taken_by(self._key(at - 1))
            for at in self._open
        )
