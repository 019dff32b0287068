"""The REPL: statements and commands from a terminal or a pipe."""

from evaldsl.repl.main import run

__all__ = ["run"]
