"""Finds the grammar and builds its parser, from the user's cache where it can."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from zlib import crc32

import lark

_STARTS = ["statement", "setting", "looking"]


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
    text = grammar_text()
    folder = user_folder("XDG_CACHE_HOME", ".cache")
    saved = folder and folder / f"parser-{lark.__version__}-{crc32(text.encode()):08x}.pickle"
    if saved:
        # Whatever is wrong with the cached copy, building the parser again mends it.
        with suppress(Exception), saved.open("rb") as file:
            return lark.Lark.load(file)
    built = lark.Lark(
        text, parser="lalr", start=_STARTS, keep_all_tokens=True, maybe_placeholders=False
    )
    if saved:
        partial = saved.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            with partial.open("wb") as target:
                built.save(target)
            partial.replace(saved)
    return built
