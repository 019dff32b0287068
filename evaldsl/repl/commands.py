"""What each `:command` does."""

import os
import re
import shlex
from collections.abc import Callable
from functools import partial

from evaldsl.base.addresses import DATA_SUFFIXES
from evaldsl.base.diagnostics import SpecError, error, nearest
from evaldsl.base.fact_labels import label_of
from evaldsl.base.report import Table
from evaldsl.messages import SPACE, Message, Text, joined, listing, msg, plural
from evaldsl.render.csv_export import render_csv
from evaldsl.render.escaping import visible
from evaldsl.repl import targets
from evaldsl.repl.help import help_lines
from evaldsl.repl.reference import COMMANDS
from evaldsl.repl.shell import LastTable, Shell
from evaldsl.session import Column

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
        # Translators: "them" are the commands.
        fix = msg("`:help` lists them")
        if close := nearest(name, COMMANDS):
            fix = msg("did you mean `{name}`?", name=f":{close[0]}")
        cause = msg("there is no command `:{name}`", name=found[1])
        raise SpecError(error("unknown-name", cause, fix))
    quoted = _QUOTED.fullmatch(found[2])
    argument = quoted[quoted.lastindex or 0] if quoted else _COMMENT.sub("", found[2])
    form = COMMANDS[name].example
    if name != "help" and bool(argument) != (COMMANDS[name].suffix is not None):
        if argument:
            raise _misuse(msg("`:{name}` takes nothing after it", name=name), _write(form))
        raise _misuse(msg("`:{name}` needs a file", name=name), _write(form))
    if "\0" in argument or (name != "help" and argument == "-"):
        raise _misuse(msg("`:{name}` needs a file's name", name=name), _write(form))
    _ACTIONS[name](shell, argument)


def _help(shell: Shell, topic: str) -> None:
    shell.screen.lines(help_lines(topic, shell.screen.width, shell.workspace.draft.registry))


def _load(shell: Shell, path: str) -> None:
    if path.lower().endswith(".eval"):
        raise _misuse(msg("{path} looks like a spec, not data", path=path), _write(f":read {path}"))
    shell.change(partial(shell.workspace.load, path), loads=True)


def _read(shell: Shell, path: str) -> None:
    if path.lower().endswith(DATA_SUFFIXES):
        raise _misuse(msg("{path} looks like data, not a spec", path=path), _write(f":load {path}"))
    shell.change(partial(shell.workspace.read, os.path.expanduser(path)))
    # Translators: in the past tense.
    said = [msg("Read {path}.", path=path)]
    if not shell.workspace.draft.has_data:
        said.append(msg("It is judged once you `:load` data."))
    shell.screen.confirm(joined(said, SPACE))


def _columns(shell: Shell, _: str) -> None:
    shell.look_around()
    if not shell.survey.columns:
        shell.working(partial(shell.workspace.run, "n"))  # raises what stands in the way
    rows = tuple(
        (each.name, each.role and label_of(each.role), each.contents, _sample(each))
        for each in shell.survey.columns
    )
    headings = (msg("column"), msg("role"), msg("holds"), msg("values"))
    table = Table(msg("columns"), headings, rows, ("text",) * 4)
    shell.screen.tables([table])
    shell.last_table = LastTable(table, lambda: table)


def _sample(column: Column) -> Text:
    values = column.values
    if column.holds in ("numbers", "dates") and len(values) > _MOST_VALUES:
        return f"{values[0]} … {values[-1]}"
    return listing((value[:30] for value in values), _MOST_VALUES)


def _spec(shell: Shell, _: str) -> None:
    text = shell.workspace.spec_text()
    empty = msg("The spec is empty.")
    shell.screen.lines(map(visible, text.split("\n")[:-1] if text else [f"# {empty}"]))


def _check(shell: Shell, _: str) -> None:
    answer = shell.working(shell.workspace.check)
    shell.screen.report(answer.findings)
    shell.remember(answer)


def _why(shell: Shell, _: str) -> None:
    if shell.last_result is None:
        raise _misuse(
            msg("there is no result yet"), msg("first ask for a metric, or `require` something")
        )
    ask = partial(shell.workspace.why, shell.last_result)
    found = shell.working(ask)
    for remark in found.remarks:
        shell.screen.say(remark)
    shell.screen.tables(found.tables)
    if found.tables:
        shell.last_table = LastTable(found.tables[-1], lambda: ask(every_row=True).tables[-1])


def _undo(shell: Shell, _: str) -> None:
    undone = shell.workspace.undo()
    if undone is None:
        raise _misuse(
            msg("there is nothing to undo"), msg("only changes to the spec or the data count")
        )
    if shell.screen.is_conversation:
        shell.look_around()
    shell.screen.say(msg("Took back: {input}", input=" ".join(undone.split())))


def _save(shell: Shell, path: str) -> None:
    draft = shell.workspace.draft
    path = targets.target_for(path, ".eval", shell.workspace.inputs())
    text = shell.workspace.spec_text(os.path.dirname(path) or os.curdir)
    if not text:
        raise _misuse(
            msg("the spec is empty"), msg("add a requirement, such as `require accuracy >= 90%`")
        )
    if not _written(shell, path, text.encode):
        return
    shell.saved = shell.typed
    command = f"evaldsl check {shlex.quote(path)}{'' if draft.names_its_data else ' DATA'}"  # code
    advice = msg("Judge it with: {command}", command=command)
    if not draft.has_require:
        advice = msg("It needs a `require` before `evaldsl check` can judge it.")
    shell.screen.say(joined([msg("Saved {path}.", path=path), advice], SPACE))


def _export(shell: Shell, path: str) -> None:
    if shell.last_table is None:
        fix = msg("first show one, such as `mistakes` or `recall for each camera`")
        raise _misuse(msg("there is no table yet"), fix)
    path = targets.target_for(path, ".csv", shell.workspace.inputs())
    shown, whole = shell.last_table
    table = shell.working(whole) if shown.more else shown
    if _written(shell, path, partial(render_csv, table)):
        wrote = plural(
            len(table.rows),
            "Wrote {count:,} row of “{table}” to {path}.",
            "Wrote {count:,} rows of “{table}” to {path}.",
            table=table.name,
            path=path,
        )
        rest = msg("It has {rows:,} more, past its limit.", rows=table.more)
        shell.screen.say(joined([wrote, rest], SPACE) if table.more else wrote)


def _written(shell: Shell, path: str, content: Callable[[], bytes]) -> bool:
    if not targets.may_write(path, shell.screen.ask):
        shell.screen.say(msg("Nothing was written."))
        return False
    targets.write(path, content())
    return True


def _quit(shell: Shell, _: str) -> None:
    shell.is_done = True


def _misuse(cause: Message, fix: Message) -> SpecError:
    return SpecError(error("usage", cause, fix))


def _write(code: str) -> Message:
    return msg("write `{code}`", code=code)


_ACTIONS: dict[str, Callable[[Shell, str], None]] = {
    "help": _help, "load": _load, "read": _read, "columns": _columns, "spec": _spec,
    "check": _check, "why": _why, "undo": _undo, "save": _save, "export": _export, "quit": _quit,
}  # fmt: skip
