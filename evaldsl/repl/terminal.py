"""The conversation on a terminal."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from evaldsl.messages import SPACE, joined, msg
from evaldsl.repl import commands, inputs
from evaldsl.repl.prompt import Prompt
from evaldsl.repl.shell import Shell
from evaldsl.session import State
from evaldsl.syntax import tree
from evaldsl.syntax.parser import tidy
from evaldsl.version import __version__

_WITHOUT_A_COLON = ("help", "?", "quit", "exit", "quit()", "exit()")


class _Typed(NamedTuple):
    text: str
    before: State


def converse(shell: Shell, data: str | None, spec: str | None) -> None:
    prompt, screen = Prompt(shell), shell.screen
    screen.ask = prompt.ask
    screen.say(f"evaldsl {__version__}", "bold")
    if not shell.attempt(partial(shell.start, data, spec)):
        screen.say(msg("Starting with an empty session."), "yellow")
    first = (
        msg("Try `summary`.") if shell.workspace.draft.has_data else msg("Start with `:load FILE`.")
    )
    screen.lines([""])
    screen.confirm(
        joined([first, msg("Tab completes, `:help` explains, and Ctrl-D leaves.")], SPACE)
    )
    _take_inputs(shell, prompt)
    asked_about = None
    while shell.workspace.draft.requirements and shell.typed - shell.saved:
        question = msg("The spec is not saved. Leave anyway?")
        if shell.typed == asked_about or prompt.ask(question, on_ctrl_d=True):
            return
        asked_about, shell.is_done = shell.typed, False
        screen.confirm(msg("`:save FILE.eval` keeps it."))
        _take_inputs(shell, prompt)


def _take_inputs(shell: Shell, prompt: Prompt) -> None:
    """Until the user asks to leave."""
    last: _Typed | None = None
    while not shell.is_done:
        with suppress(KeyboardInterrupt):
            shell.screen.lines([""])
            try:
                typed = tidy(prompt.read())
            except EOFError:
                return
            last = _take(shell, _as_meant(shell, typed), last)


def _take(shell: Shell, typed: str, last: _Typed | None) -> _Typed | None:
    """Returns the statement that a next line could go on with."""
    for text in inputs.of_paste(typed):
        if inputs.is_command(text):
            last, worked = None, shell.attempt(partial(commands.obey, shell, text))
        elif last and not inputs.is_unfinished(last.text) and inputs.continues(last.text, text):
            # As in a file, `for each camera` on a line of its own belongs to the line before.
            longer = last._replace(text=f"{last.text}\n{text}")
            worked = shell.attempt(partial(_run_instead, shell, longer))
            last = longer if worked else last
        elif text.strip():
            last = _Typed(text, shell.workspace.state)
            worked = shell.attempt(partial(shell.run, text))
        else:
            last, worked = None, True
        if not worked or shell.is_done:
            break
    return last


def _run_instead(shell: Shell, typed: _Typed) -> None:
    shell.workspace.restore(typed.before)
    shell.run(typed.text)


def _as_meant(shell: Shell, typed: str) -> str:
    word = typed.strip().casefold()
    statements = shell.workspace.draft.statements
    is_own = any(
        isinstance(each, tree.Declaration) and each.name.key == word for each in statements
    )
    return f":{word.removesuffix('()')}" if word in _WITHOUT_A_COLON and not is_own else typed
