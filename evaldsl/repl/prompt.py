"""The input line on prompt_toolkit: completion, colours, keys and the toolbar."""

import os
import sys
from collections.abc import Callable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth, create_output
from prompt_toolkit.styles import Style

from evaldsl.messages import Message
from evaldsl.metrics import Registry
from evaldsl.render.escaping import visible
from evaldsl.repl import highlighting, inputs, toolbar
from evaldsl.repl.completion import complete
from evaldsl.repl.history import user_history
from evaldsl.repl.shell import Shell
from evaldsl.repl.vocabulary import Vocabulary

_PROMPT, _GOING_ON = "evaldsl> ", "    ...> "
# After these there are few things to say, so the menu opens before a letter is typed.
_OPENERS = ("[", "(", "［", "【", "（", "= ", ".", "each ", ":", "/")
_YES = ("y", "yes", "是")
_STYLE = Style.from_dict(
    {
        **highlighting.STYLES,
        **{name: f"noreverse bold {style}" for name, style in toolbar.STYLES.items()},  # code
        "prompt": "bold",
    }
)


class Prompt:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        # With its results sent to a file, the conversation still takes place on the terminal.
        self._output = create_output(always_prefer_tty=True)
        self._depth = ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None
        self._session: PromptSession[str] = PromptSession(
            [("class:prompt", _PROMPT)],
            multiline=True,
            prompt_continuation=[("class:comment", _GOING_ON)],
            lexer=_Lexer(shell.workspace.draft.registry),
            completer=_Completer(shell),
            history=user_history(),
            auto_suggest=AutoSuggestFromHistory(),
            key_bindings=_keys(),
            bottom_toolbar=self._toolbar,
            style=_STYLE,
            color_depth=self._depth,
            output=self._output,
        )

    def read(self) -> str:
        """Raises `EOFError` for Ctrl-D, and `KeyboardInterrupt` for Ctrl-C."""
        sys.stdout.flush()
        return self._session.prompt()

    def ask(self, question: Message, on_ctrl_d: bool = False) -> bool:
        session: PromptSession[str] = PromptSession(output=self._output, color_depth=self._depth)
        try:
            return session.prompt(f"{visible(question)} [y/N] ").strip().lower() in _YES
        except EOFError:
            return on_ctrl_d
        except KeyboardInterrupt:
            return False

    def _toolbar(self) -> StyleAndTextTuples:
        width = self._output.get_size().columns
        return _styled(toolbar.toolbar(self._shell.survey, self._shell.workspace.state, width))


class _Completer(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        known = Vocabulary.of(self._shell.survey, self._shell.workspace.draft)
        for each in complete(text, known):
            if event.completion_requested or each.replaces or text.endswith(_OPENERS):
                shown = each.text.removesuffix(" = ").rstrip("( ")
                yield Completion(each.text, -each.replaces, shown, each.help.replace("`", ""))


class _Lexer(Lexer):
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: _styled(
            highlighting.highlighted(document.lines[number], self._registry)
        )


def _styled(parts: list[tuple[str, str]]) -> StyleAndTextTuples:
    return [(f"class:{style}" if style else "", text) for style, text in parts]


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        # An empty line hands over even what is unfinished, so that nobody is trapped.
        elif inputs.is_unfinished(buffer.text) and buffer.document.lines[-1].strip():
            buffer.cursor_position = len(buffer.text)
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return keys
