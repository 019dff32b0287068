"""What each `:command` does."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial

from evaldsl.base.diagnostics import SpecError, counted, error, nearest
from evaldsl.base.report import Table
from evaldsl.messages import listing
from evaldsl.render.csv_export import render_csv
from evaldsl.render.escaping import visible
from evaldsl.repl import targets
from evaldsl.repl.help import help_lines
from evaldsl.repl.reference import COMMANDS
from evaldsl.repl.shell import LastTable, Shell
from evaldsl.session import follow_up
from evaldsl.session.draft import is_setting
from evaldsl.session.spec_text import data_path, spec_text
from evaldsl.session.survey import Column
from evaldsl.syntax import tree
from evaldsl.syntax.document import path_in

COMMAND = re.compile(r"\s*[:：]\s*(\S*)\s*(.*?)\s*", re.DOTALL)

_QUOTED = re.compile(r"""(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’)(?:\s+#.*)?""")
_COMMENT = re.compile(r"(?:^|\s+)#(?:\s.*)?$")
_SHORT_NAMES = {"q": "quit", "exit": "quit", "h": "help", "?": "help", "": "help"}
_MOST_VALUES = 6


def obey(shell: Shell, line: str) -> None:
    found = COMMAND.fullmatch(line)
    assert found
    name = _SHORT_NAMES.get(found[1].casefold(), found[1].casefold())
    if name not in COMMANDS:
        close = nearest(name, COMMANDS)
        hint = f"did you mean `:{close[0]}`?" if close else "`:help` lists them"
        raise SpecError(error("unknown-name", f"there is no command `:{found[1]}`", hint))
    quoted = _QUOTED.fullmatch(found[2])
    argument = quoted[quoted.lastindex or 0] if quoted else _COMMENT.sub("", found[2])
    form = COMMANDS[name].form
    if name != "help" and bool(argument) != (" " in form):
        problem = "takes nothing after it" if argument else "needs a file"
        raise _misuse(f"`:{name}` {problem}", f"write `{form}`")
    if "\0" in argument or (name != "help" and argument == "-"):
        raise _misuse(f"`:{name}` needs a file's name", f"write `{form}`")
    _ACTIONS[name](shell, argument)


def _help(shell: Shell, topic: str) -> None:
    shell.screen.lines(help_lines(topic, shell.screen.width))


def _load(shell: Shell, path: str) -> None:
    if path.lower().endswith(".eval"):
        raise _misuse(f"{path} looks like a spec, not data", f"write `:read {path}`")
    shell.change(partial(shell.workspace.load, path), loads=True)


def _read(shell: Shell, path: str) -> None:
    if path.lower().endswith((".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")):
        raise _misuse(f"{path} looks like data, not a spec", f"write `:load {path}`")
    shell.change(partial(shell.workspace.read, os.path.expanduser(path)))
    waits = "" if shell.workspace.draft.has_data else " It is judged once you `:load` data."
    shell.screen.confirm(f"Read {path}.{waits}")


def _columns(shell: Shell, _: str) -> None:
    shell.workspace.runner.refresh()
    shell.look_around()
    if not shell.survey.columns:
        shell.working(partial(shell.workspace.run, "n"))  # raises what stands in the way
    rows = tuple((each.name, each.role, each.holds, _sample(each)) for each in shell.survey.columns)
    table = Table("columns", ("column", "role", "holds", "values"), rows, ("text",) * 4)
    shell.screen.tables([table])
    shell.last_table = LastTable(table, lambda: table)


def _sample(column: Column) -> str:
    values = column.values
    if column.holds in ("numbers", "dates") and len(values) > _MOST_VALUES:
        return f"{values[0]} … {values[-1]}"
    return listing((value[:30] for value in values), _MOST_VALUES)


def _spec(shell: Shell, _: str) -> None:
    text = spec_text(shell.workspace.draft)
    shell.screen.lines(map(visible, text.split("\n")[:-1] if text else ["# The spec is empty."]))


def _check(shell: Shell, _: str) -> None:
    answer = shell.working(shell.workspace.check)
    shell.screen.report(answer.findings)
    shell.remember(answer)


def _why(shell: Shell, _: str) -> None:
    if shell.last_result is None:
        raise _misuse("there is no result yet", "first ask for a metric, or `require` something")
    ask = partial(follow_up.why, shell.workspace, shell.last_result)
    found = shell.working(ask)
    for remark in found.remarks:
        shell.screen.say(remark)
    shell.screen.tables(found.tables)
    if found.tables:
        shell.last_table = LastTable(found.tables[-1], lambda: ask(follow_up.EVERY_ROW).tables[-1])


def _undo(shell: Shell, _: str) -> None:
    undone = shell.workspace.undo()
    if undone is None:
        raise _misuse("there is nothing to undo", "only changes to the spec or the data count")
    if shell.screen.is_conversation:
        shell.look_around()
    shell.screen.say(f"Took back: {' '.join(undone.split())}")


def _save(shell: Shell, path: str) -> None:
    draft = shell.workspace.draft
    path = targets.target_for(path, ".eval", _inputs(shell))
    text = spec_text(draft, os.path.dirname(path) or os.curdir)
    if not text:
        raise _misuse("the spec is empty", "add a requirement, such as `require accuracy >= 90%`")
    if not _written(shell, path, text.encode):
        return
    shell.saved = shell.typed
    lacks_data = not draft.has_data or (draft.data is not None and data_path(draft) is None)
    advice = f"Judge it with: evaldsl check {shlex.quote(path)}{' DATA' * lacks_data}"
    if all(each.warn for each in draft.requirements):
        advice = "It needs a `require` before `evaldsl check` can judge it."
    shell.screen.say(f"Saved {path}. {advice}")


def _export(shell: Shell, path: str) -> None:
    if shell.last_table is None:
        hint = "first show one, such as `mistakes` or `recall for each camera`"
        raise _misuse("there is no table yet", hint)
    path = targets.target_for(path, ".csv", _inputs(shell))
    shown, whole = shell.last_table
    table = shell.working(whole) if shown.more else shown
    if _written(shell, path, partial(render_csv, table)):
        rest = f" It has {table.more:,} more, past its limit." if table.more else ""
        shell.screen.say(
            f"Wrote {counted(len(table.rows), 'row')} of “{table.name}” to {path}.{rest}"
        )


def _written(shell: Shell, path: str, content: Callable[[], bytes]) -> bool:
    if not targets.may_write(path, shell.screen.ask):
        shell.screen.say("Nothing was written.")
        return False
    targets.write(path, content())
    return True


def _inputs(shell: Shell) -> Iterator[str]:
    draft = shell.workspace.draft
    yield from (*shell.workspace.runner.paths, *draft.files)
    yield from filter(None, [data_path(draft)])
    for statement in draft.statements:
        yield from (path_in(choice.file) for choice in statement.find(tree.Choice))
        names_a_file = isinstance(statement, tree.Model) or is_setting(statement, "data", "labels")
        if names_a_file and isinstance(value := getattr(statement, "value", None), tree.String):
            yield path_in(value)


def _quit(shell: Shell, _: str) -> None:
    shell.is_done = True


def _misuse(message: str, hint: str) -> SpecError:
    return SpecError(error("usage", message, hint))


_ACTIONS: dict[str, Callable[[Shell, str], None]] = {
    "help": _help, "load": _load, "read": _read, "columns": _columns, "spec": _spec,
    "check": _check, "why": _why, "undo": _undo, "save": _save, "export": _export, "quit": _quit,
}  # fmt: skip
