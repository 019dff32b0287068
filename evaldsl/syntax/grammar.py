"""Finds the grammar and builds its parser, which Lark keeps in the user's cache folder."""

import os
import sys
import zlib
from functools import cache
from pathlib import Path

import lark

from evaldsl.version import __version__


def grammar_text() -> str:
    here = Path(__file__).parent
    packaged = here / "evaldsl.lark"
    path = packaged if packaged.exists() else here.parents[1] / "grammar" / "evaldsl.lark"
    return path.read_text(encoding="utf-8")


def user_folder(variable: str, fallback: str) -> Path | None:
    """evaldsl's own folder below an XDG one. Never the temp folder, which others can write to."""
    try:
        given = os.environ.get(variable, "")
        folder = (Path(given) if os.path.isabs(given) else Path.home() / fallback) / "evaldsl"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
            return None
    except (OSError, RuntimeError):
        return None
    return folder


@cache
def parser() -> lark.Lark:
    folder, grammar = user_folder("XDG_CACHE_HOME", ".cache"), grammar_text()
    # Lark rebuilds a stale file. The name only keeps two installations from taking turns at that.
    edition = f"{__version__}-{zlib.crc32(grammar.encode()):08x}"
    name = f"parser-{edition}-{lark.__version__}-{sys.implementation.cache_tag}.cache"
    return lark.Lark(
        grammar,
        parser="lalr",
        lexer="basic",  # the cheapest to load; it never runs, since the parser is fed our tokens
        start=["statement", "setting", "looking"],
        keep_all_tokens=True,
        maybe_placeholders=False,
        cache=str(folder / name) if folder else False,
    )
